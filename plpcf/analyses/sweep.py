"""One question for many values of a parameter."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

from plpcf.analyses import query
from plpcf.analyses.results import Result
from plpcf.analyses.semantics import open_session
from plpcf.base import progress
from plpcf.base.errors import Error, LimitError, Source
from plpcf.base.figures import Estimate, Figure, ends, text_of
from plpcf.base.options import ARRAY_ENGINES
from plpcf.files.plots import new_figure, save_figure
from plpcf.measures.exact import ExactSemantics
from plpcf.questions import arguments
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.printer import key
from plpcf.syntax.terms import TRUE, Goal, Struct, Term
from plpcf.transform.annotations import named, number
from plpcf.transform.parameters import find_parameter, parameters_of, require_used
from plpcf.transform.parameters.soft import soft_intervention

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Picture

_MAX_VALUES = 100_000


class Sweep(Result):
    """`answers` has a figure for each of the `values`, or None where it is undefined."""

    def __init__(
        self, parameter: str, values: list[float], answers: dict[str, list[Figure | None]], remarks: list[str]
    ) -> None:
        self.parameter = parameter
        self.values = values
        self.answers = answers
        self._remarks = remarks

    def parts(self) -> dict[str, object]:
        return {"parameter": self.parameter, "values": self.values, "answers": self.answers, "notes": self._remarks}

    def rows(self) -> list[dict[str, object]]:
        label = f"parameter {self.parameter}" if self.parameter in self.answers else self.parameter
        table = zip(self.values, *self.answers.values(), strict=True)
        return [dict(zip([label, *self.answers], row, strict=True)) for row in table]

    def notes(self) -> list[str]:
        return self._remarks

    def plot(self, path: str | PathLike[str] | None = None) -> Picture:
        """A curve for each answer, as a matplotlib figure. With a path, also save it there."""
        picture = new_figure()
        axes = picture.subplots()
        lines = []
        for figures in self.answers.values():
            values, lower, middle, upper = zip(*sorted(map(_point, self.values, figures)), strict=True)
            lines += axes.plot(values, middle)
            axes.fill_between(values, lower, upper, color=lines[-1].get_color(), alpha=0.2)
        axes.set_xlabel(self.parameter, parse_math=False)
        for label in axes.legend(lines, list(self.answers)).get_texts():
            label.set_parse_math(False)
        if path is not None:
            save_figure(picture, path)
        return picture

    def _table(self) -> list[list[object]]:
        """The headings are the user's names, and keep their underscores."""
        rows = self.rows()
        return [list(rows[0]), *(list(row.values()) for row in rows)]


def _point(value: float, figure: Figure | None) -> tuple[float, ...]:
    """The value, the figure's lower end, where its curve runs, and its upper end."""
    lower, upper = (math.nan, math.nan) if figure is None else ends(figure)
    return value, lower, float(figure) if isinstance(figure, Estimate) else lower, upper


class _Question(NamedTuple):
    goals: Sequence[Goal]
    evidence: Sequence[Goal]
    do: Sequence[Goal]
    parameter: Goal  # With a prime, it is the value in that what-if world.
    in_every_world: bool

    def setting(self, session: Session, value: Term) -> Setting:
        setting = session.resolver.setting(self.evidence, self.do)
        name, span = self.parameter
        if type(name) is not Struct or not name.world:
            return setting
        own = soft_intervention(session.program, Struct("=", (name, value)), TRUE, span)
        if own is None:
            raise Error(f"{key(name)} is both a parameter and a predicate", span, "give one of them another name")
        others = [
            each
            for each in setting.interventions
            if (each.world, each.target.name, each.target.args[:1]) != (own.world, own.target.name, own.target.args[:1])
        ]
        return setting._replace(interventions=(*others, own))


