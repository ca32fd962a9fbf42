"""A target such as `x(_)` that is made true holds of every term, so a call `x(X)` succeeds and leaves X unbound.

That is right as long as X is only unified later. `X \\= Y`, a negation or a findall would take it for one particular
term, and give a wrong answer. Where the program has such a use, the target may only be called with its variables bound.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import compress

from plpcf.base.errors import Span
from plpcf.syntax.arithmetic import COMPARISONS
from plpcf.syntax.builtins import TESTS
from plpcf.syntax.goals import META, atoms, has_totals, is_control
from plpcf.syntax.terms import AND, FALSE, NOT, OR, Clause, Signature, Struct, Term, Var, is_ground, variables
from plpcf.transform.program import Program, atom_of
from plpcf.transform.worlds.interventions import Intervention

# Arithmetic is not among these, since it refuses an unbound variable by itself.
_LOOK_AT_VARIABLES = frozenset(
    [NOT, "compare", "sort", "msort", "copy_term"]
    + [name for name, _ in TESTS if name not in COMPARISONS]
    + [name for name, _ in META if not name.startswith("call")]
)


def risky_uses(program: Program, interventions: Sequence[Intervention], asked: Sequence[Term]) -> dict[Struct, Span]:
    """For each target whose unbound answer could be misread, a place where it could."""
    patterns = [each for each in interventions if each.goal != FALSE and not is_ground(each.target)]
    found = {}
    for intervention in patterns:
        target, span = intervention.target, intervention.span
        flow = _Flow(program)
        unbound = flow.after([intervention.goal], set(variables(target)), set(), span)
        if unbound & set(variables(target)):
            policies = [Clause.rule(each.target, (each.goal,), each.span) for each in interventions]
            flow.spread(target.signature, [*policies, *(Clause((), (), (goal,), span) for goal in asked)])
        if flow.misuse:
            found[target] = flow.misuse
    return found


class _Flow:
    """Follows unbound answers through clauses, from left to right."""

    def __init__(self, program: Program) -> None:
        self.misuse: Span | None = None
        self._program = program
        self._open: set[Signature] = set()  # The predicates that may answer unbound.
        self._entered: dict[tuple[str, tuple[bool, ...]], bool] = {}

    def spread(self, start: Signature, others: list[Clause]) -> None:
        """Go through the callers of each predicate that may answer unbound, and through `others`."""
        pending = [start]
        while pending:
            self._open.add(signature := pending.pop())
            self._entered.clear()
            callers = [self._program.clauses[at] for at in self._program.callers.get(signature, ())]
            for heads, _, body, span in (*callers, *others):
                unbound = self.after(body, set(), set(), span)
                pending += {head.signature for head in heads if unbound.intersection(variables(head))} - self._open

    def after(self, goals: Iterable[Term], unbound: set[Var], bound: set[Var], span: Span) -> set[Var]:
        """The variables that may be left unbound after the goals. Both sets are updated."""
        for goal in goals:
            if is_control(goal) and goal.name == AND:
                self.after(goal.args, unbound, bound, span)
            elif is_control(goal) and goal.name == OR:
                branches = [self.after([part], set(unbound), set(bound), span) for part in goal.args]
                unbound.clear()
                unbound.update(*branches)
            elif type(goal) is Struct:
                self._step(goal, unbound, bound, span)
        return unbound

    def _step(self, goal: Struct, unbound: set[Var], bound: set[Var], span: Span) -> None:
        definitions, mentioned = self._program.definitions, set(variables(goal))
        called = atoms([goal], definitions)
        # The variables that this goal's own answers may leave unbound.
        opened = set(variables(*(atom for atom in called if atom.signature in self._open))) - bound
        is_defined = goal.signature in definitions
        if not is_defined and has_totals(goal) and unbound.intersection(variables(*called)):
            self.misuse = self.misuse or span
        if not is_defined and goal.name in _LOOK_AT_VARIABLES:
            # A negation may make an unbound answer inside it, but a findall would count that answer once.
            if unbound.intersection(variables(*called)) or (opened and goal.name != NOT):
                self.misuse = self.misuse or span
            if goal.name == NOT:
                self.after(goal.args, set(), set(bound), span)
            return
        is_given_unbound = not unbound.isdisjoint(mentioned)
        stays_unbound = is_given_unbound and (self._enter(goal, unbound) if is_defined else goal.name == "=")
        if opened or stays_unbound:
            unbound |= mentioned - bound
        else:
            bound |= mentioned
            unbound -= mentioned

    def _enter(self, call: Struct, unbound: set[Var]) -> bool:
        """Follow unbound arguments into a predicate's clauses. Says whether any may come back unbound."""
        is_open = tuple(not unbound.isdisjoint(variables(argument)) for argument in call.args)
        if (mode := (call.name, is_open)) not in self._entered:
            self._entered[mode] = False
            for heads, _, body, span in self._program.definitions[call.signature]:
                own = (head for head in map(atom_of, heads) if head.signature == call.signature)
                passed = set(variables(*(argument for head in own for argument in compress(head.args, is_open))))
                if passed and passed & self.after(body, set(passed), set(), span):
                    self._entered[mode] = True
        return self._entered[mode]
