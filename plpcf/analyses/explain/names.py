"""What the user calls each head of each choice, and the clause that it comes from."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import NamedTuple

from plpcf.circuit.gates import Origin
from plpcf.syntax.builtins import RELATIONS, TESTS
from plpcf.syntax.goals import has_totals
from plpcf.syntax.printer import key
from plpcf.syntax.terms import OR, Clause, Signature, Struct, Term, is_ground, matches, variables
from plpcf.syntax.unify import Bindings, clause_instance, instance
from plpcf.transform import Program


class Head(NamedTuple):
    atom: Struct
    name: str  # The ground atom, or the ground clause if it has a body.
    clause: str | None  # The same for all the clause's instances. None for noise that several clauses share.


class Namer:
    """No two heads get one name, and no two clauses: a later one is numbered."""

    def __init__(self, written: Program, structural: Program, parameters: list[str]) -> None:
        self._written = {(clause.span, clause.weights): clause for clause in written.clauses if clause.weights}
        self._by_span = {clause.span: clause for clause in self._written.values()}
        self._generated, self._defined = structural.generated, structural.definitions
        self._heads, self._clauses = Counter[str](), Counter(parameters)
        self._clause_names: dict[tuple[Struct, ...], tuple[list[str], list[str]]] = {}

    def heads(self, origin: Origin, priors: Sequence[float]) -> list[Head]:
        choice, binding = origin
        clause = self._as_written(choice)
        bindings = dict(zip(variables(*choice.heads, *choice.weights), binding, strict=True)) if binding else {}
        if clause is None:
            return self._shared_noise(choice, bindings, priors)
        if choice.heads not in self._clause_names:
            spelt = _spelt(clause)
            self._clause_names[choice.heads] = spelt, [_unique(name, self._clauses) for name in spelt]
        names, clause_names = self._clause_names[choice.heads]
        if bindings:
            clause = clause_instance(clause, bindings)
            telling = tuple(goal for goal in clause.body if not is_settled(goal, self._defined))
            names = _spelt(clause._replace(body=telling))
        parts = zip(clause.heads, names, clause_names, strict=True)
        return [Head(atom, _unique(name, self._heads), clause_name) for atom, name, clause_name in parts]

    def _as_written(self, choice: Clause) -> Clause | None:
        """The user's clause, if this choice is all its noise. See transform/worlds/choices.py for the names."""
        name = choice.heads[0].name
        if name not in self._generated:
            return choice
        return self._written.get((choice.span, choice.weights)) if re.fullmatch(r"choicex*\d+", name) else None

    def _shared_noise(self, choice: Clause, bindings: Bindings, priors: Sequence[float]) -> list[Head]:
        """Declared noise, or a soft intervention, makes one choice for several rows. See transform/noise/draws.py."""
        heads = clause_instance(choice, bindings).heads
        variable, _, role = heads[0].name.rpartition("_")
        if not role.startswith("band"):
            return [Head(head, _unique(f"noise {key(head)}", self._heads), None) for head in heads]
        softened = self._by_span.get(choice.span)
        subject = instance(softened.heads[0], bindings) if softened else Struct(variable, heads[0].args[:-1])
        bands = itertools.pairwise(itertools.accumulate(priors[:-1], initial=0.0))
        names = [f"noise of {key(subject)} from {low:.6g} to {high:.6g}" for low, high in bands]
        return [Head(subject, _unique(name, self._heads), None) for name in names]


def is_settled(goal: Term, defined: Container[Signature] = ()) -> bool:
    """Whether it is a ground built-in, such as `between(1,5,2)`, which tells a reader nothing."""
    if type(goal) is not Struct or goal.signature in defined or has_totals(goal):
        return False
    return (goal.signature in TESTS or goal.signature in RELATIONS) and is_ground(goal)


def _spelt(clause: Clause) -> list[str]:
    goals = [f"({key(goal)})" if matches(goal, OR, 2) else key(goal) for goal in clause.body]
    body = f" :- {', '.join(goals)}" if goals else ""
    return [key(head) + body for head in clause.heads]


def _unique(name: str, taken: Counter[str]) -> str:
    taken[name] += 1
    return name if taken[name] == 1 else f"{name} #{taken[name]}"
