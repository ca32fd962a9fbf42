r"""If-then-else as negation and `once`, which have a meaning in every world.

    (C -> Then ; Else)          (once(C), Then ; \+C, Else)

`once(Goal)` is the first answer, in Prolog's order, that holds in the world at hand.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence

from plpcf.syntax.builtins import refusal
from plpcf.syntax.goals import (
    CONDITIONALS,
    SIDE_EFFECTS,
    atoms,
    free_variables,
    has_conditionals,
    is_control,
    map_subgoals,
    mentions,
    shared_variables,
)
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
from plpcf.transform.desugar.cuts import committed, has_cut, has_one_answer, is_conditional

_UNBOUND = Struct("unbound")


def without_conditionals(clause: Clause, defined: Container[Signature]) -> Clause:
    body, ends = conjunction(clause.body), (*clause.heads, *clause.weights)
    if has_cut(body):
        body = refusal("a cut is not read in a question or a directive", "write once(Goal) for the first answer")
    if not clause.weights:
        return clause._replace(body=links(AND, _Conditionals(mentions(*ends, body), defined).goal(body)))
    # There is a choice for each binding, so each variable of the body is used once more, and must have a value.
    body = _Conditionals(mentions(*ends, body, *free_variables(body)), defined).goal(body)
    return clause._replace(body=links(AND, _padded(body, set(variables(*ends)))))


def goal_without_conditionals(goal: Term, defined: Container[Signature]) -> Term:
    """The same for a goal of a question, whose answers show each of its variables."""
    return _Conditionals(mentions(goal, goal), defined).goal(goal) if has_conditionals(goal) else goal


def _both(*goals: Term) -> Term:
    return conjunction([part for goal in goals for part in links(AND, goal) if part != TRUE])


def _padded(goal: Term, used_outside: set[Var]) -> Term:
    """The goal, in which each branch gives a placeholder to the variables that only other branches bind."""
    if matches(goal, "once", 1):
        return Struct("once", (_padded(goal.args[0], used_outside),))
    if not is_control(goal) or goal.name == NOT:
        return goal
    parts = []
    for position, part in enumerate(goal.args):
        if goal.name == AND:
            beside = {*free_variables(*goal.args[:position]), *variables(*goal.args[position + 1 :])}
            parts.append(_padded(part, used_outside | beside))
        else:
            bound = used_outside.union(free_variables(part))
            padding = [Struct("=", (variable, _UNBOUND)) for variable in free_variables(goal) if variable not in bound]
            parts.append(_both(_padded(part, used_outside), *padding))
    return _both(*parts) if goal.name == AND else chain(OR, parts)


class _Conditionals:
    def __init__(self, in_clause: Counter[Var], defined: Container[Signature]) -> None:
        self._mentions = in_clause
        self._defined = defined

    def goal(self, goal: Term) -> Term:
        if type(goal) is not Struct or goal.signature in self._defined:
            return goal
        if goal.world and goal.name in CONDITIONALS:
            return Struct("call", (self.goal(goal.within(0)),), goal.world)
        if has_cut(goal):  # The clause's own cuts are gone, so this one is local to a negation, a findall or the like.
            return self.goal(conjunction(committed([goal])))
        if goal.signature == ("once", 1):
            return self._first(goal.args[0])
        if goal.signature == ("ignore", 1):
            return self._branches([Struct("->", (goal.args[0], TRUE)), TRUE])
        if is_conditional(goal) or (goal.name == OR and len(goal.args) > 1):
            return self._branches(links(OR, goal))
        return map_subgoals(goal, self.goal, self._defined)

    def _branches(self, branches: Sequence[Term]) -> Term:
        """A disjunction. Whatever follows a conditional branch is its else."""
        rest: Term | None = None
        for branch in reversed(branches):
            if not is_conditional(branch):
                rest = self.goal(branch) if rest is None else chain(OR, [self.goal(branch), rest])
                continue
            condition, then = branch.args
            taken = _both(self._first(condition) if branch.name == "->" else self.goal(condition), self.goal(then))
            rest = taken if rest is None else Struct(OR, (taken, _both(self._unless(condition), rest)))
        return FALSE if rest is None else rest

    def _unless(self, condition: Term) -> Term:
        for atom in atoms([condition], self._defined):
            if atom.name in SIDE_EFFECTS and atom.signature not in self._defined:
                return refusal(f"{show_signature(atom.signature)} cannot be part of a condition, which is run twice")
        return negation(self.goal(condition))

    def _first(self, goal: Term) -> Term:
        """The first answer of a goal, in the cheapest form that has its bindings and counts as one proof."""
        if has_one_answer(links(AND, goal)):
            return self.goal(goal)
        if shared_variables(goal, self._mentions):
            return Struct("once", (self.goal(goal),))
        return negation(negation(self.goal(goal)))
