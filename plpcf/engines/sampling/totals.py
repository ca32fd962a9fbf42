"""What the tasks of one estimator have found so far, and how far it can be trusted."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.engines.sampling.margins import Margin, Z, quantile
from plpcf.engines.sampling.tasks import GROUPS

EVERYTHING = 0  # The row of the first table that counts all samples.

FEWEST_GROUPS = 16  # For an interval.
# Weights with a coefficient of variation above this have a long tail, and then their spread cannot be judged.
_MOST_UNEVENNESS = 0.8


class Totals:
    """Tables of totals, with a row for each sum and a column for each group of samples."""

    def __init__(self) -> None:
        self.tasks = 0
        self._weighted: list[Floats] = []
        self._unweighted: list[Floats] = []
        self._groups = self._trials = 0
        self._unevenness = 0.0
        self._weights: list[float] = []  # Of each population of particles.

    def add(self, tables: Sequence[Floats], weights: Floats | None, trials: int) -> None:
        """One task's. If its groups are populations of particles, they have weights."""
        if not self.tasks:
            self._weighted = [np.zeros((len(table), GROUPS)) for table in tables]
            self._unweighted = [np.zeros(len(table)) for table in tables]
        groups = (self._groups + np.arange(tables[0].shape[1])) % GROUPS
        for weighted, unweighted, table in zip(self._weighted, self._unweighted, tables, strict=True):
            weighted[:, groups] += table if weights is None else table * weights
            unweighted += table.sum(axis=1)
        if weights is not None:
            self._weights += weights.tolist()
        self.tasks += 1
        self._groups += len(groups)
        self._trials += trials
        self._unevenness = _variation(self._weights) if self._weights else 0

    @property
    def samples(self) -> int:
        return int(self._unweighted[0][EVERYTHING]) if self.tasks else 0

    @property
    def is_sound(self) -> bool:
        """Whether they can support intervals."""
        return self._groups >= FEWEST_GROUPS and self._unevenness <= _MOST_UNEVENNESS

    @property
    def has_collapsed(self) -> bool:
        return self._groups >= FEWEST_GROUPS and not self.is_sound

    def margin(self, table: int, part: int, whole: int, lowest: float, highest: float) -> Margin:
        """Of the ratio of two rows, which lies within these limits."""
        if lowest == highest:
            return Margin.exactly(lowest)
        samples = float(self._unweighted[table][whole])
        if self._weights:
            # Particles have common ancestors, and the fewer those are, the more the populations' weights vary.
            independent = len(self._weights) / max(self._unevenness**2, len(self._weights) / self._trials)
            samples *= independent / max(self.samples, 1)
        return Margin.of_ratio(
            self, self._weighted[table][part], self._weighted[table][whole], samples, lowest, highest
        )

    def success(self) -> Margin:
        """The probability of the constraints that the samples had to meet, in the unit of the weights."""
        if self._weights:
            degrees = len(self._weights) - 1
            mean, reach = float(np.mean(self._weights)), quantile(degrees) * self._unevenness / math.sqrt(degrees)
            return Margin(mean, 0, math.inf, {self: np.array([mean * reach])}, missed_above=mean * reach**2)
        mean, missed = self.samples / self._trials, Z**2 / self._trials
        pull = math.sqrt(missed * mean * (1 - mean))
        return Margin(mean, 0, 1, {self: np.array([pull])}, missed * mean, missed * (1 - mean))


def _variation(weights: Sequence[float]) -> float:
    return float(np.std(weights) / np.mean(weights)) if any(weights) else math.inf
