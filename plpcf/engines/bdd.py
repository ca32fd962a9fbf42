"""Ordered binary decision diagrams (Bryant 1986). They win where the logic leaves few states to tell apart."""

from __future__ import annotations

from plpcf.circuit.gates import Circuit
from plpcf.circuit.simplify import Reduction
from plpcf.engines import layers
from plpcf.engines.diagram import Diagram
from plpcf.engines.forms import Form, Report, TooLarge
from plpcf.engines.retries import Attempt, Stalled
from plpcf.engines.rooted import Rooted


def compile_diagram(original: Circuit, simple: Reduction, attempt: Attempt, report: Report) -> Form:
    circuit, evidence, queries = simple.problem

    def job(diagram: Diagram) -> Form:
        observed = diagram.all(diagram.functions(evidence))
        diagram.assume(observed, queries)
        joints = [diagram.all([observed, query]) for query in diagram.functions(queries)]
        program, roots = layers.read(diagram, [observed, *joints], simple.sources)
        report(f"{diagram.manager.num_inner_nodes()} nodes")
        return Rooted(original, program, roots)

    diagram = Diagram(circuit, [*queries, *evidence], attempt.max_nodes, attempt.is_eager)
    try:
        return diagram.run(job)
    except TooLarge as reason:
        raise Stalled(reason, diagram.built) from None
