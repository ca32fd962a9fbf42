"""Moving a model that nearly meets some couplings onto them, by Newton's method.

A solver's tolerance is absolute, so its models may miss a constraint of size 1e-9 altogether. Here each weight moves
by a share of itself, and what is small keeps its digits.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.algebra import forms_of
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.floats import FloatFormulas
from plpcf.bounds.unknowns.forms import Block, Form, chance_of, events_of
from plpcf.bounds.unknowns.polytope import Mixture
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_STEPS = 60  # Where a constraint can only just be met, each step merely halves the distance.
_CLOSE_ENOUGH = 1e-15
_LARGEST_CHANGE = 0.9
_RANK_TOLERANCE = 1e-12


class _Weights:
    """A mixture in floats: the weight of each class of columns that it uses, and then a slack for each inequality.

    They must keep to `equations @ weights == targets`. The probabilities of the events are `indicators @ weights`.
    """

    def __init__(self, block: Block, mixture: Mixture, forms: Sequence[Form]) -> None:
        self.block = block
        self._mixture = mixture
        self.events = events_of(forms)
        polytope = mixture.polytope
        chances = list(map(chance_of, self.events))
        firsts, self._labels = polytope.classes(chances)
        totals = np.bincount(self._labels, (mixture.weights / mixture.total).astype(float))
        self._classes = np.flatnonzero(totals)
        columns, weights = firsts[self._classes], totals[self._classes]

        rows = [row[columns] for row in (*polytope.sums, *polytope.rows)]
        matrix = np.array([row / (abs(row).max() or 1) for row in rows], float)
        slacks = np.eye(len(matrix))[:, polytope.inequalities]
        self.start = np.append(weights, np.maximum(matrix[polytope.inequalities] @ weights, 0))
        self.equations = np.hstack([matrix, -slacks])
        self.targets = (np.arange(len(matrix)) < len(polytope.sums)).astype(float)
        self.indicators = np.zeros((len(chances), len(self.start)))
        self.indicators[:, : len(columns)] = [polytope.vector(form)[0][columns] for form in chances]

    def moved(self, weights: Floats) -> Mixture:
        """The mixture with each class scaled to its new weight, so that other forms change as little as they can."""
        mixture = self._mixture
        factors = {label: weights[at] / self.start[at] for at, label in enumerate(self._classes.tolist())}
        scaled = {
            column: Fraction(mixture.weights[column] / mixture.total * factors.get(self._labels[column], 1))
            for column in np.flatnonzero(mixture.weights).tolist()
        }
        return mixture.polytope.near(scaled)


def polished(space: ModelSpace, model: Candidate, couplings: Sequence[Constraint]) -> Candidate | None:
    """None if no nearby model meets them. The model's regions must have room for the couplings' forms."""
    if space.meets(model, couplings):
        return model
    found = dict(model)
    parts = []
    for block, forms in forms_of(*(each.excess for each in couplings)).items():
        point = found.setdefault(block, space.region(block, forms).interior)
        parts += [_Weights(block, point.mixture(at), own) for at, own in point.region.pieces(forms).items()]
    with np.errstate(all="ignore"):
        end = _newton(parts, couplings, np.array([space.size_of(each) for each in couplings], float))
    if end is None:
        return None
    for part, weights in zip(parts, np.split(end, np.cumsum([len(each.start) for each in parts])), strict=False):
        point, moved = found[part.block], part.moved(weights)
        found[part.block] = Point(point.region, {**point.mixtures, moved.polytope: moved})
    return found if space.meets(found, couplings) else None


def _newton(parts: Sequence[_Weights], couplings: Sequence[Constraint], sizes: Floats) -> Floats | None:
    """An inequality is treated as an equation from when it is first broken."""
    formulas = FloatFormulas([each.excess for each in couplings], [event for each in parts for event in each.events])
    indicators = _diagonal([each.indicators for each in parts])
    equations = _diagonal([each.equations for each in parts])
    targets = np.concatenate([each.targets for each in parts])
    weights = np.concatenate([each.start for each in parts])
    is_binding = np.array([each.is_equality for each in couplings])
    for _ in range(_STEPS):
        check_time()
        # With a copy of the point for each coupling, one pass back gives all their derivatives.
        values, pull_back = formulas.evaluate(np.outer(indicators @ weights, np.ones(len(couplings))))
        excesses, jacobian = values[:, 0], pull_back(np.eye(len(couplings))).T @ indicators
        if not (np.isfinite(jacobian).all() and np.isfinite(excesses).all()):
            return None
        is_binding = is_binding | (excesses < 0)
        if (abs(excesses) <= _CLOSE_ENOUGH * sizes)[is_binding].all():
            break
        rows, row_sizes = normalised(np.vstack([equations, jacobian[is_binding]]) * weights)
        misses = np.concatenate([targets - equations @ weights, -excesses[is_binding]])
        change = np.linalg.lstsq(rows, misses / row_sizes, rcond=_RANK_TOLERANCE)[0]  # As a share of each weight.
        weights = weights * (1 + change / max(1, abs(change).max() / _LARGEST_CHANGE))
    return weights


def normalised(matrix: Floats) -> tuple[Floats, Floats]:
    """Each row divided by its largest entry, and those entries."""
    sizes = abs(matrix).max(axis=1, initial=0)
    sizes[sizes == 0] = 1
    return matrix / sizes[:, np.newaxis], sizes


def _diagonal(matrices: Sequence[Floats]) -> Floats:
    """The matrices along the diagonal of one."""
    whole = np.zeros(np.sum([each.shape for each in matrices], axis=0))
    row = column = 0
    for matrix in matrices:
        height, width = matrix.shape
        whole[row : row + height, column : column + width] = matrix
        row, column = row + height, column + width
    return whole
