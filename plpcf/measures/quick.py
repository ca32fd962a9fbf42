"""Exact answers, as far as they come about as quickly as samples would."""

from __future__ import annotations

from plpcf import engines
from plpcf.base.errors import LimitError
from plpcf.circuit.gates import Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines.sampling.effort import effort_for
from plpcf.engines.sampling.evidence.propagation import Impossible, propagate
from plpcf.measures.exact import ExactMeasure
from plpcf.measures.measure import Value


class QuickMeasure(ExactMeasure):
    """Exact, or else a `LimitError` soon."""

    def weigh(self, evidence: list[Gate], gates: list[Gate], ring: engines.Ring | None = None) -> list[Value]:
        try:
            effort = effort_for(self.circuit, [*evidence, *gates], self.options)
            problem = Problem(self.circuit, evidence, gates)
            return engines.weigh(problem, self.options, ring or self.ring, effort, often=True)
        except engines.TooLarge as reason:
            raise LimitError(str(reason)) from None

    def refuse_evidence(self) -> None:
        """Raise the error for evidence that is known to be impossible, with the observations that clash."""
        propagating = _Propagating(self.worlds, self.observations, self.options)
        is_refuted = not propagating.weigh(self.evidence, [])[0]
        (propagating if is_refuted else self)._require_possible(0)


class _Propagating(QuickMeasure):
    """It only tells whether propagation refutes some evidence, for which the model need not compile."""

    def weigh(self, evidence: list[Gate], gates: list[Gate], ring: engines.Ring | None = None) -> list[Value]:
        try:
            propagate(self.circuit, evidence, {})
        except Impossible:
            return [0]
        return [1]
