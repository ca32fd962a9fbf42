"""Answering queries, textbook formulas and quantities."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from plpcf.analyses.results import Answers
from plpcf.base.errors import Error
from plpcf.base.figures import Figure, plain
from plpcf.base.progress import stage, turns_left
from plpcf.circuit.gates import ALWAYS, NEVER
from plpcf.grounding.worlds import is_general
from plpcf.measures.measure import Expectation, Value
from plpcf.questions import arguments, quantities
from plpcf.questions.arguments import Literals
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.questions.sorting import Question, copies, questions
from plpcf.syntax.goals import atoms
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, NOT, TRUE, Goal, Term, conjunction, is_ground, links, matches
from plpcf.syntax.unify import subsumes

_Truth = TypeVar("_Truth")  # A gate, or a probability.
_REMEMBERED = 32
_EVIDENCE = "the evidence"  # No row can have this name.


class Asker:
    """Answers goals, evidence and interventions as callers give them, and remembers the latest answers."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._latest: dict[Hashable, Answers] = {}

    def answers(self, goals: Iterable[object], evidence: Literals, do: Literals, in_every_world: bool) -> Answers:
        session = self._session
        depth = session.options.max_depth
        asked = [arguments.goal(each, "query", depth) for each in arguments.several(goals)]
        seen = arguments.literals(evidence, "evidence", depth)
        supposed = arguments.literals(do, "do", depth)
        # Equal terms may be spelt differently, as 1.0 and 1.00 are, and a goal's spelling labels its row.
        name = in_every_world, *(tuple(key(goal.term) for goal in part) for part in (asked, seen, supposed))
        if name not in self._latest:
            self._latest[name] = answer(session, asked, session.resolver.setting(seen, supposed), in_every_world)
            if len(self._latest) > _REMEMBERED:
                del self._latest[next(iter(self._latest))]
        return self._latest[name]


def answer(session: Session, asked: Sequence[Goal], setting: Setting, in_every_world: bool) -> Answers:
    first, *formulas = questions(session, asked, setting, in_every_world)
    if not (first.goals or first.quantities or formulas or session.program.questions["query"]):
        hint = "add a line such as query(dead')., or ask with -q"
        raise Error("there is no query to answer", session.program.sources[0].end(), hint)
    rows_of = _problog_rows if session.options.engine == "problog" else _rows
    with turns_left(1 + len(formulas)):
        rows = rows_of(session, first, with_evidence=True)
    evidence = rows.pop(_EVIDENCE)
    for done, formula in enumerate(formulas):
        with turns_left(len(formulas) - done):
            rows |= rows_of(session, formula, with_evidence=False)
    return Answers(rows, evidence, session.provenance())


def _rows(session: Session, question: Question, with_evidence: bool) -> dict[str, Figure]:
    groups = [copies(session, question, goal) for goal in question.goals]
    statistics = quantities.resolved(question.quantities.values(), session.resolver)
    goals = [goal for group in groups for goal in group] + quantities.goals_of(statistics)
    measure = pose(session, question.setting, goals)
    with stage("ground queries") as report:
        instances = [
            each for group in groups for each in _instances(session, group, measure.worlds.instances, NEVER, ALWAYS)
        ]
        gates = {_label(term, question): gate for term, gate in instances}
        asked = [*map(Expectation.probability, gates.values())]
        asked += [statistic.grounded(measure.worlds) for statistic in statistics.values()]
        report(f"{len(asked)} queries, {len(measure.circuit.nodes) - 2} gates")
    values = measure.expectations(asked)
    rows: dict[str, Value] = dict(zip(gates, values, strict=False))
    known = dict(zip(statistics, values[len(gates) :], strict=True))
    for name, (expression, span) in _quantities_beside(rows, question):
        rows[name] = quantities.evaluate(expression, known, measure.number, span, measure.apply)
    if with_evidence:
        rows[_EVIDENCE] = measure.evidence_probability()
    return measure.figures(rows, minor=[_EVIDENCE])


def _problog_rows(session: Session, question: Question, with_evidence: bool) -> dict[str, Figure]:
    """The same rows by `-k problog`, in which ProbLog does all the inference."""
    from plpcf.questions import literal

    groups = [copies(session, question, goal) for goal in question.goals]
    statistics = quantities.resolved(question.quantities.values(), session.resolver)
    goals = [goal for group in groups for goal in group] + literal.goals_for(statistics.values())
    answers = literal.ProblogAnswers(session, question.setting, goals)
    instances = [each for group in groups for each in _instances(session, group, answers.instances, 0.0, 1.0)]
    rows: dict[str, Figure] = {_label(term, question): probability for term, probability in instances}
    known = answers.values(statistics)
    for name, (expression, span) in _quantities_beside(rows, question):
        rows[name] = plain(literal.evaluate(expression, known, span))
    return rows | {_EVIDENCE: plain(answers.evidence)} if with_evidence else rows


def _quantities_beside(rows: Container[str], question: Question) -> Iterator[tuple[str, Goal]]:
    for name, quantity in question.quantities.items():
        if name in rows:
            raise Error(f"{name} names both a quantity and a query", quantity.span)
        yield name, quantity


def _instances(
    session: Session, group: list[Goal], instances: Callable[[Goal], list[tuple[Term, _Truth]]], no: _Truth, yes: _Truth
) -> list[tuple[Term, _Truth]]:
    """The instances of a goal's copies. One that some world has gets a row in each."""
    found = [instances(goal) for goal in group]
    if len(group) == 1 or is_ground(group[0].term):
        return [row for rows in found for row in rows]
    # A goal that has no instances comes back as it was asked.
    listed = {term: gate for goal, rows in zip(group, found, strict=True) for term, gate in rows if term != goal.term}
    general = {term: gate for term, gate in listed.items() if is_general(term)}
    absent = yes if matches(group[0].term, NOT, 1) else no
    worlds = [max(atom.world for atom in atoms([goal.term], session.program.definitions)) for goal in group]
    rows = []
    for actual in dict.fromkeys(session.resolver.within(term, 0) for term in listed):
        for term in (session.resolver.within(actual, world) for world in worlds):
            covering = [gate for pattern, gate in general.items() if subsumes(pattern, term)]
            if term in listed or covering:
                rows.append((term, listed[term] if term in listed else covering[0]))
            elif not is_general(term):  # Where one with a variable does not hold, some of its instances may.
                rows.append((term, absent))
    return rows or [row for rows in found for row in rows]


def _label(term: Term, question: Question) -> str:
    if question.conditions is None:
        return key(term)
    parts = [part for part in (links(AND, term), question.conditions) if part]
    return f"P({'|'.join(key(conjunction([*part, TRUE])).removesuffix(',true') for part in parts)})"
