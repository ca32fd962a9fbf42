"""What is left of one factor, in a cell of the search."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from plpcf.bounds.solvers.multilinear.projection import Box, Projection
from plpcf.fitting.arrays import Floats

_FEW_EDGES = 12  # With so few open edges at its best corner, a polytope is as a rule quick to list.
_FEW_COLUMNS = 100  # And so is one with no more of these.


class Whole:
    """The polytope itself. Linear programs stand in for a list of its corners."""

    def __init__(self, projection: Projection, max_edges: int | None = None) -> None:
        self.projection = projection
        self.box = projection.box
        if max_edges is None:
            max_edges = _FEW_COLUMNS if projection.columns <= _FEW_COLUMNS else _FEW_EDGES
        self.max_edges = max_edges  # With how many open edges a listing is worth a try.

    def lowest(self, gradient: Floats) -> Floats:
        return self.projection.lowest(gradient)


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


Domain: TypeAlias = Whole | Listed | Enlarged


def box_around(domains: Sequence[Domain]) -> Box:
    return Box(np.concatenate([each.box.low for each in domains]), np.concatenate([each.box.high for each in domains]))
