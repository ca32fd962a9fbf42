"""Finding the best fit, the other fits that are as good, and the fits of a bootstrap."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cached_property

import numpy as np

from plpcf.analyses.learn.arms import Arm, arm_of_examples, arms_of_table
from plpcf.analyses.learn.blocks import CaseBlock, Factoriser, WeightTable
from plpcf.analyses.learn.likelihood import Likelihood
from plpcf.analyses.learn.search import Optimum, Searcher, feasible
from plpcf.analyses.learn.space import Space
from plpcf.base.errors import Error
from plpcf.base.progress import stage
from plpcf.circuit.weights import is_unknown
from plpcf.files.data import read_data
from plpcf.questions import resampling
from plpcf.questions.derivatives import Array
from plpcf.questions.pipeline import Session
from plpcf.syntax.terms import Goal, Struct, is_ground
from plpcf.transform import Program
from plpcf.transform.annotations import parameters_in
from plpcf.transform.parameters import Parameter, declared_name, parameters_of

_FEWEST_SUBJECTS = 20  # For the bootstrap of a parameter that each subject shows several times.
_SETTLED = 1e-4  # How far a parameter may differ between equally good fits, and still count as one value.


class Fit:
    """`values` has an array for each parameter that the data touch: the best fit first, then those as good."""

    def __init__(self, session: Session, examples: Sequence[Sequence[Goal]] = ()) -> None:
        self.session = session  # Of the model as it is written.
        program, options = session.program, session.options
        self.learnt = {declared_name(name): each for name, each in parameters_of(program).items() if each.is_learnt}
        _require_precise(program)
        self.datasets = read_data(program, options)
        self._arms = [arm for dataset in self.datasets for arm in arms_of_table(dataset, session.resolver)]
        if any(examples):
            self._arms.append(arm_of_examples(examples, session.resolver))
        self.has_data = bool(self._arms)
        with stage("compile the data") as report:
            factoriser, rows = Factoriser(session), 0
            for arm in self._arms:
                factoriser.add(arm, rows)
                rows += len(arm.rows)
            blocks = list(factoriser.blocks())
            report(f"{rows} distinct rows, {len(blocks)} circuits")
        self._uses = factoriser.uses
        touched = {name for annotations in factoriser.table.spans for name in parameters_in(*annotations)}
        self.values: dict[Struct, Array] = {}
        self.optimum = Optimum(np.zeros((0, 1)), log_likelihood=0.0, is_converged=True, starts=0, steps=0)
        self.space = Space(WeightTable(), self.learnt)
        if self.has_data:
            _add_constraints(program, touched, factoriser.table)
            self._likelihood = self._possible_likelihood(blocks, factoriser.table)
            self.space = space = self._likelihood.space
            with stage("learn") as report:
                self.optimum = Searcher(self._likelihood, options.seed).optimum(_starting_values(space, self.learnt))
                report(f"{len(space.coordinates)} parameters, {self.optimum.starts} starts, {self.optimum.steps} steps")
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
    def resampled(self) -> dict[Struct, Array]:
        """The values in each resample of the bootstrap."""
        options = self.session.options
        assert options.confidence
        self._require_sample()
        if not self.values:
            return {}
        # A value that was seldom or never seen may still have a chance. So each choice gains about one subject, who is
        # spread over its values at random. For a coin, the interval is then close to Jeffreys's.
        spread = 1 / self.space.group_sums(np.ones(self.space.share_count))
        counts, extra = [], []
        # The arms are pooled, as one with a single subject would never vary.
        observed = np.concatenate([arm.counts for arm in self._arms])
        for resample in range(resampling.resample_count(options.confidence)):
            random = resampling.generator(options.seed, resample)
            counts.append(resampling.resampled(observed, random))
            extra.append(np.maximum(random.gamma(spread), 1e-3))
        with stage("bootstrap"):
            searcher = Searcher(self._likelihood, options.seed)
            return self._by_name(searcher.refitted(self.optimum, np.array(counts).T, np.array(extra).T))

    def _require_sample(self) -> None:
        """Resampling varies which subjects there are, and not what happens within one."""
        for dataset in self.datasets:
            if not dataset.has_counts:
                message = "this table does not tell the size of its sample, so it has no bootstrap"
                raise Error(message, dataset.span, "give counts in place of shares, or leave out --confidence")
        subjects = Counter[Struct]()
        for arm, uses in zip(self._arms, self._uses, strict=True):
            subjects.update(dict.fromkeys(uses, round(arm.counts.sum())))
        repeated = (name for uses in self._uses for name, count in uses.items() if count > 1 and self.is_learnt(name))
        for name in repeated:
            if subjects[name] < _FEWEST_SUBJECTS:
                message = (
                    f"each row or example uses this probability several times, so its bootstrap needs "
                    f"{_FEWEST_SUBJECTS} of them, and the data have {subjects[name]}"
                )
                hint = "give each independent part a row of its own, or leave out --confidence"
                raise Error(message, self.learnt[declared_name(name)].span, hint)

    def _by_name(self, points: Array) -> dict[Struct, Array]:
        values = self.space.values(points)
        return {name: values[coordinate] for name, coordinate in self.space.coordinates.items()}

    def _possible_likelihood(self, blocks: list[CaseBlock], table: WeightTable) -> Likelihood:
        """A disjunction is exhaustive, unless some row can only be explained by none of its heads."""
        counts = np.concatenate([arm.counts for arm in self._arms])

        def likelihood(partial: Container[Struct]) -> Likelihood:
            return Likelihood(blocks, Space(table, self.learnt, partial), counts)

        if _impossible_row(exhaustive := likelihood(())) is None:
            return exhaustive
        if (row := _impossible_row(loosest := likelihood(self.learnt))) is not None:
            raise _impossible(self._arms, row)
        # A row may need only one or another of several disjunctions to fail. Then none is preferred.
        tightest = likelihood(_sometimes_failing(loosest))
        return tightest if _impossible_row(tightest) is None else loosest


def _inner_point(space: Space) -> Array:
    return feasible(space, space.point({}))


def _impossible_row(likelihood: Likelihood) -> int | None:
    return likelihood.impossible_row(_inner_point(likelihood.space))


def _sometimes_failing(likelihood: Likelihood) -> set[Struct]:
    """The disjunctions that make the data impossible if one of their heads must hold."""
    rests = likelihood.space.rests()
    points = np.repeat(_inner_point(likelihood.space), len(rests), axis=1)
    for column, coordinates in enumerate(rests.values()):
        points[coordinates, column] = 0
    with np.errstate(all="ignore"):
        losses, _ = likelihood.loss(points, likelihood.observed, np.zeros(len(rests), np.intp))
    return {name for name, loss in zip(rests, losses, strict=True) if np.isinf(loss)}


def _require_precise(program: Program) -> None:
    unknown = [clause.span for clause in program.clauses if any(map(is_unknown, clause.weights))]
    if spans := unknown + [goal.span for goal in program.declarations["assume"]]:
        hint = "write t(_) for each unknown probability to learn one model, or [0,1] for bounds over all that fit"
        raise Error(
            "a model with probabilities to learn cannot also have intervals, mechanisms or assume", spans[0], hint
        )


def _add_constraints(program: Program, touched: set[Struct], table: WeightTable) -> None:
    """A parameter must also suit the clauses that the data say nothing of."""
    for _, weights, _, span in program.clauses:
        if weights and not touched.isdisjoint(parameters_in(*weights)) and all(map(is_ground, weights)):
            table.place(weights, span)


def _starting_values(space: Space, learnt: Mapping[Struct, Parameter]) -> dict[Struct, float]:
    starts = {name: learnt[declared_name(name)].start for name in space.coordinates}
    return {name: float(start) for name, start in starts.items() if start is not None}


def _impossible(arms: list[Arm], row: int) -> Error:
    for arm in arms:
        if row < len(arm.rows):
            break
        row -= len(arm.rows)
    hint = "the model needs a way to explain it, such as a leak: a clause t(_)::effect. with no body"
    shown = arm.describe(row)
    message = (
        f"no values of the parameters can explain this row of the data: {shown[:300]}{'...' if shown[300:] else ''}"
    )
    return Error(message, arm.spans[row], hint)
