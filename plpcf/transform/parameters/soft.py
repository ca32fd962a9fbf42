"""Soft interventions. Each choice keeps its uniform draw, and a flag says which threshold the draw meets.

rate::ill.          ill :- \\+soft(rate, 0.2), below(2).     % The draw is below 0.3.
do(rate = 0.2).     ill :- soft(rate, 0.2), below(1).       % It is below 0.2.

The flag is false in the actual world, and an ordinary intervention makes it true.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, Span
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    FALSE,
    OR,
    TRUE,
    Clause,
    Real,
    Struct,
    Term,
    chain,
    is_ground,
    list_items,
    matches,
    negation,
)
from plpcf.transform.annotations import parameters_in, with_values
from plpcf.transform.noise.draws import Draw, DrawNames, running_sums
from plpcf.transform.parameters import parameters_of, unused, with_names
from plpcf.transform.program import Program
from plpcf.transform.values import valued, valued_signature
from plpcf.transform.worlds.choices import choice_variables
from plpcf.transform.worlds.interventions import Intervention

SET = "$set"  # The target of a soft intervention is '$set'(Name, Value).


class Variant(NamedTuple):
    """A clause's probabilities in the worlds where some flags hold."""

    weights: tuple[Term, ...]
    flags: tuple[Term, ...]


def soft_intervention(program: Program, target: Term, goal: Term, span: Span) -> Intervention | None:
    """The intervention `Name = Value`, if Name is a parameter. Value may be computed from the actual parameters."""
    if not program.declarations["parameter"] or not matches(target, "=", 2) or type(target.args[0]) is not Struct:
        return None
    declared = parameters_of(program)
    name, world = target.args[0].within(0), target.args[0].world or target.world or 1
    if name not in declared:
        return None
    value = with_names(target.args[1], declared)
    namesakes = program.heads_of(valued_signature(name))
    is_flag = name.signature in program.definitions and value in (TRUE, FALSE)
    if is_flag or (namesakes and type(value) is Struct and not value.args):
        return None
    if namesakes and (type(value) is int or any(type(head.args[-1]) is Real for head in namesakes)):
        raise Error(f"{key(name)} is both a parameter and a predicate", span, "give one of them another name")
    if goal != TRUE:
        raise Error(f"a parameter is set for a whole world, as in do({key(name)} = 0.2), and by no goal", span)
    if not any(name in parameters_in(*clause.weights) for clause in program.clauses):
        raise unused(name, span)
    try:
        rational(value)
    except Error as error:
        raise Error(error.message, span, f"set a parameter to a number, as in do({key(name)} = 0.2)") from None
    if any(declared[other].interval for other in parameters_in(value) if other in declared):
        raise Error(f"the new value of {key(name)} cannot be computed from an interval", span)
    return Intervention(world, Struct(SET, (name, value)), TRUE, span)


def with_parameter_atoms(program: Program, interventions: Sequence[Intervention]) -> tuple[Program, list[Intervention]]:
    """For pictures, and not for numbers: a parameter that is set becomes a variable that its clauses read."""
    declared = parameters_of(program)
    atoms: dict[Term, list[Struct]] = {}  # One for each value of a parameter, and first for the actual one.
    changed, facts = [], []
    for each in interventions:
        if each.target.name != SET:
            changed.append(each)
            continue
        name, value = each.target.args
        assert type(name) is Struct
        actual, supposed = valued(name, declared[name].value), valued(name, value)
        if name not in atoms:
            facts.append(Clause.rule(actual, (), declared[name].span))
        atoms.setdefault(name, [actual]).append(supposed)
        changed.append(each._replace(target=supposed))
        if supposed != actual:
            changed.append(each._replace(target=actual, goal=FALSE))

    def reading(clause: Clause) -> Clause:
        goals = [chain(OR, atoms[name]) for name in parameters_in(*clause.weights) if name in atoms]
        return clause._replace(body=(*clause.body, *goals))

    return program.rewritten([*map(reading, program.clauses), *facts]), changed


