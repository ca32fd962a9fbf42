"""Counterfactual harm (Richens, Beard and Thompson 2022), and the decisions that weigh it against utility."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

from plpcf.analyses.harm.comparison import Comparison, HarmAndBenefit, LongComparison, compare
from plpcf.analyses.harm.decision import Option, amounts_of, baselines, options_of, utilities_of
from plpcf.analyses.harm.ranking import Line, by_dominance, by_lines
from plpcf.analyses.harm.result import COLUMNS, Deferred, Harm, Prospect
from plpcf.base.figures import Figure, Number, ends
from plpcf.base.progress import stage
from plpcf.circuit.gates import NEVER, Gate
from plpcf.measures.measure import Measure, NotPrecise, Value
from plpcf.questions.alternatives import check_disjunctions
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal, Term


class _Cell(NamedTuple):
    """The place of a figure in the result."""

    option: str
    column: str
    label: str = ""

    def __str__(self) -> str:
        return self.option


def harm(
    session: Session, setting: Setting, aversion: Fraction, totalled: str, default: Goal | None, outcome: Goal | None
) -> Harm:
    options = options_of(session)
    against = dict(zip((option.name for option in options), baselines(session, options, default), strict=True))
    interventions = tuple(each for option in options for each in option.interventions)
    check_disjunctions(session.reasoner, interventions)
    utilities = utilities_of(session, options)
    patterns = _outcome_patterns(session, options, outcome)
    goals = [goal for found in utilities for each in found for goal in (each.literal, each.condition)]
    measure = pose(session, setting._replace(interventions=interventions), [*goals, *patterns.values()])
    measure.evidence_probability()

    with stage("ground utilities"):
        amounts = {option.name: amounts_of(measure.worlds, own) for option, own in zip(options, utilities, strict=True)}
        outcomes = {name: _outcome_atoms(session, measure, pattern) for name, pattern in patterns.items()}
    comparisons = {
        name: compare(
            measure, amounts[name], amounts[baseline.name], outcomes.get(name), session.reasoner.is_partly_known
        )
        for name, baseline in against.items()
    }
    cells: dict[_Cell, Value] = {}
    for name, comparison in comparisons.items():
        utility = comparison.utility()
        lost, gained = comparison.expected() if totalled == "expected" else _summed(session, measure, comparison)
        value = utility - measure.number(aversion) * lost
        cells |= {
            _Cell(name, column): each for column, each in zip(COLUMNS, (utility, lost, gained, value), strict=True)
        }

    prospects = _prospects(session, measure, comparisons, cells, against)
    if lines := _lines(measure, prospects, comparisons):
        ranking = by_lines(lines, aversion, session.options.fractions)
    else:
        ranking = by_dominance(measure, {name: cells[_Cell(name, "value")] for name in comparisons})
    return Harm(
        prospects,
        *ranking,
        measure=totalled,
        aversion=aversion if session.options.fractions else float(aversion),
        outcome=key(outcome.term) if outcome else None,
        has_unused_do=bool(session.program.questions["do"]),
        provenance=session.provenance(),
    )


def _outcome_patterns(session: Session, options: list[Option], outcome: Goal | None) -> dict[str, Goal]:
    """The pattern of --outcome, in each option's world."""
    if not outcome:
        return {}
    resolver = session.resolver
    resolver.require_actual(outcome)
    term, span = resolver.goal(*outcome)
    return {option.name: Goal(resolver.within(term, option.world), span) for option in options}


def _outcome_atoms(session: Session, measure: Measure, pattern: Goal) -> dict[Term, Gate]:
    found = measure.worlds.instances(pattern)
    return {session.resolver.within(term, 0): gate for term, gate in found if gate != NEVER}


def _summed(session: Session, measure: Measure, comparison: Comparison) -> HarmAndBenefit:
    if session.semantics.may_sample:
        comparison.harm_by_utility()  # Only by trying does the measure learn whether it must sample.
        if not _is_precise(measure):
            return comparison.summed_by_conditions()
    return comparison.summed()


def _is_precise(measure: Measure) -> bool:
    try:
        measure.precise_ring()
    except NotPrecise:
        return False
    return True


def _prospects(
    session: Session,
    measure: Measure,
    comparisons: Mapping[str, Comparison],
    cells: Mapping[_Cell, Value],
    against: Mapping[str, Option],
) -> dict[str, Prospect]:
    """The harm for each utility needs a joint distribution, so with long sums it waits until someone looks at it."""
    parts = {_Cell(name, "utility"): each.harm_by_utility for name, each in comparisons.items()}
    parts |= {_Cell(name, "outcome"): each.harm_by_outcome for name, each in comparisons.items()}
    waiting = {name for name, each in comparisons.items() if isinstance(each, LongComparison) and _is_precise(measure)}
    at_once = {part: find() for part, find in parts.items() if part.option not in waiting}
    minor = {part._replace(label=label): value for part, own in at_once.items() for label, value in own.items()}
    figures = measure.figures({**cells, **minor}, minor)

    def later(find: Callable[[], dict[str, Value]]) -> dict[str, Figure]:
        with session.working():
            values = find()
            return measure.figures(values, minor=values)

    def breakdown(part: _Cell) -> Mapping[str, Figure]:
        if part not in at_once:
            return Deferred(lambda: later(parts[part]))
        return {label: figures[part._replace(label=label)] for label in at_once[part]}

    return {
        name: Prospect(
            **{column: figures[_Cell(name, column)] for column in COLUMNS},
            harm_by_utility=breakdown(_Cell(name, "utility")),
            harm_by_outcome=breakdown(_Cell(name, "outcome")),
            against=against[name].name,
        )
        for name in comparisons
    }


def _lines(
    measure: Measure, prospects: Mapping[str, Prospect], comparisons: Mapping[str, Comparison]
) -> dict[str, Line] | None:
    """Each option's value as a line in the aversion; None unless all the figures are plain numbers."""
    lines = {}
    for name, (utility, lost, *_) in prospects.items():
        if not (isinstance(utility, Number) and isinstance(lost, Number)):
            return None
        magnitude: Figure = Fraction(0)
        if not isinstance(lost, Fraction):
            (magnitude,) = measure.figures({name: comparisons[name].magnitude()}, minor=[name]).values()
        lines[name] = Line(*map(_as_written, (utility, lost, magnitude)))
    return lines


def _as_written(figure: Figure) -> Fraction:
    if isinstance(figure, Fraction):
        return figure
    return Fraction(str(figure if isinstance(figure, Number) else ends(figure)[1]))
