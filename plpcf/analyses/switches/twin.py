"""The twin with a switch for each lever. A switch is a coin, whose value 0 pulls the lever."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.circuit.gates import ALWAYS, LEAF, NEVER, Circuit, Gate
from plpcf.measures.measure import Expectation, Measure, Semantics, Value
from plpcf.questions.pipeline import Session
from plpcf.questions.structure import coin_clause
from plpcf.syntax.terms import AND, OR, Clause, Goal, Struct, Term, Var, chain, variables
from plpcf.syntax.unify import instance, substitute
from plpcf.transform import Intervention
from plpcf.transform.worlds.interventions import by_world

Amounts: TypeAlias = dict[Gate, Fraction]  # A sum: each gate that holds adds its amount.


class SwitchedModel(NamedTuple):
    """What to pose."""

    session: Session
    interventions: tuple[Intervention, ...]
    coins: list[Goal]


def with_switches(
    session: Session,
    clauses: Sequence[Clause],
    levers: Sequence[Sequence[Intervention]],
    standing: Sequence[Intervention] = (),
) -> SwitchedModel:
    """The levers act in the first what-if world. The `standing` interventions hold whichever are pulled."""
    program = session.program
    name, span = program.fresh("switch"), program.sources[0].whole()
    coins = [Struct(name, (number,)) for number in range(len(levers))]
    program = program.rewritten([*clauses, *(coin_clause([coin], span) for coin in coins)], [name])

    settled = {standardised(each).target for each in by_world(standing).get(1, ())}
    by_target: dict[Struct, list[Intervention]] = defaultdict(list)
    for lever, coin in zip(levers, coins, strict=True):
        for each in lever:
            if each.target not in settled:
                by_target[each.target].append(each._replace(switch=coin))
    interventions = (*standing, *map(_merged, by_target.values()))
    return SwitchedModel(session.with_program(program), interventions, [Goal(coin, span) for coin in coins])


def standardised(intervention: Intervention) -> Intervention:
    """With its variables named by their places, so that equal patterns are equal terms."""
    target, goal = intervention.target, intervention.goal
    names: dict[Var, Term] = {each: Var(f"_#lever{at}") for at, each in enumerate(variables(target))}
    return intervention._replace(target=instance(target, names), goal=substitute(goal, names))


def _merged(interventions: list[Intervention]) -> Intervention:
    """One intervention for all the levers that set a target."""
    first = interventions[0]
    goal = first.goal
    if any(each.goal != goal for each in interventions):
        goal = chain(OR, [chain(AND, [each.switch, each.goal]) for each in interventions])
    return first._replace(goal=goal, switch=chain(OR, [each.switch for each in interventions]), sets_value=False)


class SwitchedTwin:
    """Some gates and the evidence, as functions of the context and the switches."""

    def __init__(self, semantics: Semantics, measure: Measure, switches: Sequence[Gate], gates: Sequence[Gate]) -> None:
        self.measure, self.switches = measure, switches
        self.circuit = measure.circuit
        self._semantics = semantics
        roots = [*measure.evidence, *gates]
        read = set(self.circuit.cone(roots))
        self.size = len(read) + len(roots)  # In gates.
        self.matters = np.array([switch in read for switch in switches], bool)
        self.choices = [self.circuit.nodes[switch].inputs[0] for switch in switches]
        self.moves_evidence = not set(self.choices).isdisjoint(self.circuit.choices_under(measure.evidence))

    def expectations(
        self, sets: Sequence[Collection[int]], asked: Sequence[Expectation]
    ) -> tuple[Measure, list[list[Value]]]:
        """A row of values for each set of levers, and their measure. If levers move the evidence, give only one set."""
        measure, fixed = self.measure, []
        for pulled in sets:
            settings = {switch: ALWAYS if lever in pulled else NEVER for lever, switch in enumerate(self.switches)}
            measure, own = substituted(self._semantics, self.measure, asked, settings)
            fixed += own
        values = iter(measure.expectations(fixed))
        return measure, [list(itertools.islice(values, len(asked))) for _ in sets]


def substituted(
    semantics: Semantics, measure: Measure, asked: Sequence[Expectation], settings: dict[Gate, Gate]
) -> tuple[Measure, list[Expectation]]:
    """The measure and what is asked of it, with other gates in place of some."""
    now = measure.circuit.fixed([*measure.evidence, *gates_of(asked)], settings)
    if any(now[gate] != gate for gate in measure.evidence):
        evidence = {now[gate]: goal for gate, goal in measure.observations.items()}
        measure = semantics.measure(measure.worlds, evidence)

    def renamed(amounts: Mapping[Gate, Fraction | int]) -> Amounts:
        return summed((now[gate], amount) for gate, amount in amounts.items())

    return measure, [Expectation(renamed(amounts), now[given]) for amounts, given in asked]


def summed(terms: Iterable[tuple[Gate, Fraction | int]]) -> Amounts:
    """The amounts of a sum in which a gate may come several times."""
    amounts: Amounts = defaultdict(Fraction)
    for gate, amount in terms:
        amounts[gate] += amount
    return dict(amounts)


def gates_of(asked: Iterable[Expectation]) -> list[Gate]:
    return [gate for amounts, given in asked for gate in (*amounts, given)]


def readers_of(circuit: Circuit, roots: Sequence[Gate]) -> dict[int, list[int]]:
    """For each node under some gates, the nodes there that read it, in order."""
    readers = defaultdict(list)
    for node in circuit.cone(roots):
        kind, inputs = circuit.nodes[node]
        if kind != LEAF:
            for gate in inputs:
                readers[abs(gate)].append(node)
    return readers
