"""Arithmetic on counts and sums, as gates. `transform.desugar.counting` makes the goals that lead here."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import Error, LimitError
from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate
from plpcf.grounding.collecting import firsts
from plpcf.syntax.arithmetic import COMPARISONS, IN_PROLOG, evaluate, finite
from plpcf.syntax.numbers import Inexact, Number, as_term
from plpcf.syntax.terms import TRUE, Struct, Term, Var, is_ground, matches
from plpcf.transform.desugar.counting import BAG, GROUND, GROUPS, MEASURE

Solution = tuple[Term, Gate]
Amount = int | Fraction

_MAX_VALUES = 200_000
_INEXACT_ONE_IN = 10**15  # What a function such as sqrt gives may be off by one part in this many.
_BAG = "$bag"  # Its arguments are amounts and their gates, in turn.
_UNBOUND = Struct("unbound")  # An amount that can be counted, but not added.


class _Sum(NamedTuple):
    """A constant, plus the amount of each gate that holds."""

    constant: Amount
    terms: list[tuple[Gate, Amount]]

    def plus(self, other: _Sum) -> _Sum:
        return _Sum(self.constant + other.constant, self.terms + other.terms)

    def times(self, factor: Amount) -> _Sum:
        return _Sum(self.constant * factor, [(gate, amount * factor) for gate, amount in self.terms])

    def by_gate(self) -> dict[Gate, Amount]:
        """The constant is the amount of ALWAYS."""
        amounts = {ALWAYS: self.constant}
        for gate, amount in self.terms:
            amounts[gate] = amounts[gate] + amount if gate in amounts else amount
        return amounts


def solve(circuit: Circuit, answers: Sequence[Solution], task: Term, result: Term) -> list[Solution]:
    """The solutions of a `$total` goal whose own goal has these answers. Each is to be unified with `result`."""
    assert type(task) is Struct
    if task == GROUPS:
        found = _groups(circuit, answers)
    elif task in (BAG, GROUND):
        found = [(_bag(_distinct(circuit, answers) if task == GROUND else answers), ALWAYS)]
    elif task.name == "is":
        found = _evaluated(circuit, task.args[0], result)
    else:
        found = [(TRUE, _compared(circuit, task))]
    return [(term, gate) for term, gate in found if gate != NEVER]


def measured(kind: str, answers: Sequence[Solution]) -> Term:
    """What stands for a `count` or a `sum` in `amounts_of`. Each answer is `item(Amount, Instance)`."""
    _require_ground(answers)
    return Struct(MEASURE, (Struct(kind), _bag(answers)))


def amounts_of(circuit: Circuit, expression: Term) -> dict[Gate, Amount]:
    """An expression as the sum of the amounts of the gates that hold, whose expectation needs only marginals."""
    if (total := _linear(expression)) is None:
        cases = _cases(circuit, [expression])
        total = _Sum(0, [(gate, finite(value, Struct("expect"))) for (value,), gate in cases])
    amounts = total.by_gate().items()
    return {gate: Fraction(amount) if type(amount) is Inexact else amount for gate, amount in amounts if amount}


def _distinct(circuit: Circuit, answers: Sequence[Solution]) -> list[Solution]:
    _require_ground(answers)
    return list(circuit.merged(answers).items())


def _require_ground(answers: Sequence[Solution]) -> None:
    if not all(is_ground(_parts(item)[1]) for item, _ in answers):
        hint = "bind each variable of the counted goal, as in count((person(X), ill(X)))"
        raise Error("an instance that is counted has an unbound variable", None, hint)


def _parts(term: Term) -> tuple[Term, ...]:
    assert type(term) is Struct
    return term.args


def _bag(answers: Sequence[Solution]) -> Struct:
    parts: list[Term] = []
    for item, gate in answers:
        amount = _parts(item)[0]
        parts += [amount if is_ground(amount) else _UNBOUND, gate]
    return Struct(_BAG, tuple(parts))


def _items(bag: Term) -> Iterator[Solution]:
    parts = _parts(bag)
    for amount, gate in zip(parts[::2], parts[1::2], strict=True):
        assert type(gate) is int
        yield amount, gate


def _groups(circuit: Circuit, answers: Sequence[Solution]) -> list[Solution]:
    groups = defaultdict(list)
    for item, gate in answers:
        groups[_parts(item)[2]].append((item, gate))
    return [
        (Struct("-", (group, _bag(members))), circuit.any(gate for _, gate in members))
        for group, members in groups.items()
    ]


def _compared(circuit: Circuit, test: Struct) -> Gate:
    holds = COMPARISONS[test.name]
    left, right = map(_linear, test.args)
    if left is None or right is None:
        return circuit.any(gate for values, gate in _cases(circuit, test.args) if holds(*values))
    if_below, if_equal, if_above = (holds(sign, 0) for sign in (-1, 0, 1))
    if if_below == if_above:
        equal = circuit.both(-_exceeds(circuit, right, left), -_exceeds(circuit, left, right))
        return equal if if_equal else -equal
    exception = _exceeds(circuit, left, right) if if_above != if_equal else _exceeds(circuit, right, left)
    return -exception if if_equal else exception


def _exceeds(circuit: Circuit, one: _Sum, other: _Sum) -> Gate:
    """Whether one sum is above the other, by more than their inexact amounts may be off."""
    terms, scale = _in_units(one.plus(other.times(-1)).by_gate())
    errors: Counter[Gate] = Counter()
    for gate, amount in (*one.by_gate().items(), *other.by_gate().items()):
        if type(amount) is Inexact:
            errors[gate] += abs(amount.numerator) * scale // (amount.denominator * _INEXACT_ONE_IN)
    return circuit.at_least([(gate, units - errors[gate]) for gate, units in terms], 1)


def _evaluated(circuit: Circuit, expression: Term, result: Term) -> list[Solution]:
    if (total := _linear(expression)) is not None:
        return _totals(circuit, total, lambda value: type(result) is Var or value == result)
    cases = [(as_term(value), gate) for (value,), gate in _cases(circuit, [expression])]
    return list(circuit.merged(cases).items())


def _linear(expression: Term) -> _Sum | None:
    """The expression as a sum over gates, if it is one."""
    if not _is_uncertain(expression):
        value = evaluate(expression)
        return None if isinstance(value, float) else _Sum(value, [])
    assert type(expression) is Struct
    if expression.name == MEASURE:
        kind, bag = expression.args
        if kind == Struct("count"):
            return _Sum(0, [(gate, 1) for _, gate in _items(bag)])
        return _Sum(0, [(gate, _amount(amount)) for amount, gate in _items(bag)]) if kind == Struct("sum") else None
    match expression.name, [_linear(argument) for argument in expression.args]:
        case "+", [_Sum() as left, _Sum() as right]:
            return left.plus(right)
        case "-", [_Sum() as left, _Sum() as right]:
            return left.plus(right.times(-1))
        case "-", [_Sum() as only]:
            return only.times(-1)
        case "*", [_Sum() as total, _Sum(factor, [])] | [_Sum(factor, []), _Sum() as total]:
            return total.times(factor)
        case "/", [_Sum() as total, _Sum(divisor, [])] if divisor:
            return total.times(Fraction(1) / divisor)
    return None


def _is_uncertain(term: Term) -> bool:
    return type(term) is Struct and (term.name == MEASURE or any(map(_is_uncertain, term.args)))


def _amount(term: Term) -> Amount:
    if term == _UNBOUND:
        raise Error("an amount in a sum is still unbound", None, "bind it in the goal, as in sum(B, bill(_, B))")
    value = evaluate(term)
    return finite(value, term) if isinstance(value, float) else value


def _in_units(amounts: dict[Gate, Amount]) -> tuple[list[tuple[Gate, int]], int]:
    """The amounts as integers, and the factor that makes them so."""
    scale = math.lcm(*(amount.denominator for amount in amounts.values()))
    return [(gate, amount.numerator * (scale // amount.denominator)) for gate, amount in amounts.items()], scale


def _totals(circuit: Circuit, total: _Sum, is_wanted: Callable[[Term], bool]) -> list[Solution]:
    """Each value of a sum. As in Prolog, it is an integer only where no float has been added."""
    amounts = total.by_gate()
    reached = _reachable(amounts[ALWAYS], [amount for gate, amount in amounts.items() if gate != ALWAYS])
    values = sorted({value for value, _ in reached})
    terms, scale = _in_units(amounts)
    steps = [*circuit.at_least_each(terms, [int(value * scale) for value in values]), NEVER]
    has_float = circuit.any(gate for gate, amount in amounts.items() if type(amount) is not int)
    real = Inexact if Inexact in map(type, amounts.values()) else Fraction
    found = []
    for value, (reaches, passes) in zip(values, itertools.pairwise(steps), strict=True):
        forms = [is_integer for is_integer in (True, False) if (value, is_integer) in reached]
        for is_integer in forms:
            if is_wanted(term := as_term(int(value) if is_integer else real(value))):
                is_this_form = ALWAYS if len(forms) == 1 else -has_float if is_integer else has_float
                found.append((term, circuit.all([reaches, -passes, is_this_form])))
    return found


def _reachable(start: Amount, amounts: list[Amount]) -> set[tuple[Amount, bool]]:
    """What adding some of the amounts can give, each with whether it is an integer, since Python has 1 == 1.0."""
    reached = {(start, type(start) is int)}
    for (amount, is_integer), copies in Counter((amount, type(amount) is int) for amount in amounts).items():
        before = list(reached)
        for times in range(1, copies + 1):
            reached.update([(value + times * amount, is_integer and was_integer) for value, was_integer in before])
            _check_values(len(reached))
    return reached


def _extremes(circuit: Circuit, measure: Struct) -> list[Solution]:
    """Each value of a `min` or a `max`. An empty bag has none."""
    kind, bag = measure.args
    gates = circuit.merged(list(_items(bag)))
    best_first = sorted(gates, key=evaluate, reverse=kind == Struct("max"))
    return firsts(circuit, [(amount, gates[amount]) for amount in best_first])


def _cases(circuit: Circuit, expressions: Sequence[Term]) -> Iterator[tuple[list[Number], Gate]]:
    """The values of expressions that are no plain sums, for each combination of the values of the sums in them."""
    parts = {part: _values(circuit, part) for expression in expressions for part in _uncertain_parts(expression)}
    _check_values(math.prod(map(len, parts.values())))
    for case in itertools.product(*parts.values()):
        if (gate := circuit.all(gate for _, gate in case)) == NEVER:
            continue
        values = {part: value for part, (value, _) in zip(parts, case, strict=True)}
        try:
            yield [evaluate(_replaced(expression, values)) for expression in expressions], gate
        except Error as error:
            hint = "to leave out such a value, name the count and test it first, as in N is count(ill(_)), N > 0"
            raise Error(f"{error.message}, for a value that a count or sum may take", None, hint) from None


def _uncertain_parts(expression: Term, is_prolog: bool = False) -> Iterator[Struct]:
    """The largest parts that are sums. In Prolog's dialect only its own evaluator may scale them."""
    if type(expression) is Struct and _is_uncertain(expression):
        if matches(expression, MEASURE, 2) or (not is_prolog and _linear(expression) is not None):
            yield expression
        else:
            for argument in expression.args:
                yield from _uncertain_parts(argument, is_prolog or expression.name == IN_PROLOG)


def _values(circuit: Circuit, part: Struct) -> list[Solution]:
    total = _linear(part)
    return _extremes(circuit, part) if total is None else _totals(circuit, total, lambda _: True)


def _replaced(term: Term, values: dict[Struct, Term]) -> Term:
    if type(term) is not Struct:
        return term
    if term in values:
        return values[term]
    return term._replace(args=tuple(_replaced(argument, values) for argument in term.args))


def _check_values(count: int) -> None:
    check_time()
    if count > _MAX_VALUES:
        hint = "compare the sum with a bound, or take its expectation, in place of listing its values"
        raise LimitError(f"a count or sum has more than the limit of {_MAX_VALUES:,} values", None, hint)
