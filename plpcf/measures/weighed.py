"""Measures that weigh gates with an engine, and condition by dividing the weights."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from plpcf.base.errors import Error, LimitError
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.measures.measure import Expectation, Joint, Limits, Value, Weigher
from plpcf.syntax.printer import key

if TYPE_CHECKING:
    from plpcf.measures.joint import Joints

_MAX_CLASH_TESTS = 60
_MAX_NAMED = 12


class WeighedMeasure(Weigher):
    _total: Value | None = None

    def conditional(self, asked: Expectation, part: Value, whole: Value) -> Value:
        """An expectation, from its weighted sum and the weight of its condition."""
        lowest = sum(amount for amount in asked.amounts.values() if amount < 0)
        highest = sum(amount for amount in asked.amounts.values() if amount > 0)
        return self.ratio(part, whole, Limits(lowest, highest))

    def expectations(self, asked: Sequence[Expectation]) -> list[Value | None]:
        joints = [[self.circuit.both(gate, given) for gate in amounts] for amounts, given in asked]
        needed = dict.fromkeys(gate for gates in joints for gate in gates)
        needed.update(dict.fromkeys(each.given for each in asked if each.given != ALWAYS))
        total, *found = self.weigh(self.evidence, list(needed))
        self._require_possible(total)
        self._total = total
        weights = dict(zip(needed, found, strict=True)) | {ALWAYS: total}

        @functools.cache
        def is_possible(given: Gate) -> bool:
            return given == ALWAYS or self.is_possible(weights[given])

        def expectation(each: Expectation, gates: list[Gate]) -> Value:
            terms = [
                weights[gate] if amount == 1 else weights[gate] * self.number(Fraction(amount))
                for gate, amount in zip(gates, each.amounts.values(), strict=True)
            ]
            part = sum(terms[1:], terms[0]) if terms else self.number(Fraction(0))
            return self.conditional(each, part, weights[each.given])

        pairs = zip(asked, joints, strict=True)
        return [expectation(each, gates) if is_possible(each.given) else None for each, gates in pairs]

    def joint(self, sums: Sequence[Mapping[Gate, int]]) -> Joint:
        return self._joints.of(sums)

    @functools.cached_property
    def _joints(self) -> Joints:
        from plpcf.measures.joint import Joints

        return Joints(self)

    def evidence_probability(self) -> Value:
        if self._total is None:
            self.expectations([])
        return self._total

    def _require_possible(self, total: Value) -> None:
        if self.is_possible(total):
            return
        clash = [self.observations[gate] for gate in self._clash()]
        names = [key(goal.term) for goal in clash[:_MAX_NAMED]]
        if len(clash) > _MAX_NAMED:
            names.append("...")
        hint = f"{names[0]} cannot hold" if len(clash) == 1 else f"these observations clash: {', '.join(names)}"
        raise Error("the evidence is impossible", clash[-1].span, hint)

    def _clash(self) -> list[Gate]:
        """A small impossible part of the evidence: drop half of it at a time, then quarters, and so on."""
        kept = self.evidence
        size = len(kept)
        tests = 0
        while size > 1 and tests < _MAX_CLASH_TESTS:
            size = (size + 1) // 2
            start = 0
            while start < len(kept) and tests < _MAX_CLASH_TESTS:
                rest = kept[:start] + kept[start + size :]
                tests += 1
                try:
                    is_needed = self.is_possible(self.weigh(rest, [])[0])
                except LimitError:
                    return kept
                if is_needed:
                    start += size
                else:
                    kept = rest
        return kept
