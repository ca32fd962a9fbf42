"""What a rule calls for a goal that is no predicate of the model: builtins, findall and its kin."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from plpcf.circuit.gates import ALWAYS, Circuit, Gate
from plpcf.grounding import totals
from plpcf.grounding.budget import ITEM, STEP, Budget
from plpcf.grounding.collecting import firsts, sublists
from plpcf.grounding.native.procedures import Row
from plpcf.grounding.native.values import Functor, Store, Value, Values
from plpcf.syntax.builtins import RELATIONS, Relation, Test
from plpcf.syntax.terms import LIST, NIL, Struct, Term, Var
from plpcf.syntax.unify import Bindings, match, substitute

_CELL = Functor(LIST, 2, 0)
_ANY = Var("_")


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


class Runtime:
    """What compiled rules call, beside the tabler."""

    def __init__(self, circuit: Circuit, store: Store, budget: Budget) -> None:
        self._circuit, self._store, self._budget = circuit, store, budget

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
        return firsts(self._circuit, rows)

    def lists(self, rows: list[Row]) -> list[Row]:
        def prepend(item: Value, tail: Value) -> Value:
            return self._store.build(_CELL, (item, tail))

        items: Sequence[tuple[Value, Gate]] = [(item, gate) for (item,), gate in rows]
        return [((listed,), gate) for listed, gate in sublists(self._circuit, self._budget, items, NIL, prepend)]

    def totals(self, rows: list[Row], task: Value, result: Value = _ANY) -> list[Row]:
        term = self._store.term
        answers = [(term(item), gate) for (item,), gate in rows]
        found = totals.solve(self._circuit, answers, term(task), term(result))
        return [((self._store.value(value),), gate) for value, gate in found]