class Softening:
    """The soft interventions of one question."""

    def __init__(self, program: Program, interventions: Sequence[Intervention]) -> None:
        self._program = program
        self._name = program.fresh("soft")
        self._settings: dict[int, dict[Term, list[Intervention]]] = defaultdict(lambda: defaultdict(list))
        self._flags: dict[Term, dict[Term, Struct]] = defaultdict(dict)  # For each parameter and each new value.
        self.interventions = [self._on_flag(each) if each.target.name == SET else each for each in interventions]

    def variants(self, clause: Clause) -> list[Variant]:
        """The actual world's first. There is no other if no intervention changes the clause."""
        names = [name for name in parameters_in(*clause.weights) if name in self._flags]
        if names and any(list_items(weight) for weight in clause.weights):
            raise Error(f"a soft intervention cannot move {key(names[0])}, the end of an interval", clause.span)
        cases: list[tuple[Term | None, ...]] = [(None,) * len(names)]
        for settings in self._settings.values():
            cases += itertools.product(*(_possible_values(settings[name]) for name in names))
        return [self._variant(clause, dict(zip(names, case, strict=True))) for case in dict.fromkeys(cases)]

    def program(self, rows: Container[Clause], is_varied: bool) -> Program:
        """`rows` are the clauses of tables with declared noise. They are only split into one row for each variant."""
        names = DrawNames(f"{self._name}_band", f"{self._name}_below")
        self._check_intervals()
        clauses = []
        for position, clause in enumerate(self._program.clauses):
            variants = self.variants(clause) if clause.weights else []
            if len(variants) < 2:
                clauses.append(clause)
            elif clause in rows:
                clauses += [clause._replace(weights=each.weights, body=each.flags + clause.body) for each in variants]
            else:
                which: tuple[Term, ...] = (position + 1, *choice_variables(clause))
                draw = Draw(names, which, [each.weights for each in variants], clause.span, is_varied)
                clauses += [*_rules(clause, variants, draw), *draw.clauses]
        span = self._program.sources[0].whole()
        clauses += [Clause.rule(flag, (FALSE,), span) for flags in self._flags.values() for flag in flags.values()]
        return self._program.rewritten(clauses, [self._name, *names])

    def _on_flag(self, intervention: Intervention) -> Intervention:
        name, value = intervention.target.args
        rivals = self._settings[intervention.world][name]
        for rival in rivals:
            if rival.target != intervention.target and rival.switch == intervention.switch == TRUE:
                hint = f"the other is at {rival.span}; to compare them, give one of them more primes"
                raise Error(f"two interventions set {key(name)} differently", intervention.span, hint)
        rivals.append(intervention)
        flags = self._flags[name]
        label = len(flags) + 1 if parameters_in(value) else value
        return intervention._replace(target=flags.setdefault(value, Struct(self._name, (name, label))))

    def _variant(self, clause: Clause, case: dict[Struct, Term | None]) -> Variant:
        """`case` has None for a parameter that keeps its value. Of two flags that are switched on, the first wins."""
        goals: list[Term] = []
        for name, chosen in case.items():
            for value, flag in self._flags[name].items():
                goals.append(flag if value == chosen else negation(flag))
                if value == chosen:
                    break
        values = {name: value for name, value in case.items() if value is not None}
        return Variant(tuple(with_values(weight, values) for weight in clause.weights), tuple(goals))

    def _check_intervals(self) -> None:
        """An unknown parameter is a mixture of its ends (intervals.py), between which no thresholds may cross."""
        unknown = {name for name, parameter in parameters_of(self._program).items() if parameter.interval}
        signs: dict[Span, dict[tuple[int, int], bool]] = defaultdict(dict)
        for clause in self._program.clauses if unknown else ():
            names = [name for name in parameters_in(*clause.weights) if name in unknown]
            if names and len(variants := self.variants(clause)) > 1:
                levels = [level for each in variants for level in running_sums(each.weights)]
                if not _keeps_order(levels, signs[clause.span]):
                    message = f"within the interval of {key(names[0])}, the intervention may raise or lower this chance"
                    raise Error(message, clause.span, "ask about each side of the new value, with --set")


def _possible_values(settings: list[Intervention]) -> list[Term | None]:
    values: list[Term | None] = [each.target.args[1] for each in settings]
    is_sure = any(each.switch == TRUE for each in settings)
    return values if is_sure else [None, *values]


def _rules(clause: Clause, variants: list[Variant], draw: Draw) -> Iterator[Clause]:
    for row, variant in enumerate(variants):
        for position, head in enumerate(clause.heads):
            yield Clause.rule(head, (*variant.flags, *clause.body, *draw.takes(row, position)), clause.span)


def _keeps_order(levels: list[Term], is_below: dict[tuple[int, int], bool]) -> bool:
    """Whether each pair of levels lies as `is_below` says. Pairs of which it says nothing are added."""
    if not all(map(is_ground, levels)):
        return False
    pairs = itertools.combinations(enumerate(map(rational, levels)), 2)
    return all(
        is_below.setdefault((first, second), one < other) == (one < other)
        for (first, one), (second, other) in pairs
        if one != other
    )
