"""Why an atom holds in one context: the clauses that derive it, down to facts, chances and interventions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.analyses.explain.context import Context
from plpcf.analyses.explain.parts import StepKind
from plpcf.base.errors import Error, OutOfTime, Span
from plpcf.base.graphs import reachable
from plpcf.base.progress import check_time
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.goals import META, is_control
from plpcf.syntax.terms import (
    AND,
    NOT,
    OR,
    TRUE,
    Clause,
    Struct,
    Term,
    conjunction,
    is_ground,
    links,
    matches,
    negation,
    unnegated,
)
from plpcf.syntax.unify import Bindings, match, substitute, subsumes, unify
from plpcf.transform import Intervention

_MAX_ATOMS = 1000  # A proof is cut short after so many, which is more than anyone reads.

Literals = tuple[Term, ...]


class Reason(NamedTuple):
    """One way in which an atom holds. With the kind "unexplained", it is only known to hold."""

    kind: StepKind
    span: Span | None = None
    literals: Literals = ()
    probability: Fraction | None = None


class Prover:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._twin, self._model = context.twin, context.twin.model
        self._proved: dict[Struct, Reason] = {}  # Each needs only atoms that were proved before it.

    def literals(self, goal: Term, span: Span) -> Literals:
        """The literals by which a true goal holds."""
        placed = self._twin.place(goal, span)
        return next(self._solved([placed], {}), (placed,))

    def proof(self, literals: Literals) -> dict[Struct, Reason]:
        """A reason for each atom that true literals rest on, the nearest first, with generated atoms left out."""
        roots = self._premises(literals)
        self._prove(roots)
        found = {}

        def visit(atom: Struct) -> list[Struct]:
            found[atom] = self._as_written(atom)
            return self._premises(found[atom].literals)

        reachable(roots, visit)
        return found

    def reason(self, atom: Struct) -> Reason:
        """The last step in the proof of a true atom."""
        self._prove([atom])
        return self._as_written(atom)

    def intervention_on(self, atom: Struct) -> Intervention | None:
        """The one that decides a ground atom: the most specific."""
        covering = self._twin.worlds[atom.world].targets.overlapping(atom.within(0)) if atom.world else []
        return next((each for each in covering if all(subsumes(other.target, each.target) for other in covering)), None)

    def _prove(self, roots: Sequence[Struct]) -> None:
        """Take one reason for each atom. Where these go round in a circle, take one more for each, and so on."""
        untried: dict[Struct, Iterator[Reason]] = {}
        waiting: dict[Struct, list[tuple[Struct, Reason]]] = defaultdict(list)
        while not all(root in self._proved for root in roots):
            check_time()
            turn = [atom for atom in dict.fromkeys([*roots, *untried]) if atom not in self._proved]
            queued, is_stuck = set(turn), True
            for atom in turn:
                if atom not in untried:
                    untried[atom] = self._reasons(atom) if len(untried) < _MAX_ATOMS else iter([Reason("unexplained")])
                if reason := next(untried[atom], None):
                    is_stuck = False
                    self._offer(atom, reason, waiting)
                    new = [each for each in self._premises(reason.literals) if each not in self._proved]
                    turn += [each for each in new if each not in queued]
                    queued.update(new)
            if is_stuck:
                self._offer(turn[-1], Reason("unexplained"), waiting)

    def _offer(self, atom: Struct, reason: Reason, waiting: dict[Struct, list[tuple[Struct, Reason]]]) -> None:
        """Accept a reason once all its premises are proved, and then whatever waited for that."""
        offers = [(atom, reason)]
        for atom, reason in offers:
            if atom in self._proved:
                continue
            missing = next((each for each in self._premises(reason.literals) if each not in self._proved), None)
            if missing:
                waiting[missing].append((atom, reason))
            else:
                self._proved[atom] = reason
                offers += waiting.pop(atom, ())

    def _reasons(self, atom: Struct) -> Iterator[Reason]:
        actual, model = atom.within(0), self._model
        if intervention := self.intervention_on(atom):
            goal = self._twin.place(intervention.goal_for(actual), intervention.span)
            yield from (Reason("intervention", intervention.span, found) for found in self._solved([goal], {}))
            return
        for position in model.definers.get(model.unit(actual), ()):
            clause = model.clauses[position]
            for number, head in enumerate(clause.heads):
                if match(head, actual, bindings := Bindings()):
                    yield from self._by_clause(clause, number, bindings, atom.world)

    def _by_clause(self, clause: Clause, head: int, bindings: Bindings, world: int) -> Iterator[Reason]:
        if clause.weights:  # Nothing else defines the heads of a choice.
            weight = substitute(clause.weights[head], bindings)
            yield Reason("chance", clause.span, probability=rational(weight) if is_ground(weight) else None)
        elif not clause.body:
            yield Reason("fact", clause.span)
        else:
            body = [self._model.within(goal, world) for goal in clause.body] if world else clause.body
            for found in self._solved(body, bindings):
                yield Reason("rule", clause.span, tuple(self._twin.place(literal, clause.span) for literal in found))

    def _solved(self, goals: Sequence[Term], bindings: Bindings) -> Iterator[Literals]:
        """The literals of each true instance of a body, by Prolog's search over what is true in the context."""
        branches = [iter([_Partial((), tuple(goals), bindings)])]
        while branches:
            try:
                partial = next(branches[-1], None)
            except OutOfTime:
                raise
            except Error:  # The grounder can solve the body, but not this part of it alone.
                partial = None
            if partial is None:
                branches.pop()
            elif partial.goals:
                branches.append(self._advanced(partial))
            else:
                yield tuple(substitute(literal, partial.bindings) for literal in partial.literals)

    def _advanced(self, partial: _Partial) -> Iterator[_Partial]:
        literals, (first, *others), bindings = partial
        goal, rest = substitute(first, bindings), tuple(others)
        if goal == TRUE:
            yield _Partial(literals, rest, bindings)
        elif type(goal) is Struct and is_control(goal) and goal.name != NOT:
            for branch in goal.args if goal.name == OR else [goal]:
                yield _Partial(literals, (*links(AND, branch), *rest), bindings)
        elif matches(goal, NOT, 1) and matches(goal.args[0], NOT, 1) and is_ground(goal):  # From an if-then-else.
            yield _Partial(literals, (goal.args[0].args[0], *rest), bindings)
        elif matches(goal, "=", 2):
            if (more := unify(*goal.args)) is not None:
                yield _Partial(literals, rest, {name: substitute(bindings[name], more) for name in bindings} | more)
        elif matches(goal, "once", 1):
            for more in self._context.solutions(goal):
                yield _Partial(literals, (goal.args[0], *rest), bindings | more)
        elif type(goal) is Struct and goal.signature in META and goal.signature not in self._model.definitions:
            # Alone, a findall has an answer for every subset. With the goals that use its list, it may be a count.
            whole = substitute(conjunction([goal, *rest]), bindings)
            if self._context.holds(negation(negation(whole))):  # So that no one asks for the list itself.
                yield _Partial((*literals, *links(AND, whole)), (), bindings)
        else:
            for more in self._context.solutions(goal):
                yield _Partial((*literals, goal), rest, bindings | more)

    def _premises(self, literals: Literals) -> list[Struct]:
        """The model's own atoms among some literals."""
        return [
            each
            for each in literals
            if type(each) is Struct and (each.signature in self._model.definitions or each.world) and is_ground(each)
        ]

    def _as_written(self, atom: Struct) -> Reason:
        """The reason in terms of the user's clause, which may have been split into several over generated atoms."""
        kind, span, own, probability = self._proved[atom]
        literals: list[Term] = []
        queue, is_by_chance = list(own), False
        for literal in queue:
            if not self._is_generated(literal):
                literals.append(literal)
            elif type(literal) is Struct and (inner := self._proved.get(literal)):
                queue += inner.literals
                is_by_chance |= inner.kind == "chance"
                if inner.kind == "chance" and literal in own:  # One that lies deeper may be shared by several rules.
                    probability = inner.probability
                elif inner.kind == "rule" and not literals:
                    span = inner.span
        return Reason("chance" if is_by_chance else kind, span, tuple(literals), probability)

    def _is_generated(self, literal: Term) -> bool:
        atom = unnegated(literal)
        return type(atom) is Struct and atom.name in self._model.generated


class _Partial(NamedTuple):
    """A body, of which a beginning has been solved."""

    literals: Literals
    goals: tuple[Term, ...]
    bindings: Bindings
