"""Goals, evidence and interventions as callers give them: in options, in Python, or in a table's cell."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from plpcf.base.errors import Error, Source
from plpcf.base.options import Options
from plpcf.circuit import weights
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.terms import Goal, negation

# A goal is text or a ProbLog term. Literals are one of those, several, or a mapping from names to values.
Literals: TypeAlias = Mapping[Any, Any] | Iterable[Any] | str | None

_TRUTH_VALUE = re.compile(r"(.*\S)\s*([,=])\s*(true|false)\s*", re.IGNORECASE | re.DOTALL)


def goal(given: object, role: str, max_depth: int) -> Goal:
    return _parsed(str(given), role, max_depth)


@functools.lru_cache(maxsize=128)  # The questions of a batch repeat their literals.
def _parsed(text: str, role: str, max_depth: int) -> Goal:
    return parse_goal(Source(f"<{role}>", text), max_depth)


def literals(given: Literals, role: str, max_depth: int) -> list[Goal]:
    if isinstance(given, Mapping):
        return [_pair(name, value, role, max_depth) for name, value in given.items()]
    return [_literal(str(item), role, max_depth) for item in several(given)]


def several(given: object) -> Iterable[Any]:
    return [] if given is None else given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def non_negative(given: object, role: str) -> Fraction:
    term, span = goal(given, role, Options().max_depth)
    try:
        value = weights.evaluate(term)
    except Error as error:
        raise error.locate(span) from None
    if value < 0:
        raise Error(f"{role} cannot be negative", span)
    return value


def require_one_of(given: str, role: str, allowed: tuple[str, ...]) -> None:
    if given not in allowed:
        raise Error(f"{role} must be one of {', '.join(allowed)}", Source(f"<{role}>", str(given)).whole())


def _pair(name: object, value: object, role: str, max_depth: int) -> Goal:
    if not isinstance(value, str) and str(value) in ("True", "False"):  # NumPy's Booleans too.
        term, span = goal(name, role, max_depth)
        return Goal(term if value else negation(term), span)
    return _literal(f"{name} = {value}", role, max_depth)


def _literal(text: str, role: str, max_depth: int) -> Goal:
    """`a=False` and WhatIf's `a,False` are read in any letter case."""
    found = _TRUTH_VALUE.fullmatch(text)
    if not found:
        return goal(text, role, max_depth)
    name, separator, value = found[1], found[2], found[3].lower()
    return (
        goal(f"{name}={value}", role, max_depth) if separator == "=" else _pair(name, value == "true", role, max_depth)
    )
