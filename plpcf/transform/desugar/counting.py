"""Counts and sums as calls of one primitive goal, so that no grounder lists the subsets of what is counted.

    passes :- count(yes(X)) > 250.        passes :- '$total'(instance, item(1, [X]), yes(X), ground, Bag),
                                                    '$total'(instance, [], fail, '$measure'(count, Bag) > 250, true).

`'$total'(Each, Item, Goal, Task, Result)` finds the Items for each `instance` or each `proof` of Goal, and hands them
to `grounding.totals`. One kind of Task puts them in a bag, with their gates; the other computes with bags. A list
from `findall` or its kin that is only measured becomes a bag too, and so does the list inside an aggregate.
"""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator, Sequence

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import (
    ARITHMETIC,
    EQUALITIES,
    TOTALS,
    free_variables,
    is_control,
    map_subgoals,
    map_totals,
    mentions,
)
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    AND,
    NIL,
    NOT,
    TRUE,
    Clause,
    Signature,
    Struct,
    Term,
    Var,
    conjunction,
    is_number,
    make_list,
    matches,
    names_in,
    subterms,
    variables,
)
from plpcf.syntax.unify import substitute

TOTAL = "$total"
INSTANCE, PROOF = Struct("instance"), Struct("proof")
# The tasks that make bags: one of any items; one of distinct ground items; or `Group-Bag` for each group that has any.
BAG, GROUND, GROUPS = Struct("bag"), Struct("ground"), Struct("groups")
MEASURE = "$measure"  # '$measure'(count, Bag) is a number, and so it is with sum, min and max.

_LISTS = {("findall", 3), ("all", 3), ("all_or_none", 3)}
_TRIGGERS = {name for name, _ in TOTALS | _LISTS} | {"aggregate"}
_FORMS = "write count(Goal) or sum(Amount, Goal), as in sum(B, bill(_, B))"
_MATCHES = EQUALITIES | {"is": "=:="}
_MEASURES = {
    "length": "count",
    "sum_list": "sum",
    "min_list": "min",
    "max_list": "max",
    **{name: name for name in ("sum", "min", "max", "avg")},
}


def with_totals(clause: Clause, defined: Container[Signature]) -> Clause:
    """Its choices must have been named already, since that takes the variables as they were written."""
    if _TRIGGERS.isdisjoint(names_in(clause.body)):
        return clause
    return clause._replace(body=tuple(_Rewriter(clause, defined).body(clause.body)))


