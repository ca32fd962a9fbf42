"""Three ways to the means of some sums under many sets of levers: compiled, sampled, or one question at a time."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from plpcf import engines
from plpcf.analyses.search.merit import Amounts, Flags, Floats
from plpcf.analyses.search.panel import Panel, gates_of
from plpcf.base.errors import Error, LimitError
from plpcf.base.progress import check_time, stage
from plpcf.circuit.simplify import Problem
from plpcf.questions.measure import Expectation, NotPrecise
from plpcf.questions.races import choices_under, races
from plpcf.questions.sampled import SampledMeasure

# Efforts to compile, in the nodes of a diagram. Past the first, --estimate samples.
_QUICK_EFFORT, _EFFORT, _EFFORT_PER_GATE = 2_000_000, 30_000_000, 200
# What trying sets may cost in all: numbers of a compiled form, gates times words of 64 samples, or gates of a question.
_COMPILED_WORK, _SAMPLED_WORK, _ASKED_WORK = 3 * 10**9, 2 * 10**9, 10**6
_OWN_NUMBERS, _OWN_GATES = 1500, 200  # What the search itself adds for each set.
_FEWEST_SAMPLES, _MOST_SAMPLES, _SETS_PER_LEVER = 2**10, 2**16, 20


class Judge(NamedTuple):
    means: Callable[[Flags], Floats]  # From a row of switches for each set, to a row of means.
    patience: int  # How many sets are worth trying, in search of a proof.
    kind: str

    @property
    def is_exact(self) -> bool:
        return self.kind != "sampled"


def judge_of(panel: Panel, sums: list[Amounts]) -> Judge:
    measure = panel.measure
    gates = list(dict.fromkeys(gate for amounts in sums for gate in amounts))
    problem = Problem(panel.circuit, measure.evidence, gates)
    size = _OWN_GATES + len(panel.circuit.cone([*measure.evidence, *gates]))
    if isinstance(measure, SampledMeasure):
        may_compile = measure.options.engine != "sample" and not races(panel.circuit)
        return (may_compile and _compiled(panel, problem, sums, size, _QUICK_EFFORT)) or _sampled(panel, sums, size)
    try:
        measure.precise_ring()
    except NotPrecise:
        message = "search needs one precise number for each probability"
        hint = "it takes no unknown parts, no fit that the data leave open, and no --confidence; plpcf harm takes all"
        raise Error(message, None, hint) from None
    is_compiler_ours = measure.options.engine in ("auto", "bdd", "elimination")
    return (is_compiler_ours and _compiled(panel, problem, sums, size, _EFFORT)) or _asked(panel, sums, size)


def _compiled(panel: Panel, problem: Problem, sums: list[Amounts], size: int, effort: int) -> Judge | None:
    try:
        compiled = engines.compile(problem, panel.measure.options, effort=effort + _EFFORT_PER_GATE * size)
    except engines.TooLarge:
        return None
    amounts = np.array([[float(each.get(gate, 0)) for gate in problem.queries] for each in sums])
    read = set(compiled.choices)

    def means(on: Flags) -> Floats:
        # A switch that is the same in every set is given once, so that all that lies below it is weighed once.
        is_varied = on.any(axis=0) != on.all(axis=0)
        columns = (column if varies else column[:1] for column, varies in zip(on.T, is_varied, strict=True))
        weights = {choice: [column, ~column] for choice, column in zip(panel.choices, columns, strict=True)}
        found = compiled.evaluate({choice: weights[choice] for choice in weights.keys() & read}).probabilities
        return np.broadcast_to((amounts @ found).T, (len(on), len(sums)))

    return Judge(means, _COMPILED_WORK // (compiled.size + _OWN_NUMBERS), "compiled")


def _sampled(panel: Panel, sums: list[Amounts], size: int) -> Judge:
    assert isinstance(panel.measure, SampledMeasure)
    if panel.moves_evidence:
        hint = "state the evidence about the actual world, or leave out --estimate"
        raise Error("the levers change whether the evidence holds, so one sample cannot serve them all", None, hint)
    affordable = 64 * _SAMPLED_WORK // (size * _SETS_PER_LEVER * max(len(panel.levers), 1))
    samples = min(max(affordable, _FEWEST_SAMPLES), _MOST_SAMPLES)
    with stage("draw contexts") as report:
        pool = panel.measure.pool(sums, panel.choices, samples)
        report(f"{samples:,} samples")
    return Judge(pool.means, 64 * _SAMPLED_WORK // (size * samples), "sampled")


def _asked(panel: Panel, sums: list[Amounts], size: int) -> Judge:
    """For a model that is too hard with its switches, but not once they are set."""
    asked = [Expectation(amounts) for amounts in sums]

    read = set(choices_under(panel.circuit, [*panel.measure.evidence, *gates_of(asked)]))
    matters = np.array([choice in read for choice in panel.choices], bool)

    @functools.cache
    def row(pulled: frozenset[int]) -> list[float]:
        check_time()
        try:
            _, (values,) = panel.expectations([pulled], asked)
        except Error as error:
            if isinstance(error, LimitError) or not panel.moves_evidence:
                raise
            return [math.nan] * len(sums)  # These levers make the evidence impossible.
        return [float(value) for value in values]

    def means(on: Flags) -> Floats:
        return np.array([row(frozenset(np.flatnonzero(setting & matters).tolist())) for setting in on])

    return Judge(means, _ASKED_WORK // size, "asked")
