"""What each command asks of its model, and the pictures and witnesses that it writes beside its result."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from plpcf.analyses.results import Result
    from plpcf.model import Model

Product: TypeAlias = "Result | str | None"  # What is left to print: a result, a program, or nothing.


def ask(model: Model, given: Namespace) -> Product:
    return _CALLS[given.command](model, given)


def _query(model: Model, given: Namespace) -> Result:
    if not given.sweep:
        answers = model.query(*given.query, evidence=given.evidence, do=given.do, every_world=True)
        return _with_witnesses(answers, given)
    name, values = given.sweep
    sweep = model.sweep(name, values, *given.query, evidence=given.evidence, do=given.do, every_world=True)
    if given.plot:
        sweep.plot(given.plot)
    return sweep


def _explain(model: Model, given: Namespace) -> Result:
    explanation = model.explain(*given.query, evidence=given.evidence, do=given.do)
    if given.drawing:
        explanation.save(given.drawing)
    return explanation.in_full() if given.all else explanation


def _search(model: Model, given: Namespace) -> Result:
    return model.search(
        maximize=given.maximize,
        minimize=given.minimize,
        levers=given.levers,
        budget=given.budget,
        reach=given.reach,
        evidence=given.evidence,
        do=given.do,
    )


def _harm(model: Model, given: Namespace) -> Result:
    harm = model.harm(
        aversion=given.aversion,
        measure=given.measure,
        default=given.default,
        outcome=given.outcome,
        evidence=given.evidence,
    )
    if given.plot:
        harm.plot(given.plot)
    return _with_witnesses(harm, given)


def _blame(model: Model, given: Namespace) -> Result:
    blame = model.blame(given.outcome, variables=given.variable, causes=given.cause, evidence=given.evidence)
    return _with_witnesses(blame, given)


def _learn(model: Model, given: Namespace) -> Result:
    return model.learn(*given.examples)


def _twin(model: Model, given: Namespace) -> str:
    return model.twin(*given.query, evidence=given.evidence, do=given.do)


def _graph(model: Model, given: Namespace) -> Result | None:
    graph = model.graph(*given.query, evidence=given.evidence, do=given.do, by=given.by)
    if not given.drawing:
        return graph
    graph.save(given.drawing)
    return None


def _with_witnesses(result: Result, given: Namespace) -> Result:
    if given.witness:
        result.write_witnesses(given.witness)
    return result


_CALLS: dict[str, Callable[[Model, Namespace], Product]] = {
    "query": _query,
    "explain": _explain,
    "search": _search,
    "harm": _harm,
    "blame": _blame,
    "learn": _learn,
    "twin": _twin,
    "graph": _graph,
}
