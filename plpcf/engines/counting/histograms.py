"""Weights by totals, as a ring: a polynomial with one variable for each count, whose powers stop at a ceiling."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.base.progress import check_time

Scalar: TypeAlias = Decimal | Fraction | int
Cells: TypeAlias = NDArray[np.generic]

# In doubles, no cell may fall to zero, which would make the possible impossible. Tiny ones are raised to the floor.
FLOOR = 1e-100
_LOWEST = 1e-150  # The product of two of these is still a double.


class Block(NamedTuple):
    """Cells that add up to 1, for the totals from `corner` on."""

    corner: tuple[int, ...]
    cells: Cells
    least: float = 1.0  # No cell lies between 0 and this.

    @property
    def ends(self) -> tuple[int, ...]:
        return tuple(start + length for start, length in zip(self.corner, self.cells.shape, strict=True))


class Histogram:
    """`mass` times the convolution of some blocks.

    A product is only worked out when it is added to something. The blocks can then be taken one at a time, which is
    far cheaper than whatever grouping an engine happened to multiply them in.
    """

    __array_ufunc__ = None

    def __init__(self, ceilings: tuple[int, ...], blocks: tuple[Block, ...], mass: Scalar = 1) -> None:
        self._ceilings, self._blocks, self.mass = ceilings, blocks, mass

    @classmethod
    def at(cls, totals: tuple[int, ...], ceilings: tuple[int, ...], dtype: type) -> Histogram:
        corner = tuple(map(min, totals, ceilings))
        return cls(ceilings, (Block(corner, np.ones([1] * len(totals), dtype)),))

    def __mul__(self, other: Histogram | Scalar) -> Histogram | int:
        if isinstance(other, Histogram):
            return Histogram(self._ceilings, self._blocks + other._blocks, self.mass * other.mass)  # type: ignore[operator]
        return Histogram(self._ceilings, self._blocks, self.mass * other) if other else 0  # type: ignore[operator]

    def __add__(self, other: Histogram | Scalar) -> Histogram:
        if not other:
            return self
        if not isinstance(other, Histogram):
            origin = Histogram.at((0,) * len(self._ceilings), self._ceilings, self._blocks[0].cells.dtype.type)
            other = Histogram(self._ceilings, origin._blocks, other)
        mass = self.mass + other.mass  # type: ignore[operator]
        if self._blocks is other._blocks:
            return Histogram(self._ceilings, self._blocks, mass)
        return Histogram(
            self._ceilings, (_mixture([(each.block(), each.mass / mass) for each in (self, other)]),), mass
        )  # type: ignore[operator]

    __radd__, __rmul__ = __add__, __mul__

    def block(self) -> Block:
        if len(self._blocks) > 1:
            whole, *others = sorted(self._blocks, key=lambda block: -block.cells.size)
            # Blocks of one cell only shift, so they are gathered first.
            for block in reversed(others):
                whole = _capped(_convolution(whole, block), self._ceilings)
            self._blocks = (whole,)
        return self._blocks[0]


def _window(corner: tuple[int, ...], shape: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(start, start + length) for start, length in zip(corner, shape, strict=True))


def _floored(block: Block) -> Block:
    if block.least >= _LOWEST or block.cells.dtype == object:
        return block
    return Block(block.corner, np.maximum(block.cells, FLOOR * (block.cells > 0)), FLOOR)


def _mixture(parts: list[tuple[Block, Scalar]]) -> Block:
    corner = tuple(map(min, *(block.corner for block, _ in parts)))
    ends = tuple(map(max, *(block.ends for block, _ in parts)))
    cells, least = np.zeros(np.subtract(ends, corner), parts[0][0].cells.dtype), 1.0
    for block, share in parts:
        factor = max(float(share), FLOOR)
        place = _window(tuple(np.subtract(block.corner, corner)), block.cells.shape)
        cells[place] += block.cells * (share if cells.dtype == object else factor)
        least = min(least, block.least * factor)
    return _floored(Block(corner, cells, least))


def _convolution(large: Block, small: Block) -> Block:
    corner = tuple(map(sum, zip(large.corner, small.corner, strict=True)))
    if small.cells.size == 1:
        return large._replace(corner=corner)
    check_time()
    cells = np.zeros(np.add(large.cells.shape, small.cells.shape) - 1, large.cells.dtype)
    for shift in zip(*small.cells.nonzero(), strict=True):
        cells[_window(shift, large.cells.shape)] += large.cells * small.cells[shift]
    return _floored(Block(corner, cells, large.least * small.least))


def _capped(block: Block, ceilings: tuple[int, ...]) -> Block:
    """Move what lies past a ceiling on to it."""
    cells = block.cells
    for axis, (start, ceiling) in enumerate(zip(block.corner, ceilings, strict=True)):
        last = max(ceiling - start, 0)
        if cells.shape[axis] > last + 1:
            below, past = np.split(cells, [last], axis)
            cells = np.concatenate((below, past.sum(axis, keepdims=True)), axis)
    return Block(tuple(map(min, block.corner, ceilings)), cells, block.least)


def spread(block: Block, ceilings: tuple[int, ...]) -> Cells:
    """The block's cells in an array of all totals."""
    cells = np.zeros(np.add(ceilings, 1), block.cells.dtype)
    cells[_window(block.corner, block.cells.shape)] = block.cells
    return cells
