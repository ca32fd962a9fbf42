"""One attempt to compile a problem into a decision diagram."""

from __future__ import annotations

from plpcf.circuit.gates import Circuit, Gate
from plpcf.circuit.simplify import Reduction
from plpcf.engines.bdd.attempts import Attempt, Progress, Stalled, nodes_to_finish
from plpcf.engines.bdd.diagram import Diagram
from plpcf.engines.bdd.reading import form_of
from plpcf.engines.forms import Form, Report, TooLarge


def compile_diagram(original: Circuit, simple: Reduction, attempt: Attempt, capacity: int, report: Report) -> Form:
    circuit, evidence, queries = simple.problem

    def job(diagram: Diagram) -> Form:
        observed = diagram.all(diagram.functions(evidence))
        diagram.assume(observed)
        joints = [diagram.all([observed, query]) for query in diagram.functions(queries)]
        form = form_of(diagram, [observed, *joints], original, simple.sources)
        report(f"{diagram.manager.num_inner_nodes()} nodes")
        return form

    diagram = Diagram(circuit, [*queries, *evidence], attempt.max_nodes, attempt.order)
    watch = _Watch(diagram, attempt, [*queries, *evidence], capacity)
    try:
        return diagram.run(job)
    except TooLarge as reason:
        report(f"{diagram.built} gates built")
        raise Stalled(reason, Progress(watch.nodes, diagram.built)) from None
    finally:
        watch.leave()


class _Watch:
    """Looks at a diagram between its steps, and ends it early if it is not on course to fit."""

    def __init__(self, diagram: Diagram, attempt: Attempt, roots: list[Gate], capacity: int) -> None:
        self._diagram, self._attempt, self._capacity, self._beat = diagram, attempt, capacity, diagram.beat
        self.nodes = attempt.max_nodes  # Those that did not suffice.
        if attempt.blind_nodes < attempt.max_nodes:
            self._gates = len(diagram.circuit.cone(roots))
            self._marks = [Progress(0, 0)]  # Each has twice the nodes of the one before.
            diagram.beat = self._look

    def leave(self) -> None:
        """Without this, a cycle of references would keep the diagram in memory."""
        self._diagram.beat = self._beat

    def _look(self) -> None:
        self._beat()
        nodes = self._diagram.manager.approx_num_inner_nodes()
        if nodes > 2 * self._marks[-1].nodes:
            self._marks.append(Progress(nodes, self._diagram.built))
        if nodes > self._attempt.blind_nodes:
            now = Progress(nodes, self._diagram.built)
            if nodes_to_finish(self._marks[-2], now, self._gates) > self._capacity:
                self.nodes = nodes
                raise TooLarge(f"the decision diagram is on course for more than {self._capacity:,} nodes")
