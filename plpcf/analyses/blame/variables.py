"""The variables of the causal model in which an outcome is explained."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, OutOfTime, Span
from plpcf.questions.alternatives import alternatives
from plpcf.questions.pipeline import Session
from plpcf.questions.structure import structure
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    FALSE,
    NOT,
    TRUE,
    Goal,
    Signature,
    Struct,
    Term,
    Var,
    is_ground,
    is_primed,
    matches,
    negation,
    unnegated,
)
from plpcf.syntax.unify import subsumes
from plpcf.transform import Intervention, Program
from plpcf.transform.values import name_of, valued


class Variable(NamedTuple):
    """One atom that is true or false, or several atoms that are the values of one thing."""

    atoms: tuple[Struct, ...]
    is_boolean: bool

    @property
    def name(self) -> str:
        if self.is_boolean:
            return key(self.atoms[0])
        names = set(map(name_of, self.atoms))
        return f"{key(names.pop())}=_" if len(names) == 1 and self.atoms[0].args else ";".join(map(key, self.atoms))

    @property
    def values(self) -> tuple[Term, ...]:
        """Each value, as the literal that says that the variable has it."""
        return (self.atoms[0], negation(self.atoms[0])) if self.is_boolean else self.atoms

    def others(self, value: Term) -> list[Term]:
        return [other for other in self.values if other != value]

    def set_to(self, value: Term, world: int, span: Span) -> list[Intervention]:
        return [Intervention(world, atom, TRUE if atom == value else FALSE, span) for atom in self.atoms]


class Candidate(NamedTuple):
    """A value that may be a cause. Each has a row in the result."""

    variable: Variable
    value: Term


def variables_of(session: Session, outcome: Goal, patterns: Sequence[Goal]) -> list[Variable]:
    """Those that the patterns name, or else those that the outcome depends on. No atom is in two of them."""
    named = [_atom_pattern(session, pattern) for pattern in patterns]
    doubted = {atom.signature for atom in named} or None
    parents, twin = structure(session.reasoner, (), [outcome], doubted)
    ancestors = [atom for atom in parents if atom.name not in twin.model.generated]
    found = [] if patterns else _by_default(session, ancestors, outcome.span)
    for atom, pattern in zip(named, patterns, strict=True):
        found += _matching(session, atom, pattern, ancestors)
    literal = unnegated(outcome.term)
    taken: set[Term] = set()
    distinct = []
    for variable in sorted(found, key=lambda variable: -len(variable.atoms)):
        if taken.isdisjoint(variable.atoms) and literal not in variable.atoms:
            distinct.append(variable)
            taken.update(variable.atoms)
    return sorted(distinct, key=lambda variable: natural_order(variable.name))


def _by_default(session: Session, ancestors: list[Struct], span: Span) -> list[Variable]:
    noise = _thresholds(session.program)
    found: list[Variable] = []
    covered: set[Struct] = set()
    for atom in ancestors:
        if atom not in covered and atom.signature not in noise:
            found.append(_variable(session, [atom], ancestors, span))
            covered.update(found[-1].atoms)
    return found


def _thresholds(program: Program) -> set[Signature]:
    """`x_below` and `x_band`, in which an imported network may spell out the noise of its variable `x`."""
    found: set[Signature] = set()
    for (name, arity), called in program.callees.items():
        variable, _, suffix = name.rstrip("_").rpartition("_")
        if (suffix, arity) == ("below", 1) and Struct(variable) in program.values:
            bands = called - {(name, 1)}
            if bands and all(band.rstrip("_") == f"{variable}_band" for band, _ in bands):
                found |= {(name, 1), *bands}
    return found


def _matching(session: Session, atom: Struct, pattern: Goal, ancestors: list[Struct]) -> list[Variable]:
    """A variable for each instance of a pattern; for `act=_`, one for each instance of its name."""
    written, span = pattern
    instances = [each for each in ancestors if subsumes(atom, each)] + _instances(session, Goal(atom, span))
    if not instances:
        raise Error(f"no ground atom of the model matches {key(written)}", span)
    if not (matches(written, "=", 2) and atom.args and type(written.args[1]) is Var):
        return [_variable(session, [each], ancestors, span) for each in dict.fromkeys(instances)]
    called = [each for calls in session.program.calls for each in calls if is_ground(each) and subsumes(atom, each)]
    values: dict[Struct, list[Struct]] = defaultdict(list)
    for each in (*instances, *called):
        values[name_of(each)].append(each)
    return [_variable(session, group, ancestors, span, is_many_valued=True) for group in values.values()]


def natural_order(name: str) -> list[tuple[int, str]]:
    """Sorts s2 before s10."""
    return [(len(part), part) if part.isdigit() else (10**9, part) for part in re.split(r"([0-9]+)", name)]


def _atom_pattern(session: Session, pattern: Goal) -> Struct:
    atom = session.resolver.goal(*pattern).term
    if type(atom) is not Struct or is_primed(atom) or not atom.name.isprintable() or atom.name in (NOT, ",", ";", "="):
        raise Error(
            f"{key(pattern.term)} does not name variables", pattern.span, "write an atom such as shoots(_), or act=_"
        )
    if atom.signature not in session.program.definitions:
        raise session.program.unknown(atom.signature, pattern.span)
    return atom


def _instances(session: Session, pattern: Goal) -> list[Struct]:
    """The instances that the model can list. Some cannot be listed, such as those of `0.5::f(X)`."""
    if is_ground(pattern.term):
        return [pattern.term] if type(pattern.term) is Struct else []
    try:
        found = session.reasoner.worlds((), [pattern]).solve(pattern, pattern.term)
    except OutOfTime:
        raise
    except Error:
        return []
    return [term for term, _ in found if type(term) is Struct and is_ground(term)]


def _variable(
    session: Session, atoms: Iterable[Struct], known: list[Struct], span: Span, is_many_valued: bool = False
) -> Variable:
    """The variable of some atoms: they, their other declared values, and the other heads of their disjunctions."""
    found = list(dict.fromkeys(atoms))
    for atom in found:
        declared = session.program.values.get(name_of(atom), ()) if atom.args else ()
        is_many_valued |= bool(declared)
        for other in (*(valued(name_of(atom), value) for value in declared), *alternatives(session.reasoner, atom)):
            instances = [] if is_ground(other) else [each for each in known if subsumes(other, each)]
            instances += _instances(session, Goal(other, span))
            found += [each for each in dict.fromkeys(instances) if each not in found]
    in_order = sorted(found, key=lambda atom: natural_order(key(atom)))
    return Variable(tuple(in_order), is_boolean=len(found) == 1 and not is_many_valued)
