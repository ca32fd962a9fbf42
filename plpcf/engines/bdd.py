"""Ordered binary decision diagrams. They win where the logic leaves few states to tell apart."""

from __future__ import annotations

from typing import Any

from plpcf.circuit.simplify import Problem
from plpcf.engines import Report, Ring
from plpcf.engines.diagram import Diagram, capacity  # noqa: F401
from plpcf.engines.layers import weigh_functions


def weigh(problem: Problem, ring: Ring, max_nodes: int, is_eager: bool, report: Report) -> list[Any]:
    def job(diagram: Diagram) -> list[Any]:
        evidence = diagram.all(diagram.functions(problem.evidence))
        diagram.assume(evidence, problem.queries)
        roots = [evidence, *(diagram.all([evidence, query]) for query in diagram.functions(problem.queries))]
        weights = weigh_functions(diagram, roots, lambda choice: ring(problem.circuit.choices[choice]))
        report(f"{diagram.manager.num_inner_nodes()} nodes")
        return weights

    return Diagram(problem.circuit, [*problem.queries, *problem.evidence], max_nodes, is_eager).run(job)
