"""A space that knows more ways to simplify a figure than to put in its constants."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from plpcf.bounds.constraints.causes import has_separate_causes
from plpcf.bounds.unknowns.algebra import substitute
from plpcf.bounds.unknowns.conditions import Conditions
from plpcf.bounds.unknowns.forms import Block, Form, Rational
from plpcf.bounds.unknowns.formulas import Formula, Value
from plpcf.bounds.unknowns.space import ModelSpace

_MAX_IF_SEPARATE = 60_000
_MAX_IF_SET_ASIDE = 256


class RewritingSpace(ModelSpace):
    rewrites: Sequence[Callable[[Formula], Value]] = ()  # Each keeps a formula's value in every model of the space.
    identified: Callable[[Block, Form], Rational | None] | None = None  # The value of a form, where it is known.
    sets_aside = False  # Whether separate hidden causes keep only the conditions that are cheap.

    def conditions(self, block: Block) -> Conditions:
        """Separate hidden causes take many linear programs, so each must be smaller."""
        if block not in self._conditions and has_separate_causes(block, self.mechanisms):
            conditions = [each.condition for each in self.linear.get(block, ())]
            limit = _MAX_IF_SET_ASIDE if self.sets_aside else _MAX_IF_SEPARATE
            self._conditions[block] = Conditions(block, conditions, min(self._max_responses, limit))
        return super().conditions(block)

    def simplify(self, value: Value) -> Value:
        simple = super().simplify(substitute(value, self.identified) if self.identified else value)
        for rewrite in self.rewrites:
            if isinstance(simple, Formula):
                simple = rewrite(simple)
        return simple
