"""Moving a model that nearly meets some couplings onto them, by Newton's method.

A solver's tolerance is absolute, so its models may miss a constraint of size 1e-9 altogether. Here each weight moves
by a share of itself, and what is small keeps its digits.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plpcf.bounds.unknowns.algebra import forms_of
from plpcf.bounds.unknowns.charts import Atlas, Floats, least_change, polytope_charts
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_STEPS = 60  # Where a constraint can only just be met, each step merely halves the distance.
_CLOSE_ENOUGH = 1e-15
_LARGEST_CHANGE = 0.9


def polished(space: ModelSpace, model: Candidate, couplings: Sequence[Constraint]) -> Candidate | None:
    """None if no nearby model meets them. The model's regions must have room for the couplings' forms."""
    if space.meets(model, couplings):
        return model
    excesses = [each.excess for each in couplings]
    forms = forms_of(*excesses)
    points = {block: model.get(block) or space.region(block, own).interior for block, own in forms.items()}
    charts = [(block, chart) for block, own in forms.items() for chart in polytope_charts(points[block].region, own)]
    atlas = Atlas(excesses, [chart for _, chart in charts])
    start = np.concatenate([chart.coordinates_of(points[block].mixture(chart.polytope)) for block, chart in charts])
    sizes = np.array([space.size_of(each) for each in couplings], float)
    with np.errstate(all="ignore"):
        end = _newton(atlas, start, np.array([each.is_equality for each in couplings]), sizes)
    if end is None:
        return None
    for (block, chart), coordinates in zip(charts, atlas.split(end), strict=True):
        point = points[block]
        moved = chart.moved(point.mixture(chart.polytope), coordinates)
        points[block] = Point(point.region, {**point.mixtures, chart.polytope: moved})
    found = {**model, **points}
    return found if space.meets(found, couplings) else None


def _newton(atlas: Atlas, coordinates: Floats, is_binding: np.ndarray, sizes: Floats) -> Floats | None:
    """An inequality is treated as an equation from when it is first broken."""
    for _ in range(_STEPS):
        excesses, jacobian = atlas.tangent(coordinates)
        if not np.isfinite(jacobian).all():
            return None
        is_binding = is_binding | (excesses < 0)
        if (abs(excesses) <= _CLOSE_ENOUGH * sizes)[is_binding].all():
            break
        matrix = np.vstack([atlas.equations, jacobian[is_binding]])
        misses = np.concatenate([atlas.targets - atlas.equations @ coordinates, -excesses[is_binding]])
        change = least_change(matrix, misses, coordinates)
        coordinates = coordinates * (1 + change / max(1, abs(change).max() / _LARGEST_CHANGE))
    return coordinates