class _Rewriter:
    def __init__(self, clause: Clause, defined: Container[Signature]) -> None:
        self._defined, self._span = defined, clause.span
        self._mentions = mentions(*clause.terms)
        self._numbers = itertools.count()

    def body(self, goals: Sequence[Term]) -> list[Term]:
        done: list[Term] = []
        rest = list(goals)
        while rest:
            goal, *rest = rest
            if type(goal) is not Struct or goal.signature in self._defined:
                done.append(goal)
            elif hint := _unevaluated_total(goal):
                raise Error(f"{goal.name} does not compute a count or sum here", self._span.at(goal.name), hint)
            elif _is_arithmetic(goal):
                goal = self._with_bags(goal, done)
                if (postponed := self._postponed(goal, rest)) is not None:
                    rest = postponed
                else:
                    done.append(_computation(goal))
            elif replaced := self._measured_list(goal, rest) or self._aggregate(goal, rest):
                collection, *rest = replaced
                done.append(collection)
            else:
                done.append(self._inside(goal))
        return done

    def _goal(self, goal: Term) -> Term:
        return conjunction(self.body([goal]))

    def _inside(self, goal: Struct) -> Term:
        if is_control(goal) and goal.name == AND:
            return conjunction(self.body(goal.args))
        return map_subgoals(goal, self._goal, self._defined)

    def _fresh(self) -> Var:
        return Var(f"_#total{next(self._numbers)}")

    def _collection(self, each: Struct, item: tuple[Term, ...], goal: Term, task: Struct, result: Term) -> Struct:
        """An item is an amount, what tells it from others, and perhaps its group."""
        return Struct(TOTAL, (each, Struct("item", item), self._goal(goal), task, result))

    def _with_bags(self, test: Struct, collections: list[Term]) -> Struct:
        """Put a measure in place of each `count` and `sum`, and add the goals that fill their bags."""

        def measured(total: Struct) -> Term:
            goal, bag = total.args[-1], self._fresh()
            if matches(goal, NOT, 1) and any(self._mentions[each] == own for each, own in mentions(goal).items()):
                raise unlisted_instances(goal, self._span)
            amount = total.args[0] if total.name == "sum" else 1
            if type(amount) is Struct and amount.signature in self._defined and type(goal) is not Struct:
                raise Error("a sum takes its amount first, and then its goal", self._span.at("sum"), _FORMS)
            collections.append(self._collection(INSTANCE, (amount, _identity(goal)), goal, GROUND, bag))
            return _measure(total.name, bag)

        left, right = test.args
        if test.name != "is":
            left = map_totals(left, measured)
        right = map_totals(right, measured)
        for part in subterms(left, right):
            if type(part) is Struct and part.signature in (("count", 2), ("sum", 1)):
                raise Error(f"there is no function {part.name}/{len(part.args)}", self._span.at(part.name), _FORMS)
        return test._replace(args=(left, right))

    def _postponed(self, goal: Struct, rest: list[Term]) -> list[Term] | None:
        """The goals after `N is Sum`, with Sum for N, if they only compute with N. Its values are then never listed."""
        result, expression = goal.args
        measures = [term for term in subterms(expression) if matches(term, MEASURE, 2)]
        if goal.name != "is" or type(result) is not Var or not measures:
            return None
        always_defined = [term for term in _summands(expression) if term in measures and _is_additive(term)]
        uses = sum(term == result for side in _expressions(rest) for term in _summands(side))
        if len(always_defined) < len(measures) or self._mentions[result] != 1 + uses:
            return None
        return [substitute(later, {result: expression}) for later in rest]

    def _measured_list(self, goal: Struct, rest: list[Term]) -> list[Term] | None:
        """The goal and those after it, with a bag in place of the goal's list, if that is only measured."""
        if goal.signature not in _LISTS or type(found := goal.args[2]) is not Var:
            return None
        template, called, _ = goal.args
        each, identity, task = (PROOF, NIL, BAG) if goal.name == "findall" else (INSTANCE, _identity(called), BAG)
        sort = next((later for later in rest if matches(later, "sort", 2) and later.args[0] == found), None)
        if sort and self._mentions[found] == 2 and set(variables(template)) <= set(free_variables(called)):
            each, identity, task = INSTANCE, NIL, GROUND
            found, rest = sort.args[1], [later for later in rest if later is not sort]
        measurements = [self._measurement(later, found) for later in rest]
        if type(found) is not Var or self._mentions[found] != 1 + sum(map(bool, measurements)):
            return None
        goals: list[Term] = [self._collection(each, (template, identity), called, task, found)]
        if goal.name == "all":
            goals.append(Struct(">", (_measure("count", found), 0)))
        for later, measurement in zip(rest, measurements, strict=True):
            goals += measurement or [later]
        return goals

    def _aggregate(self, goal: Struct, rest: list[Term]) -> list[Term] | None:
        if goal.signature != ("aggregate", 5) or not matches(goal.args[4], AND, 2):
            return None
        function, amount, group, called, _ = goal.args
        (found_group, result), bag = goal.args[4].args, self._fresh()
        if type(function) is not Struct or function.args or found_group != group:
            return None
        if not (measurement := self._measurement(Struct(function.name, (bag, result)), bag)):
            return None
        item = amount, _identity(called), group
        return [self._collection(INSTANCE, item, called, GROUPS, Struct("-", (group, bag))), *measurement, *rest]

    def _measurement(self, goal: Term, bag: Term) -> list[Term]:
        """The arithmetic that does for a bag what a goal does for a list, if there is any."""
        if type(goal) is not Struct or len(goal.args) != 2 or goal.args[0] != bag or goal.signature in self._defined:
            return []
        result, size = goal.args[1], _measure("count", bag)
        if result == NIL and goal.name in EQUALITIES:
            return [Struct("=:=" if goal.name in ("=", "==") else ">", (size, 0))]
        if goal.name == "avg":
            divisor = self._fresh()
            mean = Struct("/", (_measure("sum", bag), divisor))
            return [Struct("is", (divisor, size)), Struct(">", (divisor, 0)), Struct("is", (result, mean))]
        return [Struct("is", (result, _measure(_MEASURES[goal.name], bag)))] if goal.name in _MEASURES else []


def unlisted_instances(negated: Term, span: Span) -> Error:
    hint = "list the instances first, as in count((person(X), \\+ill(X)))"
    return Error(f"it is not clear which instances of {key(negated)} count", span, hint)


def _unevaluated_total(goal: Struct) -> str:
    """Advice, if the goal matches a number with the mere term `count(...)`, which could never do what was meant."""
    if len(goal.args) != 2 or goal.name not in _MATCHES:
        return ""
    sides = [goal.args] if goal.name == "is" else [goal.args, goal.args[::-1]]
    for total, number in sides:
        if type(total) is Struct and total.signature in TOTALS and is_number(number):
            return f"compare numbers with {_MATCHES[goal.name]}"
    return ""


def _identity(goal: Term) -> Term:
    return make_list(free_variables(goal))


def _measure(kind: str, bag: Term) -> Struct:
    return Struct(MEASURE, (Struct(kind), bag))


def _is_additive(measure: Term) -> bool:
    return type(measure) is Struct and measure.args[0] in (Struct("count"), Struct("sum"))


def _is_arithmetic(goal: Struct) -> bool:
    return len(goal.args) == 2 and goal.name in ARITHMETIC


def _computation(goal: Struct) -> Struct:
    if not any(matches(term, MEASURE, 2) for term in subterms(goal)):
        return goal
    task, result = (Struct("is", goal.args[1:]), goal.args[0]) if goal.name == "is" else (goal, TRUE)
    return Struct(TOTAL, (INSTANCE, NIL, Struct("fail"), task, result))


def _expressions(goals: Sequence[Term]) -> Iterator[Term]:
    """What the goals evaluate."""
    for goal in goals:
        if is_control(goal):
            yield from _expressions(goal.args)
        elif type(goal) is Struct and _is_arithmetic(goal):
            yield from goal.args[1:] if goal.name == "is" else goal.args


def _summands(expression: Term) -> Iterator[Term]:
    """The parts of an expression that are only added and scaled, so that no value of theirs is a fault."""
    if type(expression) is Struct and expression.name in ("+", "-", "*"):
        for argument in expression.args:
            yield from _summands(argument)
    elif matches(expression, "/", 2):
        yield from _summands(expression.args[0])
    else:
        yield expression
