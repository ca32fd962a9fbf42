"""A smallest actual cause in the likeliest context, so that a reader sees why."""

from __future__ import annotations

import itertools
import math

from plpcf.analyses.blame.causes import Causes
from plpcf.analyses.blame.result import Example
from plpcf.base.figures import plain
from plpcf.circuit.gates import Gate
from plpcf.engines import Element
from plpcf.engines.bdd.diagram import Function
from plpcf.engines.bdd.reading import form_of
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Term


def example(causes: Causes, total: Element) -> Example:
    """`total` is the weight of the evidence and the outcome."""
    context, weight = _likeliest(causes)

    def can_hold(gate: Gate, where: Function) -> bool:
        return (causes.of(gate) & where).satisfiable()

    true: list[Term] = [
        atom
        for each in causes.controls
        for atom, gate in zip(each.variable.atoms, each.values, strict=False)
        if can_hold(gate, context)
    ]
    flipped, held = {}, []
    witness = _smallest_witness(causes, context)
    for variable, _, flip, hold, targets in causes.controls:
        default = key(variable.values[1]) if variable.is_boolean else f"no value of {variable.name}"
        actual = next((key(atom) for atom in variable.atoms if atom in true), default)
        if can_hold(flip, witness):
            possible = [atom for atom, gate in zip(variable.atoms, targets, strict=False) if can_hold(gate, witness)]
            flipped[actual] = next(key(value) for value in possible or variable.values if key(value) != actual)
        elif can_hold(hold, witness):
            held.append(actual)
    return Example(plain(weight / total), list(map(key, true)), flipped, held)


def _smallest_witness(causes: Causes, context: Function) -> Function:
    """One setting of the switches: a smallest cause, with as little held as will do. False if there is no cause."""
    witness = causes.minimal & context
    if not witness.satisfiable():
        return witness
    small = (witness & causes.at_most(size) for size in itertools.count(1))
    witness = next(filter(Function.satisfiable, small)) & causes.undone
    wishes = [*(-each.hold for each in causes.controls), *(-each.flip for each in causes.controls)]
    for wish in wishes + [gate for each in causes.controls for gate in each.targets]:
        if (narrower := witness & causes.of(wish)).satisfiable():
            witness = narrower
    return witness


def _likeliest(causes: Causes) -> tuple[Function, Element]:
    """The likeliest setting of the choices, given evidence and outcome, and its weight."""
    diagram, choices = causes.diagram, causes.diagram.circuit.choices

    switches = {causes.choice_of(gate) for each in causes.controls for gate in (each.flip, each.hold, *each.targets)}
    weights = {choice: causes.ring(choices[choice]) for choice in diagram.bits if choice not in switches}
    values = {choice: own.index(max(own)) for choice, own in weights.items()}
    values |= form_of(diagram, [causes.given]).likeliest(causes.ring, None)
    weight = math.prod(weights[choice][value] for choice, value in values.items())
    return diagram.all(itertools.starmap(diagram.leaf, values.items())), weight
