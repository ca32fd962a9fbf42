"""Who caused an outcome: Pearl's probabilities of causation, and Halpern's actual causes, responsibility and blame."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from plpcf.analyses.blame.causes import Causes, Search
from plpcf.analyses.blame.example import example
from plpcf.analyses.blame.result import Blame, Example
from plpcf.analyses.blame.switches import Switchboard
from plpcf.analyses.blame.variables import Variable, variables_of
from plpcf.base.errors import Error, LimitError, OutOfTime, did_you_mean
from plpcf.base.figures import Figure, ends, plain
from plpcf.base.progress import stage, time_left, time_limit, turns_left
from plpcf.circuit.gates import ALWAYS
from plpcf.engines import TooLarge
from plpcf.engines.bdd.attempts import capacity
from plpcf.questions.measure import Expectation, Measure, NotPrecise, Value
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal, Term
from plpcf.syntax.unify import subsumes

Row = tuple[int, Term]  # A variable's position, and one of its values.
Table = dict[Row, dict[str, Any]]

_PROBABILITIES = ("necessity", "sufficiency", "necessity_and_sufficiency")
_FIGURES_OF_CAUSES = ("actual_cause", "responsibility", "blame")
_RANKING = ("responsibility", "necessity", "necessity_and_sufficiency", "blame")
_DIAGRAMS_IN_MEMORY, _DIAGRAMS_IN_ALL = 3, 15
_SHARE_OF_TIME = 0.8  # The search for causes stops early enough for the rest to be reported.


class _Cell(NamedTuple):
    """The place of a figure in the result."""

    atom: Term
    column: str
    other: Term | None = None

    def __str__(self) -> str:
        return key(self.atom)


def blame(
    session: Session, setting: Setting, outcome: Goal, patterns: Sequence[Goal], selected: Sequence[Goal]
) -> Blame:
    outcome = session.resolver.goal(*outcome)
    session.resolver.require_actual(outcome)
    session.reasoner.worlds((), [outcome]).gate(outcome)
    with stage("find variables") as report:
        variables = variables_of(session, outcome, patterns)
        report(str(len(variables)))
    if not variables:
        raise Error(f"{key(outcome.term)} depends on no variable", outcome.span)
    rows = _selected_rows(session, variables, selected)
    table: Table = {}
    for number, group in itertools.groupby(rows, key=lambda row: row[0]):
        with turns_left(len({later for later, _ in rows if later >= number})):
            measure, found = _probabilities(session, setting, outcome, variables[number], [atom for _, atom in group])
        table |= {(number, atom): figures for atom, figures in found.items()}
    try:
        measure.precise_ring()
        shown, reason = _add_causes(table, session, setting, outcome, variables)
    except NotPrecise as obstacle:
        shown, reason = None, str(obstacle)
    left_out = {name: reason for name in _FIGURES_OF_CAUSES if any(name not in figures for figures in table.values())}
    ranked = sorted(table.items(), key=lambda item: [-_size(item[1].get(name)) for name in _RANKING])
    causes = {
        key(atom): {name: value for name, value in figures.items() if name not in left_out}
        for (_, atom), figures in ranked
    }
    names = [variable.name for variable in variables]
    has_unused_do = bool(session.program.questions["do"])
    return Blame(key(outcome.term), causes, names, left_out, shown, has_unused_do, session.provenance())


def _selected_rows(session: Session, variables: list[Variable], selected: Sequence[Goal]) -> list[Row]:
    """A false value has a row only if it is asked for."""
    rows = [
        (number, value)
        for number, variable in enumerate(variables)
        for value in (variable.values if selected else variable.atoms)
    ]
    patterns = [session.resolver.goal(*goal) for goal in selected]
    for pattern, span in patterns:
        if not any(subsumes(pattern, atom) for _, atom in rows):
            hint = did_you_mean(key(pattern), {key(atom): key(atom) for _, atom in rows}) or "name it with --variable"
            raise Error(f"{key(pattern)} is not among the variables", span, hint)
    return [row for row in rows if not patterns or any(subsumes(pattern, row[1]) for pattern, _ in patterns)]


def _probabilities(
    session: Session, setting: Setting, outcome: Goal, variable: Variable, atoms: list[Term]
) -> tuple[Measure, dict[Term, dict[str, Any]]]:
    """Necessity, sufficiency and both, from one twin with a world for each value of the variable."""
    span, worlds = outcome.span, dict(enumerate(variable.values, 1))
    interventions = tuple(each for world, value in worlds.items() for each in variable.set_to(value, world, span))
    under = {value: Goal(session.resolver.within(outcome.term, world), span) for world, value in worlds.items()}
    goals = [outcome, *under.values(), *(Goal(value, span) for value in variable.values)]
    measure = pose(session, setting._replace(interventions=interventions), goals)
    gate, both = measure.worlds.gate, measure.circuit.all
    happened, would = gate(outcome), {value: gate(goal) for value, goal in under.items()}
    has = {value: gate(Goal(value, span)) for value in variable.values}
    questions = {
        (name, atom, other): Expectation.probability(*question)
        for atom in atoms
        for other in variable.values
        if other != atom
        for name, question in (
            ("necessity", (-would[other], both([has[atom], happened]))),
            ("sufficiency", (would[atom], both([has[other], -happened]))),
            ("necessity_and_sufficiency", (both([would[atom], -would[other]]), ALWAYS)),
        )
    }
    values = dict(zip(questions, measure.expectations(list(questions.values())), strict=True))
    cells: dict[_Cell, Value] = {}
    for atom in atoms:
        others = [other for other in variable.values if other != atom]
        for name in _PROBABILITIES:
            if defined := [value for other in others if (value := values[name, atom, other]) is not None]:
                cells[_Cell(atom, name)] = measure.largest(defined)
        for other in () if variable.is_boolean else others:
            if values["necessity", atom, other] is not None:
                cells[_Cell(atom, "instead", other)] = values["necessity", atom, other]
    figures = measure.figures(cells)

    def row(atom: Term) -> dict[str, Any]:
        found: dict[str, Any] = {name: figures.get(_Cell(atom, name)) for name in _PROBABILITIES}
        if not variable.is_boolean:
            others = [other for other in variable.values if other != atom]
            found["instead"] = {key(other): figures.get(_Cell(atom, "instead", other)) for other in others}
        return found

    return measure, {atom: row(atom) for atom in atoms}


def _add_causes(
    table: Table, session: Session, setting: Setting, outcome: Goal, variables: list[Variable]
) -> tuple[Example | None, str]:
    """Fill in the figures that rest on actual causes. Returns an example, and why any figures are missing."""
    max_nodes, shown = capacity(session.options) // _DIAGRAMS_IN_MEMORY, None
    search = Search(max_nodes, _DIAGRAMS_IN_ALL * max_nodes)
    try:
        with time_limit(time_left() * _SHARE_OF_TIME):
            with stage("actual causes"):
                switchboard = Switchboard(session, setting, outcome, variables)
                shares, shown = search.run(switchboard.experiment(), functools.partial(_in_fact, list(table)))
            for figures, own in zip(table.values(), shares, strict=True):
                figures["actual_cause"], figures["responsibility"] = own
            for row, figures in table.items():
                with stage(f"blame of {key(row[1])}"):
                    figures["blame"] = search.run(switchboard.experiment(row[1]), functools.partial(_blame, row))
    except (TooLarge, LimitError) as fault:
        cause = (
            "the time limit came first"
            if isinstance(fault, OutOfTime)
            else f"{getattr(fault, 'message', fault)}, which is the limit"
        )
        advice = (
            "Name fewer variables with --variable, select rows with -c, or raise the limit with -t or --max-memory."
        )
        return shown, f"With {len(variables)} variables, {cause}. {advice}"
    return shown, ""


def _in_fact(rows: list[Row], causes: Causes) -> tuple[list[list[Any]], Example | None]:
    """Each row's chance to be part of an actual cause, and its responsibility. None if the outcome cannot be."""
    (total,) = causes.weigh(causes.given)
    if not total:
        return [[None, None]] * len(rows), None
    return [[plain(share / total) for share in causes.shares(*row)] for row in rows], example(causes, total)


def _blame(row: Row, causes: Causes) -> Any:
    """An atom's expected responsibility in the model in which it is made true (Chockler and Halpern 2004)."""
    return plain(causes.shares(*row)[1] / causes.weigh(causes.evidence)[0])


def _size(figure: Figure | None) -> float:
    return 0 if figure is None else round(sum(ends(figure)), 12)
