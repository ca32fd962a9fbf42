"""What a rule calls for a goal that is no predicate of the model: choices, builtins, findall and its kin."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate, Origin
from plpcf.circuit.weights import distribution
from plpcf.grounding import totals
from plpcf.grounding.native.budget import ITEM, STEP, Budget
from plpcf.grounding.native.procedures import Row
from plpcf.grounding.native.values import Functor, Store, Value, Values
from plpcf.grounding.sublists import sublists
from plpcf.syntax.builtins import RELATIONS, Relation, Test
from plpcf.syntax.terms import LIST, NIL, Clause, Struct, Term, Var, is_ground, variables
from plpcf.syntax.unify import Bindings, match, substitute, substitution

_CELL = Functor(LIST, 2, 0)
_STEPS_PER_LIST = 5  # Each has several gates.
_ANY = Var("_")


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


class BuiltinCall:
    """A builtin goal, which takes the values of its `inputs` and gives those of its `outputs`."""

    def __init__(self, goal: Struct, inputs: list[Var], outputs: list[Var], store: Store, budget: Budget) -> None:
        self._goal, self._inputs, self._outputs = goal, inputs, outputs
        self._store, self._budget = store, budget

    def holds(self, test: Test, values: Values) -> bool:
        self._budget.spend(STEP)
        return test(*self._arguments(values))

    def solutions(self, relation: Relation, values: Values) -> Iterator[Values]:
        self._budget.spend(STEP)
        arguments = self._arguments(values)
        for solution in relation(*arguments):
            bindings: Bindings = {}
            pairs = zip(arguments, solution, strict=True)
            is_match = all(given is found or match(given, found, bindings) for given, found in pairs)
            self._budget.spend(STEP + sum(map(_bulk, bindings.values())))
            if is_match:
                yield self._store.values([bindings[variable] for variable in self._outputs])

    def _arguments(self, values: Values) -> list[Term]:
        bindings = dict(zip(self._inputs, map(self._store.term, values), strict=True))
        return [substitute(argument, bindings) for argument in self._goal.args]


def _bulk(term: Term) -> int:
    """What it costs to keep a result, beyond its new cells. A name can double in length at each step."""
    return len(term.name) + ITEM * len(term.args) if type(term) is Struct else 0


class Services:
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

    def builtin(self, goal: Struct, inputs: list[Var], outputs: list[Var]) -> BuiltinCall:
        return BuiltinCall(goal, inputs, outputs, self._store, self._budget)

    def integers(self, low: Value, high: Value) -> Iterable[Value]:
        if type(low) is int and type(high) is int:
            self._budget.spend(max(high - low, 0) + 1)
            return range(low, high + 1)
        call = self.builtin(Struct("between", (*self._store.terms((low, high)), _ANY)), [], [_ANY])
        return (number for (number,) in call.solutions(RELATIONS["between", 3], ()))

    # Each of these makes rows from all the rows of a call.

    def possible(self, rows: list[Row]) -> list[Row]:
        return [(outputs, ALWAYS) for outputs, _ in rows]

    def first(self, rows: list[Row]) -> list[Row]:
        """Each answer, where it holds and none before it does."""
        found, none_before = [], ALWAYS
        for outputs, gate in rows:
            found.append((outputs, self._circuit.both(none_before, gate)))
            if (none_before := self._circuit.both(none_before, -gate)) == NEVER:
                break
        return [row for row in found if row[1] != NEVER]

    def lists(self, rows: list[Row]) -> list[Row]:
        def prepend(item: Value, tail: Value) -> Value:
            self._budget.spend(_STEPS_PER_LIST * STEP)
            return self._store.build(_CELL, (item, tail))

        items: Sequence[tuple[Value, Gate]] = [(item, gate) for (item,), gate in rows]
        return [((listed,), gate) for listed, gate in sublists(self._circuit, items, NIL, prepend)]

    def totals(self, rows: list[Row], task: Value, result: Value = _ANY) -> list[Row]:
        term = self._store.term
        answers = [(term(item), gate) for (item,), gate in rows]
        found = totals.solve(self._circuit, answers, term(task), term(result))
        return [((self._store.value(value),), gate) for value, gate in found]
