"""Weights by totals, as a ring: a polynomial with one variable for each count, whose powers stop at a ceiling."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.base.progress import check_time
from plpcf.engines.rings import Element

Totals: TypeAlias = tuple[int, ...]  # One for each count.
Cells: TypeAlias = NDArray[Element]


def floor_of(dtype: np.dtype | type) -> Element:
    """A floating cell must not fall to zero, which would make the possible impossible. It is raised to this instead."""
    return 0 if np.dtype(dtype) == object else np.cbrt(np.finfo(dtype).tiny)


class _Block(NamedTuple):
    """Cells that add up to 1, for the totals from `corner` on."""

    corner: Totals
    cells: Cells
    least: Element = 1  # No cell lies between 0 and this.

    @property
    def ends(self) -> Totals:
        return tuple(start + length for start, length in zip(self.corner, self.cells.shape, strict=True))


class Histogram:
    """`mass` times the convolution of some blocks. It mixes with Decimals or Fractions, which add to no total.

    A product is only worked out when it is added to something. The blocks can then be taken one at a time, which is
    far cheaper than whatever grouping an engine happened to multiply them in.
    """

    __array_ufunc__ = None

    def __init__(self, ceilings: Totals, blocks: tuple[_Block, ...], mass: Element = 1) -> None:
        self._ceilings, self._blocks, self.mass = ceilings, blocks, mass

    @classmethod
    def at(cls, totals: Totals, ceilings: Totals, dtype: np.dtype | type) -> Histogram:
        corner = tuple(map(min, totals, ceilings))
        return cls(ceilings, (_Block(corner, np.ones([1] * len(totals), dtype)),))

    def __mul__(self, other: Element) -> Histogram | int:
        if isinstance(other, Histogram):
            return Histogram(self._ceilings, self._blocks + other._blocks, self.mass * other.mass)
        return Histogram(self._ceilings, self._blocks, self.mass * other) if other else 0

    def __add__(self, other: Element) -> Histogram:
        if not other:
            return self
        if not isinstance(other, Histogram):
            other = Histogram.at((0,) * len(self._ceilings), self._ceilings, self._blocks[0].cells.dtype) * other
        mass = self.mass + other.mass
        if self._blocks is other._blocks:
            return Histogram(self._ceilings, self._blocks, mass)
        mixed = _mixture([(part._block(), part.mass / mass) for part in (self, other)])
        return Histogram(self._ceilings, (mixed,), mass)

    __radd__, __rmul__ = __add__, __mul__

    def shares(self) -> Cells:
        """Each combination of totals' share of the mass."""
        corner, cells, _ = self._block()
        shares = np.zeros(np.add(self._ceilings, 1), cells.dtype)
        shares[_window(corner, cells.shape)] = cells
        return shares

    def _block(self) -> _Block:
        if len(self._blocks) > 1:
            whole, *others = sorted(self._blocks, key=lambda block: -block.cells.size)
            for block in others:
                whole = _capped(_convolution(whole, block), self._ceilings)
            self._blocks = (whole,)
        return self._blocks[0]


def _window(corner: Totals, shape: Totals) -> tuple[slice, ...]:
    return tuple(slice(start, start + length) for start, length in zip(corner, shape, strict=True))


def _floored(block: _Block) -> _Block:
    """Raising cells takes time, so it waits until the product of two of them could underflow."""
    floor = floor_of(block.cells.dtype)
    if not floor or block.least > floor**1.4:
        return block
    return _Block(block.corner, np.maximum(block.cells, floor * (block.cells > 0)), floor)


def _mixture(parts: list[tuple[_Block, Decimal | Fraction]]) -> _Block:
    check_time()
    corner = tuple(map(min, *(block.corner for block, _ in parts)))
    ends = tuple(map(max, *(block.ends for block, _ in parts)))
    cells = np.zeros(np.subtract(ends, corner), parts[0][0].cells.dtype)
    floor, least = floor_of(cells.dtype), 1
    for block, share in parts:
        factor = cells.dtype.type(str(max(share, Decimal(str(floor))))) if floor else share
        cells[_window(tuple(np.subtract(block.corner, corner)), block.cells.shape)] += block.cells * factor
        least = min(least, block.least * factor) if floor else 1
    return _floored(_Block(corner, cells, least))


def _convolution(large: _Block, small: _Block) -> _Block:
    corner = tuple(map(sum, zip(large.corner, small.corner, strict=True)))
    if small.cells.size == 1:
        return large._replace(corner=corner)
    check_time()
    cells = np.zeros(np.add(large.cells.shape, small.cells.shape) - 1, large.cells.dtype)
    for shift in zip(*small.cells.nonzero(), strict=True):
        cells[_window(shift, large.cells.shape)] += large.cells * small.cells[shift]
    return _floored(_Block(corner, cells, large.least * small.least))


def _capped(block: _Block, ceilings: Totals) -> _Block:
    """Move what lies past a ceiling on to it."""
    cells = block.cells
    for axis, (start, ceiling) in enumerate(zip(block.corner, ceilings, strict=True)):
        last = max(ceiling - start, 0)
        if cells.shape[axis] > last + 1:
            below, past = np.split(cells, [last], axis)
            cells = np.concatenate((below, past.sum(axis, keepdims=True)), axis)
    return _Block(tuple(map(min, block.corner, ceilings)), cells, block.least)
