"""A search's levers and its objective, in one twin."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from fractions import Fraction

from plpcf.analyses.search.levers import Lever, read_levers, rivals
from plpcf.analyses.search.objective import SearchObjective, objective_of
from plpcf.analyses.search.result import Remedy
from plpcf.analyses.switches.twin import SwitchedTwin, gates_of, substituted, with_switches
from plpcf.base.errors import Error
from plpcf.base.figures import Figure
from plpcf.base.progress import stage
from plpcf.circuit.gates import NEVER, Circuit, Gate
from plpcf.measures.measure import Measure
from plpcf.questions import quantities
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import TRUE, Clause, Goal
from plpcf.syntax.unify import substitute
from plpcf.transform import Intervention
from plpcf.transform.parameters.decisions import DECIDING, decisions, undecided
from plpcf.transform.worlds.choices import choice_variables

_FAIR = Fraction(1, 2), Fraction(1, 2)


class Task:
    """`statistics` are those of the objective, as gates of the `twin`."""

    objective: SearchObjective

    def __init__(self, session: Session, setting: Setting, asked: Goal | None, patterns: Sequence[Goal]) -> None:
        self.levers = read_levers(session, patterns, setting.interventions, asked)
        self.rivals = list(rivals(self.levers))
        # A decision between several heads has a lever for each but the first, which is taken if none of them is.
        self._defaults: dict[str, list[int]] = {}
        deciding = decisions(session.program)
        if not self.levers and not deciding:
            hint = "list what could be done, as in lever(savings, 2)., or add levers with --lever PATTERN"
            raise Error("there is no lever to pull", session.program.sources[0].end(), hint)
        measure, coins = self._pose(session, setting, asked, deciding)
        with stage("ground queries") as report:
            worlds = measure.worlds
            self.statistics = {name: each.grounded(worlds) for name, each in self.objective.statistics.items()}
            self._switches = [worlds.gate(coin) for coin in coins]
            if deciding:
                measure = self._with_decisions_as_levers(measure, deciding)
            report(f"{len(self.levers)} levers, {len(worlds.circuit.nodes) - 2} gates")
        self.twin = SwitchedTwin(self.semantics, measure, self._switches, gates_of(self.statistics.values()))

    def remedy(self, pulled: Collection[int], value: Figure | None) -> Remedy:
        """What is done when these levers are pulled, and what that costs."""
        untouched = [name for name, others in self._defaults.items() if set(others).isdisjoint(pulled)]
        names = (*(self.levers[lever].name for lever in sorted(pulled)), *untouched)
        cost = sum((self.levers[lever].cost for lever in pulled), Fraction(0))
        if cost.denominator == 1:
            return Remedy(names, int(cost), value)
        return Remedy(names, cost if self.twin.measure.options.fractions else float(cost), value)

    def figures(self, sets: Sequence[Collection[int]]) -> list[Figure]:
        """The objective under each set of levers, asked like any other question."""
        if self.twin.moves_evidence and len(sets) > 1:
            return [figure for pulled in sets for figure in self.figures([pulled])]
        measure, rows = self.twin.expectations(sets, list(self.statistics.values()))
        expression, span = self.objective.expression
        known = (dict(zip(self.statistics, row, strict=True)) for row in rows)
        values = [quantities.evaluate(expression, each, measure.number, span, measure.apply) for each in known]
        return list(measure.figures(dict(enumerate(values))).values())

    def _pose(
        self, session: Session, setting: Setting, asked: Goal | None, deciding: list[Clause]
    ) -> tuple[Measure, list[Goal]]:
        """Gives the measure, and each lever's coin."""
        evidence, standing = setting
        actions = [lever.interventions for lever in self.levers]
        switched, interventions, coins = with_switches(session, undecided(session.program), actions, standing)
        if deciding:
            interventions += (Intervention(1, DECIDING, TRUE, deciding[0].span),)
        self.objective = objective_of(session if asked else switched, asked, interventions)
        goals = self.objective.goals()
        session.resolver.check_spelling(Setting(evidence, (*standing, *itertools.chain(*actions))), goals)
        if deciding and not asked:  # As in DTProbLog, which has only the world in which the decisions are taken.
            evidence = tuple(Goal(session.resolver.within(term, 1), span) for term, span in evidence)
        measure = pose(switched, Setting(evidence, interventions), [*goals, *coins])
        self.semantics = switched.semantics
        return measure, coins

    def _with_decisions_as_levers(self, measure: Measure, deciding: list[Clause]) -> Measure:
        """Put switches in place of the coins of the decisions that matter."""
        circuit, asked = measure.circuit, list(self.statistics.values())
        declared = {lever.name for lever in self.levers}

        def new_switch(name: str) -> Gate:
            self.levers.append(Lever(name, Fraction(0)))
            self._switches.append(circuit.leaf(circuit.choice(_FAIR), 0))
            return self._switches[-1]

        settings: dict[Gate, Gate] = {}
        for choice, (first, *others) in _decided(circuit, deciding, [*measure.evidence, *gates_of(asked)]).items():
            if not others:  # `lever/2` may have given it a cost.
                settings[circuit.leaf(choice, 0)] = NEVER if first in declared else new_switch(first)
                continue
            self._defaults[first] = list(range(len(self.levers), len(self.levers) + len(others)))
            self.rivals += itertools.combinations(self._defaults[first], 2)
            switches = [new_switch(name) for name in others]
            for value, gate in enumerate([-circuit.any(switches), *switches]):
                settings[circuit.leaf(choice, value)] = gate
        measure, replaced = substituted(self.semantics, measure, asked, settings)
        self.statistics = dict(zip(self.statistics, replaced, strict=True))
        return measure


def _decided(circuit: Circuit, deciding: list[Clause], gates: list[Gate]) -> dict[int, list[str]]:
    """The decisions under some gates, each with its heads. They come as written, with act(2) before act(10)."""
    written = {clause.span: clause for clause in deciding}
    found = []
    for choice in circuit.choices_under(gates):
        origin = circuit.origins[choice]
        if origin and (clause := written.get(origin.clause.span)):
            bindings = dict(zip(choice_variables(clause), origin.binding, strict=True))
            heads = [key(substitute(head, bindings)) for head in clause.heads]
            found.append((clause.span.start, len(heads[0]), heads, choice))
    return {choice: heads for *_, heads, choice in sorted(found)}