def sweep(
    session: Session,
    parameter: Goal,
    given: str | Iterable[object],
    goals: Sequence[Goal],
    evidence: Sequence[Goal],
    do: Sequence[Goal],
    in_every_world: bool,
) -> Sweep:
    name, span = parameter
    is_actual = type(name) is not Struct or not name.world
    plain_name = name.within(0) if type(name) is Struct else name
    declared = find_parameter(Goal(plain_name, span), parameters_of(session.program))
    if is_actual:
        require_used(declared.name, session.program, span, [goal.term for goal in do])
    values, options = _values(given, session.options.max_depth), session.options
    question = _Question(goals, evidence, do, parameter, in_every_world)

    def session_at(value: Fraction) -> Session:
        if not is_actual:
            return session
        settings = {**(options.parameters or {}), key(name): key(number(value))}
        return open_session(session.sources, options._replace(parameters=settings))

    first = session_at(values[0]) if declared.interval or declared.is_learnt else session
    if type(first.semantics) is ExactSemantics and options.engine in ARRAY_ENGINES and not options.fractions:
        result = _at_once(first, question, values)
    else:
        result = _one_by_one(session_at, question, values)
    if all(figure is None for figures in result.answers.values() for figure in figures):
        _answers(session_at(values[0]), question, values[0])  # This raises the error that says why.
    return result


def _at_once(session: Session, question: _Question, values: list[Fraction]) -> Sweep:
    import numpy as np

    from plpcf.analyses.function import ModelFunction

    name, points = question.parameter.term, [*map(float, values)]
    setting = question.setting(session, named(name, number(values[0])))
    function = ModelFunction(session, question.goals, setting, question.in_every_world)
    found = function({key(name): points} if key(name) in function.inputs else {})
    answers: dict[str, list[Figure | None]] = {}
    for label, figures in found.items():
        column = np.broadcast_to(figures, len(points)).tolist()  # One number, if the parameter makes no difference.
        answers[label] = [None if math.isnan(figure) else figure for figure in column]
    has_gaps = any(None in figures for figures in answers.values())
    remarks = ["A dash means that the evidence or a condition is impossible, or a quantity undefined."]
    return Sweep(key(name), points, answers, remarks if has_gaps else [])


def _one_by_one(session_at: Callable[[Fraction], Session], question: _Question, values: list[Fraction]) -> Sweep:
    """Bounds, estimates and fits are no plain functions of a parameter, so each value is a model of its own."""
    name = key(question.parameter.term)
    found: list[dict[str, Figure]] = []
    remarks = []
    with progress.stage("sweep"):
        for done, value in enumerate(values):
            progress.update(f"{done} of {len(values)} values")
            try:
                with progress.turns_left(len(values) - done):
                    found.append(_answers(session_at(value), question, value))
            except LimitError:
                raise
            except Error as error:
                found.append({})
                remarks.append(f"With {name} = {text_of(float(value))}, {error.message}.")
    labels = dict.fromkeys(label for answers in found for label in answers)
    return Sweep(name, [*map(float, values)], {label: [each.get(label) for each in found] for label in labels}, remarks)


def _answers(session: Session, question: _Question, value: Fraction) -> dict[str, Figure]:
    with session.working():
        setting = question.setting(session, number(value))
        return dict(query.answer(session, question.goals, setting, question.in_every_world))


def _values(given: str | Iterable[object], depth: int) -> list[Fraction]:
    """Numbers, or text such as 0:1:0.05 or 0.1,0.5."""
    place = Source("<sweep>", given if isinstance(given, str) else "").whole()
    hint = "write FIRST:LAST:STEP, with the step last, as in 0:1:0.05, or a list such as 0.1,0.2,0.5"
    is_range = isinstance(given, str) and ":" in given
    parts = given.split(":" if is_range else ",") if isinstance(given, str) else given
    try:
        values = [rational(arguments.goal(str(part), "sweep", depth).term) for part in parts]
    except (Error, TypeError):
        raise Error("the values of a sweep must be numbers", place, hint) from None
    if not is_range:
        count = len(values)
    elif len(values) == 3 and values[2]:
        count = (values[1] - values[0]) // values[2] + 1
    else:
        count = 0
    if is_range and count < 2:  # MATLAB's order, FIRST:STEP:LAST, ends here.
        raise Error("this sweep takes no step from its first value towards its last", place, hint)
    if not count:
        raise Error("this sweep has no values", place, hint)
    if count > _MAX_VALUES:
        raise LimitError(f"a sweep may have up to {_MAX_VALUES:,} values", place, "take a larger step")
    return [values[0] + index * values[2] for index in range(count)] if is_range else values
