"""Counterfactual harm (Richens, Beard and Thompson 2022), and the decisions that weigh it against utility."""

from __future__ import annotations

import decimal
import functools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.harm.decision import Amounts, Option, amounts_of, baselines, options_of, utilities_of
from plpcf.analyses.harm.ranking import Line, best_above, best_at, switches
from plpcf.analyses.harm.result import Harm, Prospect
from plpcf.base.figures import Figure, Number
from plpcf.base.progress import stage
from plpcf.circuit.gates import NEVER, Gate
from plpcf.questions.alternatives import check_disjunctions
from plpcf.questions.measure import Column, Measure, Statistic, Value
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal, Term, make_list

_MAIN_COLUMNS = ("expected_utility", "harm", "benefit", "value")
_MAX_DECIMAL_BITS = 120
_WHOLE = decimal.Context(prec=5000)  # Room for every digit of a utility.


class _Comparison(NamedTuple):
    """An option against its baseline."""

    utility: Value
    magnitude: Value  # The expected size of the utility, by which rounding errors are judged.
    harm: Value
    benefit: Value
    by_utility: dict[str, Value]
    by_outcome: dict[str, Value]


class _Cell(NamedTuple):
    """The place of a figure in the result."""

    option: str
    column: str
    label: str = ""

    def __str__(self) -> str:
        return self.option


class _Ranking(NamedTuple):
    best: list[str]
    switches: list[tuple[Number, list[str]]] | None
    best_near_zero: list[str]


def harm(
    session: Session, setting: Setting, aversion: Fraction, totalled: str, default: Goal | None, outcome: Goal | None
) -> Harm:
    options = options_of(session)
    against = baselines(session, options, default)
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
    baseline_of = {option.name: baseline.name for option, baseline in zip(options, against, strict=True)}
    comparisons = {
        name: _compare(measure, amounts[name], amounts[baseline], outcomes.get(name), totalled)
        for name, baseline in baseline_of.items()
    }
    values = {name: each.utility - measure.number(aversion) * each.harm for name, each in comparisons.items()}
    prospects = _prospects(measure, comparisons, values, baseline_of)
    lines = _lines(measure, prospects, comparisons)
    ranking = _by_lines(lines, aversion, session.options.fractions) if lines else _by_dominance(measure, values)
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


def _compare(
    measure: Measure, own: Amounts, baseline: Amounts, atoms: dict[Term, Gate] | None, totalled: str
) -> _Comparison:
    # Three sums of whole numbers: both utilities in a common unit, and the outcome with a bit for each atom.
    scale = math.lcm(*{amount.denominator for amounts in (own, baseline) for amount in amounts.values()})
    bits: dict[Gate, int] = {}
    for position, gate in enumerate((atoms or {}).values()):
        bits[gate] = bits.get(gate, 0) | 1 << position
    joint = measure.joint([_scaled(own, scale), _scaled(baseline, scale), bits])
    unit = measure.number(Fraction(1, scale))

    def total(statistic: Statistic) -> Value:
        if totalled == "summed":
            return joint.sum_of_means(_utility if atoms is None else _outcome, statistic) * unit
        return joint.mean(statistic) * unit

    def listed(mask: int) -> str:
        return key(make_list(atom for position, atom in enumerate(atoms or ()) if mask >> position & 1))

    by_utility = joint.means_by(_utility, _loss)
    by_outcome = {} if atoms is None else joint.means_by(_outcome, _loss)
    return _Comparison(
        utility=joint.mean(_utility) * unit,
        magnitude=joint.mean(_size) * unit,
        harm=total(_loss),
        benefit=total(_gain),
        by_utility={_decimal_text(label, scale): mean * unit for label, mean in by_utility.items()},
        by_outcome={listed(label): mean * unit for label, mean in by_outcome.items()},
    )


