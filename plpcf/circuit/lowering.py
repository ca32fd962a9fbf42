"""From any circuit to plain gates: ALL, ANY and LEAF, with no cycles."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from plpcf.base.errors import LimitError, OutOfTime
from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALWAYS, AT_LEAST, LEAF, NEVER, Circuit, Gate
from plpcf.circuit.simplify import Problem

if TYPE_CHECKING:
    from plpcf.circuit.thresholds import Unfolding

# What breaking a cycle may cost, for each of its nodes, and still count as cheap.
_GATES_PER_NODE = 20
_QUICK_GATES, _GATES_PER_SPARSE_NODE = 100_000, 3


def lower(problem: Problem, max_gates: int, keep_counts: bool = False) -> Problem:
    """An equivalent problem in the same circuit, over the same choices, with only plain gates under it."""
    circuit, evidence, queries = problem
    gates = lower_gates(circuit, [*evidence, *queries], max_gates, keep_counts)
    return Problem(circuit, gates[: len(evidence)], gates[len(evidence) :])


def with_sparse_cycles_broken(problem: Problem) -> Problem:
    """The problem with no cycles, if that is cheap, since every engine then does better. Otherwise it is unchanged."""
    circuit, evidence, queries = problem
    if not circuit.cycles:
        return problem
    size = sum(node in circuit.cycles for node in circuit.cone([*evidence, *queries]))
    budget = min(_GATES_PER_NODE * size, _QUICK_GATES + _GATES_PER_SPARSE_NODE * size)
    try:
        return lower(problem, budget, keep_counts=True)
    except OutOfTime:
        raise
    except LimitError:
        return problem


def lower_gates(circuit: Circuit, gates: Sequence[Gate], max_gates: int, keep_counts: bool = False) -> list[Gate]:
    """A plain gate for each of these, or a `LimitError` as soon as that takes more than `max_gates` new ones."""
    if not circuit.cycles and (keep_counts or not circuit.thresholds):
        return list(gates)
    parts = list(circuit.components(gates))
    lowering = _Lowering(circuit, _read_from_outside(circuit, parts, gates), max_gates, keep_counts)
    for component in parts:
        lowering.add(component)
    return [lowering.gates[gate] for gate in gates]


def _read_from_outside(circuit: Circuit, components: Iterable[Sequence[int]], roots: Iterable[Gate]) -> set[int]:
    """The nodes that are roots, or inputs of another component."""
    found = set(map(abs, roots))
    for component in components if circuit.cycles else ():
        for node in component:
            kind, inputs = circuit.nodes[node]
            if kind != LEAF:
                found.update(abs(gate) for gate in inputs if gate not in component)
    return found


class _Lowering:
    def __init__(self, circuit: Circuit, wanted: set[int], max_gates: int, keep_counts: bool) -> None:
        self.gates = {ALWAYS: ALWAYS, NEVER: NEVER}
        self._circuit, self._wanted, self._max_gates, self._keep_counts = circuit, wanted, max_gates, keep_counts
        self._spent = 0
        self._unfoldings: dict[Hashable, Unfolding[Gate]] = {}

    def add(self, component: Sequence[int]) -> None:
        circuit, first = self._circuit, component[0]
        kind = circuit.nodes[first].kind
        if len(component) > 1:
            from plpcf.circuit.breaking import break_cycle

            equations = circuit.equations(component, self.gates)
            lowered = break_cycle(circuit, equations, self._wanted.intersection(component), self._spend)
        elif kind == AT_LEAST and not self._keep_counts:
            lowered = {first: self._threshold(first)}
        else:
            lowered = {first: first} if kind == LEAF else circuit.copy(circuit, component, self.gates)
        for node, gate in lowered.items():
            self.gates[node], self.gates[-node] = gate, -gate

    def _threshold(self, node: int) -> Gate:
        from plpcf.circuit.thresholds import Unfolding

        inputs = self._circuit.nodes[node].inputs
        amounts, bound = self._circuit.thresholds[node]
        if (inputs, amounts) not in self._unfoldings:
            # The last term is decided first, so that the running total follows the order of the causes.
            terms = [(self.gates[gate], amount) for gate, amount in zip(inputs, amounts, strict=True)][::-1]
            self._unfoldings[inputs, amounts] = Unfolding(terms, self._decide, NEVER, ALWAYS)
        return self._unfoldings[inputs, amounts].at_least(bound)

    def _decide(self, term: Gate, if_true: Gate, if_false: Gate) -> Gate:
        self._spend(2)
        return self._circuit.any([self._circuit.both(term, if_true), if_false])

    def _spend(self, gates: int) -> None:
        check_time()
        self._spent += gates
        if self._spent > self._max_gates:
            message = f"spelling out the cycles and counts takes more gates than the limit of {self._max_gates}"
            raise LimitError.passed(message, "max_ground")
