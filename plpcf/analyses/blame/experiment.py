"""One twin for every way of changing the variables.

Switches are coins that turn interventions on. World 1 can give any one variable a value, and world 2 can then flip each
variable, or hold it at its value in world 1.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plpcf.analyses.blame.variables import Variable
from plpcf.base.errors import Span
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.circuit.lowering import with_sparse_cycles_broken
from plpcf.circuit.simplify import Problem
from plpcf.measures.measure import Measure
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.questions.structure import coin_clause
from plpcf.syntax.terms import AND, OR, Goal, Struct, Term, chain, negation
from plpcf.transform import Intervention


class Controls(NamedTuple):
    """The gates of one variable."""

    variable: Variable
    values: list[Gate]  # Before any flip.
    flip: Gate
    hold: Gate
    targets: list[Gate]  # Which atom a flip leads to, where there are several.


class Experiment(NamedTuple):
    """The outcome before and after the flips, as gates over the context and the switches."""

    measure: Measure
    evidence: list[Gate]
    controls: list[Controls]
    before: Gate
    after: Gate


class _Coins(NamedTuple):
    flip: Struct
    hold: Struct
    targets: list[Struct]
    imposed: list[Struct]  # One for each value.


class Experiments:
    def __init__(self, session: Session, setting: Setting, outcome: Goal, variables: Sequence[Variable]) -> None:
        name, span = session.program.fresh("switch"), outcome.span
        coins = {variable: _coins(name, number, variable) for number, variable in enumerate(variables)}
        dice = [
            heads
            for flip, hold, targets, imposed in coins.values()
            for heads in ([flip], [hold], targets, *([coin] for coin in imposed))
            if heads
        ]
        program = session.program.rewritten(
            session.program.clauses + [coin_clause(heads, span) for heads in dice], [name]
        )
        before, after = (session.resolver.within(outcome.term, world) for world in (1, 2))
        values = {each: [session.resolver.within(value, 1) for value in each.values] for each in variables}
        terms = [before, after, *(value for own in values.values() for value in own)]
        terms += [coin for heads in dice for coin in heads]
        interventions = tuple(each for variable in variables for each in _switched(variable, coins[variable], span))
        measure = pose(
            session.with_program(program),
            setting._replace(interventions=interventions),
            [Goal(term, span) for term in terms],
        )
        gates = {term: measure.worlds.gate(Goal(term, span)) for term in terms}
        self._imposing = {
            value: gates[coin]
            for each in variables
            for value, coin in zip(each.values, coins[each].imposed, strict=True)
        }
        controls = []
        for variable, (flip, hold, targets, _) in coins.items():
            unflipped = [gates[value] for value in values[variable]]
            controls.append(Controls(variable, unflipped, gates[flip], gates[hold], [gates[each] for each in targets]))
        self._general = Experiment(measure, measure.evidence, controls, gates[before], gates[after])

    def imposing(self, imposed: Term | None) -> Experiment:
        """The model as it is, or changed by giving one variable a value."""
        measure, evidence, controls, before, after = self._general
        settings = {gate: ALWAYS if value == imposed else NEVER for value, gate in self._imposing.items()}
        gates = [before, after, *(gate for each in controls for gate in each.values)]
        fixed = measure.circuit.fixed(gates, settings)
        problem = with_sparse_cycles_broken(Problem(measure.circuit, evidence, [fixed[gate] for gate in gates]))
        now = dict(zip(gates, problem.queries, strict=True))
        controls = [each._replace(values=[now[gate] for gate in each.values]) for each in controls]
        return Experiment(measure, problem.evidence, controls, now[before], now[after])


def _coins(name: str, number: int, variable: Variable) -> _Coins:
    size = len(variable.atoms)
    flip, hold, *others = (Struct(name, (number, at)) for at in range(2 + size + len(variable.values)))
    return _Coins(flip, hold, others[:size] if size > 1 else [], others[size:])


def _switched(variable: Variable, coins: _Coins, span: Span) -> Iterator[Intervention]:
    flip, hold, targets, imposed = coins
    for position, atom in enumerate(variable.atoms):
        before = atom.within(1)
        flipped: Term = negation(before)
        if not variable.is_boolean:
            flipped = targets[position] if targets else before
        after = chain(OR, [chain(AND, [flip, flipped]), chain(AND, [negation(flip), before])])
        yield Intervention(1, atom, imposed[position], span, chain(OR, imposed))
        yield Intervention(2, atom, after, span, chain(OR, [flip, hold, *imposed]))
