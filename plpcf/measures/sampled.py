"""The sampled measure: figures are estimates, except where an exact answer is about as quick."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction

import numpy as np

from plpcf import engines
from plpcf.base.errors import Error, LimitError, OutOfTime
from plpcf.base.figures import Estimate, Figure, plain
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.engines.sampling import margins
from plpcf.engines.sampling.coins import Runners
from plpcf.engines.sampling.estimator import Estimator
from plpcf.engines.sampling.evidence.abduction import Abduction
from plpcf.engines.sampling.evidence.draws import Collapse
from plpcf.engines.sampling.evidence.propagation import Impossible
from plpcf.engines.sampling.lazy import Lazy, figure_of, refine
from plpcf.engines.sampling.pool import FixedContexts
from plpcf.engines.sampling.simulator import Amounts
from plpcf.grounding.reasoner import Worlds
from plpcf.measures.measure import Evidence, Expectation, Joint, Measure, Name, NotPrecise, Semantics, Statistic, Value
from plpcf.measures.quick import QuickMeasure
from plpcf.measures.races import Race, races
from plpcf.syntax.terms import Term

_RARE_CONDITION = 0.02  # One that holds less often is met like evidence, with samples of its own.
_EVIDENCE = object()  # The value of the evidence's probability, while that is not known.
_ADVICE = "what is given is very rare, or impossible; observe less, or observe its causes too"


class SampledMeasure(Measure):
    """Its values are lazy, or else the exact measure's numbers."""

    def __init__(self, worlds: Worlds, evidence: Evidence, options: Options) -> None:
        super().__init__(worlds, evidence, options)
        self._quick = QuickMeasure(worlds, evidence, options)
        self._is_exact = options.engine != "sample"  # So far.
        self._estimators: dict[Gate, Estimator] = {}  # By the condition that each takes as more evidence.
        self._racing: dict[int, Race] = {}

    def expectations(self, asked: Sequence[Expectation]) -> list[Value | None]:
        with self._trying_exactly(gate for amounts, given in asked for gate in (*amounts, given)) as is_worth_it:
            if is_worth_it:
                return self._quick.expectations(asked)
        with self._explaining():
            estimators = self._estimators_for({given for _, given in asked})

            def value(amounts: Mapping[Gate, Fraction | int], given: Gate) -> Lazy | None:
                estimator = estimators[given]
                return Lazy(estimator.mean(amounts, given), [estimator]) if estimator else None

            return [value(*each) for each in asked]

    def joint(self, sums: Sequence[Mapping[Gate, int]]) -> Joint:
        with self._trying_exactly(gate for amounts in sums for gate in amounts) as is_worth_it:
            if is_worth_it:
                return self._quick.joint(sums)
        with self._explaining():
            return _SampledJoint(self._estimator(), sums)

    def evidence_probability(self) -> Value:
        with self._trying_exactly(()) as is_worth_it:
            if is_worth_it:
                return self._quick.evidence_probability()
        with self._explaining():
            self._estimator()
        return _EVIDENCE

    def number(self, constant: Fraction) -> Value:
        return self._quick.number(constant)

    def largest(self, values: Sequence[Value]) -> Value:
        if not any(isinstance(value, Lazy) for value in values):
            return max(values)
        return functools.reduce(functools.partial(Lazy.combined, margins.larger), values)

    def exceeds(self, one: Value, other: Value) -> bool:
        """By the interval of the difference, from the samples that the figures needed."""
        difference = one - other
        if not isinstance(difference, Lazy):
            return difference > 0
        self.figures({"the difference": difference}, minor=["the difference"])
        return difference.margin().ends[0] > 0

    def apply(self, function: Callable[..., Fraction], name: str, values: Sequence[Value]) -> Value:
        def on_floats(*numbers: float) -> float:
            try:
                return float(function(*map(Fraction, numbers)))
            except (Error, ArithmeticError):
                return math.nan

        return Lazy.combined(functools.partial(margins.bent, on_floats), *values)

    def figures(self, values: Mapping[Name, Value], minor: Collection[Name] = ()) -> dict[Name, Figure]:
        lazy = {name: value for name, value in values.items() if isinstance(value, Lazy)}
        estimators = dict.fromkeys(estimator for value in lazy.values() for estimator in value.estimators)
        if any(value is _EVIDENCE for value in values.values()) and not self._estimator().knows_evidence:
            estimators[self._estimator()] = None
        major = {name: value for name, value in lazy.items() if name not in minor}
        if major or not all(estimator.totals.is_sound for estimator in estimators):
            with self._explaining(), stage("sample") as report:
                refine(major, estimators, self.options.precision)
                report(f"{sum(estimator.totals.samples for estimator in estimators):,} samples")

        def figure(value: Value) -> Figure:
            if isinstance(value, Lazy):
                return figure_of(value.margin())
            return self._estimator().evidence() if value is _EVIDENCE else plain(value)

        return {name: figure(value) for name, value in values.items()}

    def precise_ring(self) -> engines.Ring:
        if not self._is_exact:
            raise NotPrecise("They need exact inference, and cannot be estimated.")
        return self._quick.ring

    def pool(self, sums: Sequence[Amounts], switches: Sequence[int], words: int) -> FixedContexts:
        """About this many words of contexts given the evidence, which no figure uses."""
        self._admit(gate for amounts in sums for gate in amounts)
        with self._explaining():
            return FixedContexts(self._estimator().abduction, sums, switches, words)

    def _abduction(self, condition: Gate) -> Abduction:
        return Abduction(self.circuit, [*self.evidence, condition], _runners(self._racing), self.options)

    def _admit(self, gates: Iterable[Gate]) -> None:
        """Note the choices under these gates that share Gumbel noise. No exact engine knows that they do."""
        if not races(self.circuit):
            return
        found = self._racing | races(self.circuit, self.circuit.choices_under([*self.evidence, *gates]))
        if found != self._racing:
            self._racing = found
            self._is_exact &= not _runners(found)
            with self._explaining():
                for condition, estimator in self._estimators.items():
                    estimator.use(self._abduction(condition))

    def _estimator(self, condition: Gate = ALWAYS) -> Estimator:
        if condition not in self._estimators:
            self._estimators[condition] = Estimator(self._abduction(condition), len(self._estimators))
        return self._estimators[condition]

    def _estimators_for(self, conditions: set[Gate]) -> dict[Gate, Estimator | None]:
        """Common conditions share the evidence's samples. An impossible one has none."""
        shared = self._estimator()
        found: dict[Gate, Estimator | None] = {ALWAYS: shared, NEVER: None}
        if doubtful := sorted(conditions - found.keys()):
            everything, *hits = shared.pilot([{gate: 1} for gate in (ALWAYS, *doubtful)], []).totals.sum(axis=1)
            for condition, own in zip(doubtful, hits, strict=True):
                try:
                    found[condition] = shared if own > _RARE_CONDITION * everything else self._estimator(condition)
                except Impossible:
                    found[condition] = None
                except Collapse as reason:
                    if not own:
                        raise Error(f"the samples cannot meet a condition: {reason}", None, _ADVICE) from None
                    found[condition] = shared
        return found

    @contextmanager
    def _trying_exactly(self, gates: Iterable[Gate]) -> Iterator[bool]:
        """The block is left quietly if it takes too much, and then nothing more is tried."""
        self._admit(gates)
        try:
            yield self._is_exact
        except OutOfTime:
            raise
        except LimitError:
            self._is_exact = False

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Impossible:
            self._quick.refuse_evidence()
        except Collapse as reason:
            span = next(iter(self.observations.values())).span if self.observations else None
            raise Error(f"the samples cannot support an interval: {reason}", span, _ADVICE) from None


