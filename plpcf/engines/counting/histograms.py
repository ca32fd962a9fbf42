"""Weights by totals, as a ring: a polynomial with one variable for each count, whose powers stop at a ceiling."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plpcf.engines.counting.blocks import Block, Careful, Cells, Totals
from plpcf.engines.rings import Element


class Histogram:
    """`mass` times the convolution of some blocks. It mixes with Decimals or Fractions, which add to no total.

    A product is only worked out when it is added to something. The blocks can then be taken in a good order, and not
    in whatever grouping an engine happened to multiply them.
    """

    __array_ufunc__ = None

    def __init__(self, arithmetic: Careful, blocks: tuple[Block, ...], mass: Element = 1) -> None:
        self._arithmetic, self._blocks, self.mass = arithmetic, blocks, mass

    @classmethod
    def at(cls, totals: Totals, arithmetic: Careful) -> Histogram:
        return cls(arithmetic, (arithmetic.point(totals),))

    def __mul__(self, other: Element) -> Histogram | int:
        if isinstance(other, Histogram):
            return Histogram(self._arithmetic, self._blocks + other._blocks, self.mass * other.mass)
        return Histogram(self._arithmetic, self._blocks, self.mass * other) if other else 0

    def __add__(self, other: Element) -> Histogram:
        arithmetic = self._arithmetic
        if not other:
            return self
        if not isinstance(other, Histogram):
            other = Histogram.at((0,) * len(arithmetic.ceilings), arithmetic) * other
        mass = self.mass + other.mass
        if self._blocks is other._blocks:
            return Histogram(arithmetic, self._blocks, mass)
        mixed = arithmetic.mixture([(part.block(), part.mass / mass) for part in (self, other)])
        return Histogram(arithmetic, (mixed,), mass)

    __radd__, __rmul__ = __add__, __mul__

    def block(self) -> Block:
        if len(self._blocks) > 1:
            self._blocks = (self._arithmetic.product(self._blocks),)
        return self._blocks[0]

    def shares(self, cuts: Sequence[Sequence[int]]) -> Cells:
        """The share of the mass in each combination of ranges. Along each axis, a range starts at each cut."""
        block = self.block()
        cells = block.cells
        for axis, (start, own) in enumerate(zip(block.corner, cuts, strict=True)):
            ranges = np.split(cells, np.maximum(np.subtract(own[1:], start), 0), axis)
            cells = np.concatenate([each.sum(axis, keepdims=True) for each in ranges], axis)
        return np.maximum(cells, 0)
