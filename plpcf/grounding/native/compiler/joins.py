"""Which goal of a body goes first, where that changes the cost and not the meaning.

    ill(Y, T) :- S is T - 1, ill(X, S), meets(X, Y).

For a given Y this would try everyone who is ill. With `meets(X, Y)` first it tries Y's contacts. So a later goal that
only reads tables goes ahead of an open call, if it leads from a known value to what that call would have listed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from plpcf.base.graphs import reachable
from plpcf.syntax.arithmetic import COMPARISONS
from plpcf.syntax.goals import has_totals, is_control
from plpcf.syntax.terms import AND, FALSE, NOT, OR, TRUE, Clause, Struct, Term, Var, is_ground, matches, variables
from plpcf.transform.worlds.guards import SPARED

_TESTS = frozenset(("\\=", "\\==", SPARED, *COMPARISONS))
_ARITHMETIC = frozenset([("between", 3), *((name, 2) for name in ("is", *COMPARISONS))])
_MAX_NESTING = 20  # Of tables that are defined by other tables.


class _Arguments(NamedTuple):
    """Some argument positions of a predicate, which is given as an atom with no arguments of interest."""

    predicate: Struct
    positions: tuple[int, ...]

    @classmethod
    def holding(cls, atom: Struct, wanted: set[Var]) -> _Arguments:
        positions = tuple(at for at, argument in enumerate(atom.args) if not wanted.isdisjoint(variables(argument)))
        return cls(_blank(atom), positions)


def _blank(atom: Struct) -> Struct:
    return atom._replace(args=(0,) * len(atom.args))


class Joins:
    """For one twin."""

    def __init__(self, defines: Callable[[Struct], bool], clauses_of: Callable[[Struct], Sequence[Clause]]) -> None:
        self._defines, self._clauses_of = defines, clauses_of
        self._tables: dict[Struct, bool] = {}
        self._passed_on: dict[_Arguments, list[_Arguments] | None] = {}

    def guide(self, call: Struct, later: Sequence[Term], is_bound: Callable[[Var], bool]) -> int | None:
        """The position of the later goal that should go before an open call, if any should."""
        own = set(variables(call))
        listed = {variable for variable in own if not is_bound(variable)}
        passed: set[Var] = set()  # The variables of the goals that it would overtake.
        for position, goal in enumerate(later):
            mentioned = set(variables(goal))
            known = set(filter(is_bound, mentioned))
            is_link = known - own and mentioned & listed and passed.isdisjoint(mentioned - known - listed)
            if is_link and self._lists(goal, set(), 0) == mentioned:
                is_keyed_table = listed != own and self._is_table(call, 0)
                may_move = not is_keyed_table and self._is_logical(_Arguments.holding(call, mentioned & listed))
                return position if may_move else None
            passed |= mentioned
        return None

    # A table can be listed whole, whichever of its arguments are bound.

    def _is_table(self, atom: Struct, nesting: int) -> bool:
        predicate = _blank(atom)
        if predicate not in self._tables:
            self._tables[predicate] = False  # A recursive predicate is none.
            self._tables[predicate] = nesting < _MAX_NESTING and all(
                self._is_row(clause, nesting) for clause in self._clauses_of(atom)
            )
        return self._tables[predicate]

    def _is_row(self, clause: Clause, nesting: int) -> bool:
        if clause.body in ((), (FALSE,)):
            return bool(clause.body) or clause.is_ground()
        bound = self._all_list(clause.body, set(), nesting + 1)
        return bound is not None and bound.issuperset(variables(*clause.heads))

    def _all_list(self, goals: Iterable[Term], bound: set[Var], nesting: int) -> set[Var] | None:
        for goal in goals:
            if (after := self._lists(goal, bound, nesting)) is None:
                return None
            bound = after
        return bound

    def _lists(self, goal: Term, bound: set[Var], nesting: int) -> set[Var] | None:
        """The variables that are bound after a goal. None unless it only reads tables and tests what is bound."""
        if type(goal) is not Struct:
            return None
        is_closed = bound.issuperset(variables(goal))
        if self._defines(goal):
            if self._is_table(goal, nesting) or (is_closed and not any(each.body for each in self._clauses_of(goal))):
                return bound.union(variables(goal))
            return None
        if is_control(goal) and goal.name == AND:
            return self._all_list(goal.args, bound, nesting)
        if is_control(goal) and goal.name == OR:
            first, *others = (self._lists(branch, bound, nesting) for branch in goal.args)
            return first if all(other == first for other in others) else None
        if matches(goal, NOT, 1):
            return self._lists(goal.args[0], bound, nesting) if is_closed else None
        return bound if goal == TRUE or (is_closed and goal.name in _TESTS and not has_totals(goal)) else None

    # A predicate is logical in some arguments if binding them only picks among its answers. `p(X) :- \+q(X), r(X)`
    # is not, since the negation means something else while X is unbound.

    def _is_logical(self, arguments: _Arguments) -> bool:
        reached = reachable([arguments], lambda each: self._receivers(each) or ())
        return all(self._receivers(each) is not None for each in reached)

    def _receivers(self, arguments: _Arguments) -> list[_Arguments] | None:
        """The calls that a predicate passes these arguments to. None if some other goal may see them unbound."""
        if arguments not in self._passed_on:
            calls: list[_Arguments] = []
            predicate, positions = arguments
            is_logical = all(
                self._follow(body, set(variables(*(head.args[at] for at in positions))), calls) is not None
                for (head, *_), _, body, _ in self._clauses_of(predicate)
                if body
            )
            self._passed_on[arguments] = calls if is_logical else None
        return self._passed_on[arguments]

    def _follow(self, goals: Iterable[Term], unbound: set[Var], calls: list[_Arguments]) -> set[Var] | None:
        """What is still unbound after the goals, or None. The calls that bind something are added to `calls`."""
        for goal in goals:
            if type(goal) is not Struct or unbound.isdisjoint(variables(goal)):
                continue
            if is_control(goal) and goal.name != NOT:
                branches = [[branch] for branch in goal.args] if goal.name == OR else [goal.args]
                left = [self._follow(branch, unbound, calls) for branch in branches]
                if None in left:
                    return None
                unbound = {variable for still in left for variable in still or ()}
                continue
            if self._defines(goal):
                calls.append(_Arguments.holding(goal, unbound))
            elif not _is_logical_builtin(goal):
                return None
            unbound = unbound.difference(variables(goal))
        return unbound


def _is_logical_builtin(goal: Struct) -> bool:
    """It binds its variables, or refuses to run while they are unbound."""
    if goal.signature == ("=", 2):
        return any(map(is_ground, goal.args))
    return goal.signature in _ARITHMETIC and not has_totals(goal)
