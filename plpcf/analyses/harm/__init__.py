"""Counterfactual harm (Richens, Beard and Thompson 2022), and the decisions that weigh it against utility."""

from __future__ import annotations

import math
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from plpcf.analyses.harm.decision import Utility, baselines, options_of, utilities_of
from plpcf.analyses.harm.ranking import Line, best_above, best_at, switches
from plpcf.analyses.harm.result import Harm, Prospect
from plpcf.analyses.harm.tally import grouped, numbers, tally
from plpcf.base.errors import Error
from plpcf.base.figures import plain
from plpcf.base.progress import stage
from plpcf.circuit.gates import NEVER, Gate
from plpcf.questions.alternatives import check_disjunctions
from plpcf.questions.posterior import Posterior, Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal, is_ground, make_list, variables

Amounts = dict[Gate, Fraction]


class _Comparison(NamedTuple):
    """An option against its baseline, in the posterior's own kind of value."""

    utility: Any
    magnitude: Any  # The expected size of the utility, by which rounding errors are judged.
    harm: Any
    benefit: Any
    by_utility: dict[str, Any]
    by_outcome: dict[str, Any]


def harm(
    session: Session, setting: Setting, aversion: Fraction, measure: str, default: Goal | None, outcome: Goal | None
) -> Harm:
    resolver, options = session.resolver, options_of(session)
    against = baselines(session, options, default)
    interventions = tuple(each for option in options for each in option.interventions)
    check_disjunctions(session.reasoner, interventions)
    utilities = utilities_of(session, options)
    if outcome:
        resolver.require_actual(outcome)
    patterns = [
        [Goal(resolver.within(resolver.goal(*outcome).term, option.world), outcome.span)] if outcome else []
        for option in options
    ]
    goals = [goal for found in utilities for each in found for goal in (each.literal, each.condition)]
    posterior = Posterior(session, setting._replace(interventions=interventions), goals + sum(patterns, []))
    posterior.probabilities([])
    with stage("ground utilities"):
        amounts = [_amounts(posterior, found) for found in utilities]
        outcomes = [
            {
                resolver.within(term, 0): gate
                for goal in own
                for term, gate in posterior.worlds.instances(goal)
                if gate != NEVER
            }
            for own in patterns
        ]
    comparisons = {
        option.name: _compare(posterior, own, amounts[options.index(baseline)], atoms if outcome else None, measure)
        for option, baseline, own, atoms in zip(options, against, amounts, outcomes, strict=True)
    }
    weight = posterior.number(aversion)
    values = {name: each.utility - weight * each.harm for name, each in comparisons.items()}

    def prospect(name: str, baseline: str) -> Prospect:
        found = comparisons[name]
        figures = [posterior.figure(value, name) for value in (found.utility, found.harm, found.benefit, values[name])]
        parts = [
            {label: posterior.figure(value, name) for label, value in table.items()}
            for table in (found.by_utility, found.by_outcome)
        ]
        return Prospect(*figures, *parts, baseline)  # type: ignore[call-arg]

    prospects = {
        option.name: prospect(option.name, baseline.name) for option, baseline in zip(options, against, strict=True)
    }
    if posterior.bounds:
        exceeds = posterior.bounds.always_exceeds
        best = [
            name
            for name in values
            if not any(other != name and exceeds(values[other], values[name], posterior.total) for other in values)
        ]
        changes, first = None, best
    else:
        lines = {
            name: Line(*map(Fraction, (each.utility, each.harm, 0 if session.options.fractions else each.magnitude)))
            for name, each in comparisons.items()
        }
        best, first = best_at(lines, aversion), best_above(lines, Fraction(0))
        changes = [(plain(posterior.number(at)), names) for at, names in switches(lines)]
    shown = aversion if session.options.fractions else float(aversion)
    return Harm(
        prospects,
        best,
        changes,
        first,
        measure,
        shown,
        key(outcome.term) if outcome else None,
        bool(session.program.questions["do"]),
    )


