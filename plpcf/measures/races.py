"""The annotations behind a circuit's choices, and the choices that share Gumbel noise over more than two worlds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from plpcf.circuit.gates import Circuit, Origin
from plpcf.syntax.arithmetic import PARAMETER
from plpcf.syntax.terms import Struct, Term, matches, variables
from plpcf.syntax.unify import substitute
from plpcf.transform.annotations import RACE
from plpcf.transform.noise import NO_VALUE


class Race(NamedTuple):
    """Choices with the same name are not independent: they share one Gumbel draw for each runner."""

    name: Struct  # The variable.
    runners: tuple[Term, ...]  # One for each value of the choice, and the last for none of its heads.


def races(circuit: Circuit, choices: Iterable[int] | None = None) -> dict[int, Race]:
    """Of the given choices, or else of all, those that are in a race. No exact engine may weigh them."""
    found = {}
    for choice in range(len(circuit.origins)) if choices is None else choices:
        origin = circuit.origins[choice]
        if origin and _mark(origin.clause.weights[0]):
            marks = [mark for annotation in annotations_of(origin) if (mark := _mark(annotation))]
            name = marks[0].args[0]
            assert type(name) is Struct
            found[choice] = Race(name, (*(mark.args[1] for mark in marks), NO_VALUE))
    return found


def annotations_of(origin: Origin) -> tuple[Term, ...]:
    """The ground annotation of each head."""
    heads, weights, _, _ = origin.clause
    if not origin.binding:
        return weights
    bindings = dict(zip(variables(*heads, *weights), origin.binding, strict=True))
    return tuple(substitute(weight, bindings) for weight in weights)


def _mark(annotation: Term) -> Struct | None:
    return name if matches(annotation, PARAMETER, 2) and matches(name := annotation.args[0], RACE, 2) else None
