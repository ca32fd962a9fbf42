"""Programs without function symbols. A term is a number or a string; variables are spelt as in Prolog."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

Term = int | str


class Atom(NamedTuple):
    name: str
    args: tuple[Term, ...] = ()
    world: int = 0


@dataclass(frozen=True)
class Not:
    goal: Goal


@dataclass(frozen=True)
class And:
    goals: tuple[Goal, ...]


@dataclass(frozen=True)
class Or:
    goals: tuple[Goal, ...]


@dataclass(frozen=True)
class Differ:
    left: Term
    right: Term


@dataclass(frozen=True)
class Count:
    """Exactly `size` instances of the atom hold."""

    atom: Atom
    size: Term


@dataclass(frozen=True)
class Value:
    """The atom, written `Name = Value` with its last argument as the value."""

    atom: Atom


Goal = Atom | Not | And | Or | Differ | Count | Value
TRUE, FALSE = And(()), Or(())


@dataclass(frozen=True)
class Clause:
    """Without probabilities, a clause has one head and is certain."""

    heads: tuple[Atom | Not, ...]
    body: Goal = TRUE
    probabilities: tuple[Fraction, ...] = ()


@dataclass(frozen=True)
class Do:
    target: Atom
    goal: Goal


Intervention = Do | Value


@dataclass(frozen=True)
class Program:
    """Variables range over `domain`."""

    domain: tuple[Term, ...]
    clauses: tuple[Clause, ...]
    interventions: tuple[Intervention, ...] = ()
    evidence: tuple[Goal, ...] = ()
    queries: tuple[Goal, ...] = ()


@dataclass(frozen=True)
class Decision:
    """What `harm` reads. The atoms of an option have no primes."""

    program: Program
    utilities: dict[Atom | Not, Fraction]
    options: dict[str, tuple[Intervention, ...]]
    default: str | None


@dataclass(frozen=True)
class Inquiry:
    """What `blame` reads. A variable is a Boolean atom or `Name = _`; none at all asks for the default ones."""

    program: Program
    outcome: Atom
    variables: tuple[Atom | Value, ...]


def is_variable(term):
    return isinstance(term, str) and not term[0].islower()


def variables(*goals):
    """The variables of the goals, without those that are local to a negation or a count."""
    found = set()
    for goal in goals:
        match goal:
            case Atom(_, args):
                found.update(args)
            case And(parts) | Or(parts):
                found.update(variables(*parts))
            case Count(_, size):
                found.add(size)
    return sorted(filter(is_variable, found))


def atoms(goal):
    match goal:
        case Atom():
            return [goal]
        case Not(inner) | Count(inner) | Value(inner):
            return atoms(inner)
        case And(parts) | Or(parts):
            return [atom for part in parts for atom in atoms(part)]
    return []


def substitute(atom, binding):
    return atom._replace(args=tuple(binding.get(arg, arg) for arg in atom.args))


def moved(item, world):
    """The goal or intervention with its unprimed atoms put in `world`."""
    match item:
        case Atom():
            return item._replace(world=item.world or world)
        case Not(inner) | Value(inner):
            return type(item)(moved(inner, world))
        case And(parts) | Or(parts):
            return type(item)(tuple(moved(part, world) for part in parts))
        case Do(target, goal):
            return Do(moved(target, world), moved(goal, world))
    return item
