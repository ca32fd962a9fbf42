"""Arithmetic in a rule: Python's own operators on integers, and otherwise the evaluator's functions."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import lru_cache
from operator import itemgetter
from typing import TypeAlias

from plpcf.grounding.budget import STEP, Budget
from plpcf.grounding.native.compiler.code import Code, as_tuple
from plpcf.grounding.native.compiler.scope import Scope
from plpcf.grounding.native.values import Store, Value, Values
from plpcf.syntax.arithmetic import COMPARISONS, FAULTS, FUNCTIONS, IN_PROLOG, PROLOG_FUNCTIONS, Function, evaluate
from plpcf.syntax.numbers import Number, as_term
from plpcf.syntax.terms import Signature, Struct, Term, Var, matches, variables
from plpcf.syntax.unify import substitute

Formula: TypeAlias = Callable[[Values], Number]  # It takes the values of some variables.

_COMPARISONS = {"<": "<", ">": ">", "=<": "<=", ">=": ">=", "=:=": "==", "=\\=": "!="}
_RING = {"+": "+", "-": "-", "*": "*"}
_DIVISIONS = {"mod": "%", "//": "//", "div": "//"}
_MAX_INLINE_DEPTH = 6
_SMALL = 2**62  # Larger integers take the general way, which checks their length and charges for it.
_BITS_PER_TRY = 2
_REMEMBERED = 4096


class Computations:
    """Functions that compute an `is` or a comparison from the values of its variables. Equal ones are made once."""

    def __init__(self, store: Store, budget: Budget) -> None:
        self._store, self._budget = store, budget
        self._made: dict[Struct, Callable[[Values], Value | bool]] = {}

    def function(self, goal: Struct) -> Callable[[Values], Value | bool]:
        """For a comparison, or for `is(Expression)`."""
        if goal not in self._made:
            self._made[goal] = self._make(goal)
        return self._made[goal]

    def _make(self, goal: Struct) -> Callable[[Values], Value | bool]:
        own = variables(goal)
        sides = [self._formula(side, own, FUNCTIONS) for side in goal.args]
        conclude = COMPARISONS.get(goal.name) or self._kept

        @lru_cache(maxsize=_REMEMBERED)
        def compute(values: Values) -> Value | bool:
            self._budget.spend(STEP)
            try:
                return conclude(*[side(values) for side in sides])
            except FAULTS:  # The evaluator says what is wrong.
                bindings = dict(zip(own, self._store.terms(values), strict=True))
                return conclude(*[evaluate(substitute(side, bindings)) for side in goal.args])

        return compute

    def _kept(self, number: Number) -> Value:
        if not isinstance(number, float):
            numerator, denominator = number.as_integer_ratio()
            self._budget.spend((numerator.bit_length() + denominator.bit_length()) // _BITS_PER_TRY)
        return self._store.value(as_term(number))

    def _formula(self, term: Term, given: list[Var], functions: dict[Signature, Function]) -> Formula:
        """A part that reads fewer variables than are given often meets the same values again, so it is remembered."""
        if type(term) is Var:
            position = given.index(term)
            return lambda values: evaluate(self._store.term(values[position]), functions)
        if type(term) is int:
            return lambda _: term
        own = variables(term)
        if len(own) < len(given):
            remembered = lru_cache(maxsize=_REMEMBERED)(self._formula(term, own, functions))
            positions = [given.index(variable) for variable in own]
            if len(positions) > 1:
                pick = itemgetter(*positions)
                return lambda values: remembered(pick(values))
            return lambda values: remembered(tuple([values[position] for position in positions]))
        if matches(term, IN_PROLOG, 1):
            return self._formula(term.args[0], given, FUNCTIONS | PROLOG_FUNCTIONS)
        if type(term) is not Struct or term.signature not in functions:
            return lambda values: evaluate(
                substitute(term, dict(zip(given, self._store.terms(values), strict=True))), functions
            )
        function, parts = functions[term.signature], [self._formula(part, given, functions) for part in term.args]
        if len(parts) == 2:
            left, right = parts
            return lambda values: function(left(values), right(values))
        return lambda values: function(*[part(values) for part in parts])


class ArithmeticWriter:
    """Writes the code of resolved expressions."""

    def __init__(self, code: Code, scope: Scope, computations: Computations) -> None:
        self._code, self._scope, self._computations = code, scope, computations

    def result(self, expression: Term) -> str:
        return self._code.assign(self._either(Struct("is", (expression,)), ""))

    def compare(self, goal: Struct) -> None:
        self._code.skip_if(f"not ({self._either(goal, _COMPARISONS[goal.name])})")

    def _either(self, goal: Struct, operator: str) -> str:
        names = [self._scope.value(variable) for variable in variables(goal)]
        general = f"{self._code.constant(self._computations.function(goal))}({as_tuple(names)})"
        sides = [self._inline(side, 0, FUNCTIONS) for side in goal.args]
        if None in sides or not names:
            return general
        conditions = [f"type({name}) is int" for name in names]
        if not operator:
            conditions += [f"{-_SMALL} < {name} < {_SMALL}" for name in names]
        return f"{f' {operator} '.join(filter(None, sides))} if {' and '.join(conditions)} else {general}"

    def _inline(self, term: Term, depth: int, allowed: Container[Signature]) -> str | None:
        """The expression in Python, if that is exact on integers and cannot fail."""
        if type(term) is Var or (type(term) is int and abs(term) < _SMALL):
            return self._scope.value(term)
        if type(term) is not Struct or depth > _MAX_INLINE_DEPTH:
            return None
        if term.signature == (IN_PROLOG, 1):
            return self._inline(term.args[0], depth, FUNCTIONS.keys() - PROLOG_FUNCTIONS.keys())
        if len(term.args) != 2 or term.signature not in allowed:
            return None
        has_divisor = type(term.args[1]) is int and term.args[1] != 0
        operator = _DIVISIONS.get(term.name) if has_divisor and term.name in _DIVISIONS else _RING.get(term.name)
        left, right = (self._inline(part, depth + 1, allowed) for part in term.args)
        return f"({left} {operator} {right})" if left and operator and right else None
