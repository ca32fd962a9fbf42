"""From the annotations of a clause to the exact weights of its choice."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from plpcf.base.errors import Error, Span
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import Clause, Struct, Term, list_items, matches
from plpcf.transform.annotations import RESPONSE

_ROUNDING = Fraction(1, 10**6)  # How far single precision or printed digits may lift a disjunction's sum above 1.


class Intervals(NamedTuple):
    """The unknown distribution of one clause, which all its groundings share."""

    site: Span
    ranges: tuple[tuple[Fraction, Fraction], ...]


class Row(NamedTuple):
    """One row of an unknown mechanism."""

    group: Struct
    variable: Struct
    number: int
    size: int  # How many values the variable has.


class Unknown(NamedTuple):
    """The unknown weight of one value."""

    of: Intervals | Row
    value: int


class Marker(NamedTuple):
    """A weight that counts: see `questions.tally`."""

    amount: int


Weight: TypeAlias = Fraction | Unknown | Marker


def distribution(annotations: tuple[Term, ...], span: Span | None) -> tuple[Weight, ...]:
    """A weight for each head and then, unless the heads are exhaustive by definition, one for none of them."""
    try:
        return _precise(annotations) or _unknown(annotations, span)
    except Error as error:
        raise error.locate(span) from None


def distribution_of(clause: Clause) -> tuple[Weight, ...]:
    """`distribution` for a clause whose annotations are ground. Many clauses of a large model have the same ones."""
    try:
        return _written(clause.weights) or _unknown(clause.weights, clause.span)
    except Error as error:
        raise error.locate(clause.span) from None


def is_unknown(annotation: Term) -> bool:
    return type(annotation) is Struct and (annotation.name == RESPONSE or list_items(annotation) is not None)


def first_unknown(clauses: Iterable[Clause]) -> Span | None:
    """Where a model first has an interval or a mechanism, for whoever must refuse those."""
    return next((clause.span for clause in clauses if any(map(is_unknown, clause.weights))), None)


def _precise(annotations: tuple[Term, ...]) -> tuple[Fraction, ...] | None:
    if any(map(is_unknown, annotations)):
        return None
    weights = [_probability(annotation) for annotation in annotations]
    if len(weights) == 1 and weights[0].numerator <= weights[0].denominator:  # The usual case, with few operations.
        return weights[0], 1 - weights[0]
    total = sum(weights, Fraction(0))
    if total > 1 + _ROUNDING:
        raise Error(f"the probabilities of this disjunction sum to {float(total):.12g}, which is more than 1")
    return (*(weight / total for weight in weights), Fraction(0)) if total > 1 else (*weights, 1 - total)


# Computed annotations must not come here: 1/3 compares equal to the digits that it prints as.
_written = functools.lru_cache(maxsize=1 << 16)(_precise)


def _unknown(annotations: tuple[Term, ...], span: Span | None) -> tuple[Weight, ...]:
    of: Intervals | Row
    if matches(annotations[0], RESPONSE, 4):
        group, variable, number, size = annotations[0].args
        assert type(group) is Struct and type(variable) is Struct and type(number) is int and type(size) is int
        of = Row(group, variable, number, size)
    elif span is None:
        raise Error("only a clause of the model itself can have an interval for a probability")
    else:
        ranges = [_range(annotation) for annotation in annotations]
        if len(ranges) == 1:
            ranges.append((1 - ranges[0][1], 1 - ranges[0][0]))
        lowest, highest = (sum(ends) for ends in zip(*ranges, strict=True))
        if not lowest <= 1 <= highest:
            reach = f"[{float(lowest):g}, {float(highest):g}]"
            raise Error(f"these probabilities must sum to 1, but their sum lies in {reach}")
        of, size = Intervals(span, tuple(ranges)), len(ranges)
    return tuple(Unknown(of, value) for value in range(size))


def _range(annotation: Term) -> tuple[Fraction, Fraction]:
    listed = list_items(annotation)
    ends = [_probability(end) for end in ((annotation, annotation) if listed is None else listed)]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise Error(f"{key(annotation)} is not an interval", None, "write the lower end first, as in [0.2,0.8]::a.")
    return ends[0], ends[1]


def _probability(annotation: Term) -> Fraction:
    if annotation == Struct("?") or matches(annotation, "t", 1):
        hint = "write a number, or [0,1] if it is unknown; to decide between actions, use option/2 and plpcf harm"
        raise Error(f"{key(annotation)} is not a probability", None, hint)
    value = rational(annotation)
    if value.numerator < 0 or (value.numerator > value.denominator and value > 1 + _ROUNDING):
        raise Error(f"the probability {show(annotation)} is not between 0 and 1")
    return value
