"""A space that knows some figures to be constant, though the probabilities in them are not."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from plpcf.bounds.unknowns.algebra import nodes
from plpcf.bounds.unknowns.formulas import Combinator, Formula, Operation, Value
from plpcf.bounds.unknowns.space import ModelSpace


class SlicedSpace(ModelSpace):
    """Its models may all lie in one family of simpler spaces, which depend rationally on a few numbers.

    A rational figure that has one value throughout two random ones of those has it in all, as the odds ratio does in
    a case-control study, whatever the prevalence.
    """

    slices: Sequence[Callable[[], Sequence[ModelSpace]]] = ()  # For each such family, those two.

    def simplify(self, value: Value) -> Value:
        simple = super().simplify(value)
        if isinstance(simple, Formula) and self.slices and _is_rational(simple):
            for pair in self.slices:
                found = {_constant(each, simple) for each in pair()}
                if len(found) == 1 and (constant := found.pop()) is not None:
                    return constant
        return simple


def _constant(space: ModelSpace, value: Value) -> Value | None:
    try:
        simple = space.simplify(value)
    except ZeroDivisionError:
        return None
    return None if isinstance(simple, Formula) else simple


def _is_rational(value: Value) -> bool:
    operators = {node.operator for node in nodes(value) if isinstance(node, Operation)}
    return operators.isdisjoint((Combinator.ABS, Combinator.SHARE))
