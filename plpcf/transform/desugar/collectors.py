r"""`bagof`, `setof` and `aggregate_all` by way of `findall`.

    best(L) :- setof(X, Y^p(X,Y), L).       best(L) :- findall(X, p(X,Y), F), sort(F, L), L \= [].

In a clause with a probability these goals move to a clause of their own, so that their variables make no new choices.
"""

from __future__ import annotations

import itertools

from plpcf.base.errors import Source, Span
from plpcf.syntax.arithmetic import IN_PROLOG
from plpcf.syntax.builtins import refusal
from plpcf.syntax.dialect import COLLECTORS
from plpcf.syntax.goals import free_variables, map_subgoals, mentions
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, Clause, Struct, Term, Var, conjunction, links, make_list, matches, variables
from plpcf.syntax.unify import substitute
from plpcf.transform.desugar.library import importing
from plpcf.transform.program import Program

_BAGS = {
    "bagof": r"findall(Item, Goal, Result), Result \= []",
    "setof": r"findall(Item, Goal, Found), sort(Found, Result), Result \= []",
}
# Prolog gives one bag for each binding of the goal's other variables, in their order.
_EACH_GROUP = "findall(Group, possible(Goal), Groups), sort(Groups, Sorted), 'lists.member'(Group, Sorted)"
_AGGREGATES = {
    ("count", 0): "findall(x, Goal, Found), length(Found, Result)",
    ("bag", 1): "findall(Item, Goal, Result)",
    ("set", 1): "findall(Item, Goal, Found), sort(Found, Result)",
    ("sum", 1): "findall(Value, (Goal, Value is Amount), Found), sum_list(Found, Result)",
    ("max", 1): r"findall(Value, (Goal, Value is Amount), Found), Found \= [], max_list(Found, Result)",
    ("min", 1): r"findall(Value, (Goal, Value is Amount), Found), Found \= [], min_list(Found, Result)",
}


def without_collectors(program: Program, is_cplint: bool) -> Program:
    undefined = COLLECTORS - program.definitions.keys()
    calls = program.calls_to(name for name, _ in undefined)
    callers = [clause for clause, atom in calls if atom.signature in undefined]
    if not callers:
        return program
    rewriter = _Collectors(program, is_cplint)
    clauses = [rewriter.clause(clause) for clause in program.clauses]
    program = program.rewritten(clauses + rewriter.helpers, (helper.heads[0].name for helper in rewriter.helpers))
    if not program.imports("lists"):
        program.directives = [importing("lists", callers[0].span), *program.directives]
    return program


class _Collectors:
    def __init__(self, program: Program, is_cplint: bool) -> None:
        self.helpers: list[Clause] = []
        self._defined = program.definitions
        self._is_cplint = is_cplint
        self._prefix = program.fresh("collected")
        self._numbers = itertools.count(1)

    def clause(self, clause: Clause) -> Clause:
        in_clause = mentions(*clause.terms)

        def rewritten(goal: Term) -> Term:
            if type(goal) is not Struct or goal.signature in self._defined:
                return goal
            if goal.signature not in COLLECTORS:
                return map_subgoals(goal, rewritten, self._defined)
            steps = self._aggregate(*goal.args) if goal.name == "aggregate_all" else self._bags(goal, clause.span)
            if clause.weights:
                shared = [variable for variable, count in mentions(goal).items() if in_clause[variable] > count]
                bound = [variable for variable in free_variables(steps) if variable in in_clause]
                steps = self._helper(variables(*shared, *bound), steps, clause.span)
            return Struct("call", (rewritten(steps),), goal.world) if goal.world else rewritten(steps)

        return clause._replace(body=links(AND, rewritten(conjunction(clause.body)))) if clause.body else clause

    def _bags(self, collector: Struct, span: Span) -> Term:
        item, goal, result = collector.args
        hidden = variables(item)
        while matches(goal, "^", 2):
            hidden += variables(goal.args[0])
            goal = goal.args[1]
        steps = _BAGS[collector.name]
        group = [variable for variable in free_variables(goal) if variable not in hidden]
        if group:
            steps = f"{_EACH_GROUP}, {steps}"
            goal = self._helper(variables(goal), goal, span)  # ProbLog's `possible` takes only an atom.
        return self._filled(steps, Item=item, Goal=goal, Result=result, Group=make_list(group))

    def _helper(self, args: list[Var], body: Term, span: Span) -> Struct:
        """The head of a new clause with that body."""
        head = Struct(f"{self._prefix}{next(self._numbers)}", tuple(args))
        self.helpers.append(self.clause(Clause.rule(head, links(AND, body), span)))
        return head

    def _aggregate(self, kind: Term, goal: Term, result: Term) -> Term:
        if type(kind) is not Struct or kind.signature not in _AGGREGATES:
            return refusal(f"aggregate_all is not read with {key(kind)}", "use count, sum, max, min, bag or set")
        item = kind.args[0] if kind.args else kind
        amount = Struct(IN_PROLOG, (item,)) if self._is_cplint and type(item) is Struct else item
        return self._filled(_AGGREGATES[kind.signature], Item=item, Amount=amount, Goal=goal, Result=result)

    def _filled(self, steps: str, **given: Term) -> Term:
        """The steps with these terms for their variables, and new variables for the rest."""
        pattern = parse_goal(Source("", steps)).term
        suffix = next(self._numbers)
        bindings = {each: given.get(each.name, Var(f"_#{each.name}{suffix}")) for each in variables(pattern)}
        return substitute(pattern, bindings)
