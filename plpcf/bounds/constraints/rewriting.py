"""A space that knows more ways to simplify a figure than to put in its constants."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from plpcf.bounds.unknowns.formulas import Formula, Value
from plpcf.bounds.unknowns.space import ModelSpace


class RewritingSpace(ModelSpace):
    rewrites: Sequence[Callable[[Formula], Value]] = ()  # Each keeps a formula's value in every model of the space.

    def simplify(self, value: Value) -> Value:
        simple = super().simplify(value)
        for rewrite in self.rewrites:
            if isinstance(simple, Formula):
                simple = rewrite(simple)
        return simple
