"""The builtins that compare terms and numbers."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from problog import logic
from problog.engine_builtin import build_list, check_mode, list_elements

from plpcf.base.errors import Error
from plpcf.grounding.problog.arithmetic import compute
from plpcf.grounding.problog.convert import from_functor
from plpcf.grounding.problog.unification import Bindings, unified

_ORDERS = {"@<": operator.lt, "@>": operator.gt, "@=<": operator.le, "@>=": operator.ge}
_COMPARISONS = {
    "<": operator.lt,
    ">": operator.gt,
    "=<": operator.le,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}


def _test(holds: Callable, measure: Callable, left: Any, right: Any, **_: Any) -> bool:
    return holds(measure(left), measure(right))


def _rank(term: Any) -> tuple:
    """Prolog's standard order of terms. ProbLog compares numbers as text, so that 10 comes before 9."""
    if term is None or type(term) is int:
        return 0, term or 0
    if isinstance(term.functor, int | float):
        return 1, term.functor, isinstance(term.functor, int)
    if isinstance(term, logic.Constant):
        return 2, str(term.functor)
    return 3, term.arity, from_functor(str(term.functor)), *map(_rank, term.args)


def sort(items: Any, result: Any, **_: Any) -> list[tuple]:
    check_mode((items, result), ["L*"], functor="sort")
    ranked = {_rank(item): item for item in list_elements(items)[0]}
    return unified((items, result), 1, build_list([ranked[rank] for rank in sorted(ranked)], logic.Term("[]")))


def compare(order: Any, left: Any, right: Any, **_: Any) -> list[tuple]:
    sign = "<" if _rank(left) < _rank(right) else ">" if _rank(left) > _rank(right) else "="
    return unified((order, left, right), 0, logic.Term(f"'{sign}'"))


def _identical(left: Any, right: Any) -> bool:
    bindings = Bindings()
    try:
        return bindings.unify([(left, right)]) and not bindings
    except Error:  # A variable faces a term that contains it.
        return False


TESTS: dict[str, Callable[..., bool]] = {
    **{name: functools.partial(_test, holds, _rank) for name, holds in _ORDERS.items()},
    **{name: functools.partial(_test, holds, compute) for name, holds in _COMPARISONS.items()},
    "\\=": lambda left, right, **_: not Bindings().unify([(left, right)]),
    "==": lambda left, right, **_: _identical(left, right),
    "\\==": lambda left, right, **_: not _identical(left, right),
}
