"""Distributions of some totals as arrays, and two ways to add and multiply them: carefully, or roughly."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.base.progress import check_time
from plpcf.engines.counting import MAX_CELLS, MAX_STEPS
from plpcf.engines.forms import TooLarge
from plpcf.engines.rings import Element

Totals: TypeAlias = tuple[int, ...]  # One for each count.
Cells: TypeAlias = NDArray[Element]

_MARGIN = 10**30  # A share this far above the floor owes nothing to the cells that were raised to it.
_NEGLIGIBLE, _TRANSFORM_ERROR = 1e-16, 1e-15
_ACCURACY = 10**9  # A rough share must be so many times its error.
_FEW_CELLS, _CELLS_IN_A_RUN = 1000, 10_000  # Trimming does not pay on the first, nor a transform below the second.
_STEPS_PER_TRANSFORMED_CELL = 20


class Block(NamedTuple):
    """Cells that add up to 1, for the totals from `corner` on."""

    corner: Totals
    cells: Cells
    least: Element = 1  # In careful arithmetic, no cell lies between 0 and this.
    error: float = 0  # In rough arithmetic, how far the total of any cells may be off.

    @property
    def ends(self) -> Totals:
        return tuple(start + length for start, length in zip(self.corner, self.cells.shape, strict=True))


class Careful:
    """Every cell is right to its last digits, however small. No total passes its ceiling."""

    def __init__(self, ceilings: Totals, dtype: type) -> None:
        self.ceilings, self.dtype = ceilings, dtype
        # A floating cell must not fall to zero, which would make the possible impossible. It is raised to this instead.
        self._floor = 0 if dtype is object else np.cbrt(np.finfo(dtype).tiny)
        self._steps = 0

    def point(self, totals: Totals) -> Block:
        return Block(tuple(map(min, totals, self.ceilings)), np.ones([1] * len(totals), self.dtype))

    def doubt(self, block: Block, share: Element) -> Element:
        """The least that a weight must be to be trusted, for each unit of mass that it has this share of."""
        return math.inf if 0 < share < self._floor * _MARGIN else 0

    def mixture(self, parts: Sequence[tuple[Block, Decimal | Fraction]]) -> Block:
        corner = tuple(map(min, *(block.corner for block, _ in parts)))
        ends = tuple(map(max, *(block.ends for block, _ in parts)))
        cells = self._zeros(np.subtract(ends, corner), len(parts))
        least, error = 1, 0.0
        for block, share in parts:
            factor = share if self.dtype is object else self.dtype(str(max(share, Decimal(str(self._floor)))))
            cells[_window(tuple(np.subtract(block.corner, corner)), block.cells.shape)] += block.cells * factor
            least = min(least, block.least * factor) if self._floor else 1
            error += block.error * float(share)
        return self._tidied(Block(corner, cells, least, error))

    def product(self, blocks: Sequence[Block]) -> Block:
        """The distribution of their sum. One at a time is far cheaper than any other grouping."""
        return functools.reduce(self._convolution, sorted(blocks, key=lambda block: -block.cells.size))

    def _convolution(self, large: Block, small: Block) -> Block:
        corner = tuple(map(sum, zip(large.corner, small.corner, strict=True)))
        cells = large.cells if small.cells.size == 1 else self._convolved(large.cells, small.cells)
        return self._tidied(self._capped(Block(corner, cells, large.least * small.least, large.error + small.error)))

    def _convolved(self, large: Cells, small: Cells) -> Cells:
        shifts = np.argwhere(small)
        cells = self._zeros(np.add(large.shape, small.shape) - 1, len(shifts))
        for shift in map(tuple, shifts):
            cells[_window(shift, large.shape)] += large * small[shift]
        return cells

    def _zeros(self, shape: NDArray[np.intp], passes: int) -> Cells:
        check_time()
        size = math.prod(shape.tolist())
        self._steps += size * passes
        if size > 2 * MAX_CELLS or self._steps > 4 * MAX_STEPS:
            raise TooLarge("the counts have too many combinations of totals")
        return np.zeros(shape, self.dtype)

    def _capped(self, block: Block) -> Block:
        """Move what lies past a ceiling on to it."""
        cells = block.cells
        for axis, (start, ceiling) in enumerate(zip(block.corner, self.ceilings, strict=True)):
            last = max(ceiling - start, 0)
            if cells.shape[axis] > last + 1:
                below, past = np.split(cells, [last], axis)
                cells = np.concatenate((below, past.sum(axis, keepdims=True)), axis)
        return block._replace(corner=tuple(map(min, block.corner, self.ceilings)), cells=cells)

    def _tidied(self, block: Block) -> Block:
        """Raising cells takes time, so it waits until the product of two of them could underflow."""
        if not self._floor or block.least > self._floor**1.4:
            return block
        return block._replace(cells=np.maximum(block.cells, self._floor * (block.cells > 0)), least=self._floor)


class Rough(Careful):
    """It drops the far tails and multiplies by Fourier transforms, so only shares that are not tiny come out right."""

    def __init__(self, ceilings: Totals) -> None:
        super().__init__(ceilings, np.float64)

    def doubt(self, block: Block, share: Element) -> Element:
        return (block.error + _NEGLIGIBLE) * _ACCURACY

    def product(self, blocks: Sequence[Block]) -> Block:
        """Blocks are gathered one at a time into runs of some size, and the runs are joined in pairs."""
        first, *others = sorted(blocks, key=lambda block: block.cells.size)
        runs = [first]
        for block in others:
            if runs[-1].cells.size < _CELLS_IN_A_RUN:
                runs[-1] = self._convolution(runs[-1], block)
            else:
                runs.append(block)
        while len(runs) > 1:
            unpaired = runs[-1:] if len(runs) % 2 else []
            runs = [*map(self._convolution, runs[::2], runs[1::2]), *unpaired]
        return runs[0]

    def _convolution(self, large: Block, small: Block) -> Block:
        small, large = sorted((small, large), key=lambda block: np.count_nonzero(block.cells))
        if np.count_nonzero(small.cells) <= _STEPS_PER_TRANSFORMED_CELL:
            return super()._convolution(large, small)
        cells = self._zeros(np.add(large.cells.shape, small.cells.shape) - 1, _STEPS_PER_TRANSFORMED_CELL)
        lengths, axes = [_quick_length(length) for length in cells.shape], range(cells.ndim)
        spectrum = np.fft.rfftn(large.cells, lengths, axes)
        spectrum *= np.fft.rfftn(small.cells, lengths, axes)
        cells[...] = np.fft.irfftn(spectrum, lengths, axes)[_window((0,) * cells.ndim, cells.shape)]
        corner = tuple(np.add(large.corner, small.corner).tolist())
        return self._tidied(self._capped(Block(corner, cells, error=large.error + small.error + _TRANSFORM_ERROR)))

    def _tidied(self, block: Block) -> Block:
        """Without the totals at each end that hold next to nothing."""
        corner, cells, error = list(block.corner), block.cells, block.error
        for axis in range(cells.ndim) if cells.size > _FEW_CELLS else ():
            sizes = abs(cells.sum(tuple(other for other in range(cells.ndim) if other != axis)))
            first, last = (int(np.searchsorted(np.cumsum(end), _NEGLIGIBLE)) for end in (sizes, sizes[::-1]))
            stop = len(sizes) - last
            error += sizes[:first].sum() + sizes[stop:].sum()
            cells = np.split(cells, [first, stop], axis)[1]
            corner[axis] += first
        return Block(tuple(corner), cells, error=error)


def _window(corner: Totals, shape: Totals) -> tuple[slice, ...]:
    return tuple(slice(start, start + length) for start, length in zip(corner, shape, strict=True))


def _quick_length(least: int) -> int:
    """A transform is quickest where its length has only small factors."""
    return min(odd << (math.ceil(least / odd) - 1).bit_length() for odd in (1, 3, 5, 9, 15, 25, 27))