def _amounts(posterior: Posterior, utilities: list[Utility]) -> Amounts:
    """What each gate adds to a world's utility. The same fact counts once, however it was derived."""
    conditions = defaultdict(list)
    for utility in utilities:
        condition = posterior.worlds.gate(utility.condition)
        for literal, gate in posterior.worlds.instances(utility.literal):
            if gate != NEVER and not is_ground(literal):
                hint = "list the instances with a rule, as in utility(well(P), 1) :- patient(P)."
                raise Error(f"{key(literal)} holds for anything, so its utility has no sum", utility.literal.span, hint)
            if gate != NEVER or literal == utility.literal.term and not variables(utility.amount):
                conditions[literal, gate, utility.amount_for(literal)].append(condition)
    amounts: Amounts = defaultdict(Fraction)
    for (_, gate, amount), alternatives in conditions.items():
        amounts[posterior.circuit.all([gate, posterior.circuit.any(alternatives)])] += amount
    return amounts


def _compare(
    posterior: Posterior, own: Amounts, baseline: Amounts, outcomes: dict[Any, Gate] | None, measure: str
) -> _Comparison:
    unit = Fraction(1, math.lcm(*(amount.denominator for amounts in (own, baseline) for amount in amounts.values())))
    utility, other, outcome, weights = _joint(posterior, own, baseline, list((outcomes or {}).values()), unit)
    losses, gains = (weights * np.maximum(sign * (other - utility), 0).astype(weights.dtype) for sign in (1, -1))
    size = posterior.number(unit)

    reach = unit * int(max(abs(utility).max(), abs(other - utility).max()))

    def means(labels: Any, column: Any, is_share: bool = False, lowest: Any = 0) -> dict[int, Any]:
        """For each possible label, the expectation there of the amount by which the column is weighted."""
        found, sums = grouped(labels, column, weights)
        pairs = zip(map(int, found), *map(numbers, sums), strict=True)
        return {
            label: posterior.ratio(size * part, weight, (lowest, reach), is_share)
            for label, part, weight in pairs
            if posterior.is_possible(weight)
        }

    def expectation(column: Any, lowest: Any = 0) -> Any:
        if posterior.bounds:  # One denominator for all options keeps their differences simple.
            return posterior.ratio(size * column.sum(), posterior.total, (lowest, reach))
        return means(np.zeros(len(weights), int), column)[0]

    def total(column: Any) -> Any:
        if measure == "summed":
            return sum(means(utility if outcomes is None else outcome, column, is_share=True).values())
        return expectation(column)

    def atoms(mask: int) -> str:
        return key(make_list(atom for position, atom in enumerate(outcomes or ()) if mask >> position & 1))

    return _Comparison(
        expectation(weights * utility.astype(weights.dtype), -reach),
        expectation(weights * abs(utility).astype(weights.dtype)),
        total(losses),
        total(gains),
        {_decimal_text(label * unit): mean for label, mean in means(utility, losses).items()},
        {atoms(label): mean for label, mean in means(outcome, losses).items()} if outcomes is not None else {},
    )


def _joint(
    posterior: Posterior, own: Amounts, baseline: Amounts, outcomes: list[Gate], unit: Fraction
) -> tuple[Any, ...]:
    """The joint distribution of the two utilities and the outcome, which are the three digits of one sum."""
    reach = int(max(sum(map(abs, amounts.values())) for amounts in (own, baseline)) / unit)
    base = 2 * reach + 1
    digits: dict[Gate, int] = defaultdict(int)
    for place, amounts in ((1, baseline), (base, own)):
        for gate, amount in amounts.items():
            digits[gate] += int(amount / unit) * place
    for position, gate in enumerate(outcomes):
        digits[gate] += base * base << position
    digits[-NEVER] += reach * (base + 1)  # This keeps every digit from being negative.
    totals, weights = tally(posterior, digits)
    if base * base >= 2**62:
        totals = totals.astype(object)
    return totals // base % base - reach, totals % base - reach, totals // (base * base), weights


def _decimal_text(value: Fraction) -> str:
    """`2.5`, or `1/3` where the decimal would not end."""
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if decimal == value else str(value)
