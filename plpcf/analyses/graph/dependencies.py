"""What each atom of a twin reads: ground atoms as grounding finds them, or predicates as the clauses name them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from plpcf import transform
from plpcf.base.progress import check_time
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions.structure import structure
from plpcf.syntax.goals import CONTROL, atoms
from plpcf.syntax.terms import FALSE, NOT, OR, TRUE, Clause, Goal, Struct, Term, Var, chain, is_ground, matches
from plpcf.syntax.unify import Bindings, clause_instance, match, subsumes
from plpcf.transform import Intervention, Twin
from plpcf.transform.annotations import RESPONSE
from plpcf.transform.worlds.interventions import Targets, by_world

_BRANCHES = 30


class Choice(NamedTuple):
    heads: tuple[Struct, ...]
    weights: tuple[Term, ...]

    @property
    def is_mechanism(self) -> bool:
        return matches(self.weights[0], RESPONSE, 4)

    @property
    def name(self) -> Hashable:
        """The rows of a mechanism have the same, and so have confounded mechanisms."""
        weight = self.weights[0]
        return weight.args[0] if matches(weight, RESPONSE, 4) else self.heads


class Use(NamedTuple):
    source: Struct | Choice
    is_negated: bool = False


class Dependencies(NamedTuple):
    uses: dict[Struct, list[Use]]  # Generated atoms are among the keys. A predicate is an atom with only variables.
    twin: Twin
    is_ground: bool

    def matching(self, pattern: Struct) -> list[Struct]:
        if not self.is_ground:
            return [opened(pattern)]
        return [pattern] if is_ground(pattern) else [atom for atom in self.uses if subsumes(pattern, atom)]


def of_atoms(reasoner: Reasoner, interventions: Sequence[Intervention], goals: Sequence[Goal]) -> Dependencies:
    program = reasoner.program
    # Doubting facts with arguments would make findall try every subset of them.
    doubted = {signature for signature in program.definitions if not signature[1]}
    parents, twin = structure(reasoner, interventions, _regrouped(goals, reasoner), doubted)
    # The actual world is drawn beside the others, whether or not the question reads it.
    actual = [atom.within(0) for atom in parents if atom.world and atom.signature in program.definitions]
    if missing := [Goal(atom, goals[0].span) for atom in actual if atom not in parents]:
        parents, twin = structure(reasoner, interventions, _regrouped([*goals, *missing], reasoner), doubted)
    clauses, targets = _Clauses(twin), by_world(interventions)
    uses = {}
    for atom, found in parents.items():
        check_time()
        is_constant = atom.world and any(each.goal in (TRUE, FALSE) for each in deciding(targets[atom.world], atom))
        uses[atom] = [] if is_constant else clauses.ground_uses(atom, found)
    return Dependencies(uses, twin, is_ground=True)


def of_predicates(reasoner: Reasoner, interventions: Sequence[Intervention], goals: Sequence[Goal]) -> Dependencies:
    twin = transform.twin(transform.structural(reasoner.program), interventions, goals)
    defined, clauses = twin.model.definitions, _Clauses(twin)
    pending = []
    for goal in goals:
        for atom in atoms([twin.place(*goal)], defined):
            if atom.world or atom.signature in defined:
                pending.append(opened(atom))
            elif not reasoner.is_provided(atom.signature, goal):
                raise reasoner.program.unknown(atom.signature, goal.span)
    uses: dict[Struct, list[Use]] = {}
    for predicate in pending:
        if predicate not in uses:
            check_time()
            uses[predicate] = clauses.predicate_uses(predicate)
            pending += [source for source, _ in uses[predicate] if type(source) is Struct]
            if predicate.signature in defined:
                pending.append(predicate.within(0))
    return Dependencies(uses, twin, is_ground=False)


def deciding(targets: Targets, atom: Struct) -> list[Intervention]:
    """The interventions that decide some instance of an atom: the most specific that covers it, and any within it."""
    atom = atom.within(0)
    found = targets.overlapping(atom)
    covering = [each for each in found if subsumes(each.target, atom)]
    return [
        each
        for each in found
        if not any(other is not each and subsumes(each.target, other.target) for other in covering)
    ]


def opened(atom: Struct, kept: int = 0) -> Struct:
    """The atom with a variable for each argument after the first `kept`."""
    return atom._replace(args=(*atom.args[:kept], *(Var(f"_#{at}") for at in range(kept, len(atom.args)))))


def _regrouped(goals: Sequence[Goal], reasoner: Reasoner) -> list[Goal]:
    """Goals with the same atoms. Each goal costs a walk over its ancestors, so the ground atoms become one goal."""
    ground: list[Term] = []
    others = []
    for term, span in goals:
        if is_ground(term) and reasoner.program.is_plain(term):
            ground += atoms([term], ())
        else:
            others.append(Goal(term.args[0] if matches(term, NOT, 1) else term, span))
    while len(ground) > 1:  # A tree, since a long disjunction is a deep term to ProbLog.
        ground = [chain(OR, ground[at : at + _BRANCHES]) for at in range(0, len(ground), _BRANCHES)]
    return [Goal(term, goals[0].span) for term in ground] + list(dict.fromkeys(others))


class _Clauses:
    """The clauses of a twin, by head."""

    def __init__(self, twin: Twin) -> None:
        self._defined = twin.model.definitions
        self._policy = twin.model.fresh("policy")
        self._ground: dict[Struct, list[Clause]] = defaultdict(list)
        self._open: dict[Struct, list[tuple[Struct, Clause]]] = defaultdict(list)
        self._all: dict[Struct, list[Clause]] = defaultdict(list)
        shared = [clause for clause in twin.model.clauses if clause.heads[0].signature not in twin.model.comparisons]
        for clause in (*shared, *twin.clauses):
            for predicate in dict.fromkeys(map(opened, clause.heads)):
                self._all[predicate].append(clause)
            for head in clause.heads:
                if is_ground(head):
                    self._ground[head].append(clause)
                else:
                    self._open[opened(head)].append((head, clause))

    def ground_uses(self, atom: Struct, parents: list[Struct]) -> list[Use]:
        """Grounding does not say which parents are negated, so each takes the signs of the literals that it fits."""
        clauses = self._ground[atom] + [
            clause_instance(clause, bindings)
            for head, clause in self._open[opened(atom)]
            if match(head, atom, bindings := Bindings())
        ]
        literals = {literal for clause in clauses for literal in self._literals(clause.body)}
        patterns = [literal for literal in literals if not is_ground(literal[0])]

        def signs(parent: Struct) -> list[bool]:
            fitting = {sign for pattern, sign in patterns if subsumes(pattern, parent)}
            return [sign for sign in (False, True) if sign in fitting or (parent, sign) in literals] or [False]

        return _choices(clauses) + [Use(parent, sign) for parent in parents for sign in signs(parent)]

    def predicate_uses(self, predicate: Struct) -> list[Use]:
        clauses = self._all[predicate]
        literals = (literal for clause in clauses for literal in self._literals(clause.body))
        found = (Use(opened(atom), sign) for atom, sign in literals if atom.world or atom.signature in self._defined)
        return _choices(clauses) + list(dict.fromkeys(found))

    def _literals(self, goals: Iterable[Term], is_negated: bool = False) -> Iterator[tuple[Struct, bool]]:
        for goal in goals:
            if type(goal) is Struct and goal.name in CONTROL:
                yield from self._literals(goal.args, is_negated != (goal.name == NOT))
                continue
            for atom in atoms([goal], self._defined):
                yield atom, is_negated
                # Grounding may look through the rule that the twin makes for a policy.
                for rule in self._all[opened(atom)] if atom.name.startswith(self._policy) else ():
                    yield from self._literals(rule.body, is_negated)


def _choices(clauses: list[Clause]) -> list[Use]:
    return [Use(Choice(heads, weights)) for heads, weights, _, _ in clauses if weights]
