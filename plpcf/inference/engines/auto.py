"""The choice of engine. Each is tried under a budget, from the cheapest attempt up."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from plpcf.errors import LimitError
from plpcf.inference.circuit import NEVER
from plpcf.inference.engines import Ring, TooLarge
from plpcf.inference.simplify import Problem, simplify
from plpcf.options import Options
from plpcf.progress import stage

Attempt = tuple[str, Callable[[Callable[[str], None]], list[Any]]]

_QUICK_NODES = 20_000  # A diagram of this size is done before NumPy has loaded.
_SMALL_CIRCUIT = 1_500
_ENTRIES_PER_NODE = 200  # Table entries that take as long as one node of a diagram.


def run(problem: Problem, options: Options, ring: Ring) -> list[Any]:
    with stage("simplify") as report:
        simple = simplify(problem)
        report(f"{len(simple.circuit.nodes) - 2} gates, {len(simple.circuit.choices)} choices")
    if NEVER in simple.evidence or not simple.circuit.choices:
        return [int(NEVER not in (*simple.evidence, query)) for query in (1, *simple.queries)]
    reasons = {}
    for name, attempt in _attempts(problem, simple, options, ring):
        with stage(f"engine {name}") as report:
            try:
                return attempt(report)
            except TooLarge as reason:
                reasons[name] = str(reason)
                report(f"gave up: {reason}")
    message = f"the model is too hard for the memory limit of {options.max_memory} MB: {'; '.join(reasons.values())}"
    raise LimitError.passed(message, "max_memory")


def _attempts(whole: Problem, simple: Problem, options: Options, ring: Ring) -> Iterator[Attempt]:
    def diagram(nodes: float) -> Attempt:
        from plpcf.inference.engines import bdd

        return "bdd", partial(bdd.weigh, simple, ring, int(min(nodes, bdd.capacity(options))))

    if options.engine in ("sdd", "ddnnf"):
        from plpcf.inference.engines import stock

        yield options.engine, partial(stock.weigh, simple, ring, options.engine)
        return
    if options.engine == "bdd":
        yield diagram(float("inf"))
        return
    size = len(simple.circuit.nodes)
    if options.engine == "auto" and size < _SMALL_CIRCUIT:
        yield diagram(_QUICK_NODES)

    from plpcf.inference.engines.families import families
    from plpcf.inference.engines.schedule import estimate

    with stage("plan") as report:
        # Constants would hide which atoms are the values of one variable, and the tables take evidence in anyway.
        network = families(simplify(whole, propagate=False))
        entries = estimate(network)
        report(f"{len(network.families)} families, about {entries:.0e} table entries")
    if options.engine == "auto" and entries / _ENTRIES_PER_NODE > max(_QUICK_NODES, 10 * size):
        yield diagram(entries / _ENTRIES_PER_NODE)

    from plpcf.inference.engines import elimination

    yield "elimination", partial(elimination.weigh, network, ring, options)
    if options.engine == "auto":
        yield diagram(float("inf"))
