"""The samples for one body of evidence: what is asked of them, and drawing more."""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.base.errors import Error
from plpcf.base.figures import Estimate, Figure, plain
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.engines.sampling.evidence.abduction import Abduction, Stream
from plpcf.engines.sampling.margins import Margin
from plpcf.engines.sampling.simulator import Amounts, limits
from plpcf.engines.sampling.tasks import Integers, SamplingTask, TaskResult
from plpcf.engines.sampling.totals import Totals
from plpcf.workers.spread import spread

Function: TypeAlias = Callable[[Sequence[Integers]], Integers]  # Of some sums, in each sample.
Reading: TypeAlias = Callable[[], Margin]  # Finds a margin from the samples that there are by then.

_TASKS_AHEAD = 2


class _Breakdown(NamedTuple):
    """A function of some listed sums, by label. Its table has the total for each label, and then the count."""

    sums: range
    function: Function
    label: Function
    labels: list[int]  # In order.

    def table(self, result: TaskResult) -> Floats:
        sums, groups = [result.values[number] for number in self.sums], result.totals.shape[1]
        labels = self.label(sums)
        known = np.array(self.labels, labels.dtype)
        rows = np.searchsorted(known, labels).clip(max=len(known) - 1)
        is_known = known[rows] == labels
        cells = (rows * groups + result.groups)[is_known]
        values = self.function(sums).astype(float)[is_known]
        found = [np.bincount(cells, weights, len(known) * groups) for weights in (values, None)]
        return np.concatenate(found, dtype=float).reshape(2 * len(known), groups)


class Estimator:
    """Asking anything new starts the drawing again, so that all figures rest on the same samples."""

    def __init__(self, abduction: Abduction, number: int) -> None:
        self.abduction = abduction
        self._stream = Stream.FIRST_ESTIMATOR + number
        self._rows: dict[frozenset[tuple[Gate, object]], int] = {}
        self._sums: list[Amounts] = []
        self._listed: list[Mapping[Gate, int]] = []
        self._breakdowns: list[_Breakdown] = []
        self._task: SamplingTask | None = None
        self._results: Generator[TaskResult | Error, None, None] | None = None
        self.totals = Totals()
        self._row({ALWAYS: 1})

    # Asking

    def mean(self, amounts: Amounts, given: Gate) -> Reading:
        joint: dict[Gate, float] = defaultdict(float)
        for gate, amount in amounts.items():
            joint[self.abduction.circuit.both(gate, given)] += float(amount)
        part, whole = self._row(joint), self._row({given: 1})
        return lambda: self.totals.margin(0, part, whole, *map(float, self._limits(amounts)))

    def listed(self, sums: Sequence[Mapping[Gate, int]]) -> range:
        """Have these sums found sample by sample, for `means_by`."""
        self._listed += sums
        self._start_again()
        return range(len(self._listed) - len(sums), len(self._listed))

    def means_by(self, sums: range, function: Function, label: Function, labels: list[int]) -> list[Reading]:
        """The function must be greatest and least at ends of the sums' ranges."""
        self._breakdowns.append(_Breakdown(sums, function, label, labels))
        self._start_again()
        table = len(self._breakdowns)
        extremes = functools.cache(lambda: self._extremes(function, [self._listed[each] for each in sums]))

        def margin(row: int) -> Margin:
            return self.totals.margin(table, row, len(labels) + row, *extremes())

        return [functools.partial(margin, row) for row in range(len(labels))]

    def pilot(self, sums: Sequence[Amounts], listed: Sequence[Mapping[Gate, int]]) -> TaskResult:
        """A few samples to plan with, which no figure uses."""
        return SamplingTask(self.abduction, sums, listed, Stream.PILOT)(0)

    @property
    def knows_evidence(self) -> bool:
        """Whether `evidence` needs no samples."""
        return self.abduction.is_exact

    def evidence(self) -> Figure:
        """The probability of the evidence, which may be too small for a float."""
        if self.knows_evidence:
            return plain(self.abduction.factor)
        unit = self.abduction.factor * Decimal(self.abduction.source.log_unit).exp()
        margin = self.totals.success()
        estimate, lower, upper = (plain(min(unit * Decimal(each), Decimal(1))) for each in (margin.value, *margin.ends))
        return Estimate(estimate, lower, upper)  # type: ignore[arg-type]

    # Drawing

    def draw(self) -> None:
        """Add the next task's samples. If the weights have collapsed, start again with stronger means."""
        if self._task is None:
            self._task = SamplingTask(self.abduction, self._sums, self._listed, self._stream)
        if self._results is None:
            options, tasks = self.abduction.options, itertools.count(self.totals.tasks)
            self._results = spread(self._task, tasks, options.jobs, options.executor, lead=_TASKS_AHEAD)
        result = next(self._results)
        if isinstance(result, Error):
            raise result
        tables = [result.totals, *(breakdown.table(result) for breakdown in self._breakdowns)]
        self.totals.add(tables, result.weights, result.trials)
        if self.totals.has_collapsed:
            self.use(self.abduction.strengthened())

    @property
    def work(self) -> int:
        """The words computed so far."""
        return self.totals.tasks * self._task.simulator.cost if self._task else 0

    def pause(self) -> None:
        """Let the workers go."""
        if self._results:
            self._results.close()
        self._results = None

    def use(self, abduction: Abduction) -> None:
        self.abduction = abduction
        self._start_again()

    def _start_again(self) -> None:
        self.pause()
        self._task = None
        self.totals = Totals()

    def _row(self, amounts: Amounts) -> int:
        row = self._rows.setdefault(frozenset(amounts.items()), len(self._sums))
        if row == len(self._sums):
            self._sums.append(amounts)
            self._start_again()
        return row

    def _limits(self, amounts: Amounts) -> tuple[Fraction | float, Fraction | float]:
        return limits(amounts, self._task.simulator.constants if self._task else {})

    def _extremes(self, function: Function, sums: list[Mapping[Gate, int]]) -> tuple[float, float]:
        """Over the corners of the sums' ranges, where equal sums are equal."""
        corners = np.array(list(itertools.product(*map(self._limits, sums))), object)
        values = function([corners[:, sums.index(amounts)] for amounts in sums])
        return float(min(values)), float(max(values))
