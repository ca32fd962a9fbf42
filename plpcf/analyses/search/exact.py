"""Exact judges. One compiles the model once with all its switches. The other is for when that is too hard."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from plpcf import engines
from plpcf.analyses.search.judge import Judge, Levers, Moves
from plpcf.analyses.search.merit import Amounts, Flags, Floats
from plpcf.analyses.search.panel import Panel
from plpcf.analyses.search.wiring import wired
from plpcf.base.errors import Error, LimitError
from plpcf.base.progress import check_time, update
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.circuit.simplify import Problem
from plpcf.questions.measure import Expectation

EFFORT_PER_GATE, _BLOCK_EFFORT = 200, 6_000_000  # To compile, in the nodes of a diagram.
# The work of a proof, in the numbers of a compiled form, or in the gates of questions.
_NUMBERS, _GATES = 2 * 10**9, 10**6
_NUMBERS_PER_SET, _NUMBERS_PER_MOVE, _GATES_PER_SET = 1000, 50, 200  # What the search itself adds.
_PASSES_PER_GRADIENT = 3
_CANCELLED = 0.01  # A mean that a lever brings below this share of its size has lost digits.


class CompiledJudge(Judge):
    kind = "compiled"

    def __init__(self, panel: Panel, sums: list[Amounts], effort: int, held: Mapping[Gate, Gate] | None = None) -> None:
        """`held` has the switches that are the same in every set. Past the effort, this raises `TooLarge`."""
        circuit, evidence = panel.circuit, panel.measure.evidence
        gates = list(dict.fromkeys(gate for amounts in sums for gate in amounts))
        now = circuit.fixed([*evidence, *gates], dict(held or {}))
        problem = Problem(circuit, [now[gate] for gate in evidence], [now[gate] for gate in gates])
        problem, self._dials = wired(problem, panel.switches)
        self._compiled = engines.compile(problem, panel.measure.options, effort=effort)
        self._amounts = np.array([[float(each.get(gate, 0)) for gate in gates] for each in sums])
        self.work_per_set = (self._compiled.size + _NUMBERS_PER_SET) / _NUMBERS
        passes = 1 + _PASSES_PER_GRADIENT * np.count_nonzero(self._amounts.any(axis=1))
        self._work_per_base = math.inf if panel.moves_evidence else passes * self.work_per_set

    def means(self, on: Flags) -> Floats:
        found = self._amounts @ self._compiled.evaluate(self._weights(on, may_share=True)).probabilities
        return np.broadcast_to(found.T, (len(on), len(self._amounts)))

    def means_after(self, moves: Moves) -> Floats:
        """A mean is linear in the weights of each switch, so one pass back gives all the moves (Darwiche 2003)."""
        bases, origins, levers = moves
        if self.work_of(len(bases), len(levers)) == len(levers) * self.work_per_set:
            return super().means_after(moves)
        evaluation = self._compiled.evaluate(self._weights(bases, may_share=False))
        effects = np.zeros((len(self._amounts), *bases.T.shape))  # Of pulling each lever, by sum and base.
        for own, amounts in zip(effects, self._amounts, strict=True):
            if amounts.any():
                slopes = evaluation.gradient(of_probabilities=amounts[:, np.newaxis])
                for lever, (choice, off, on) in self._dials.items():
                    own[lever] = (on - off) @ slopes[choice]
        changes = effects[:, levers, origins] * np.where(bases[origins, levers], -1, 1)
        before = (self._amounts @ evaluation.probabilities)[:, origins]
        means = (before + changes).T
        is_doubtful = (abs(means) < _CANCELLED * abs(before.T)).any(axis=1)
        if is_doubtful.any():
            means[is_doubtful] = self.means(moves.only(is_doubtful).sets())
        return means

    def work_of(self, bases: int, moves: int) -> float:
        return min(moves * self.work_per_set, bases * self._work_per_base + moves * _NUMBERS_PER_MOVE / _NUMBERS)

    def _weights(self, on: Flags, may_share: bool) -> dict[int, Floats]:
        """A switch that is the same in every set may be given once, so that all that lies below it is weighed once."""
        is_shared = (on.any(axis=0) == on.all(axis=0)) & may_share
        return {
            dial.choice: np.where(on[: 1 if is_shared[lever] else None, lever, np.newaxis], dial.on, dial.off).T
            for lever, dial in self._dials.items()
        }


class PiecewiseJudge(Judge):
    """It compiles a block of switches at a time, with the others set. A block of one is an ordinary question."""

    kind = "in pieces"

    def __init__(self, panel: Panel, sums: list[Amounts], may_compile: bool) -> None:
        self._panel, self._sums = panel, sums
        self._may_compile = may_compile
        self._block, self._growth = 1.0, 1.5
        self._known: dict[frozenset[int], list[float]] = {}
        self.work_per_set = (panel.size + _GATES_PER_SET) / _GATES

    def means(self, on: Flags) -> Floats:
        return np.array([self._known.get(pulled) or self._ask(pulled) for pulled in self._pulled(on)])

    def means_after(self, moves: Moves) -> Floats:
        sets = moves.sets()
        is_new = self._panel.matters[moves.levers] & [pulled not in self._known for pulled in self._pulled(sets)]
        for origin, base in enumerate(moves.bases if self._may_compile else ()):
            self._compile_around(base, moves.levers[is_new & (moves.origins == origin)])
        return self.means(sets)

    def _compile_around(self, base: Flags, levers: Levers) -> None:
        """The late levers come first. They part the worlds only at the end, so that many of them fit in a block."""
        switches, effort = self._panel.switches, _BLOCK_EFFORT + EFFORT_PER_GATE * self._panel.size
        left = levers[np.argsort(-self._panel.first_readers[levers], kind="stable")]
        while len(left):
            update(f"{len(levers) - len(left):,} of {len(levers):,} levers")
            block = Moves.of([base], [left[: int(self._block)]])
            if len(block.levers) == 1:
                self.means(block.sets())
            else:
                others = np.setdiff1d(np.flatnonzero(self._panel.matters), block.levers)
                held = {switches[lever]: ALWAYS if base[lever] else NEVER for lever in others}
                try:
                    means = CompiledJudge(self._panel, self._sums, effort, held).means_after(block)
                except engines.TooLarge:
                    self._block = max(len(block.levers) / 4, 1)
                    if self._block < 2:  # Perhaps no more blocks fit, so the next try comes ever later.
                        self._growth **= 0.25
                    continue
                self._known.update(zip(self._pulled(block.sets()), means.tolist(), strict=True))
            self._block *= self._growth
            left = left[len(block.levers) :]

    def _pulled(self, on: Flags) -> list[frozenset[int]]:
        return [frozenset(np.flatnonzero(setting & self._panel.matters).tolist()) for setting in on]

    def _ask(self, pulled: frozenset[int]) -> list[float]:
        check_time()
        try:
            _, (values,) = self._panel.expectations([pulled], [Expectation(amounts) for amounts in self._sums])
        except Error as error:
            if isinstance(error, LimitError) or not self._panel.moves_evidence:
                raise
            values = [math.nan] * len(self._sums)  # These levers make the evidence impossible.
        self._known[pulled] = [float(value) for value in values]
        return self._known[pulled]
