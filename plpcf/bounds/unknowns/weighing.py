"""Weighing gates with unknowns in place of numbers. They go through the same diagram, and come out as formulas."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction

from plpcf import engines
from plpcf.base.errors import Error
from plpcf.base.figures import Figure
from plpcf.base.options import Options
from plpcf.bounds.unknowns.forms import Block, Form, add, block_of, form_of, scaled
from plpcf.bounds.unknowns.formulas import BlockDraw, Extent, Formula, Value, draw, ratio
from plpcf.circuit.gates import Gate
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Intervals, Unknown, Weight
from plpcf.grounding.reasoner import Worlds
from plpcf.measures.measure import Evidence, Limits, Name, NotPrecise
from plpcf.measures.weighed import WeighedMeasure
from plpcf.syntax.terms import Struct


class Chance:
    """The weight of some values of one slot, as the engine multiplies it onto what lies below."""

    __array_ufunc__ = None

    def __init__(self, block: Block, form: Form) -> None:
        self._block = block
        self.form = form

    def __add__(self, other: Chance) -> Chance:
        return Chance(self._block, add(self.form, other.form))

    def __mul__(self, rest: Value) -> Value:
        if not isinstance(rest, BlockDraw | Fraction | int):
            return NotImplemented
        if isinstance(rest, BlockDraw) and rest.block == self._block and isinstance(self._block, Struct):
            # The rows of a mechanism are neighbours in the diagram, and are drawn together.
            return BlockDraw(self._block, {after: self._jointly(form) for after, form in rest.terms.items()})
        return draw(self._block, self.form, rest)

    __rmul__ = __mul__

    def _jointly(self, form: Form) -> Form:
        return {event | more: weight for event, weight in form.items() for more in self.form}


def ring(weights: tuple[Weight, ...]) -> list[Chance] | list[Weight]:
    first = weights[0]
    if not isinstance(first, Unknown):
        return list(weights)
    forms = forms_of_values(first)
    return [Chance(block_of(first.of), forms[weight.value]) for weight in weights if isinstance(weight, Unknown)]


def forms_of_values(unknown: Unknown) -> list[Form]:
    """The probability of each value of an unknown choice."""
    slot = unknown.of
    if not isinstance(slot, Intervals):
        return [form_of(slot, value) for value in range(slot.size)]
    if len(slot.ranges) > 2:
        return [form_of(slot, value) for value in range(len(slot.ranges))]
    # A point of an interval is a mixture of its ends. That needs no constraint, however small the numbers are.
    (low, high), (other_low, other_high) = slot.ranges
    low, high = max(low, 1 - other_high), min(high, 1 - other_low)
    at_low, at_high = form_of(slot, 0), form_of(slot, 1)
    return [add(scaled(at_low, low), scaled(at_high, high)), add(scaled(at_low, 1 - low), scaled(at_high, 1 - high))]


class SymbolicMeasure(WeighedMeasure):
    """Probabilities as formulas, before anything is known of the unknowns. Constraints are stated with it."""

    def __init__(self, worlds: Worlds, evidence: Evidence, options: Options) -> None:
        # Only a diagram keeps the rows of a mechanism together.
        super().__init__(worlds, evidence, options._replace(engine="bdd", fractions=True))
        self.ring = ring

    def weigh(self, evidence: list[Gate], gates: list[Gate], ring: engines.Ring | None = None) -> list[Value]:
        return engines.weigh(Problem(self.circuit, evidence, gates), self.options, ring or self.ring)

    def ratio(self, part: Value, whole: Value, limits: Limits, is_share: bool = False) -> Value:
        return ratio(part, whole, Extent(*limits), is_share)

    def common_denominator(self, total: Value) -> Value:
        """One formula under every ratio keeps their differences simple."""
        return self.evidence_probability()

    def number(self, constant: Fraction) -> Value:
        return constant

    def apply(self, function: Callable[..., Fraction], name: str, values: Sequence[Value]) -> Value:
        if any(isinstance(value, Formula) for value in values):
            raise Error(f"{name} has no bounds here: on a partly known model, a quantity may use + - * and /")
        return super().apply(function, name, values)

    def precise_ring(self) -> engines.Ring:
        raise NotPrecise("They need precise probabilities, and this model is partly unknown.")

    def largest(self, values: Sequence[Value]) -> Value:
        raise NotImplementedError("this needs the fitting models")

    def exceeds(self, one: Value, other: Value) -> bool:
        raise NotImplementedError("this needs the fitting models")

    def figures(self, values: Mapping[Name, Value], minor: Collection[Name] = ()) -> dict[Name, Figure]:
        raise NotImplementedError("this needs the fitting models")
