"""Goals, evidence and interventions as callers give them: in options, in Python, or in a table's cell."""

from __future__ import annotations

import functools
import numbers
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Protocol, TypeAlias

from plpcf.base.errors import Error, Source
from plpcf.base.options import Options
from plpcf.files.frames import is_missing, truth_of
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.printer import show_name
from plpcf.syntax.terms import Goal, matches, negation


class Labelled(Protocol):
    """A mapping, or a pandas Series."""

    def items(self) -> Iterable[tuple[object, object]]: ...


# A goal is text or a ProbLog term. Literals are one of those, several, or a mapping from names to values.
Literals: TypeAlias = Labelled | Iterable[object] | str | None

_TRUTH_VALUE = re.compile(r"(.*\S)\s*([,=])\s*(true|false)\s*", re.IGNORECASE | re.DOTALL)


def goal(given: object, role: str, max_depth: int) -> Goal:
    return _parsed(str(given), role, max_depth)


@functools.lru_cache(maxsize=128)  # The questions of a batch repeat their literals.
def _parsed(text: str, role: str, max_depth: int) -> Goal:
    return parse_goal(Source(f"<{role}>", text), max_depth)


def literals(given: Literals, role: str, max_depth: int) -> list[Goal]:
    """In evidence, None and NaN say that something was not observed."""
    if (values := values_by_name(given)) is None:
        return [goal for item in several(given) for goal in _item(item, role, max_depth)]
    return [_pair(name, value, role, max_depth) for name, value in values.items() if _is_stated(name, value, role)]


def _item(item: object, role: str, max_depth: int) -> list[Goal]:
    """A literal, or a pair of a name and a value, as ProbLog's own evidence has them."""
    if isinstance(item, tuple) and len(item) == 2:
        return literals(dict([item]), role, max_depth)
    return [_literal(str(item), role, max_depth)] if _is_stated(item, item, role) else []


def values_by_name(given: object) -> dict[object, object] | None:
    """None if it is no mapping. A Series whose labels are numbers is only a list."""
    if not hasattr(given, "items"):
        return None
    pairs = list(given.items())
    if not isinstance(given, Mapping) and all(isinstance(name, numbers.Integral) for name, _ in pairs):
        return None
    if len(values := dict(pairs)) < len(pairs):
        raise Error("two values have one label", Source("<labels>", ", ".join(str(name) for name, _ in pairs)).whole())
    return values


def several(given: object) -> Iterable[object]:
    if given is None:
        return []
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def non_negative(given: object, role: str) -> Fraction:
    term, span = goal(given, role, Options().max_depth)
    try:
        value = rational(term)
    except Error as error:
        raise error.locate(span) from None
    if value < 0:
        raise Error(f"{role} cannot be negative", span)
    return value


def require_one_of(given: str, role: str, allowed: tuple[str, ...]) -> None:
    if given not in allowed:
        raise Error(f"{role} must be one of {', '.join(allowed)}", Source(f"<{role}>", str(given)).whole())


def _is_stated(name: object, value: object, role: str) -> bool:
    if not is_missing(value):
        return True
    if role != "evidence":
        span = Source(f"<{role}>", str(value) if name is value else f"{name} = {value}").whole()
        raise Error(f"an intervention needs a value, not {value}", span, "leave out what is not to be set")
    return False


def _pair(name: object, value: object, role: str, max_depth: int) -> Goal:
    if (truth := truth_of(value)) is not None:
        term, span = goal(name, role, max_depth)
        return Goal(term if truth else negation(term), span)
    if hasattr(value, "columns") or hasattr(value, "items"):
        hint = "give one row, as in frame.iloc[0]; for many rows, use batch"
        raise Error(f"{name} has many values", Source(f"<{role}>", str(name)).whole(), hint)
    text = str(value).strip()
    return _literal(f"{name} = {text if _is_term(text, role, max_depth) else show_name(text)}", role, max_depth)


def _is_term(value: str, role: str, max_depth: int) -> bool:
    """A value such as `New York` or `50%` is a name, and must not be read as more of the goal."""
    try:
        return matches(goal(f"(name = {value})", role, max_depth).term, "=", 2) and "/*" not in value
    except Error:
        return False


def _literal(text: str, role: str, max_depth: int) -> Goal:
    """`a=False` and WhatIf's `a,False` are read in any letter case."""
    found = _TRUTH_VALUE.fullmatch(text)
    if not found:
        return goal(text, role, max_depth)
    name, separator, value = found[1], found[2], found[3].lower()
    if separator == "=":
        return goal(f"{name}={value}", role, max_depth)
    return _pair(name, value == "true", role, max_depth)
