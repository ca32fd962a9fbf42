"""The choice of engine. Each is tried under a budget, from the cheapest attempt up."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

from plpcf.base.errors import LimitError
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALL, ALWAYS, ANY, LEAF, NEVER, Circuit, Gate
from plpcf.circuit.simplify import Problem, simplify
from plpcf.engines import Report, Ring, TooLarge

Attempt = tuple[str, Callable[[Report], list[Any]]]

# Budgets are counted in the nodes of a diagram, of which about three million are made in a second.
_SMALL_CIRCUIT, _QUICK_NODES = 1_500, 50_000  # This many take less time than NumPy takes to load.
_NODES_PER_GATE, _FIRST_NODES, _MODEST_NODES = 600, 6_000_000, 1_000_000
_ENTRIES_PER_NODE = 50
_WIDE = 6


def run(problem: Problem, options: Options, ring: Ring) -> list[Any]:
    with stage("simplify") as report:
        simple = simplify(problem)
        report(f"{len(simple.circuit.nodes) - 2} gates, {len(simple.circuit.choices)} choices")
    if NEVER in simple.evidence or not simple.circuit.choices:
        return [int(NEVER not in (*simple.evidence, query)) for query in (ALWAYS, *simple.queries)]
    reasons = {}
    for name, attempt in _Portfolio(problem, simple, options, ring).attempts():
        with stage(f"engine {name}") as report:
            try:
                return attempt(report)
            except TooLarge as reason:
                reasons[name] = str(reason)
                report(f"gave up: {reason}")
    message = f"the model is too hard for the memory limit of {options.max_memory} MB: {'; '.join(reasons.values())}"
    raise LimitError.passed(message, "max_memory")


class _Portfolio:
    def __init__(self, whole: Problem, simple: Problem, options: Options, ring: Ring) -> None:
        self._whole, self._simple, self._options, self._ring = whole, simple, options, ring
        self._tried = {True: 0, False: 0}  # The largest budget so far, for the eager order and for the other.

    def attempts(self) -> Iterator[Attempt]:
        engine, size = self._options.engine, len(self._simple.circuit.nodes)
        if engine in ("sdd", "ddnnf"):
            from plpcf.engines import stock

            yield engine, functools.partial(stock.weigh, self._simple, self._ring, engine)
            return
        if engine != "elimination" and _has_wide_gate(self._simple.circuit):
            yield from self._diagrams(min(max(_QUICK_NODES, _NODES_PER_GATE * size), _FIRST_NODES), True)
        elif engine != "elimination" and size < _SMALL_CIRCUIT:
            yield from self._diagrams(_QUICK_NODES, True)
        if engine != "bdd":
            yield from self._elimination()
        if engine != "elimination":
            yield from self._diagrams(_MODEST_NODES, True, False)
        if len(set(self._simple.queries)) > 1:
            yield "one query at a time", self._apart
        elif engine != "elimination":
            yield from self._diagrams(_FIRST_NODES, True, False)
            yield from self._diagrams(math.inf, True, False)

    def _diagrams(self, nodes: float, *orders: bool) -> Iterator[Attempt]:
        from plpcf.engines import bdd, diagram

        budget = int(min(nodes, diagram.capacity(self._options)))
        for is_eager in orders:
            if budget > self._tried[is_eager]:
                self._tried[is_eager] = budget
                yield "bdd", functools.partial(bdd.weigh, self._simple, self._ring, budget, is_eager)

    def _elimination(self) -> Iterator[Attempt]:
        from plpcf.engines.plan import Plan

        with stage("plan") as report:
            # Constants would hide which atoms are the values of one variable, and the tables take evidence in anyway.
            plan = Plan(simplify(self._whole, propagate=False), self._ring, self._options, report)
        nodes = plan.entries / _ENTRIES_PER_NODE
        if self._options.engine == "auto" and _MODEST_NODES < nodes < math.inf:
            yield from self._diagrams(nodes / 2, True, False)
        yield "elimination", plan.weigh

    def _apart(self, report: Report) -> list[Any]:
        """Each query alone needs only its own ancestors."""
        circuit, evidence, queries = self._whole
        found = {query: run(Problem(circuit, evidence, [query]), self._options, self._ring) for query in set(queries)}
        return [found[queries[0]][0], *(found[query][1] for query in queries)]


def _has_wide_gate(circuit: Circuit) -> bool:
    """Whether some disjunction has many unrelated inputs, as in reachability. A table's rows read just a few."""
    nodes = circuit.nodes

    def parts(gate: Gate) -> tuple[Gate, ...]:
        return nodes[gate][1] if gate > 0 and nodes[gate][0] == ALL else (gate,)

    @functools.cache
    def noise(node: int) -> set[int]:
        """The latest choice of each of a gate's terms. The values of one variable share some."""
        terms = [(node,)] if nodes[node][0] == LEAF else map(parts, nodes[node][1] if nodes[node][0] == ANY else [node])
        leaves = ([nodes[abs(part)][1][0] for part in term if nodes[abs(part)][0] == LEAF] for term in terms)
        return {max(choices) for choices in leaves if choices}

    for kind, inputs in nodes:
        if kind == ANY and len(inputs) > _WIDE:
            terms = [[abs(part) for part in parts(gate) if nodes[abs(part)][0] != LEAF] for gate in inputs]
            variables, seen = 0, set[int]()
            for node in {node for term in terms for node in term}:
                variables += seen.isdisjoint(noise(node))
                seen |= noise(node)
            if variables > max(_WIDE, 2 * max(map(len, terms))):
                return True
    return False
