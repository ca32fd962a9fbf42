r"""The cut as negation and `once`, which have a meaning in every world.

    p(a, X) :- G(X), !, B.      p(a, X) :- once(G(X)), B.
    p(Y, b) :- C.               p(Y, Z) :- \+(Y = a, G(Z)), Z = b, C.

A later clause tests the guards of the earlier ones before it matches its own head, since Prolog would have cut before
it came to that head. A clause with a probability makes its choice after its body, so its cut acts either way.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeGuard

from plpcf.base.errors import Error, LimitError
from plpcf.syntax.builtins import DETERMINISTIC, REDEFINABLE, refusal
from plpcf.syntax.goals import CUT, is_control
from plpcf.syntax.printer import show_signature
from plpcf.syntax.terms import (
    AND,
    FALSE,
    NOT,
    OR,
    TRUE,
    Clause,
    Signature,
    Struct,
    Term,
    Var,
    chain,
    conjunction,
    links,
    matches,
    negation,
    variables,
)
from plpcf.syntax.unify import Bindings, substitute
from plpcf.transform.program import atom_of

_ONE_ANSWER = (DETERMINISTIC - REDEFINABLE) | {("true", 0), (NOT, 1)}
_MAX_CUTS = 300  # Each clause repeats the guards of all those before it.
_EXCLUSIVE = "write an if-then-else, or make the clauses exclusive with \\+"


def without_cuts(clauses: list[Clause]) -> list[Clause]:
    """Only the cuts that act on their clause. `without_conditionals` reads those inside a negation or a meta-call."""
    cutting: dict[Signature, list[Clause]] = defaultdict(list)
    done = []
    for clause in clauses:
        earlier = [other for head in clause.heads for other in cutting.get(atom_of(head).signature, ())]
        body = clause.body
        if any(map(has_cut, body)) and _has_plain_head(clause):
            cutting[clause.heads[0].signature].append(clause)
            body = tuple(committed(body))
        elif any(map(has_cut, body)):
            body = (refusal("a cut is not read in a clause with several heads or a negated one", _EXCLUSIVE),)
        rewritten = clause._replace(body=body)
        done.append(_guarded(rewritten, earlier) if earlier else rewritten)
    return done


def is_conditional(goal: Term) -> TypeGuard[Struct]:
    return matches(goal, "->", 2) or matches(goal, "*->", 2)


def has_cut(goal: Term) -> bool:
    """Whether it has a cut that acts on what stands around the goal."""
    if is_conditional(goal):
        return has_cut(goal.args[1])
    if is_control(goal) and goal.name != NOT:
        return any(map(has_cut, goal.args))
    return goal == CUT


def has_one_answer(goals: Iterable[Term]) -> bool:
    """Whether the goals are sure to have no second answer."""
    return all(type(goal) is Struct and goal.signature in _ONE_ANSWER for goal in goals)


def committed(goals: Sequence[Term]) -> list[Term]:
    """Goals with the same answers and no cut."""
    before, cutting, after = _split(goals)
    if cutting is None:
        return before
    if cutting == CUT:
        first = [Struct("once", (conjunction(before),))] if before else []
        return [*first, *committed(after)]
    branches = links(OR, cutting)
    if not has_one_answer(before) or any(matches(branch, "*->", 2) for branch in branches):
        message = "a cut inside a branch is not read after a goal that may have several answers"
        return [refusal(message, "put that goal under a cut of its own, or write an if-then-else with no cut")]
    return [*before, _committed_branches(branches, after)]


def _committed_branches(branches: Sequence[Term], after: list[Term]) -> Term:
    """A disjunction, with the goals after it moved into each branch."""
    branch, *others = branches
    rest = _committed_branches(others, after) if others else FALSE
    if is_conditional(branch):
        condition, then = branch.args
        taken: Term = Struct("->", (condition, conjunction(committed([then, *after]))))
    else:
        taken = conjunction([TRUE, *committed([branch, *after])])  # With `true` first, it is no `If -> Then` itself.
        rest = conjunction([negation(conjunction(_way_to_cut([branch, *after]))), rest])
    return chain(OR, [taken, rest])


def _way_to_cut(goals: Sequence[Term]) -> list[Term]:
    """Goals that hold if these get as far as a cut."""
    before, cutting, after = _split(goals)
    if cutting is None:
        return [FALSE]
    if cutting == CUT:
        return before

    def way(branch: Term) -> Term:
        if is_conditional(branch):
            return branch._replace(args=(branch.args[0], way(Struct(AND, (TRUE, branch.args[1])))))
        return conjunction([TRUE, *_way_to_cut([branch, *after])])

    return [*before, chain(OR, [way(branch) for branch in links(OR, cutting)])]


def _split(goals: Sequence[Term]) -> tuple[list[Term], Term | None, list[Term]]:
    """The goals before the first that has a cut, that one if there is any, and those after it."""
    flat = list(_conjuncts(goals))
    position = next((position for position, goal in enumerate(flat) if has_cut(goal)), None)
    return (flat, None, []) if position is None else (flat[:position], flat[position], flat[position + 1 :])


def _conjuncts(goals: Sequence[Term]) -> Iterator[Term]:
    for goal in goals:
        parts = links(AND, goal)
        yield from _conjuncts(parts) if len(parts) > 1 else parts


def _has_plain_head(clause: Clause) -> bool:
    return len(clause.heads) == 1 and clause.heads[0].name != NOT


def _guarded(clause: Clause, earlier: list[Clause]) -> Clause:
    """A clause that is tried only if none of the earlier ones reaches its cut."""
    head = clause.heads[0]
    if not _has_plain_head(clause):
        message = "a disjunction or a negated head is not read after a clause of its predicate that has a cut"
        raise Error(message, clause.span, _EXCLUSIVE)
    if len(earlier) > _MAX_CUTS:
        message = f"{show_signature(head.signature)} has more than the limit of {_MAX_CUTS} clauses with a cut"
        raise LimitError(message, clause.span, _EXCLUSIVE)
    fresh = (Var(f"_#cut{number}") for number in itertools.count())
    args = [argument if _is_open(head, position) else next(fresh) for position, argument in enumerate(head.args)]
    guards = [negation(_reaches_cut(other, args, fresh)) for other in earlier]
    matching = [Struct("=", pair) for pair in zip(args, head.args, strict=True) if pair[0] != pair[1]]
    return clause._replace(heads=(head._replace(args=tuple(args)),), body=(*guards, *matching, *clause.body))


def _is_open(head: Struct, position: int) -> bool:
    """Whether that argument matches anything and binds nothing."""
    argument = head.args[position]
    return type(argument) is Var and argument not in variables(*head.args[:position])


def _reaches_cut(clause: Clause, args: Sequence[Term], fresh: Iterator[Var]) -> Term:
    """The goal that holds if a call with these arguments gets as far as a cut of the clause."""
    head, guard = clause.heads[0], _way_to_cut(clause.body)
    renaming: Bindings = {variable: next(fresh) for variable in variables(head, *guard)}
    for position, argument in enumerate(head.args):
        if type(argument) is Var and _is_open(head, position):
            renaming[argument] = args[position]
    pairs = zip(args, (substitute(argument, renaming) for argument in head.args), strict=True)
    matching = [Struct("=", pair) for pair in pairs if pair[0] != pair[1]]
    return conjunction([*matching, *(substitute(goal, renaming) for goal in guard)])
