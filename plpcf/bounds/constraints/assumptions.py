"""What `assume` and `monotone` say about the unknown parts."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from fractions import Fraction

from plpcf.base.errors import Error, Span
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.forms import Form, form_of
from plpcf.bounds.unknowns.formulas import Value, draw
from plpcf.bounds.unknowns.weighing import SymbolicMeasure
from plpcf.circuit.weights import Row
from plpcf.questions import quantities
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import AND, TRUE, Goal, Struct, Term, links, list_items, make_list, matches, unnegated
from plpcf.transform.parameters.mechanisms import MONOTONE_EXAMPLE, Mechanism, monotone_mechanism, settings
from plpcf.transform.program import Program

_RELATIONS = {"=": Relation.EQUAL, "=:=": Relation.EQUAL, ">=": Relation.AT_LEAST, "=<": Relation.AT_MOST}


def assumptions_of(session: Session, mechanisms: Mapping[Struct, Mechanism]) -> list[Constraint]:
    found = list(_comparisons(session, mechanisms))
    for declaration in session.program.declarations["monotone"]:
        found += _monotone(declaration, session.program, mechanisms)
    return found


def _comparisons(session: Session, mechanisms: Mapping[Struct, Mechanism]) -> Iterator[Constraint]:
    comparisons = list(map(_comparison, session.program.declarations["assume"]))
    known = _statistics(comparisons, session, mechanisms) if comparisons else {}
    for comparison, span in comparisons:
        assert type(comparison) is Struct
        left, right = (quantities.evaluate(side, known, Fraction, span) for side in comparison.args)
        relation = _RELATIONS[comparison.name]
        if quantities.statistics_in(comparison.args[1]):
            yield Constraint(left - right, relation, Fraction(0), Statement(show(Struct("-", comparison.args)), span))
        else:
            yield Constraint(left, relation, right, Statement(show(comparison.args[0]), span))


def _comparison(declaration: Goal) -> Goal:
    term, span = declaration
    assert type(term) is Struct
    (comparison,) = term.args
    if not any(matches(comparison, name, 2) for name in _RELATIONS) or not quantities.statistics_in(comparison):
        hint = "write :- assume(prob(y | x) = 0.9)."
        raise Error("an assumption compares probabilities with =, =< or >=", span, hint)
    return Goal(comparison, span)


def _statistics(
    comparisons: list[Goal], session: Session, mechanisms: Mapping[Struct, Mechanism]
) -> dict[Term, Value | None]:
    """The formula of each `prob` and `expect`. None if no model can give its condition."""
    entries = _table_entries(session.program, mechanisms)
    known: dict[Term, Value | None] = {}
    asked = {}
    for term, statistic in quantities.resolved(comparisons, session.resolver).items():
        given = frozenset(links(AND, statistic.given.term)) - {TRUE}
        if isinstance(statistic, quantities.Probability) and (statistic.goal.term, given) in entries:
            known[term] = entries[statistic.goal.term, given]
        else:
            asked[term] = statistic
    if not asked:
        return known
    goals = quantities.goals_of(asked)
    needs_worlds = any(not session.resolver.is_actual(goal.term) for goal in goals)
    setting = Setting((), session.resolver.checked_interventions(()) if needs_worlds else ())
    reasoner, setting = session.coupler.couple(setting, goals, is_varied=False, may_sample=False)
    worlds = reasoner.worlds(setting.interventions, goals)
    values = SymbolicMeasure(worlds, {}, session.options).expectations([at.grounded(worlds) for at in asked.values()])
    return known | dict(zip(asked, values, strict=True))


def _table_entries(
    program: Program, mechanisms: Mapping[Struct, Mechanism]
) -> dict[tuple[Term, frozenset[Term]], Value]:
    """With noise of its own, P(value | all parents) is one entry of a mechanism's table, and needs no inference."""
    entries = {}
    for variable, mechanism in mechanisms.items():
        if len(mechanism.group) > 1:
            continue
        literals = list(settings(variable, program).values())
        for number, given in enumerate(mechanism.rows(program)):
            row = Row(variable, variable, number, len(literals))
            for value, literal in enumerate(literals):
                entries[literal, frozenset(given)] = draw(variable, form_of(row, value))
    return entries


def _monotone(declaration: Goal, program: Program, mechanisms: Mapping[Struct, Mechanism]) -> Iterator[Constraint]:
    """No response function may fall when one of the parents rises a step, with the others held still."""
    term, span = declaration
    assert type(term) is Struct
    mechanism = monotone_mechanism(declaration, mechanisms)
    variable = mechanism.variable
    numbers = {setting: number for number, setting in enumerate(mechanism.rows(program))}
    values = list(settings(variable, program).values())
    ranked = [values.index(literal) for literal in _rising(variable, program)]

    def row(setting: tuple[Term, ...]) -> Row:
        return Row(mechanism.group[0], variable, numbers[setting], len(values))

    for position, steps in _directions(term.args[1], mechanism, program, span):
        following = dict(itertools.pairwise(steps))
        for before in numbers:
            if before[position] not in following:
                continue
            after = (*before[:position], following[before[position]], *before[position + 1 :])
            falls: Form = {
                frozenset({(row(before), high), (row(after), low)}): Fraction(1)
                for low, high in itertools.combinations(ranked, 2)
            }
            change = f"({', '.join(map(key, before))}) to ({', '.join(map(key, after))})"
            statement = Statement(f"the chance that {key(variable)} falls from {change}", span)
            yield Constraint(draw(mechanism.group[0], falls), Relation.EQUAL, Fraction(0), statement)


def _directions(listed: Term, mechanism: Mechanism, program: Program, span: Span) -> Iterator[tuple[int, list[Term]]]:
    """The position of each listed parent, and its literals in the order along which the variable never falls."""
    items = list_items(listed)
    if items is not None and not items:
        raise Error("monotone needs at least one parent", span, f"write {MONOTONE_EXAMPLE}")
    for item in items or [listed]:
        parent = unnegated(item)
        if type(parent) is not Struct or parent not in mechanism.parents:
            hint = f"its parents are {key(make_list(mechanism.parents))}"
            raise Error(f"{key(parent)} is not a parent of {key(mechanism.variable)}", span, hint)
        steps = _rising(parent, program)
        yield mechanism.parents.index(parent), steps if parent == item else steps[::-1]


def _rising(variable: Struct, program: Program) -> list[Term]:
    """A variable's literals from low to high: in the declared order of its values, or false before true."""
    literals = list(settings(variable, program).values())
    return literals if variable in program.values else literals[::-1]
