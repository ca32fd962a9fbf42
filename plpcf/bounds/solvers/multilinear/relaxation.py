"""A bound on a multilinear formula over one cell of its domain, and what weakens that bound.

Let each term t take any coordinate c_t of its own, which gives slopes s_t and a value v. Then at every point z,

    value(z) = v + sum over t of flow_t(z) * s_t * (z_t - c_t).

With the best c_t, no summand is negative, and v is a bound. It is loose, for the terms of one coordinate must truly
agree, and the coordinates of one factor must lie in its polytope. So the summands of each coordinate are bounded at
its two ends, and by the chord between (McCormick 1976). That leaves a linear function to minimise on each factor.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.bounds.solvers.multilinear.domains import Domain, box_around
from plpcf.bounds.solvers.multilinear.terms import Terms


class Relaxation:
    """`bound` holds for the cell, and `guess` is a corner of it that may come near."""

    def __init__(self, terms: Terms, domains: Sequence[Domain]) -> None:
        self._terms = terms
        self._domains = domains
        self.box = box_around(domains)
        ends = self.box.part(terms.coordinates)
        value, self._slopes = terms.least(ends)
        self._own = np.where(self._slopes > 0, *ends)
        self._flows = terms.flows(self._own)
        self._gradient = (self._flows * self._slopes) @ terms.by_coordinate
        self.guess = self._lowest(self._gradient)
        self._box_guess = np.where(self._gradient > 0, *self.box)

        # A column for each coordinate at its low end, and then for each at its high end.
        summands = np.hstack([terms.by_coordinate * self._rises(end)[:, np.newaxis] for end in self.box])
        self._used = np.flatnonzero(summands.any(axis=0))
        self._sums = terms.least_sums(self.box, summands[:, self._used])
        at_ends = np.zeros(2 * terms.dimension)
        at_ends[self._used] = self._sums.values
        at_low, at_high = np.split(at_ends, 2)
        self._chord = self._per_width(at_high - at_low)
        self._point = self._lowest(self._chord)
        self.bound = float(value + at_low.sum() + self._chord @ (self._point - self.box.low))

    def corner_bounds(self, corners: Floats, places: slice) -> Floats:
        """For each corner of one factor, a bound for the points that have it."""
        return self.bound + (corners - self._point[places]) @ self._chord[places]

    def polytope_losses(self) -> Floats:
        """For each coordinate, about how much the bound would lose if the factors were enlarged to their boxes."""
        return self._gradient * (self.guess - self._box_guess)

    def influences(self) -> Floats:
        """About how much else each coordinate's freedom costs: its terms disagree, and the flows below it vary."""
        terms = self._terms
        highness = self._per_width(self.guess - self.box.low)
        swings = abs(self._sums.slopes) @ np.append(1 - highness, highness)[self._used]
        below = self.box.radius[terms.coordinates] * swings
        return abs(self._flows * (self._rises(self._box_guess) + below)) @ terms.by_coordinate

    def _rises(self, point: Floats) -> Floats:
        """What each term would rise by, if it had to take a point's coordinate."""
        return self._slopes * (point[self._terms.coordinates] - self._own)

    def _per_width(self, amounts: Floats) -> Floats:
        widths = 2 * self.box.radius
        return np.divide(amounts, widths, out=np.zeros(len(widths)), where=widths > 0)

    def _lowest(self, gradient: Floats) -> Floats:
        """The corner at which a linear function is least."""
        pairs = zip(self._domains, self._terms.factors, strict=True)
        return np.concatenate([domain.lowest(gradient[factor.places]) for domain, factor in pairs])
