"""The road from goals and interventions to gates, which every analysis takes. It keeps what questions share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from plpcf import transform
from plpcf.base.errors import Error
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit
from plpcf.circuit.weights import distribution, is_unknown
from plpcf.grounding import Grounder, Instances
from plpcf.grounding.direct import Direct
from plpcf.syntax.goals import CONTROL, atoms, free_variables
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    FALSE,
    NOT,
    TRUE,
    Clause,
    Goal,
    Signature,
    Struct,
    Term,
    conjunction,
    is_ground,
    is_primed,
    matches,
    negation,
)
from plpcf.syntax.unify import substitute
from plpcf.transform import Intervention, Program, Twin
from plpcf.transform.instantiate import instantiate, is_plain

_SPARE_NODES = 20_000  # A circuit may double, and grow by this, before its questions' leftovers are dropped.


class Worlds:
    """One twin program, ready to be asked. It is valid until its reasoner is asked for another."""

    def __init__(self, twin: Twin, grounder: Grounder) -> None:
        self.twin = twin
        self._grounder = grounder
        self.circuit: Circuit = grounder.circuit

    def solve(self, goal: Goal, template: Term) -> Instances:
        """The instances of `template` for which the goal may hold, each with the gate that says when it does."""
        return self._grounder.solve(Goal(self.twin.place(*goal), goal.span), template)

    def instances(self, goal: Goal) -> Instances:
        """The ground instances of a goal, or the goal itself if it has none. A negated atom has those of the atom."""
        term, span = goal
        if matches(term, NOT, 1) and type(term.args[0]) is Struct and term.args[0].name not in CONTROL:
            return [(negation(found), -gate) for found, gate in self.instances(Goal(term.args[0], span))]
        free = free_variables(term)
        found = []
        for values, gate in self.solve(goal, Struct("answer", tuple(free))):
            assert type(values) is Struct
            found.append((substitute(term, dict(zip(free, values.args, strict=True))), gate))
            if gate != ALWAYS and not is_ground(values):
                raise Error(
                    f"the uncertain answer {key(found[-1][0])} has an unbound variable",
                    span,
                    "ask for ground instances",
                )
        return found or [(term, NEVER)]

    def gate(self, goal: Goal) -> int:
        """The gate of a goal that has one instance."""
        if free := free_variables(goal.term):
            raise Error(f"{key(goal.term)} must be ground here, but has the variable {key(free[0])}", goal.span)
        solutions = self.solve(goal, TRUE)
        return solutions[0][1] if solutions else NEVER

    def network(self, goal: Goal) -> dict[Struct, list[Struct]]:
        """The ground atoms that a goal depends on, each with its parents. Only changed atoms are primed."""
        return self._grounder.network(Goal(self.twin.place(*goal), goal.span))


class _Road:
    """A structural model, and the grounder that serves it."""

    def __init__(self, program: Program, options: Options, is_direct: bool) -> None:
        self.program, self._options, self._is_direct = program, options, is_direct
        self.model = transform.structural(program)
        self._grounder: Grounder | None = None
        self._ceiling = 0
        self._last: tuple[list[tuple], Worlds] | None = None

    def worlds(self, interventions: Sequence[Intervention], goals: Sequence[Goal]) -> Worlds:
        grounder = self._tidy_grounder()
        # Here the twin depends on the interventions alone, so a question with other evidence can keep it.
        is_general = self._is_direct and not self.model.comparisons and all(is_ground(goal.term) for goal in goals)
        targets = [(each.world, each.target, each.goal, each.switch) for each in interventions]
        if is_general and self._last and self._last[0] == targets:
            return self._last[1]
        self._last = None
        worlds = Worlds(transform.twin(self.model, interventions, goals), grounder)
        grounder.enter(worlds.twin)
        self._last = (targets, worlds) if is_general else None
        return worlds

    def _tidy_grounder(self) -> Grounder:
        """The last grounder, or a new one if earlier questions have left too much in its circuit."""
        if self._grounder and self._grounder.circuit.nodes[2:3] and not self._ceiling:
            self._ceiling = 2 * len(self._grounder.circuit.nodes) + _SPARE_NODES
        if not self._grounder or len(self._grounder.circuit.nodes) > self._ceiling > 0:
            self._ceiling, self._last = 0, None
            self._grounder = Direct(self.model, self._options) if self._is_direct else self._search()
        return self._grounder

    def _search(self) -> Grounder:
        from plpcf.grounding.problog.search import Search

        return Search(self.model, self.program, self._options)


class Reasoner:
    def __init__(self, program: Program, options: Options) -> None:
        self.program = program
        self.options = options
        self.is_partly_known = False
        self._extended: tuple[frozenset[Struct], _Road] | None = None
        for weights, span in {clause.weights: clause.span for clause in reversed(program.clauses)}.items():
            self.is_partly_known |= any(map(is_unknown, weights))
            if weights and all(map(is_ground, weights)):
                distribution(weights, span)
        self.is_partly_known |= bool(program.declarations["data"] or program.declarations["assume"])
        if program.directives:
            self.solutions(Clause((TRUE,), (), (Struct("=", (0, 0)),), program.directives[0].span))

    def worlds(self, interventions: Sequence[Intervention], goals: Sequence[Goal]) -> Worlds:
        """The twin for these interventions, in which `goals`, and no others, may be asked."""
        with stage("transform") as report:
            road = self._direct_road(interventions, goals) or self._search_road
            worlds = road.worlds(interventions, goals)
            report(f"{len(road.model.clauses)} clauses and {len(worlds.twin.clauses)} primed ones")
        return worlds

    def solutions(self, rule: Clause) -> list[tuple[Struct, bool]]:
        """The instances of a rule's head that may hold in the actual world, each with whether it is certain."""
        (head,), span = rule.heads, rule.span
        if not rule.body:
            return [(head, True)]
        if is_primed(*rule.body):
            raise Error(f"the body of a rule for {head.name} is about the actual world, and cannot have a prime", span)
        goal = Goal(conjunction(rule.body), span)
        worlds = (self._direct_road((), [goal]) or self._search_road).worlds((), [goal])
        found = worlds.solve(goal, head)
        return [(term, gate == ALWAYS) for term, gate in found if type(term) is Struct and gate != NEVER]

    def is_provided(self, signature: Signature, goal: Goal) -> bool:
        """Whether a predicate is a builtin, or comes from a library."""
        from plpcf.grounding.problog.search import Search

        grounder = self._search_road.worlds((), [])._grounder
        assert isinstance(grounder, Search)
        return grounder.provides(signature, goal.span)

    @cached_property
    def _search_road(self) -> _Road:
        return _Road(self.program, self.options, is_direct=False)

    @cached_property
    def _listed_road(self) -> _Road:
        return _Road(instantiate(self.program), self.options, is_direct=True)

    def _direct_road(self, interventions: Sequence[Intervention], goals: Sequence[Goal]) -> _Road | None:
        """The short road, if the question stays within the clauses that can be listed."""
        if not self.options.shortcuts:
            return None
        road = self._listed_road
        for term, _ in goals:
            atom = term.args[0] if matches(term, NOT, 1) else term
            if not is_plain(term, road.program) or not (is_ground(term) or atoms([atom], ()) == [atom]):
                return None
        imposed = [each for each in interventions if each.goal != FALSE]
        for each in imposed:
            if not all(
                is_plain(goal, road.program) and is_ground(goal) for goal in (each.target, each.goal, each.switch)
            ):
                return None
        new = frozenset(each.target for each in imposed if road.model.unit(each.target) not in road.model.definers)
        if not new or road.program is self.program:
            return road
        if not self._extended or self._extended[0] != new:
            self._extended = new, _Road(instantiate(self.program, sorted(new, key=key)), self.options, is_direct=True)
        road = self._extended[1]
        return road if road.program.definitions.keys() >= self._listed_road.program.definitions.keys() else None
