"""The maximum of a multinomial likelihood over the coordinates of an atlas.

It takes damped Gauss-Newton steps (Levenberg 1944), inside a logarithmic barrier that keeps the coordinates positive.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from plpcf.bounds.unknowns.charts import Atlas, Floats, least_change, row_space
from plpcf.bounds.unknowns.simplex import Indices

_FIRST_BARRIER, _LAST_BARRIER = 1e-4, 1e-22
_LAST_CENTRING = 1e-10  # Below this barrier, moves that the data cannot see would only keep the fit from settling.
_MAX_STEPS = 600
_MAX_DAMPING = 1e6
_TO_THE_EDGE = 0.99
_ZERO = 1e-9
_RANK_TOLERANCE = 1e-7


class Counted(NamedTuple):
    """Entries whose probabilities are an atlas's values."""

    families: Indices  # For each entry.
    counts_at: Callable[[Floats], Floats]  # With blanks, the counts to expect depend on the probabilities.

    def totals(self, counts: Floats) -> Floats:
        return np.bincount(self.families, counts)[self.families]


class Diagnosis(NamedTuple):
    leverages: Floats  # For each entry. Their sum is the number of parameters that the data have settled.
    strain: float  # The chi-square that would be gained, if coordinates could go below 0.


def maximum(atlas: Atlas, counted: Counted, start: Floats) -> Floats:
    coordinates = _feasible(atlas, start)
    barrier = damping = _FIRST_BARRIER
    chances, jacobian = atlas.tangent(coordinates)
    for _ in range(_MAX_STEPS):
        counts = counted.counts_at(chances)
        counts = counts / counts.sum()
        expected = counted.totals(counts) * chances
        # The larger of the observed and the expected information never overshoots.
        root = np.sqrt(np.maximum(np.maximum(counts, expected), np.finfo(float).tiny))
        fixed = row_space(atlas.equations * coordinates)
        slopes = _projected(jacobian * coordinates * (root / chances)[:, np.newaxis], fixed)
        left, sizes, right = np.linalg.svd(slopes, full_matrices=False)
        centring = _projected(np.ones(atlas.size), fixed)
        pull = sizes * (((counts - expected) / root) @ left) + barrier * (right @ centring)
        idle = barrier * _projected(centring, right) if barrier > _LAST_CENTRING else np.zeros(atlas.size)
        while True:
            change = _projected((pull / (sizes**2 + damping)) @ right + idle / damping, fixed)
            promise = float(pull @ (right @ change) + idle @ change)
            change /= max(1, -change.min() / _TO_THE_EDGE)
            moved = coordinates * (1 + change)
            tangent = atlas.tangent(moved)
            growth = (tangent.values - chances) / chances
            with np.errstate(all="ignore"):
                gain = counts @ np.log1p(growth) - expected @ growth + barrier * np.log1p(change).sum()
            if gain > 0 or damping > _MAX_DAMPING:
                break
            damping *= 10
        if not gain > 0:
            return coordinates
        coordinates, (chances, jacobian) = moved, tangent
        damping = max(barrier, damping / 10)
        if promise < barrier * atlas.size:
            barrier /= 10
            if barrier < _LAST_BARRIER:
                break
    return coordinates


def diagnosis(atlas: Atlas, counted: Counted, coordinates: Floats, may_bind: np.ndarray) -> Diagnosis:
    """Near the maximum, the fit is a weighted regression. Coordinates that `may_bind` at 0 are no strain."""
    chances, jacobian = atlas.tangent(coordinates)
    counts = counted.counts_at(chances)
    expected = counted.totals(counts) * chances
    is_live = (chances > _ZERO) & (expected > 0)
    held = np.eye(atlas.size)[may_bind & (coordinates < _ZERO)] if may_bind.any() else np.zeros((0, atlas.size))
    fixed = row_space(np.vstack([atlas.equations, jacobian[chances <= _ZERO], held]))
    weights = np.sqrt(expected[is_live]) / chances[is_live]
    slopes = jacobian[is_live] * weights[:, np.newaxis]
    left, sizes, _ = np.linalg.svd(_projected(slopes, fixed), full_matrices=False)
    left = left[:, sizes > _RANK_TOLERANCE * abs(slopes).max(initial=0)]
    leverages = np.zeros(len(chances))
    leverages[is_live] = (left**2).sum(axis=1)
    residuals = (counts - expected)[is_live] / np.sqrt(expected[is_live])
    return Diagnosis(leverages, float(((residuals @ left) ** 2).sum()))


def _feasible(atlas: Atlas, coordinates: Floats) -> Floats:
    for _ in range(_MAX_STEPS):
        misses = atlas.targets - atlas.equations @ coordinates
        if abs(misses).max(initial=0) < 1e-15:
            break
        change = least_change(atlas.equations, misses, coordinates)
        coordinates = coordinates * (1 + change / max(1, -change.min() / 0.9))
    return coordinates


def _projected(rows: Floats, fixed: Floats) -> Floats:
    """Without their parts along some orthonormal rows."""
    return rows - (rows @ fixed.T) @ fixed
