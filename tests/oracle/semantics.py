"""The distribution semantics: each total choice has a probability and one stratified least model."""

from fractions import Fraction
from itertools import product
from math import prod

from tests.oracle.equations import choices, equations, ground
from tests.oracle.program import And, Atom, Not, Or, atoms


def holds(formula, model):
    match formula:
        case Atom():
            return formula in model
        case And():
            return all(holds(part, model) for part in formula.goals)
        case Or():
            return any(holds(part, model) for part in formula.goals)
        case Not():
            return not holds(formula.goal, model)


def lowest_level(formula, level):
    """No lower than the atoms that the formula reads, and above those that it negates."""
    match formula:
        case Atom():
            return level.get(formula, 0)
        case Not(inner):
            return 1 + max((level.get(atom, 0) for atom in atoms(inner)), default=0)
        case And(parts) | Or(parts):
            return max((lowest_level(part, level) for part in parts), default=0)


def stratify(program):
    """The program's equations in strata, lowest first."""
    system, level = equations(program), {}
    while (raised := {atom: lowest_level(formula, level) for atom, formula in system.items()}) != level:
        assert max(raised.values()) <= len(system), "a cycle through negation"
        level = raised
    return [{atom: system[atom] for atom in system if level[atom] == n} for n in sorted(set(level.values()))]


def least_model(strata, context, held=None):
    """The atoms that are true in `context`, when those in `held` are kept at the truth values given there."""
    held = held or {}
    model = context | {atom for atom in held if held[atom]}
    for stratum in strata:
        free = stratum.keys() - held.keys()
        while derived := {atom for atom in free - model if holds(stratum[atom], model)}:
            model |= derived
    return model


def contexts(program):
    """Each total choice with its probability."""
    for picked in product(*(choice.items() for choice in choices(program))):
        yield Fraction(prod(p for _, p in picked)), frozenset(pick for pick, _ in picked)


def possibilities(program):
    """The probability, context and model of each total choice that agrees with the evidence."""
    strata, evidence = stratify(program), ground(And(program.evidence), {}, program.domain)
    everything = ((p, context, least_model(strata, context)) for p, context in contexts(program))
    return [(p, context, model) for p, context, model in everything if holds(evidence, model)]


def mean(weighted):
    """The expectation of (probability, value) pairs given that one of them happens; None if there are none."""
    pairs = list(weighted)
    return sum(p * value for p, value in pairs) / sum(p for p, _ in pairs) if pairs else None
