"""The gates of random choices, each made when a rule first needs it."""

from __future__ import annotations

from typing import NamedTuple

from plpcf.circuit.gates import Circuit, Gate, Origin
from plpcf.circuit.weights import distribution
from plpcf.grounding.native.budget import STEP, Budget
from plpcf.grounding.native.values import Store, Values
from plpcf.syntax.terms import Clause, Struct, Term, is_ground, variables
from plpcf.syntax.unify import Bindings, substitution


class HeadChoice(NamedTuple):
    """A clause with weights picks one of its heads."""

    clause: Clause
    head: int
    bindings: Bindings  # What stands for the clause's variables.


class ClauseChoices:
    """The choices of a clause with weights and variables: one for each binding of those."""

    def __init__(self, clause: Clause, circuit: Circuit, store: Store, budget: Budget) -> None:
        self._clause, self._circuit, self._store, self._budget = clause, circuit, store, budget
        self.variables = variables(*clause.heads, *clause.weights)
        self._choices: dict[Values, int] = {}
        self._annotations = [substitution(weight, self.variables) for weight in clause.weights]
        self._fixed = distribution(clause.weights, clause.span) if all(map(is_ground, clause.weights)) else None

    def leaf(self, binding: Values, head: int) -> Gate:
        choice = self._choices.get(binding)
        if choice is None:
            self._budget.spend(STEP)
            choice = self._choices[binding] = self._choice(self._store.terms(binding))
        return self._circuit.leaf(choice, head)

    def _choice(self, binding: tuple[Term, ...]) -> int:
        clause = self._clause
        weights = self._fixed or distribution(tuple([filled(binding) for filled in self._annotations]), clause.span)
        return self._circuit.choice(weights, None, Origin(clause, binding))


class Leaves:
    def __init__(self, circuit: Circuit, store: Store, budget: Budget) -> None:
        self._circuit, self._store, self._budget = circuit, store, budget
        self._choosers: dict[Struct, ClauseChoices] = {}

    def chooser(self, clause: Clause) -> ClauseChoices:
        """In a structural model no other clause has the same heads."""
        if clause.heads[0] not in self._choosers:
            self._choosers[clause.heads[0]] = ClauseChoices(clause, self._circuit, self._store, self._budget)
        return self._choosers[clause.heads[0]]

    def leaf(self, draw: HeadChoice) -> Gate:
        """The gate of a draw whose bindings are ground."""
        clause, head, bindings = draw
        if not bindings:
            choice = self._circuit.choice(distribution(clause.weights, clause.span), clause.heads[0], Origin(clause))
            return self._circuit.leaf(choice, head)
        chooser = self.chooser(clause)
        return chooser.leaf(self._store.values([bindings[variable] for variable in chooser.variables]), head)