class SampledSemantics(Semantics):
    figure_type = Estimate
    may_sample = True

    def __init__(self, options: Options) -> None:
        self._options = options

    def measure(self, worlds: Worlds, evidence: Evidence) -> Measure:
        return SampledMeasure(worlds, evidence, self._options)


class _SampledJoint(Joint):
    def __init__(self, estimator: Estimator, sums: Sequence[Mapping[Gate, int]]) -> None:
        self._estimator, self._sums = estimator, sums
        self._listed = estimator.listed(sums)

    def mean(self, statistic: Statistic) -> Value:
        return self._means(lambda sums: np.zeros(len(sums[0]), int), [0], statistic)[0]

    def means_by(self, label: Statistic, statistic: Statistic) -> dict[int, Value]:
        """Only for the labels that a first look at the samples finds."""
        return self._means(label, np.unique(label(self._pilot)).tolist(), statistic)

    def sum_of_means(self, label: Statistic, statistic: Statistic) -> Value:
        message = "a summed figure cannot be estimated, since it counts in full the outcomes that no sample reaches"
        raise Error(message, None, "use the expected measure")

    @functools.cached_property
    def _pilot(self) -> list[np.ndarray]:
        return self._estimator.pilot([{ALWAYS: 1}], self._sums).values

    def _means(self, label: Statistic, labels: list[int], statistic: Statistic) -> dict[int, Value]:
        found = self._estimator.means_by(self._listed, statistic, label, labels) if labels else []
        return {each: Lazy(margin, [self._estimator]) for each, margin in zip(labels, found, strict=True)}


def _runners(racing: Mapping[int, Race]) -> list[Runners]:
    """The races that have several choices."""
    numbers: dict[Term, dict[Term, int]] = defaultdict(dict)
    members: dict[Term, dict[int, list[int]]] = defaultdict(dict)
    for choice, (name, runners) in racing.items():
        members[name][choice] = [numbers[name].setdefault(runner, len(numbers[name])) for runner in runners]
    return [Runners(len(numbers[name]), own) for name, own in members.items() if len(own) > 1]
