"""Who caused an outcome: Pearl's probabilities of causation, and Halpern's actual causes, responsibility and blame."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

from plpcf.analyses.blame.causes import Causes, Search
from plpcf.analyses.blame.example import example
from plpcf.analyses.blame.result import Blame, Example
from plpcf.analyses.blame.switches import Switchboard
from plpcf.analyses.blame.variables import Variable, variables_of
from plpcf.base.errors import Error, LimitError, OutOfTime, did_you_mean
from plpcf.base.figures import Interval, plain
from plpcf.base.progress import stage, time_left, time_limit
from plpcf.circuit.gates import ALWAYS
from plpcf.engines import TooLarge
from plpcf.engines.bdd import capacity
from plpcf.questions.posterior import Posterior, Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal, Term
from plpcf.syntax.unify import subsumes

Row = tuple[int, Term]  # A variable's position, and one of its values.
Table = dict[Row, dict[str, Any]]

_FIGURES_OF_CAUSES = ("actual_cause", "responsibility", "blame")
_RANKING = ("responsibility", "necessity", "necessity_and_sufficiency", "blame")
_DIAGRAMS_IN_MEMORY, _DIAGRAMS_IN_ALL = 3, 15
_SHARE_OF_TIME = 0.8  # The search for causes stops early enough for the rest to be reported.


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
        found = _probabilities(session, setting, outcome, variables[number], [atom for _, atom in group])
        table |= {(number, atom): figures for atom, figures in found.items()}
    shown, reason = None, "They need precise probabilities, and this model is partly unknown."
    if not session.bounds:
        shown, reason = _add_causes(table, session, setting, outcome, variables)
    left_out = {name: reason for name in _FIGURES_OF_CAUSES if any(name not in figures for figures in table.values())}
    ranked = sorted(table.items(), key=lambda item: [-_size(item[1].get(name)) for name in _RANKING])
    causes = {
        key(atom): {name: value for name, value in figures.items() if name not in left_out}
        for (_, atom), figures in ranked
    }
    names = [variable.name for variable in variables]
    return Blame(key(outcome.term), causes, names, left_out, shown, bool(session.program.questions["do"]))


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
) -> dict[Term, dict[str, Any]]:
    """Necessity, sufficiency and both, from one twin with a world for each value of the variable."""
    span, worlds = outcome.span, dict(enumerate(variable.values, 1))
    interventions = tuple(each for world, value in worlds.items() for each in variable.set_to(value, world, span))
    under = {value: Goal(session.resolver.within(outcome.term, world), span) for world, value in worlds.items()}
    goals = [outcome, *under.values(), *(Goal(value, span) for value in variable.values)]
    posterior = Posterior(session, setting._replace(interventions=interventions), goals)
    gate, both = posterior.worlds.gate, posterior.circuit.all
    happened, would = gate(outcome), {value: gate(goal) for value, goal in under.items()}
    has = {value: gate(Goal(value, span)) for value in variable.values}
    questions = {
        (name, atom, other): question
        for atom in atoms
        for other in variable.values
        if other != atom
        for name, question in (
            ("necessity", (-would[other], both([has[atom], happened]))),
            ("sufficiency", (would[atom], both([has[other], -happened]))),
            ("necessity_and_sufficiency", (both([would[atom], -would[other]]), ALWAYS)),
        )
    }
    values = dict(zip(questions, posterior.probabilities(list(questions.values())), strict=True))
    rows = {}
    for atom in atoms:
        others = [other for other in variable.values if other != atom]
        rows[atom] = {
            name: posterior.figure(posterior.largest(values[name, atom, other] for other in others), key(atom))
            for name in ("necessity", "sufficiency", "necessity_and_sufficiency")
        }
        if not variable.is_boolean:
            rows[atom]["instead"] = {
                key(other): posterior.figure(values["necessity", atom, other], key(atom)) for other in others
            }
    return rows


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


def _size(figure: Any) -> float:
    return round(figure.lower + figure.upper if isinstance(figure, Interval) else float(figure or 0), 12)
