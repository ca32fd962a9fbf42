"""What the user calls each head of each choice, and the clause that it comes from."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from plpcf.circuit.gates import Origin
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Clause, Struct, variables
from plpcf.syntax.unify import clause_instance
from plpcf.transform import Program


class Head(NamedTuple):
    atom: Struct
    name: str  # The ground atom, or the ground clause if it has a body.
    clause: str | None  # The same for all the clause's instances. None for noise that several clauses share.


class Namer:
    """No two heads get one name, and no two clauses: a later one is numbered."""

    def __init__(self, written: Program, structural: Program, parameters: list[str]) -> None:
        self._written = {(clause.span, clause.weights): clause for clause in written.clauses if clause.weights}
        self._generated = structural.generated
        self._heads, self._clauses = Counter[str](), Counter(parameters)
        self._clause_names: dict[tuple[Struct, ...], tuple[list[str], list[str]]] = {}

    def heads(self, origin: Origin) -> list[Head]:
        choice, binding = origin
        is_own = choice.heads[0].name not in self._generated
        clause = choice if is_own else self._written.get((choice.span, choice.weights))
        bindings = dict(zip(variables(*choice.heads, *choice.weights), binding, strict=True)) if binding else {}
        if clause is None or len(clause.heads) != len(choice.heads):
            return [self._shared_noise(head, choice) for head in clause_instance(choice, bindings).heads]
        if choice.heads not in self._clause_names:
            spelt = _spelt(clause)
            self._clause_names[choice.heads] = spelt, [_unique(name, self._clauses) for name in spelt]
        names, clause_names = self._clause_names[choice.heads]
        if bindings:
            clause = clause_instance(clause, bindings)
            names = _spelt(clause)
        parts = zip(clause.heads, names, clause_names, strict=True)
        return [Head(atom, _unique(name, self._heads), clause_name) for atom, name, clause_name in parts]

    def _shared_noise(self, head: Struct, choice: Clause) -> Head:
        """A part of the one draw that declared noise, or a soft intervention, makes for several rows."""
        part = ",".join(map(key, head.args))
        return Head(head, _unique(f"draw({part}) of line {choice.span.line}", self._heads), None)


def _spelt(clause: Clause) -> list[str]:
    body = f" :- {', '.join(map(key, clause.body))}" if clause.body else ""
    return [key(head) + body for head in clause.heads]


def _unique(name: str, taken: Counter[str]) -> str:
    taken[name] += 1
    return name if taken[name] == 1 else f"{name} #{taken[name]}"
