"""What each command asks of its model."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from plpcf.analyses.graph.result import Graph
    from plpcf.analyses.results import Result
    from plpcf.model import Model

Product: TypeAlias = "Result | Graph | str"


def ask(model: Model, given: Namespace) -> Product:
    """The command's result. This also writes the files of --plot and --witness."""
    result = _CALLS[given.command](model, given)
    if plot := vars(given).get("plot"):
        result.plot(plot)  # type: ignore[union-attr]
    if folder := vars(given).get("witness"):
        result.write_witnesses(folder)  # type: ignore[union-attr]
    return result


def _query(model: Model, given: Namespace) -> Result:
    if given.sweep:
        name, values = given.sweep
        return model.sweep(name, values, *given.query, evidence=given.evidence, do=given.do, every_world=True)
    return model.query(*given.query, evidence=given.evidence, do=given.do, every_world=True)


def _explain(model: Model, given: Namespace) -> Result:
    return model.explain(*given.query, evidence=given.evidence, do=given.do)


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
    return model.harm(
        aversion=given.aversion,
        measure=given.measure,
        default=given.default,
        outcome=given.outcome,
        evidence=given.evidence,
    )


def _blame(model: Model, given: Namespace) -> Result:
    return model.blame(given.outcome, variables=given.variable, causes=given.cause, evidence=given.evidence)


def _learn(model: Model, given: Namespace) -> Result:
    return model.learn(*given.examples)


def _twin(model: Model, given: Namespace) -> str:
    return model.twin(*given.query, evidence=given.evidence, do=given.do)


def _graph(model: Model, given: Namespace) -> Graph:
    return model.graph(*given.query, evidence=given.evidence, do=given.do, by=given.by)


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
