"""Finding the best fit, the other fits that are as good, and the fits of a bootstrap."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from plpcf.analyses.learn.blocks import Factorised, Factoriser
from plpcf.analyses.learn.cases import Cases
from plpcf.analyses.learn.space import ParameterSpace
from plpcf.analyses.learn.weights import WeightTable
from plpcf.base.arrays import Floats
from plpcf.base.errors import Error
from plpcf.base.progress import stage
from plpcf.circuit.weights import first_unknown
from plpcf.files.data import Dataset, read_data
from plpcf.fitting import bootstrap
from plpcf.fitting.arms import Arm, arm_of_examples, arms_of_table
from plpcf.fitting.likelihood import Likelihood
from plpcf.fitting.search import CONVERGED, ROUGH, Climber
from plpcf.fitting.tally import RowTally, combined
from plpcf.questions.pipeline import Session
from plpcf.syntax.terms import Goal, Struct, is_ground
from plpcf.transform import Program
from plpcf.transform.annotations import parameters_in
from plpcf.transform.parameters import Parameter, declared_name, parameters_of

_FEWEST_SUBJECTS = 20  # For the bootstrap of a parameter that each subject shows several times.
_SETTLED = 1e-4  # How far a parameter may differ between equally good fits, and still count as one value.


class Optimum(NamedTuple):
    points: Floats  # The best first, and then the others that are as good.
    log_likelihood: float
    is_converged: bool
    starts: int
    steps: int


class Fit:
    """`values` has an array for each parameter that the data touch: the best fit first, then those as good."""

    def __init__(self, session: Session, examples: Sequence[Sequence[Goal]] = ()) -> None:
        self.session = session  # Of the model as it is written.
        program, options = session.program, session.options
        self.learnt = {declared_name(name): each for name, each in parameters_of(program).items() if each.is_learnt}
        _require_precise(program)
        self.datasets = read_data(program, options)
        _require_blanks_at_random(self.datasets)
        self._arms = [arm for dataset in self.datasets for arm in arms_of_table(dataset, session.resolver)]
        if any(examples):
            self._arms.append(arm_of_examples(examples, session.resolver))
        self.has_data = bool(self._arms)
        self._counts = np.array([float(count) for arm in self._arms for count in arm.counts])
        with stage("compile the data") as report:
            factoriser = Factoriser(session)
            for arm in self._arms:
                factoriser.add(arm)
            factorised = factoriser.factorised()
            report(f"{factoriser.row_count} distinct rows, {len(factorised.blocks)} circuits")
        self._uses = factoriser.uses
        touched = {name for annotations in factoriser.table.spans for name in parameters_in(*annotations)}
        self.values: dict[Struct, Floats] = {}
        self.optimum = Optimum(np.zeros((0, 1)), log_likelihood=0.0, is_converged=True, starts=0, steps=0)
        self.space = ParameterSpace(WeightTable(), self.learnt)
        if self.has_data:
            _add_constraints(program, touched, factoriser.table)
            self._cases = self._possible_cases(factorised, factoriser.table)
            self.space = self._cases.space
            self._likelihood = Likelihood(self._cases, self._tally(factorised, self._cases))
            self.optimum = self._optimum()
            self.values = {name: own for name, own in self._by_name(self.optimum.points).items() if name in touched}

    def learnt_names(self) -> list[Struct]:
        """In the model's order: each instance that the data touch, and each parameter of which they touch none."""
        instances = defaultdict(list)
        for name in self.values:
            instances[declared_name(name)].append(name)
        return [name for declared, each in self.learnt.items() for name in instances[declared] or [each.name]]

    def is_learnt(self, name: Struct) -> bool:
        return declared_name(name) in self.learnt

    def is_settled(self, name: Struct) -> bool:
        if name not in self.values:
            return False
        best = self.values[name][0]
        scale = min(abs(best), abs(1 - best))  # Near 1, a question may be about what is left.
        return bool(np.ptp(self.values[name]) <= _SETTLED * scale + _SETTLED**2)

    @cached_property
    def resampled(self) -> dict[Struct, Floats]:
        """The values in each resample of the bootstrap."""
        options = self.session.options
        assert options.confidence
        self._require_sample()
        if not self.values:
            return {}
        is_share = np.arange(self._cases.entry_count) >= self._cases.case_count
        numbers = range(bootstrap.resample_count(options.confidence))
        versions = [bootstrap.resample(self._counts, is_share, options.seed, number) for number in numbers]
        with stage("bootstrap"):
            climber = Climber(self._likelihood.resampled(versions), options.seed)
            return self._by_name(climber.refitted(self.optimum.points[:, :1], ROUGH))

    def _optimum(self) -> Optimum:
        with stage("learn") as report:
            climber = Climber(self._likelihood, self.session.options.seed)
            start = self.space.point(_starting_values(self.space, self.learnt))
            points, losses, gaps = climber.equally_good(climber.finished(climber.peaks(start)))
            report(f"{len(self.space.coordinates)} parameters, {climber.starts} starts, {climber.steps} steps")
        log_likelihood = 0.0 - float(losses[0]) * self._likelihood.subjects
        return Optimum(points, log_likelihood, bool(gaps[0] < CONVERGED), climber.starts, climber.steps)

    def _require_sample(self) -> None:
        """Resampling varies which subjects there are, and not what happens within one."""
        for dataset in self.datasets:
            if not dataset.has_counts:
                message = "this table does not tell the size of its sample, so it has no bootstrap"
                raise Error(message, dataset.span, "give counts in place of shares, or leave out --confidence")
        subjects = Counter[Struct]()
        for arm, uses in zip(self._arms, self._uses, strict=True):
            subjects.update(dict.fromkeys(uses, round(sum(arm.counts))))
        repeated = (name for uses in self._uses for name, count in uses.items() if count > 1 and self.is_learnt(name))
        for name in repeated:
            if subjects[name] < _FEWEST_SUBJECTS:
                message = (
                    f"each row or example uses this probability several times, so its bootstrap needs "
                    f"{_FEWEST_SUBJECTS} of them, and the data have {subjects[name]}"
                )
                hint = "give each independent part a row of its own, or leave out --confidence"
                raise Error(message, self.learnt[declared_name(name)].span, hint)

    def _by_name(self, points: Floats) -> dict[Struct, Floats]:
        values = self.space.parameters(self.space.simplices.values(points))
        return {name: values[coordinate] for name, coordinate in self.space.coordinates.items()}

    def _possible_cases(self, factorised: Factorised, table: WeightTable) -> Cases:
        """A disjunction is exhaustive, unless some row can only be explained by none of its heads."""
        case_count = sum(len(block.entries) for block in factorised.blocks)
        tally = RowTally.of(factorised.factors, self._counts, case_count)

        def cases(partial: Container[Struct]) -> Cases:
            return Cases(factorised.blocks, ParameterSpace(table, self.learnt, partial), case_count)

        if tally.impossible_row(_inner_logs(exhaustive := cases(()))) is None:
            return exhaustive
        if (row := tally.impossible_row(_inner_logs(loosest := cases(self.learnt)))) is not None:
            raise _impossible(self._arms, row)
        rests = loosest.space.rests().items()
        failing = {name for name, rest in rests if tally.impossible_row(_inner_logs(loosest, rest)) is not None}
        # A row may need only one or another of several disjunctions to fail. Then none is preferred.
        tightest = cases(failing)
        return tightest if tally.impossible_row(_inner_logs(tightest)) is None else loosest

    def _tally(self, factorised: Factorised, cases: Cases) -> RowTally:
        """Without formulas, a way to fill in blanks that is impossible at one inner point is so at all."""
        factors = factorised.factors
        if not cases.space.formulas and not all(each.is_plain for each in factors):
            is_possible = np.isfinite(_inner_logs(cases))
            factors = combined(each.only(np.all(is_possible[each.entries], axis=1)) for each in factors)
        return RowTally.of(factors, self._counts, cases.entry_count)


