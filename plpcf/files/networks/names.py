"""A network's names as predicates and values."""

from __future__ import annotations

import re
from collections.abc import Sequence

from plpcf.base.errors import Source
from plpcf.base.options import Options
from plpcf.grounding.reasoner import Reasoner
from plpcf.syntax.goals import META
from plpcf.syntax.operators import INFIX, PREFIX
from plpcf.syntax.printer import show_name
from plpcf.syntax.terms import LIST, TRUE, Goal
from plpcf.transform import Program

# What quantities, formulas and harm read, and what `Name = Value` would take for a constant.
_OURS = {"prob", "P", "default_option", "true", "false", "fail", LIST}


class Names:
    """A variable keeps its name, unless a predicate of one argument by that name already has a meaning."""

    def __init__(self, variables: Sequence[str]) -> None:
        self._nowhere = Source("<names>", "")
        self._empty = Reasoner(Program([self._nowhere]), Options())
        self._taken = set(variables)
        self.predicates = {name: self.fresh(name) if self._has_meaning(name) else name for name in variables}

    def fresh(self, name: str) -> str:
        name = "_" + name if name.startswith("$") else name  # The grounder's own predicates start so.
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _has_meaning(self, name: str) -> bool:
        return (
            name in _OURS
            or name.startswith("$")
            or name in self._empty.program.questions
            or name in PREFIX
            or (name in INFIX and not name.isalpha())
            or (name, 1) in META
            or self._empty.is_provided((name, 1), Goal(TRUE, self._nowhere.whole()))
        )


def value_text(state: str) -> str:
    """A state is an integer where it reads back letter for letter, and otherwise an atom."""
    return state if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", state) else show_name(state)
