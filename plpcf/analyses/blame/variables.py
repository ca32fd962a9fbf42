"""The variables of the causal model in which an outcome is explained."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, OutOfTime, Span
from plpcf.questions.alternatives import alternatives
from plpcf.questions.pipeline import Session
from plpcf.questions.structure import structure
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, NOT, TRUE, Goal, Struct, Term, Var, is_ground, is_primed, matches, negation
from plpcf.syntax.unify import subsumes
from plpcf.transform import Intervention


class Variable(NamedTuple):
    """One atom that is true or false, or several atoms that are the values of one thing."""

    atoms: tuple[Struct, ...]
    is_boolean: bool

    @property
    def name(self) -> str:
        if self.is_boolean:
            return key(self.atoms[0])
        names = {Struct(atom.name, atom.args[:-1]) for atom in self.atoms}
        return f"{key(names.pop())}=_" if len(names) == 1 and self.atoms[0].args else ";".join(map(key, self.atoms))

    @property
    def values(self) -> tuple[Term, ...]:
        """Each value, as the literal that says that the variable has it."""
        return (self.atoms[0], negation(self.atoms[0])) if self.is_boolean else self.atoms

    def set_to(self, value: Term, world: int, span: Span) -> list[Intervention]:
        return [Intervention(world, atom, TRUE if atom == value else FALSE, span) for atom in self.atoms]


def variables_of(session: Session, outcome: Goal, patterns: Sequence[Goal]) -> list[Variable]:
    named = [(_atom_pattern(session, pattern), pattern) for pattern in patterns]
    doubted = {atom.signature for atom, _ in named} if named else None
    parents, twin = structure(session.reasoner, (), [outcome], doubted)
    ancestors = [atom for atom in parents if atom.name not in twin.model.generated]
    found: list[Variable] = []
    for atom, (written, span) in named:
        instances = [each for each in ancestors if subsumes(atom, each)] + _instances(session, Goal(atom, span))
        if not instances:
            raise Error(f"no ground atom of the model matches {key(written)}", span)
        if matches(written, "=", 2) and atom.args and type(written.args[1]) is Var:
            instances += [
                each for calls in session.program.calls for each in calls if is_ground(each) and subsumes(atom, each)
            ]
            names = dict.fromkeys(Struct(each.name, each.args[:-1]) for each in instances)
            groups = [[each for each in instances if each.args[:-1] == name.args] for name in names]
            found += [_variable(session, group, ancestors, span, is_many_valued=True) for group in groups]
        else:
            found += [_variable(session, [each], ancestors, span) for each in dict.fromkeys(instances)]
    if not named:
        covered: set[Struct] = set()
        for atom in ancestors:
            if atom not in covered:
                found.append(_variable(session, [atom], ancestors, outcome.span))
                covered.update(found[-1].atoms)
    literal = outcome.term.args[0] if matches(outcome.term, NOT, 1) else outcome.term
    found.sort(key=lambda variable: -len(variable.atoms))
    taken: set[Term] = set()
    distinct = []
    for variable in found:
        if taken.isdisjoint(variable.atoms) and literal not in variable.atoms:
            distinct.append(variable)
            taken.update(variable.atoms)
    return sorted(distinct, key=lambda variable: natural_order(variable.name))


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
    program, found = session.program, list(dict.fromkeys(atoms))
    for atom in found:
        name = Struct(atom.name, atom.args[:-1])
        declared = program.values.get(name, ()) if atom.args else ()
        is_many_valued |= bool(declared)
        for other in [
            *(Struct(name.name, (*name.args, value)) for value in declared),
            *alternatives(session.reasoner, atom),
        ]:
            instances = (
                [other]
                if is_ground(other)
                else [each for each in known if subsumes(other, each)] + _instances(session, Goal(other, span))
            )
            found += [each for each in dict.fromkeys(instances) if each not in found]
    return Variable(
        tuple(sorted(found, key=lambda atom: natural_order(key(atom)))), len(found) == 1 and not is_many_valued
    )
