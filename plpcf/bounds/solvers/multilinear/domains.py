"""What is left of one factor, in a cell of the search."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.bounds.solvers.multilinear.projection import Box, Projection


class Listed:
    """Some of its corners."""

    def __init__(self, corners: Floats) -> None:
        self.corners = corners
        self.box = Box(corners.min(axis=0), corners.max(axis=0))

    def lowest(self, gradient: Floats) -> Floats:
        return self.corners[(self.corners @ gradient).argmin()]

    def halves(self, axis: int) -> list[Listed]:
        is_low = self.corners[:, axis] - self.box.low[axis] < self.box.radius[axis]
        return [Listed(self.corners[is_low]), Listed(self.corners[~is_low])]


class Enlarged:
    """A face of the box around it. Its corners are easy to branch on, but need not belong to the polytope."""

    def __init__(self, box: Box) -> None:
        self.box = box

    def lowest(self, gradient: Floats) -> Floats:
        return np.where(gradient > 0, *self.box)

    def halves(self, axis: int) -> list[Enlarged]:
        """The two faces across an axis, which between them have all the corners."""
        low, high = self.box
        is_axis = np.arange(len(low)) == axis
        return [Enlarged(Box(low, np.where(is_axis, low, high))), Enlarged(Box(np.where(is_axis, high, low), high))]


Domain: TypeAlias = Projection | Listed | Enlarged  # The first is the whole polytope.


def box_around(domains: Sequence[Domain]) -> Box:
    return Box(np.concatenate([each.box.low for each in domains]), np.concatenate([each.box.high for each in domains]))
