"""Probabilities as coordinates that may be any numbers.

The values of a choice get the shares x^2 / sum(x^2). No share can leave [0, 1], 0 is reached at an ordinary point, and
the information in an observation is about the same everywhere, which suits a quasi-Newton method.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plpcf.base.arrays import Floats

_OFF_THE_EDGE = 1e-4  # A share that starts at 0 could never leave it.


class Simplices:
    """A point has a coordinate for each share of each simplex, and then some that are their own values."""

    def __init__(self, sizes: Sequence[int], unbounded: int = 0) -> None:
        self.owners = np.repeat(np.arange(len(sizes)), np.array(sizes, np.intp))  # The simplex of each share.
        self.firsts = np.cumsum([0, *sizes])[:-1]
        self.share_count = len(self.owners)
        self.size = self.share_count + unbounded

    def sums(self, amounts: Floats) -> Floats:
        """For each share, the sum of the amounts of its simplex."""
        return np.add.reduceat(amounts, self.firsts)[self.owners] if self.share_count else amounts

    def shares(self, points: Floats) -> Floats:
        squares = points[: self.share_count] ** 2
        return squares / self.sums(squares)

    def values(self, points: Floats) -> Floats:
        return self._with_shares(self.shares(points), points)

    def point(self, values: Floats) -> Floats:
        return self._with_shares(np.sqrt(values[: self.share_count]), values)

    def normalised(self, points: Floats) -> Floats:
        return self.point(self.values(points))

    def off_the_edge(self, points: Floats) -> Floats:
        return self._with_shares(np.sqrt(self.shares(points) + _OFF_THE_EDGE), points)

    def centre(self) -> Floats:
        return self.normalised(np.full((self.size, 1), 0.5))

    def random_points(self, count: int, random: np.random.Generator) -> Floats:
        """In opposite pairs, which tend to label a hidden class in opposite ways."""
        points = random.uniform(size=(self.size, count // 2))
        points = np.concatenate((points, 1 - points), axis=1)
        roots = np.sqrt(0.05 - np.log(points[: self.share_count]))  # Nearly uniform over each simplex.
        return self.normalised(self._with_shares(roots, points))

    def centred(self, values: Floats, by_values: Floats) -> Floats:
        """A derivative by each value, if the other shares of its simplex make room."""
        by_shares = by_values[: self.share_count]
        return self._with_shares(by_shares - self.sums(by_shares * values[: self.share_count]), by_values)

    def by_points(self, points: Floats, by_values: Floats) -> Floats:
        """A derivative by the values, as one by the coordinates."""
        roots = points[: self.share_count]
        found = self.centred(self.values(points), by_values)
        found[: self.share_count] *= 2 * roots / self.sums(roots**2)
        return found

    def _with_shares(self, shares: Floats, rest: Floats) -> Floats:
        return np.concatenate((shares, rest[self.share_count :]))
