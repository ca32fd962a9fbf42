"""Constraints, by the method of multipliers (Hestenes 1969; Rockafellar 1973)."""

from __future__ import annotations

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.fitting.descent import Slopes
from plpcf.fitting.likelihood import Parametrisation

_FIRST_WEIGHT, _LAST_WEIGHT = 100.0, 1e6
_PROGRESS = 0.1  # If a miss does not shrink to this share in one round, its weight grows.


class Penalty:
    """What is added to the loss of each of some descents. Between rounds it is shifted, until nothing is missed."""

    def __init__(self, model: Parametrisation, count: int) -> None:
        self._model = model
        self._multipliers = np.zeros((len(model.is_equality), count))
        self._weights = np.full(count, _FIRST_WEIGHT)
        self._misses = np.full(count, np.inf)

    def added(self, slopes: Slopes, points: Floats, descents: Indices) -> Slopes:
        if not len(self._multipliers):
            return slopes
        simplices = self._model.simplices
        constraints = self._model.constraints(simplices.values(points))
        multipliers, weights = self._multipliers[:, descents], self._weights[descents]
        misses = self._missed(constraints.values, descents)
        losses = (misses * (weights * misses / 2 - multipliers)).sum(axis=0)
        gradients = simplices.by_points(points, constraints.pull_back(weights * misses - multipliers))
        is_valid = np.isfinite(losses) & np.isfinite(gradients).all(axis=0)
        return Slopes(np.where(is_valid, slopes.losses + losses, np.inf), slopes.gradients + np.nan_to_num(gradients))

    def shift(self, points: Floats, descents: Indices) -> Floats:
        """This gives the sum of each point's squared misses."""
        constraints = self._model.constraints(self._model.simplices.values(points))
        misses = self._missed(constraints.values, descents)
        self._multipliers[:, descents] -= self._weights[descents] * misses
        squares = (misses**2).sum(axis=0)
        slow = descents[squares > _PROGRESS**2 * self._misses[descents]]
        self._weights[slow] = np.minimum(10 * self._weights[slow], _LAST_WEIGHT)
        self._misses[descents] = squares
        return squares

    def _missed(self, constraints: Floats, descents: Indices) -> Floats:
        """An inequality with room to spare counts only until its multiplier has gone."""
        capped = np.minimum(constraints, self._multipliers[:, descents] / self._weights[descents])
        return np.where(self._model.is_equality[:, np.newaxis], constraints, capped)
