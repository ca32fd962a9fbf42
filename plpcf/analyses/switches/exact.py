"""Exact means for sets of levers: from one compiled form, or where that is too hard, from a question for each."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from plpcf import engines
from plpcf.analyses.switches.evaluator import Moves, SetEvaluator
from plpcf.analyses.switches.twin import Amounts, SwitchedTwin
from plpcf.analyses.switches.weights import as_weights
from plpcf.base.arrays import Flags, Floats
from plpcf.base.errors import Error, LimitError
from plpcf.base.options import ARRAY_ENGINES
from plpcf.base.progress import check_time, update
from plpcf.circuit.simplify import Problem
from plpcf.engines.counting.parting import is_entangled
from plpcf.measures.measure import Expectation
from plpcf.measures.races import races

# Efforts to compile, in the nodes of a diagram.
_EFFORT = 30_000_000
_EFFORT_PER_GATE = 200  # On top of that.
_EFFORT_BEFORE_SAMPLING = 3_000_000
_LARGEST_BEFORE_SAMPLING = 150_000  # Gates.

# The unit of work, in the numbers of a compiled form, or in the gates of ordinary questions.
_NUMBERS, _GATES = 2 * 10**9, 10**6
_NUMBERS_PER_SET, _NUMBERS_PER_MOVE, _GATES_PER_SET = 1000, 50, 200  # What a search itself adds.
_PASSES_PER_GRADIENT = 3

_CANCELLED = 0.01  # A mean that a lever brings below this share of its size has lost digits.


def exact_evaluator(twin: SwitchedTwin, sums: Sequence[Amounts]) -> SetEvaluator:
    """For a model with one number for each probability."""
    if _may_compile(twin, sums):
        with suppress(engines.TooLarge):
            return CompiledEvaluator(twin, sums, _EFFORT + _EFFORT_PER_GATE * twin.size)
    return QuestionEvaluator(twin, sums)


def quick_evaluator(twin: SwitchedTwin, sums: Sequence[Amounts]) -> SetEvaluator | None:
    """An exact one, if that is about as quick as sampling."""
    if not is_far_from_quick(twin) and not races(twin.circuit) and _may_compile(twin, sums):
        with suppress(engines.TooLarge):
            return CompiledEvaluator(twin, sums, _EFFORT_BEFORE_SAMPLING)
    return None


def is_far_from_quick(twin: SwitchedTwin) -> bool:
    """Whether even a try to compile it would take longer than sampling."""
    return twin.size > _LARGEST_BEFORE_SAMPLING


def _may_compile(twin: SwitchedTwin, sums: Sequence[Amounts]) -> bool:
    """Long counts in several worlds are within reach of a single question, but not of a compiled form."""
    problem = Problem(twin.circuit, twin.measure.evidence, [gate for amounts in sums for gate in amounts])
    return twin.measure.options.engine in ARRAY_ENGINES and not is_entangled(problem)


class CompiledEvaluator(SetEvaluator):
    kind = "compiled"

    def __init__(self, twin: SwitchedTwin, sums: Sequence[Amounts], effort: int) -> None:
        """Past the effort, this raises `TooLarge`."""
        gates = list(dict.fromkeys(gate for amounts in sums for gate in amounts))
        self._amounts = np.array([[float(each.get(gate, 0)) for gate in gates] for each in sums])
        problem, self._switches = as_weights(Problem(twin.circuit, twin.measure.evidence, gates), twin.switches)
        free = {switch.choice for switch in self._switches.values()}
        self._compiled = engines.compile(problem, twin.measure.options, free, effort)
        self._sums_in_use = np.count_nonzero(self._amounts.any(axis=1))
        self._is_linear = not twin.moves_evidence
        self.work_per_set = (self._compiled.size + _NUMBERS_PER_SET) / _NUMBERS

    def means(self, sets: Flags) -> Floats:
        found = self._amounts @ self._compiled.evaluate(self._weights(sets)).probabilities
        return np.broadcast_to(found.T, (len(sets), len(self._amounts)))

    def means_after(self, moves: Moves) -> Floats:
        """A mean is linear in the weights of each switch, so one pass back gives all the moves (Darwiche 2003)."""
        bases, origins, levers = moves
        if self._work_of_gradients(len(bases), len(levers)) >= len(levers) * self.work_per_set:
            return self.means(moves.sets())
        evaluation = self._compiled.evaluate(self._weights(bases))
        effects = np.zeros((len(self._amounts), *bases.T.shape))  # Of pulling each lever, by sum and base.
        for own, amounts in zip(effects, self._amounts, strict=True):
            if amounts.any():
                slopes = evaluation.gradient(of_probabilities=amounts[:, np.newaxis])
                for lever, (choice, off, on) in self._switches.items():
                    own[lever] = (on - off) @ slopes[choice]
        changes = effects[:, levers, origins] * np.where(bases[origins, levers], -1, 1)
        before = (self._amounts @ evaluation.probabilities)[:, origins]
        means = (before + changes).T
        is_doubtful = (abs(means) < _CANCELLED * abs(before.T)).any(axis=1)
        if is_doubtful.any():
            means[is_doubtful] = self.means(moves.only(is_doubtful).sets())
        return means

    def work_of(self, bases: int, moves: int) -> float:
        return min(moves * self.work_per_set, self._work_of_gradients(bases, moves))

    def _work_of_gradients(self, bases: int, moves: int) -> float:
        if not self._is_linear:
            return math.inf
        passes = 1 + _PASSES_PER_GRADIENT * self._sums_in_use
        return bases * passes * self.work_per_set + moves * _NUMBERS_PER_MOVE / _NUMBERS

    def _weights(self, sets: Flags) -> dict[int, Floats]:
        return {
            choice: np.where(sets[:, lever, np.newaxis], on, off).T
            for lever, (choice, off, on) in self._switches.items()
        }


class QuestionEvaluator(SetEvaluator):
    kind = "a question for each set"

    def __init__(self, twin: SwitchedTwin, sums: Sequence[Amounts]) -> None:
        self._twin, self._sums = twin, sums
        self._known: dict[frozenset[int], list[float]] = {}
        self.work_per_set = (twin.size + _GATES_PER_SET) / _GATES

    def means(self, sets: Flags) -> Floats:
        rows = []
        for done, each in enumerate(sets):
            update(f"{done:,} of {len(sets):,} sets")
            pulled = frozenset(np.flatnonzero(each & self._twin.matters).tolist())
            rows.append(self._known.get(pulled) or self._ask(pulled))
        return np.array(rows)

    def _ask(self, pulled: frozenset[int]) -> list[float]:
        check_time()
        try:
            _, (values,) = self._twin.expectations([pulled], [Expectation(amounts) for amounts in self._sums])
        except Error as error:
            if isinstance(error, LimitError) or not self._twin.moves_evidence:
                raise
            values = [math.nan] * len(self._sums)
        self._known[pulled] = [float(value) for value in values]
        return self._known[pulled]
