"""The samples for one body of evidence: what is asked of them, and their totals so far."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Generator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.errors import Error
from plpcf.base.figures import Estimate, Figure, plain
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.engines.sampling.abduction import Abduction
from plpcf.engines.sampling.bits import Floats
from plpcf.engines.sampling.experiment import GROUPS, Amounts, Experiment, Harvest, Integers
from plpcf.engines.sampling.margins import Margin, Z, quantile
from plpcf.engines.sampling.particles import Particles
from plpcf.workers.spread import spread

Function = Callable[[Sequence[Integers]], Integers]  # Of some sums, in each sample.

_FEWEST_GROUPS = 16
_EVEN_WEIGHTS = 0.6  # The least share of the populations that must count in effect. Then no weight has a long tail.
_TASKS_AHEAD = 2
_PILOT = 1  # The stream of random numbers for a first look. Streams above it are for the samples themselves.


class _Totals:
    """Some sums over the samples, by group."""

    def __init__(self, rows: int) -> None:
        self.weighted: Floats = np.zeros((rows, GROUPS))
        self.unweighted: Floats = np.zeros(rows)

    def add(self, totals: Floats, weights: Floats | None, first_group: int) -> None:
        groups = (first_group + np.arange(totals.shape[1])) % GROUPS
        self.weighted[:, groups] += totals if weights is None else totals * weights
        self.unweighted += totals.sum(axis=1)


class _Breakdown(NamedTuple):
    """A function of some listed sums, totalled for each label. Its rows are those totals, and then the counts."""

    sums: range
    function: Function
    label: Function
    labels: list[int]  # In order.

    def totals(self, harvest: Harvest) -> Floats:
        sums, groups = [harvest.values[number] for number in self.sums], harvest.totals.shape[1]
        known, labels = np.array(self.labels, object if self.labels[-1] >= 2**62 else None), self.label(sums)
        rows = np.searchsorted(known, labels).clip(max=len(known) - 1)
        is_known = known[rows] == labels
        cells = (rows * groups + harvest.groups)[is_known]
        values = self.function(sums).astype(float)[is_known]
        found = [np.bincount(cells, weights, len(known) * groups) for weights in (values, None)]
        return np.concatenate(found).reshape(2 * len(known), groups)


class Poll:
    """Whatever is asked gives a function that finds its margin, from the samples that there are by then."""

    def __init__(self, abduction: Abduction, number: int) -> None:
        self._abduction = abduction
        self._stream = _PILOT + 1 + number
        self._rows: dict[frozenset[tuple[Gate, object]], int] = {}
        self._sums: list[Amounts] = []
        self._listed: list[Mapping[Gate, int]] = []
        self._breakdowns: list[_Breakdown] = []
        self._harvests: Generator[Harvest | Error, None, None] | None = None
        self._start_again()
        self._everything = self._row({ALWAYS: 1})

    # Asking

    def mean(self, amounts: Amounts, given: Gate) -> Callable[[], Margin]:
        both = self._abduction.circuit.both
        joint: dict[Gate, float] = {}
        for gate, amount in amounts.items():
            joint[both(gate, given)] = joint.get(both(gate, given), 0) + float(amount)
        part, whole = self._row(joint), self._row({given: 1})
        return lambda: self._margin(self._totals[0], part, whole, *self._limits(amounts))

    def listed(self, sums: Sequence[Mapping[Gate, int]]) -> range:
        self._listed += sums
        self._start_again()
        return range(len(self._listed) - len(sums), len(self._listed))

    def means_by(
        self, sums: range, function: Function, label: Function, labels: list[int]
    ) -> list[Callable[[], Margin]]:
        """The function must be greatest and least where each sum is."""
        self._breakdowns.append(_Breakdown(sums, function, label, labels))
        self._start_again()
        number = len(self._breakdowns)
        extremes = functools.cache(lambda: self._extremes(function, [self._listed[each] for each in sums]))

        def margin(row: int) -> Margin:
            return self._margin(self._totals[number], row, len(labels) + row, *extremes())

        return [functools.partial(margin, row) for row in range(len(labels))]

    def glance(self, sums: Sequence[Amounts], listed: Sequence[Mapping[Gate, int]]) -> Harvest:
        """A few samples to plan with, which no figure uses."""
        return Experiment(self._abduction, sums, listed, _PILOT)(0)

    # Drawing

    @property
    def is_sound(self) -> bool:
        """Whether there are enough groups, of even enough weights, to give intervals."""
        return self._groups >= _FEWEST_GROUPS and not self._is_uneven()

    def draw(self) -> None:
        """Add the next task's samples. If the weights have collapsed, start again with stronger means."""
        if self._experiment is None:
            self._experiment = Experiment(self._abduction, self._sums, self._listed, self._stream)
            self._totals = [_Totals(len(self._sums)), *(_Totals(2 * len(each.labels)) for each in self._breakdowns)]
        if self._harvests is None:
            options = self._abduction.options
            tasks = itertools.count(self.tasks)
            self._harvests = spread(self._experiment, tasks, options.jobs, options.executor, lead=_TASKS_AHEAD)
        harvest = next(self._harvests)
        if isinstance(harvest, Error):
            raise harvest
        found = [harvest.totals, *(breakdown.totals(harvest) for breakdown in self._breakdowns)]
        for totals, more in zip(self._totals, found, strict=True):
            totals.add(more, harvest.weights, self._groups)
        self.tasks += 1
        self.work += self._experiment.cost
        self._trials += harvest.trials
        self._groups += harvest.totals.shape[1]
        self._weights += [] if harvest.weights is None else harvest.weights.tolist()
        if self._groups >= _FEWEST_GROUPS and self._is_uneven():
            self.use(self._abduction.strengthened())

    def use(self, abduction: Abduction) -> None:
        self._abduction = abduction
        self._start_again()

    def pause(self) -> None:
        """Let the workers go."""
        if self._harvests:
            self._harvests.close()
        self._harvests = None

    @property
    def samples(self) -> int:
        return int(self._totals[0].unweighted[self._everything]) if self.tasks else 0

    @property
    def knows_evidence(self) -> bool:
        """Whether `evidence` needs no samples."""
        return self._abduction.is_exact

    def evidence(self) -> Figure:
        """The probability of the evidence."""
        scale, source = self._abduction.factor, self._abduction.source
        if self.knows_evidence:
            return plain(scale)
        if isinstance(source, Particles):
            scale *= Decimal(source.log_scale).exp()
            mean, count = float(np.mean(self._weights)), len(self._weights)
            reach = quantile(count - 1) * self._unevenness() / math.sqrt(count - 1)
            found = mean, mean * max(1 - reach, 0), mean * math.exp(reach)
        else:
            mean, missed = self.samples / self._trials, Z**2 / self._trials
            pulls = {self: np.array([math.sqrt(missed * mean * (1 - mean))])}
            found = mean, *Margin(mean, 0, 1, pulls, missed * mean, missed * (1 - mean)).ends
        return Estimate(*(plain(scale * Decimal(each)) for each in found))  # type: ignore[arg-type]

    def _row(self, amounts: Amounts) -> int:
        row = self._rows.setdefault(frozenset(amounts.items()), len(self._sums))
        if row == len(self._sums):
            self._sums.append(amounts)
            self._start_again()
        return row

    def _start_again(self) -> None:
        self.pause()
        self._experiment: Experiment | None = None
        self._totals: list[_Totals] = []
        self._weights: list[float] = []  # Of each population of particles.
        self.tasks = self.work = self._trials = self._groups = 0

    def _margin(self, totals: _Totals, part: int, whole: int, *limits: Fraction | int) -> Margin:
        lowest, highest = map(float, limits)
        if lowest == highest:
            return Margin.exactly(lowest)
        samples = totals.unweighted[whole] * self._efficiency()
        return Margin.of_ratio(self, totals.weighted[part], totals.weighted[whole], samples, lowest, highest)

    def _unevenness(self) -> float:
        """The weights' coefficient of variation."""
        weights = np.array(self._weights)
        return float(weights.std() / weights.mean()) if weights.any() else math.inf

    def _is_uneven(self) -> bool:
        return bool(self._weights) and 1 / (1 + self._unevenness() ** 2) < _EVEN_WEIGHTS

    def _efficiency(self) -> float:
        """What a sample is worth. Particles have common ancestors, and the fewer those are, the more weights vary."""
        if not self._weights:
            return 1
        return 1 / max(1, self._unevenness() ** 2 * self.samples / len(self._weights))

    def _limits(self, amounts: Amounts) -> tuple[Fraction | int, Fraction | int]:
        """The least and the most that a sum can be."""
        constants = self._experiment.constants if self._experiment else {}
        certain = sum(amount for gate, amount in amounts.items() if constants.get(gate, gate) == ALWAYS)
        others = [amount for gate, amount in amounts.items() if abs(constants.get(gate, gate)) != ALWAYS]
        return certain + sum(min(each, 0) for each in others), certain + sum(max(each, 0) for each in others)

    def _extremes(self, function: Function, sums: list[Mapping[Gate, int]]) -> tuple[int, int]:
        """Over the corners of the sums' ranges, where equal sums are equal."""
        corners = np.array(list(itertools.product(*map(self._limits, sums))), object)
        values = function([corners[:, sums.index(amounts)] for amounts in sums])
        return min(values), max(values)
