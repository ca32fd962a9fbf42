"""The gates of random choices, each made when a rule first needs it."""

from __future__ import annotations

from plpcf.circuit.gates import Gate, Origin
from plpcf.circuit.weights import Weight, distribution, distribution_of
from plpcf.grounding.budget import STEP
from plpcf.grounding.native.tabling import Tabler
from plpcf.grounding.native.values import Values
from plpcf.syntax.terms import Clause, Signature, Struct, Term, is_ground, variables
from plpcf.syntax.unify import Bindings, match, substitute
from plpcf.transform import Program

_NO_BINDINGS: Bindings = {}  # A large ground model would otherwise hold one for each of its choices.


class HeadChoice:
    """A clause with weights picks one of its heads."""

    __slots__ = ("clause", "head", "bindings", "gate")

    def __init__(self, clause: Clause, head: int, bindings: Bindings = _NO_BINDINGS) -> None:
        self.clause = clause
        self.head = head
        self.bindings = bindings  # What stands for the clause's variables.
        self.gate: Gate | None = None  # Kept once it has been asked for.


class ClauseChoices:
    """The choices of a clause with weights and variables: one for each binding of those."""

    def __init__(self, clause: Clause, tabler: Tabler) -> None:
        self._clause = clause
        self._circuit, self._store, self._budget = tabler.circuit, tabler.store, tabler.budget
        self.variables = variables(*clause.heads, *clause.weights)
        self._in_weights = [self.variables.index(variable) for variable in variables(*clause.weights)]
        self._choices: dict[Values, int] = {}
        self._distributions: dict[tuple[Term, ...], tuple[Weight, ...]] = {}  # By the variables of the weights.

    def leaf(self, binding: Values, head: int) -> Gate:
        choice = self._choices.get(binding)
        if choice is None:
            self._budget.spend(STEP)
            terms = self._store.terms(binding)
            origin = tuple.__new__(Origin, (self._clause, terms))  # Twice as fast as calling `Origin`.
            choice = self._choices[binding] = self._circuit.choice(self._distribution(terms), None, origin)
        return self._circuit.leaf(choice, head)

    def _distribution(self, binding: tuple[Term, ...]) -> tuple[Weight, ...]:
        deciding = tuple([binding[position] for position in self._in_weights]) if self._in_weights else ()
        found = self._distributions.get(deciding)
        if found is None:
            bindings = dict(zip(self.variables, binding, strict=True))
            annotations = tuple([substitute(weight, bindings) for weight in self._clause.weights])
            found = self._distributions[deciding] = distribution(annotations, self._clause.span)
        return found


class Choices:
    def __init__(self, model: Program, tabler: Tabler) -> None:
        self._definitions, self._tabler = model.definitions, tabler
        self._by_goal: dict[Term, HeadChoice] = {}
        self._by_clause: dict[Struct, ClauseChoices] = {}
        self._head_numbers: dict[Signature, dict[tuple[Term, ...], int]] = {}

    def named_by(self, goal: Term) -> HeadChoice | None:
        """The choice that a goal stands for, if its predicate has no other clause. Such a call needs no table."""
        if type(goal) is not Struct or goal.world or self._tabler.sees_every_call:
            return None
        if goal in self._by_goal:
            return self._by_goal[goal]
        signature = goal.name, len(goal.args)
        clauses = self._definitions.get(signature, ())
        if len(clauses) != 1 or not clauses[0].weights:
            return None
        clause, number = clauses[0], 0
        if len(clause.heads) > 1:  # Those of a named choice differ in their first argument.
            if signature not in self._head_numbers:
                self._head_numbers[signature] = {head.args[:1]: at for at, head in enumerate(clause.heads)}
            number = self._head_numbers[signature].get(goal.args[:1], 0)
        if clause.heads[number] == goal and is_ground(goal):
            return self._by_goal.setdefault(goal, HeadChoice(clause, number))
        bindings: Bindings = {}
        return HeadChoice(clause, number, bindings) if match(clause.heads[number], goal, bindings) else None

    def of_clause(self, clause: Clause) -> ClauseChoices:
        """In a structural model no other clause has the same heads."""
        if clause.heads[0] not in self._by_clause:
            self._by_clause[clause.heads[0]] = ClauseChoices(clause, self._tabler)
        return self._by_clause[clause.heads[0]]

    def leaf(self, choice: HeadChoice) -> Gate:
        """The gate of a choice whose bindings are ground."""
        if choice.gate:
            return choice.gate
        clause, circuit = choice.clause, self._tabler.circuit
        if choice.bindings:
            choices = self.of_clause(clause)
            binding = self._tabler.store.values([choice.bindings[variable] for variable in choices.variables])
            choice.gate = choices.leaf(binding, choice.head)
        else:
            number = circuit.choice(distribution_of(clause), clause.heads[0], Origin(clause))
            choice.gate = circuit.leaf(number, choice.head)
        return choice.gate
