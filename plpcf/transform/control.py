r"""If-then-else and the cut, as negation and `once`, which have a meaning in every world.

    (C -> Then ; Else)          (once(C), Then ; \+C, Else)

    p(a, X) :- G(X), !, B.      p(a, X) :- once(G(X)), B.
    p(Y, b) :- C.               p(Y, Z) :- \+(Y = a, G(Z)), Z = b, C.

`once(Goal)` is the first answer, in Prolog's order, that holds in the world at hand. A later clause tests the guards of
the earlier ones before it matches its own head, since Prolog would have cut before it came to that head.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence

from plpcf.base.errors import Error, LimitError
from plpcf.syntax.builtins import DETERMINISTIC, refusal
from plpcf.syntax.goals import SIDE_EFFECTS, atoms, map_subgoals, mentions, shared_variables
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
    subterms,
    variables,
)
from plpcf.syntax.unify import Bindings, substitute
from plpcf.transform.program import atom_of

CUT = Struct("!")
_CONSTRUCTS = frozenset(("->", "*->", "!", "once", "ignore"))
_MAX_CUTS = 300  # Each clause repeats the guards of all those before it.
_EXCLUSIVE = "write an if-then-else, or make the clauses exclusive with \\+"


def without_conditionals(clause: Clause, defined: Container[Signature]) -> Clause:
    if not _has_constructs(*clause.body):
        return clause
    rewriter = _Conditionals(mentions(*clause.heads, *clause.weights, *clause.body), defined)
    return clause._replace(body=links(AND, rewriter.goal(conjunction(clause.body))))


def goal_without_conditionals(goal: Term, defined: Container[Signature]) -> Term:
    """The same for a goal of a question, whose answers show each of its variables."""
    return _Conditionals(mentions(goal, goal), defined).goal(goal) if _has_constructs(goal) else goal


def _has_constructs(*goals: Term) -> bool:
    return any(type(term) is Struct and term.name in _CONSTRUCTS for term in subterms(*goals))


def _both(*goals: Term) -> Term:
    return conjunction([part for goal in goals for part in links(AND, goal) if part != TRUE])


class _Conditionals:
    def __init__(self, in_clause: Counter[Var], defined: Container[Signature]) -> None:
        self._mentions = in_clause
        self._defined = defined

    def goal(self, goal: Term) -> Term:
        if type(goal) is not Struct or goal.signature in self._defined:
            return goal
        if goal.world and goal.name in _CONSTRUCTS:
            return Struct("call", (self.goal(goal.within(0)),), goal.world)
        if goal == CUT:
            return refusal("a cut is read only between the commas of the body of a model's rule", _EXCLUSIVE)
        if goal.signature == ("once", 1):
            return self._first(goal.args[0])
        if goal.signature == ("ignore", 1):
            return self._branches([Struct("->", (goal.args[0], TRUE)), TRUE])
        if _is_conditional(goal) or (goal.name == OR and len(goal.args) > 1):
            return self._branches(links(OR, goal))
        return map_subgoals(goal, self.goal, self._defined)

    def _branches(self, branches: Sequence[Term]) -> Term:
        """A disjunction. Whatever follows a conditional branch is its else."""
        rest: Term | None = None
        for branch in reversed(branches):
            if type(branch) is not Struct or not _is_conditional(branch):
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
        if all(map(self._is_deterministic, links(AND, goal))):
            return self.goal(goal)
        if shared_variables(goal, self._mentions):
            return Struct("once", (self.goal(goal),))
        return negation(negation(self.goal(goal)))

    def _is_deterministic(self, goal: Term) -> bool:
        if type(goal) is not Struct or goal.signature in self._defined:
            return False
        return goal == TRUE or goal.signature in DETERMINISTIC or goal.signature == (NOT, 1)


def _is_conditional(goal: Term) -> bool:
    return matches(goal, "->", 2) or matches(goal, "*->", 2)


def without_cuts(clauses: list[Clause]) -> list[Clause]:
    """Only the cuts between the commas of a body. `without_conditionals` refuses any other, if it is reached."""
    cutting: dict[Signature, list[Clause]] = defaultdict(list)
    done = []
    for written in clauses:
        clause = _flattened(written)
        earlier = [other for head in clause.heads for other in cutting.get(atom_of(head).signature, ())]
        if CUT in clause.body and not clause.weights and clause.heads[0].name != NOT:
            cutting[clause.heads[0].signature].append(clause)
        if CUT in clause.body:
            clause = clause._replace(body=_committed(clause))
        done.append(_guarded(clause, earlier) if earlier else clause)
    return done


def _flattened(clause: Clause) -> Clause:
    body = tuple(part for goal in clause.body for part in links(AND, goal))
    return clause if body == clause.body else _flattened(clause._replace(body=body))


def _committed(clause: Clause) -> tuple[Term, ...]:
    """The body, with each run of goals before a cut under `once`."""
    if clause.weights or clause.heads[0].name == NOT:
        return (refusal("a cut is not read in a clause with a probability or a negated head", _EXCLUSIVE),)
    body: list[Term] = []
    run: list[Term] = []
    for goal in clause.body:
        if goal != CUT:
            run.append(goal)
        elif run:
            body.append(Struct("once", (conjunction(run),)))
            run = []
    return (*body, *run)


def _guarded(clause: Clause, earlier: list[Clause]) -> Clause:
    """A clause that is tried only if none of the earlier ones reaches its cut."""
    head = clause.heads[0]
    if len(clause.heads) > 1 or head.name == NOT:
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
    """The goal that holds if a call with these arguments gets as far as the clause's first cut."""
    head, guard = clause.heads[0], clause.body[: clause.body.index(CUT)]
    renaming: Bindings = {variable: next(fresh) for variable in variables(head, *guard)}
    for position, argument in enumerate(head.args):
        if type(argument) is Var and _is_open(head, position):
            renaming[argument] = args[position]
    pairs = zip(args, (substitute(argument, renaming) for argument in head.args), strict=True)
    matching = [Struct("=", pair) for pair in pairs if pair[0] != pair[1]]
    return conjunction([*matching, *(substitute(goal, renaming) for goal in guard)])
