"""A network's names as predicates and values."""

from __future__ import annotations

import re
from collections.abc import Sequence

from plpcf.syntax.builtins import TESTS
from plpcf.syntax.goals import META
from plpcf.syntax.operators import INFIX, PREFIX
from plpcf.syntax.printer import show_name
from plpcf.syntax.terms import LIST

# What questions, quantities and harm read, and what `Name = Value` would take for a constant.
_OURS = {"query", "evidence", "do", "prob", "expect", "P", "default_option", "true", "false", "fail", LIST}
# ProbLog's other builtins of one argument.
_PROBLOGS = {
    *("check_state", "cmd_args", "condition", "consult", "dbreference", "debugprint", "error", "primitive"),
    *("probabilityX", "rational", "seq", "set_state", "simple", "unknown", "use_module", "write", "writeln", "writenl"),
}


class PredicateNames:
    """A variable keeps its name, unless a predicate of one argument by that name already has a meaning."""

    def __init__(self, variables: Sequence[str]) -> None:
        self._taken = set(variables)
        self.predicates = {name: self._fresh(name) if _has_meaning(name) else name for name in variables}

    def _fresh(self, name: str) -> str:
        name = "_" + name if name.startswith("$") else name  # The grounder's own predicates start so.
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _has_meaning(name: str) -> bool:
    is_operator = name in PREFIX or (name in INFIX and not name.isalpha())
    is_builtin = (name, 1) in META or (name, 1) in TESTS or name in _PROBLOGS
    return name in _OURS or name.startswith("$") or is_operator or is_builtin


def value_text(state: str) -> str:
    """A state is an integer where it reads back letter for letter, and otherwise an atom."""
    return state if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", state) else show_name(state)