def _scaled(amounts: Amounts, scale: int) -> dict[Gate, int]:
    return {gate: amount.numerator * (scale // amount.denominator) for gate, amount in amounts.items()}


def _utility(sums: Sequence[Column]) -> Column:
    return sums[0]


def _size(sums: Sequence[Column]) -> Column:
    return abs(sums[0])


def _loss(sums: Sequence[Column]) -> Column:
    return np.maximum(sums[1] - sums[0], 0)


def _gain(sums: Sequence[Column]) -> Column:
    return np.maximum(sums[0] - sums[1], 0)


def _outcome(sums: Sequence[Column]) -> Column:
    return sums[2]


def _decimal_text(numerator: int, denominator: int) -> str:
    """`2.5`, or `1/3` where the decimal would not end."""
    common = math.gcd(numerator, denominator)
    numerator, denominator = numerator // common, denominator // common
    if (places := _decimal_places(denominator)) is None:
        return f"{numerator}/{denominator}"
    return f"{_WHOLE.scaleb(numerator * 10**places // denominator, -places):f}"


@functools.lru_cache(maxsize=1 << 12)
def _decimal_places(denominator: int) -> int | None:
    if denominator.bit_length() > _MAX_DECIMAL_BITS:
        return None
    return next((places for places in range(denominator.bit_length()) if 10**places % denominator == 0), None)


def _prospects(
    measure: Measure, comparisons: Mapping[str, _Comparison], values: Mapping[str, Value], baselines: Mapping[str, str]
) -> dict[str, Prospect]:
    main: dict[_Cell, Value] = {}
    minor: dict[_Cell, Value] = {}
    for name, each in comparisons.items():
        own = each.utility, each.harm, each.benefit, values[name]
        main |= {_Cell(name, column): value for column, value in zip(_MAIN_COLUMNS, own, strict=True)}
        minor |= {_Cell(name, "utility", label): value for label, value in each.by_utility.items()}
        minor |= {_Cell(name, "outcome", label): value for label, value in each.by_outcome.items()}
    figures = measure.figures(main | minor, minor)
    return {
        name: Prospect(
            **{column: figures[_Cell(name, column)] for column in _MAIN_COLUMNS},
            harm_by_utility={label: figures[_Cell(name, "utility", label)] for label in each.by_utility},
            harm_by_outcome={label: figures[_Cell(name, "outcome", label)] for label in each.by_outcome},
            against=baselines[name],
        )
        for name, each in comparisons.items()
    }


def _lines(
    measure: Measure, prospects: Mapping[str, Prospect], comparisons: Mapping[str, _Comparison]
) -> dict[str, Line] | None:
    """Each option's value as a line in the aversion; None unless all the figures are plain numbers."""
    if not all(
        isinstance(figure, Number) for each in prospects.values() for figure in (each.expected_utility, each.harm)
    ):
        return None
    magnitudes = measure.figures({name: each.magnitude for name, each in comparisons.items()}, minor=comparisons)

    def written(figure: Figure) -> Fraction:
        return (
            figure
            if isinstance(figure, Fraction)
            else Fraction(str(figure if isinstance(figure, Number) else figure.upper))
        )

    def line(name: str, prospect: Prospect) -> Line:
        is_rounded = not isinstance(prospect.harm, Fraction)
        magnitude = written(magnitudes[name]) if is_rounded else Fraction(0)
        return Line(written(prospect.expected_utility), written(prospect.harm), magnitude)

    return {name: line(name, prospect) for name, prospect in prospects.items()}


def _by_lines(lines: dict[str, Line], aversion: Fraction, is_exact: bool) -> _Ranking:
    changes: list[tuple[Number, list[str]]] = [(at if is_exact else float(at), names) for at, names in switches(lines)]
    return _Ranking(best_at(lines, aversion), changes, best_above(lines, Fraction(0)))


def _by_dominance(measure: Measure, values: Mapping[str, Value]) -> _Ranking:
    """The options that no other one surely beats."""
    best = [
        name
        for name, own in values.items()
        if not any(measure.exceeds(value, own) for other, value in values.items() if other != name)
    ]
    return _Ranking(best, None, best)
