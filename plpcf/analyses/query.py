"""Answering queries, textbook formulas and quantities."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from plpcf.analyses.results import Answers
from plpcf.base.errors import Error, did_you_mean
from plpcf.base.figures import Figure, plain
from plpcf.base.progress import stage, turns_left
from plpcf.circuit.gates import ALWAYS, NEVER
from plpcf.grounding.worlds import is_general
from plpcf.questions import arguments, quantities
from plpcf.questions.alternatives import check_disjunctions
from plpcf.questions.arguments import Literals
from plpcf.questions.measure import Expectation, Value
from plpcf.questions.pipeline import Session, pose
from plpcf.questions.resolver import Setting
from plpcf.syntax.arithmetic import FUNCTIONS
from plpcf.syntax.goals import TOTALS, atoms
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, NOT, TRUE, Goal, Struct, Term, conjunction, is_ground, is_primed, links, matches
from plpcf.syntax.unify import subsumes

_Truth = TypeVar("_Truth")  # A gate, or a probability.
_REMEMBERED = 32
_EVIDENCE = "the evidence"  # No row can have this name.


class Question(NamedTuple):
    """Goals and quantities that share one setting."""

    setting: Setting
    goals: list[Goal]
    quantities: dict[str, Goal]
    conditions: tuple[Term, ...] | None = None  # Those of a textbook formula.
    worlds: tuple[int, ...] = ()  # Where a goal with no prime is asked, besides the actual world.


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


def questions(session: Session, asked: Sequence[Goal], setting: Setting, in_every_world: bool) -> list[Question]:
    """Sort what is asked into questions. The first has the plain goals, and each formula is one of its own."""
    named = declared_quantities(session)
    worlds = tuple(sorted({intervention.world for intervention in setting.interventions}))
    first = Question(setting, [], {} if asked else named, worlds=worlds if in_every_world or not asked else ())
    found = [first]
    for term, span in asked or session.resolver.queries:
        is_own = type(term) is Struct and term.signature in session.program.definitions
        if type(term) is Struct and term.name == "P" and term.args and not is_own:
            found.append(_formula(session, term, Goal(term, span), setting))
        elif asked and not is_own and key(term) in named:
            first.quantities[key(term)] = named[key(term)]
        elif not is_own and is_quantity(session, term):
            first.quantities[key(term)] = Goal(term, span)
        elif not is_own and type(term) is Struct and term.signature in TOTALS:
            hint = f"ask for expect({key(term)}), or for a comparison such as {key(term)} >= 1"
            raise Error(f"{key(term)} is a number that depends on chance, and no goal", span, hint)
        else:
            first.goals.append(session.resolver.goal(term, span))
    _require_primed(session, first, is_asked=bool(asked))
    return found


def _require_primed(session: Session, question: Question, is_asked: bool) -> None:
    """Refuse a question that no intervention of its own can touch, since a prime was surely forgotten."""
    resolver, (evidence, interventions) = session.resolver, question.setting
    if not interventions or (question.goals and question.worlds) or not (question.goals or question.quantities):
        return
    statistics = quantities.resolved(question.quantities.values(), resolver)
    goals = [*question.goals, *quantities.goals_of(statistics)]
    if not goals or not all(resolver.is_actual(goal.term) for goal in (*goals, *evidence)):
        return
    if len(interventions) == len(resolver.interventions) and not question.goals:
        # The file's own `do` may be there for its assumptions, or for the other quantities that it declares.
        named = declared_quantities(session)
        is_picked = is_asked and question.quantities.keys() <= named.keys()
        if is_picked or any(is_primed(term) for term, _ in session.program.declarations["assume"]):
            return
    term, span = next((goal for goal in goals if goal.term != TRUE), goals[0])
    primed = key(resolver.within(term, min(each.world for each in interventions)))
    if primed == key(term) and type(term) is Struct and term.signature not in session.program.definitions:
        return  # No prime could help: the goal is misspelt, or built in.
    if question.goals and question.conditions is None:
        hint = f"ask for {primed}, with the actual world's beside it if you want both"
    else:
        hint = f"{key(term)} is the actual one, which no intervention changes; write {primed}"
    raise Error("there is an intervention, but no goal has a prime", span, hint)


def twin_questions(session: Session, asked: Sequence[Goal], setting: Setting) -> list[Question]:
    """The questions that each have a twin to show. There is at least one."""
    first, *formulas = questions(session, asked, setting, in_every_world=True)
    return [first, *formulas] if first.goals or first.quantities or not formulas else formulas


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


def is_quantity(session: Session, term: Term) -> bool:
    found = quantities.statistics_in(term)
    if not found or any(each.signature in session.program.definitions for each in found):
        return False
    assert type(term) is Struct
    return term in found or not term.name.isalpha() or term.signature in FUNCTIONS


def require_quantity(session: Session, goal: Goal) -> None:
    named = declared_quantities(session)
    if key(goal.term) not in named and not is_quantity(session, goal.term):
        hint = did_you_mean(key(goal.term), {name: name for name in named}) or "write one as prob(y') - prob(y'')"
        raise Error(f"{key(goal.term)} is not a quantity", goal.span, hint)


def declared_quantities(session: Session) -> dict[str, Goal]:
    found: dict[str, Goal] = {}
    for term, span in session.program.declarations["quantity"]:
        assert type(term) is Struct
        name, expression = term.args
        if not is_ground(name) or key(name) in found:
            raise Error(f"a quantity needs a ground name of its own, and {key(name)} is not one", span)
        found[key(name)] = Goal(expression, span)
    return found


def copies(session: Session, question: Question, goal: Goal) -> list[Goal]:
    """A goal with no prime is asked in every world, so that nobody takes one for another."""
    worlds = question.worlds if session.resolver.is_actual(goal.term) else ()
    return list(
        dict.fromkeys([goal, *(Goal(session.resolver.within(goal.term, world), goal.span) for world in worlds)])
    )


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
    for name, (expression, span) in question.quantities.items():
        if name in rows:
            raise Error(f"{name} names both a quantity and a query", span)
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
    for name, (expression, span) in question.quantities.items():
        if name in rows:
            raise Error(f"{name} names both a quantity and a query", span)
        rows[name] = plain(literal.evaluate(expression, known, span))
    return rows | {_EVIDENCE: plain(answers.evidence)} if with_evidence else rows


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


def _formula(session: Session, formula: Struct, asked: Goal, setting: Setting) -> Question:
    """`P(dead' | s2, \\+s2')`: the primed conditions are the interventions, and the others are evidence."""
    span, resolver = asked.span, session.resolver
    if setting.interventions:
        hint = "put the intervention among the formula's conditions, or ask a plain query"
        raise Error("a formula P(...) is a whole question, and cannot stand beside a do", span, hint)
    goals, conditions = quantities.sides(formula)
    evidence = [resolver.observation(term, span=span) for term in conditions if not is_primed(term)]
    interventions = [each for term in conditions if is_primed(term) for each in resolver.intervention(term, span=span)]
    check_disjunctions(session.reasoner, interventions)
    setting = Setting((*setting.evidence, *evidence), tuple(interventions))
    question = Question(setting, [resolver.goal(conjunction(goals), span)], {}, conditions)
    _require_primed(session, question, is_asked=True)
    return question


def _label(term: Term, question: Question) -> str:
    if question.conditions is None:
        return key(term)
    parts = [part for part in (links(AND, term), question.conditions) if part]
    return f"P({'|'.join(key(conjunction([*part, TRUE])).removesuffix(',true') for part in parts)})"