def _inner_logs(cases: Cases, zeros: Sequence[int] = ()) -> Floats:
    """Those of the entries, where all shares are positive but some."""
    point = cases.made_valid(cases.space.point({}))
    point[list(zeros)] = 0
    with np.errstate(divide="ignore"):
        return cases.logs(cases.simplices.values(point)).values[:, 0]


def _require_blanks_at_random(tables: Sequence[Dataset]) -> None:
    for table in tables:
        if table.missing == "unknown" and table.blank:
            hint = "write missing(at_random) if that is so; if they may hide anything, use mechanisms and bounds"
            raise Error("learning takes blank cells as missing at random", table.span.at("missing"), hint)


def _require_precise(program: Program) -> None:
    assumed = (goal.span for goal in program.declarations["assume"])
    if span := first_unknown(program.clauses) or next(assumed, None):
        hint = "write t(_) for each unknown probability to learn one model, or [0,1] for bounds over all that fit"
        raise Error("a model with probabilities to learn cannot also have intervals, mechanisms or assume", span, hint)


def _add_constraints(program: Program, touched: set[Struct], table: WeightTable) -> None:
    """A parameter must also suit the clauses that the data say nothing of."""
    for _, weights, _, span in program.clauses:
        if weights and not touched.isdisjoint(parameters_in(*weights)) and all(map(is_ground, weights)):
            table.place(weights, span)


def _starting_values(space: ParameterSpace, learnt: Mapping[Struct, Parameter]) -> dict[Struct, float]:
    starts = {name: learnt[declared_name(name)].start for name in space.coordinates}
    return {name: float(start) for name, start in starts.items() if start is not None}


def _impossible(arms: list[Arm], row: int) -> Error:
    for arm in arms:
        if row < len(arm.codes):
            break
        row -= len(arm.codes)
    hint = "the model needs a way to explain it, such as a leak: a clause t(_)::effect. with no body"
    shown = arm.describe(row)
    message = (
        f"no values of the parameters can explain this row of the data: {shown[:300]}{'...' if shown[300:] else ''}"
    )
    return Error(message, arm.spans[row], hint)
