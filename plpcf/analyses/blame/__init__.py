"""Who caused an outcome: Pearl's probabilities of causation, and Halpern's actual causes, responsibility and blame."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from plpcf.analyses.blame.causes import CauseFinder, Causes
from plpcf.analyses.blame.example import example
from plpcf.analyses.blame.experiment import Experiments
from plpcf.analyses.blame.probabilities import Probabilities, by_variable
from plpcf.analyses.blame.result import Blame, Example, Figures
from plpcf.analyses.blame.variables import Candidate, Variable, variables_of
from plpcf.base.errors import Error, LimitError, OutOfTime, did_you_mean
from plpcf.base.figures import Number, ends, plain
from plpcf.base.progress import stage, time_left, time_limit
from plpcf.engines import TooLarge
from plpcf.measures.exact import ExactSemantics
from plpcf.measures.measure import NotPrecise
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal
from plpcf.syntax.unify import subsumes

_FIGURES_OF_CAUSES = ("actual_cause", "responsibility", "blame")
_RANKING = ("responsibility", "necessity", "necessity_and_sufficiency", "blame")
_SHARE_OF_TIME = 0.8  # The search for causes stops early enough for the rest to be reported.
_FEW_GATES = 500  # For all the rows. So few are weighed, a twin at a time, before NumPy has loaded.
_ADVICE = "Name fewer variables with --variable, select rows with -c, or raise the limit with -t or --max-memory."


def blame(
    session: Session, setting: Setting, outcome: Goal, patterns: Sequence[Goal], selected: Sequence[Goal]
) -> Blame:
    outcome = session.resolver.goal(*outcome)
    session.resolver.require_actual(outcome)
    worlds = session.reasoner.worlds((), [outcome])
    gates = len(worlds.circuit.cone([worlds.gate(outcome)]))
    with stage("find variables") as report:
        variables = variables_of(session, outcome, patterns)
        report(str(len(variables)))
    if not variables:
        raise Error(f"{key(outcome.term)} depends on no variable", outcome.span)
    rows = _selected_rows(session, variables, selected)

    table, obstacle = _probabilities(session, setting, outcome, rows, is_small=gates * len(rows) <= _FEW_GATES)
    shown, reason = None, str(obstacle)
    if not obstacle:
        shown, reason = _add_causes(table, session, setting, outcome, variables)
    left_out = {name: reason for name in _FIGURES_OF_CAUSES if any(name not in figures for figures in table.values())}
    causes = {
        key(row.value): {name: figure for name, figure in table[row].items() if name not in left_out}
        for row in sorted(rows, key=lambda row: [-_size(table[row], name) for name in _RANKING])
    }
    names = [variable.name for variable in variables]
    has_unused_do = bool(session.program.questions["do"])
    return Blame(key(outcome.term), causes, names, left_out, shown, has_unused_do, session.provenance())


def _selected_rows(session: Session, variables: list[Variable], selected: Sequence[Goal]) -> list[Candidate]:
    """A false value has a row only if it is asked for."""
    if not selected:
        return [Candidate(variable, atom) for variable in variables for atom in variable.atoms]
    rows = [Candidate(variable, value) for variable in variables for value in variable.values]
    patterns = [session.resolver.goal(*goal) for goal in selected]
    for pattern, span in patterns:
        if not any(subsumes(pattern, row.value) for row in rows):
            names = {key(row.value): key(row.value) for row in rows}
            hint = did_you_mean(key(pattern), names) or "name it with --variable"
            raise Error(f"{key(pattern)} is not among the variables", span, hint)
    return [row for row in rows if any(subsumes(pattern.term, row.value) for pattern in patterns)]


def _probabilities(
    session: Session, setting: Setting, outcome: Goal, rows: list[Candidate], is_small: bool
) -> Probabilities:
    found: dict[Candidate, Figures] = {}
    two_valued = [row for row in rows if row.variable.is_boolean]
    is_in_floats = type(session.semantics) is ExactSemantics and not session.options.fractions
    # To findall and once, an atom that is made true has one proof, which need not stand where its own did.
    if two_valued and is_in_floats and not is_small and not session.program.seen_in_order([outcome.term]):
        from plpcf.analyses.blame.together import together

        found = together(session, setting, outcome, two_valued)
    rest, obstacle = by_variable(session, setting, outcome, [row for row in rows if row not in found])
    return Probabilities(found | rest, obstacle)


def _add_causes(
    table: dict[Candidate, Figures], session: Session, setting: Setting, outcome: Goal, variables: list[Variable]
) -> tuple[Example | None, str]:
    """Fill in the figures that rest on actual causes. Returns an example, and why any figures are missing."""
    finder, shown = CauseFinder(session.options), None
    try:
        with time_limit(time_left() * _SHARE_OF_TIME):
            with stage("actual causes"):
                experiments = Experiments(session, setting, outcome, variables)
                shares, shown = finder.run(experiments.imposing(None), functools.partial(_in_fact, list(table)))
            for row, own in shares.items():
                table[row] |= own
            for row in finder.limit.paced(list(table)):
                with stage(f"blame of {key(row.value)}"):
                    table[row]["blame"] = finder.run(experiments.imposing(row.value), functools.partial(_blame, row))
    except NotPrecise as obstacle:
        return None, str(obstacle)
    except OutOfTime:
        cause = "the time limit came first"
    except LimitError as error:
        cause = f"{error.message}, which is the limit"
    except TooLarge as reason:
        cause = f"{reason}, which is the limit"
    else:
        return shown, ""
    return shown, f"With {len(variables)} variables, {cause}. {_ADVICE}"


def _in_fact(rows: list[Candidate], causes: Causes) -> tuple[dict[Candidate, Figures], Example | None]:
    """Each row's chance to be part of an actual cause, and its responsibility. None if the outcome cannot be."""
    (total,) = causes.weigh(causes.given)
    if not total:
        return {row: {"actual_cause": None, "responsibility": None} for row in rows}, None
    found: dict[Candidate, Figures] = {}
    for row in causes.limit.paced(rows):
        in_a_cause, responsibility = causes.shares(row)
        found[row] = {"actual_cause": plain(in_a_cause / total), "responsibility": plain(responsibility / total)}
    return found, example(causes, total)


def _blame(row: Candidate, causes: Causes) -> Number:
    """An atom's expected responsibility in the model in which it is made true (Chockler and Halpern 2004)."""
    (evidence,) = causes.weigh(causes.evidence)
    return plain(causes.shares(row).responsibility / evidence)


def _size(figures: Figures, name: str) -> float:
    figure = figures.get(name)
    return 0 if figure is None or isinstance(figure, dict) else round(sum(ends(figure)), 12)
