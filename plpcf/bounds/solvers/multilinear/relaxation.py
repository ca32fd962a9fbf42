"""Bounds on a multilinear formula over a part of its domain, and where to split that part.

Let each term t take any coordinate c_t of its own, which gives slopes s_t and a value v. Then at every point z,

    value(z) = v + sum over t of flow_t(z) * s_t * (z_t - c_t).

With the best c_t, no summand is negative, and v is a bound. It is loose, for the terms of one coordinate must truly
agree, and the coordinates of one factor must lie in its polytope. So the summands of each coordinate are bounded at
its two ends, and by the chord between (McCormick 1976). That leaves a linear function to minimise on each factor.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from plpcf.bounds.solvers.multilinear.projection import Box
from plpcf.bounds.solvers.multilinear.terms import Terms
from plpcf.fitting.arrays import Floats

Choices: TypeAlias = Sequence[Floats | None]  # For each factor, the corners that are left. None is all of them.


class Relaxation:
    def __init__(self, terms: Terms, choices: Choices) -> None:
        self._terms = terms
        self._choices = choices
        boxes = [
            factor.projection.box if corners is None else Box(corners.min(axis=0), corners.max(axis=0))
            for factor, corners in zip(terms.factors, choices, strict=True)
        ]
        self.box = Box(*map(np.concatenate, zip(*boxes, strict=True)))
        ends = self.box.part(terms.coordinates)
        value, self._slopes = terms.least(ends)
        self._own = np.where(self._slopes > 0, *ends)
        self._flows = terms.flows(self._own)
        self.guess = self._lowest((self._flows * self._slopes) @ terms.by_coordinate)

        # A column for each coordinate at its low end, and then for each at its high end.
        summands = np.hstack([terms.by_coordinate * self._regrets(end)[:, np.newaxis] for end in self.box])
        self._is_used = summands.any(axis=0)
        self._sums = terms.least_sums(self.box, summands[:, self._is_used])
        at_ends = np.zeros(len(self._is_used))
        at_ends[self._is_used] = self._sums.values
        at_low, at_high = np.split(at_ends, 2)
        self._chord = self._per_width(at_high - at_low)
        self._point = self._lowest(self._chord)
        self.bound = float(value + at_low.sum() + self._chord @ (self._point - self.box.low))

    def corner_bounds(self, corners: Floats, places: slice) -> Floats:
        """For each corner of one factor, a bound for the points that have it."""
        return self.bound + (corners - self._point[places]) @ self._chord[places]

    def influences(self) -> Floats:
        """A guess at how much each coordinate's freedom weakens the bound: by itself, and through the flows below."""
        terms = self._terms
        highness = self._per_width(self.guess - self.box.low)
        swings = abs(self._sums.slopes) @ np.append(1 - highness, highness)[self._is_used]
        below = self.box.radius[terms.coordinates] * swings
        return abs(self._flows * (self._regrets(self.guess) + below)) @ terms.by_coordinate

    def _regrets(self, point: Floats) -> Floats:
        """What each term would rise by, if it had to take a point's coordinate."""
        return self._slopes * (point[self._terms.coordinates] - self._own)

    def _per_width(self, amounts: Floats) -> Floats:
        widths = 2 * self.box.radius
        return np.divide(amounts, widths, out=np.zeros(len(widths)), where=widths > 0)

    def _lowest(self, gradient: Floats) -> Floats:
        """The point at which a linear function is least."""
        point = np.empty(len(gradient))
        for (_, projection, places), corners in zip(self._terms.factors, self._choices, strict=True):
            own = gradient[places]
            point[places] = projection.lowest(own) if corners is None else corners[(corners @ own).argmin()]
        return point
