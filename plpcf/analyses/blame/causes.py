"""Actual causes by Halpern's modified definition (2015), for all contexts at once.

An experiment gives the outcome as a function of context and switches, and a decision diagram quantifies the switches
away.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

from plpcf.analyses.blame.experiment import Experiment
from plpcf.analyses.blame.variables import Candidate
from plpcf.base.errors import LimitError
from plpcf.base.options import Options
from plpcf.base.progress import update
from plpcf.circuit.gates import Gate
from plpcf.engines import Element, TooLarge
from plpcf.engines.bdd.attempts import growing
from plpcf.engines.bdd.diagram import Diagram, Function, for_some
from plpcf.engines.bdd.reading import form_of
from plpcf.engines.budgets import capacity

Outcome = TypeVar("Outcome")

_DIAGRAMS_IN_MEMORY = 3
_STEPS_PER_NODE = 30  # Of the largest diagram, for all the experiments.
_ROWS_TO_JUDGE_BY = 2
_LENIENCY = 2  # Later rows may be cheaper.
_PASSES_PER_FLIP = 3
_STEPS_TO_WEIGH_A_NODE = 10


class Shares(NamedTuple):
    """The weight of the contexts in which a value is part of a cause, and the same divided by the cause's size."""

    in_a_cause: Element
    responsibility: Element


class WorkLimit:
    """Work, counted in the nodes that are made or visited. A hopeless search ends as soon as that shows."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._spent = 0

    def spend(self, work: int) -> None:
        self._require(work)
        self._spent += work

    def paced(self, rows: Sequence[Candidate]) -> Iterator[Candidate]:
        """The rows, as long as the rest can be afforded at the cost of those so far."""
        start = self._spent
        for done, row in enumerate(rows):
            if done >= _ROWS_TO_JUDGE_BY:
                self._require((self._spent - start) // done * (len(rows) - done) // _LENIENCY)
            update(f"{done:,} of {len(rows):,} rows")
            yield row

    def _require(self, work: int) -> None:
        if self._spent + work > self._most:
            raise LimitError(f"the decision diagrams together need more than {self._most:,} steps")


class CauseFinder:
    """Makes the diagrams of many experiments. An attempt that failed for one is not made for the next."""

    def __init__(self, options: Options) -> None:
        max_nodes = capacity(options) // _DIAGRAMS_IN_MEMORY
        self._attempts = growing(max_nodes)
        self.limit = WorkLimit(_STEPS_PER_NODE * max_nodes)

    def run(self, experiment: Experiment, job: Callable[[Causes], Outcome]) -> Outcome:
        measure, evidence, controls, before, after = experiment
        roots = [after, before, *evidence, *(gate for each in controls for gate in each.values)]
        roots += [gate for each in controls for gate in (each.flip, each.hold, *each.targets)]
        while True:
            attempt = self._attempts[0]
            diagram = Diagram(measure.circuit, roots, attempt.max_nodes, attempt.order)
            try:
                outcome = diagram.run(lambda diagram: job(Causes(diagram, experiment, self.limit)))
            except TooLarge:
                if len(self._attempts) == 1:
                    raise
                del self._attempts[0]
            else:
                self.limit.spend(diagram.manager.approx_num_inner_nodes())
                return outcome


class Causes:
    """`minimal` holds where the flipped variables are an actual cause, given the evidence and the outcome."""

    def __init__(self, diagram: Diagram, experiment: Experiment, limit: WorkLimit) -> None:
        measure, evidence, controls, before, after = experiment
        self.limit = limit
        self.diagram, self.controls, self.ring = diagram, controls, measure.precise_ring()
        self.evidence = diagram.all(diagram.functions(evidence))
        self.given = self.evidence & self.of(before)
        self.undone = self.of(-after) & diagram.all(
            diagram.any(map(self.of, each.targets)) for each in controls if each.targets
        )
        self._flips = sorted((self.of(each.flip) for each in controls), key=lambda flip: flip.node_level() or 0)
        self._flip_bits = self._bits(each.flip for each in controls)
        self._counters = [[diagram.manager.false()] * (len(controls) + 1)]
        witness_bits = self._bits(gate for each in controls for gate in (each.hold, *each.targets[:1]))
        self.minimal = self._minimal(self.undone.exists(witness_bits) & self.given)

    def of(self, gate: Gate) -> Function:
        return self.diagram.functions([gate])[0]

    def weigh(self, *functions: Function) -> list[Element]:
        (zero,) = self.ring((Fraction(0),))
        form = form_of(self.diagram, functions)
        self.limit.spend(_STEPS_TO_WEIGH_A_NODE * form.nodes)
        return [zero + weight for weight in form.weigh(self.ring)]

    def shares(self, row: Candidate) -> Shares:
        variable, values, flip, _, _ = next(each for each in self.controls if each.variable == row.variable)
        causes = self.minimal & self.of(flip) & self.of(values[variable.values.index(row.value)])
        left, by_size = causes.exists(self._flip_bits), list[Function]()
        nodes = causes.node_count()
        while left.satisfiable():
            self.diagram.beat()
            self.limit.spend(nodes)
            by_size.append(left & for_some(self._flip_bits, causes, self.at_most(len(by_size) + 1)))
            left &= ~by_size[-1]
        zero, *weights = self.weigh(left, *by_size)
        return Shares(sum(weights, zero), sum((weight / size for size, weight in enumerate(weights, 1)), zero))

    def at_most(self, count: int) -> Function:
        """Whether no more than `count` variables are flipped."""
        while len(self._counters) <= count + 1:
            row = [self.diagram.manager.true()]
            for flip, fewer in zip(reversed(self._flips), self._counters[-1], strict=False):
                row.append(flip.ite(fewer, row[-1]))
            self._counters.append(row)
        return self._counters[count + 1][-1]

    def choice_of(self, switch: Gate) -> int:
        return self.diagram.circuit.nodes[abs(switch)].inputs[0]

    def _minimal(self, undoes: Function) -> Function:
        """The sets of flips that undo the outcome, and of which no smaller part does."""

        def without(flip: Function, sets: Function) -> Function:
            self.diagram.beat()
            return flip & for_some(self.diagram.manager.var(flip.node_var() or 0), sets, ~flip)

        self.limit.spend(_PASSES_PER_FLIP * len(self._flips) * undoes.node_count())
        includes = undoes  # Whether some subset of the flips undoes the outcome.
        for flip in reversed(self._flips):
            includes |= without(flip, includes)
        for flip in reversed(self._flips):
            undoes &= ~without(flip, includes)
        return undoes

    def _bits(self, switches: Iterable[Gate]) -> Function:
        diagram = self.diagram
        return diagram.all(diagram.manager.var(bit) for gate in switches for bit in diagram.bits[self.choice_of(gate)])
