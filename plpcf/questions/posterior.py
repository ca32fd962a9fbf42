"""Probabilities given the evidence: what every analysis computes with."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from plpcf import engines
from plpcf.base.errors import Error, LimitError
from plpcf.base.figures import plain
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines import Ring
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions.resolver import Resolver, Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal
from plpcf.transform import Program

if TYPE_CHECKING:
    from plpcf.bounds import Bounds

_MAX_CLASH_TESTS = 60
_MAX_NAMED = 12


class Session:
    """All that is kept from one question about a model to the next."""

    def __init__(self, program: Program, options: Options) -> None:
        self.program, self.options = program, options
        self.reasoner = Reasoner(program, options)
        self.resolver = Resolver(self.reasoner)

    def begin(self) -> None:
        """Start a call."""
        if vars(self).get("bounds"):
            vars(self)["bounds"].begin()

    @functools.cached_property
    def bounds(self) -> Bounds | None:
        if not self.reasoner.is_partly_known:
            return None
        from plpcf.bounds import Bounds

        return Bounds(self.reasoner, self.resolver)


class Posterior:
    """The worlds of a setting, given its evidence.

    Its values are Decimals, Fractions, or formulas in the unknown weights. All of these add, multiply and divide, and
    `figure` turns any of them into what the user sees.
    """

    def __init__(self, session: Session, setting: Setting, goals: Sequence[Goal]) -> None:
        self.options, self.bounds = session.options, session.bounds
        self.ring = engines.numbers(self.options)
        if self.bounds:
            self.options, self.ring = self.bounds.options, self.bounds.ring
        self.worlds = session.reasoner.worlds(setting.interventions, [*setting.evidence, *goals])
        self.circuit = self.worlds.circuit
        with stage("ground evidence") as report:
            self._observed = {
                gate: Goal(term, goal.span) for goal in setting.evidence for term, gate in self.worlds.instances(goal)
            }
            report(f"{len(self._observed)} observations")
        self.evidence = list(self._observed)
        self.total: Any = None  # The probability of the evidence, once something has been weighed.

    def probabilities(self, questions: Sequence[tuple[Gate, Gate]]) -> list[Any]:
        """The probability of each gate given its condition, in one pass. None where the condition is impossible."""
        joints = [self.circuit.all(pair) for pair in questions]
        gates = list(dict.fromkeys([*joints, *(given for _, given in questions if given != ALWAYS)]))
        self.total, *found = self.weigh(self.evidence, gates)
        self.require_possible()
        weights = dict(zip(gates, found, strict=True)) | {ALWAYS: self.total}

        def conditional(gate: Gate, given: Gate, joint: Gate) -> Any:
            value = self.ratio(weights[joint], weights[given], (0, 1))
            if hasattr(value, "complement"):
                value.complement = lambda: self.weigh(self.evidence, [self.circuit.all([-gate, given])])[1]
            return value

        is_possible = functools.cache(lambda given: given == ALWAYS or self.is_possible(weights[given]))
        return [
            conditional(*pair, joint) if is_possible(pair[1]) else None
            for pair, joint in zip(questions, joints, strict=True)
        ]

    def weigh(self, evidence: list[Gate], queries: list[Gate], ring: Ring | None = None) -> list[Any]:
        problem = Problem(self.circuit, evidence, queries)
        if self.bounds:
            return self.bounds.weigh(problem, self.worlds.twin, ring)
        return engines.weigh(problem, self.options, ring or self.ring)

    def is_possible(self, weight: Any) -> bool:
        return self.bounds.is_possible(weight) if self.bounds else bool(weight)

    def ratio(self, part: Any, whole: Any, limits: tuple[Any, Any], is_share: bool = False) -> Any:
        """A ratio that lies within limits. A share counts as 0 in any model in which `whole` is 0."""
        return self.bounds.ratio(part, whole, limits, is_share) if self.bounds else part / whole

    def largest(self, values: Iterable[Any]) -> Any:
        """None if all the values are."""
        known = [value for value in values if value is not None]
        return None if not known else self.bounds.largest(known) if self.bounds else max(known)

    def number(self, value: Fraction) -> Any:
        """A constant, as the kind of value that is in use."""
        return value if self.options.fractions else Decimal(value.numerator) / value.denominator

    def figure(self, value: Any, name: str) -> Any:
        return self.bounds.interval(value, self.total, name) if self.bounds and value is not None else plain(value)

    def require_possible(self) -> None:
        if self.is_possible(self.total):
            return
        clash = [self._observed[gate] for gate in self._clash()]
        names = ", ".join([key(goal.term) for goal in clash[:_MAX_NAMED]] + ["..."] * (len(clash) > _MAX_NAMED))
        hint = f"{names} cannot hold" if len(clash) == 1 else f"these observations clash: {names}"
        raise Error("the evidence is impossible", clash[-1].span, hint)

    def _clash(self) -> list[Gate]:
        """A small impossible part of the evidence: drop half of it at a time, then quarters, and so on."""
        kept, size, tests = self.evidence, len(self.evidence), 0
        while size > 1 and tests < _MAX_CLASH_TESTS:
            size, start = (size + 1) // 2, 0
            while start < len(kept) and tests < _MAX_CLASH_TESTS:
                rest, tests = kept[:start] + kept[start + size :], tests + 1
                try:
                    is_needed = self.is_possible(self.weigh(rest, [])[0])
                except LimitError:
                    return kept
                kept, start = (kept, start + size) if is_needed else (rest, start)
        return kept
