"""Annotations that remember which parameters they were computed from.

'$parameter'(Name, Value) evaluates to Value, so a grounder need know nothing of parameters. Whoever varies one finds
its name in the clause of each choice.
"""

from __future__ import annotations

import decimal
import functools
from collections.abc import Iterable, Mapping
from fractions import Fraction

from plpcf.syntax.arithmetic import PARAMETER
from plpcf.syntax.terms import Real, Struct, Term, matches, subterms

# The unknown weight of a mechanism's row: '$response'(Group, Variable, Row, Values). Confounding makes the Group.
RESPONSE = "$response"
# Two kinds of name are no parameters, but say something else about the value that they wrap.
RACE = "$race"  # '$race'(Variable, Value): the chance of one value of a variable whose rows share their noise.
GUMBEL = "$gumbel"  # '$gumbel'(Before, After, From, To): the chance of a move between two rows. See gumbel.py.


def named(name: Term, value: Term) -> Struct:
    return Struct(PARAMETER, (name, value))


def parameters_in(*annotations: Term) -> list[Struct]:
    """The names of the parameters that the annotations depend on."""
    names = (term.args[0] for term in subterms(*annotations) if matches(term, PARAMETER, 2))
    return list(dict.fromkeys(name for name in names if type(name) is Struct and name.name not in (RACE, GUMBEL)))


def with_values(annotation: Term, values: Mapping[Struct, Term]) -> Term:
    """The annotation with other terms in place of some of its parameters."""
    if type(annotation) is not Struct or not annotation.args:
        return annotation
    if annotation.name == PARAMETER and type(name := annotation.args[0]) is Struct and name in values:
        return values[name]
    return annotation._replace(args=tuple(with_values(part, values) for part in annotation.args))


def number(value: Fraction) -> Term:
    """A term that reads back as exactly this number: a decimal if one ends, and otherwise a ratio."""
    numerator, denominator = value.as_integer_ratio()
    if denominator == 1:
        return numerator
    places = denominator.bit_length()
    if pow(10, places, denominator):
        return Struct("/", (numerator, denominator))
    return Real(decimal.Context(prec=places + numerator.bit_length()).divide(numerator, denominator))


def applied(operator: str, *terms: Term) -> Term:
    """A binary operator over one or more terms, from the left."""
    return functools.reduce(lambda left, right: Struct(operator, (left, right)), terms)


def total(terms: Iterable[Term]) -> Term:
    return applied("+", *(list(terms) or [0]))
