"""One twin for every set of levers. Each lever is a switch: a coin whose value 0 pulls it."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

import numpy as np

from plpcf.analyses.search.aim import Aim, aim_of, gates_of
from plpcf.analyses.search.levers import Lever, read_levers, rivals, switched
from plpcf.analyses.search.result import Remedy
from plpcf.analyses.search.trends import readers_of
from plpcf.base.errors import Error
from plpcf.base.figures import Figure
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate
from plpcf.questions import quantities
from plpcf.questions.measure import Expectation, Measure, Value
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.races import choices_under
from plpcf.questions.resolver import Setting
from plpcf.questions.structure import coin_clause
from plpcf.syntax.printer import key
from plpcf.syntax.terms import TRUE, Clause, Goal, Struct
from plpcf.syntax.unify import substitute
from plpcf.transform import Intervention
from plpcf.transform.parameters.decisions import DECIDING, decisions, undecided
from plpcf.transform.worlds.choices import choice_variables

_FAIR = Fraction(1, 2), Fraction(1, 2)


class Panel:
    """The statistics of an aim, as gates over the context and the switches."""

    def __init__(self, session: Session, setting: Setting, asked: Goal | None, patterns: Sequence[Goal]) -> None:
        self.levers = read_levers(session, patterns, setting.interventions, asked)
        self.rivals = list(rivals(self.levers))
        # A decision between several heads has a lever for each but the first, which is taken if none of them is.
        self.defaults: dict[str, list[int]] = {}
        deciding = decisions(session.program)
        if not self.levers and not deciding:
            hint = "list what could be done, as in lever(savings, 2)., or add levers with --lever PATTERN"
            raise Error("there is no lever to pull", session.program.sources[0].end(), hint)
        self.aim, coins = self._pose(session, setting, asked, deciding)
        with stage("ground queries") as report:
            worlds = self.measure.worlds
            self.circuit = worlds.circuit
            self.statistics = {name: each.grounded(worlds) for name, each in self.aim.statistics.items()}
            self.switches = [worlds.gate(coin) for coin in coins]
            if deciding:
                self._add_decisions(deciding)
            report(f"{len(self.levers)} levers, {len(self.circuit.nodes) - 2} gates")
        self.choices = [self.circuit.nodes[switch].inputs[0] for switch in self.switches]
        roots = [*self.measure.evidence, *gates_of(list(self.statistics.values()))]
        readers = readers_of(self.circuit, roots)
        self.size = len(readers) + len(roots)  # In gates.
        read = {*readers, *map(abs, roots)}
        self.matters = np.array([switch in read for switch in self.switches], bool)
        self.first_readers = np.array([min(readers[switch], default=0) for switch in self.switches])
        self.moves_evidence = not set(self.choices).isdisjoint(choices_under(self.circuit, self.measure.evidence))

    def remedy(self, pulled: Collection[int], value: Figure | None) -> Remedy:
        """What is done when these levers are pulled, and what that costs."""
        untouched = [name for name, others in self.defaults.items() if set(others).isdisjoint(pulled)]
        names = (*(self.levers[lever].name for lever in sorted(pulled)), *untouched)
        cost = sum((self.levers[lever].cost for lever in pulled), Fraction(0))
        if cost.denominator == 1:
            return Remedy(names, int(cost), value)
        return Remedy(names, cost if self.measure.options.fractions else float(cost), value)

    def figures(self, sets: Sequence[Collection[int]]) -> list[Figure]:
        """The aim under each set of levers, asked like any other question."""
        if self.moves_evidence and len(sets) > 1:
            return [figure for pulled in sets for figure in self.figures([pulled])]
        measure, rows = self.expectations(sets, list(self.statistics.values()))
        expression, span = self.aim.expression
        known = (dict(zip(self.statistics, row, strict=True)) for row in rows)
        values = [quantities.evaluate(expression, each, measure.number, span, measure.apply) for each in known]
        return list(measure.figures(dict(enumerate(values))).values())

    def expectations(
        self, sets: Sequence[Collection[int]], asked: Sequence[Expectation]
    ) -> tuple[Measure, list[list[Value]]]:
        """A row of values for each set, and their measure. If the levers move the evidence, there must be one set."""
        measure, fixed = self.measure, []
        for pulled in sets:
            settings = {switch: ALWAYS if at in pulled else NEVER for at, switch in enumerate(self.switches)}
            measure, own = self._replaced(asked, settings)
            fixed += own
        values = iter(measure.expectations(fixed))
        return measure, [list(itertools.islice(values, len(asked))) for _ in sets]

    def _pose(
        self, session: Session, setting: Setting, asked: Goal | None, deciding: list[Clause]
    ) -> tuple[Aim, list[Goal]]:
        program, (evidence, standing) = session.program, setting
        name, span = program.fresh("switch"), program.sources[0].whole()
        coins = [Struct(name, (number,)) for number in range(len(self.levers))]
        clauses = [*undecided(program), *(coin_clause([coin], span) for coin in coins)]
        self._session = session.with_program(program.rewritten(clauses, [name]))
        interventions = switched(self.levers, coins, standing)
        if deciding:
            interventions.append(Intervention(1, DECIDING, TRUE, deciding[0].span))
        aim = aim_of(session if asked else self._session, asked, interventions)
        unswitched = (*standing, *(each for lever in self.levers for each in lever.interventions))
        session.resolver.check_spelling(Setting(evidence, unswitched), aim.goals())
        if deciding and not asked:  # As in DTProbLog, which has only the world in which the decisions are taken.
            evidence = tuple(Goal(session.resolver.within(term, 1), place) for term, place in evidence)
        goals = [Goal(coin, span) for coin in coins]
        self.measure = pose(self._session, Setting(evidence, tuple(interventions)), [*aim.goals(), *goals])
        return aim, goals

    def _add_decisions(self, deciding: list[Clause]) -> None:
        """Put switches in place of the coins of the decisions that matter."""
        circuit = self.circuit
        declared = {lever.name for lever in self.levers}
        settings: dict[Gate, Gate] = {}
        asked = list(self.statistics.values())
        for choice, (first, *others) in _decided(circuit, deciding, [*self.measure.evidence, *gates_of(asked)]).items():
            if not others:  # `lever/2` may have given it a cost.
                settings[circuit.leaf(choice, 0)] = NEVER if first in declared else self._add_switch(first)
                continue
            self.defaults[first] = list(range(len(self.levers), len(self.levers) + len(others)))
            self.rivals += itertools.combinations(self.defaults[first], 2)
            switches = [self._add_switch(name) for name in others]
            for value, gate in enumerate([-circuit.any(switches), *switches]):
                settings[circuit.leaf(choice, value)] = gate
        if settings:
            self.measure, replaced = self._replaced(asked, settings)
            self.statistics = dict(zip(self.statistics, replaced, strict=True))

    def _add_switch(self, name: str) -> Gate:
        self.levers.append(Lever(name, Fraction(0)))
        self.switches.append(self.circuit.leaf(self.circuit.choice(_FAIR), 0))
        return self.switches[-1]

    def _replaced(self, asked: Sequence[Expectation], settings: dict[Gate, Gate]) -> tuple[Measure, list[Expectation]]:
        measure = self.measure
        now = self.circuit.fixed([*measure.evidence, *gates_of(asked)], settings)
        if any(now[gate] != gate for gate in measure.evidence):
            evidence = {now[gate]: goal for gate, goal in measure.observations.items()}
            measure = self._session.semantics.measure(measure.worlds, evidence)
        return measure, [Expectation(_renamed(amounts, now), now[given]) for amounts, given in asked]


def _decided(circuit: Circuit, deciding: list[Clause], gates: list[Gate]) -> dict[int, list[str]]:
    """The decisions under some gates, each with its heads. They come as written, with act(2) before act(10)."""
    written = {clause.span: clause for clause in deciding}
    found = []
    for choice in choices_under(circuit, gates):
        origin = circuit.origins[choice]
        if origin and (clause := written.get(origin.clause.span)):
            bindings = dict(zip(choice_variables(clause), origin.binding, strict=True))
            heads = [key(substitute(head, bindings)) for head in clause.heads]
            found.append((clause.span.start, len(heads[0]), heads, choice))
    return {choice: heads for *_, heads, choice in sorted(found)}


def _renamed(amounts: Mapping[Gate, Fraction | int], now: Mapping[Gate, Gate]) -> dict[Gate, Fraction | int]:
    renamed: dict[Gate, Fraction | int] = {}
    for gate, amount in amounts.items():
        renamed[now[gate]] = renamed.get(now[gate], 0) + amount
    return renamed
