"""Building ordered binary decision diagrams of a circuit's gates."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.util import BooleanOperator, DDMemoryError

from plpcf.base.options import Options
from plpcf.circuit.gates import ALL, ALWAYS, LEAF, NEVER, Circuit, Gate
from plpcf.engines import TooLarge
from plpcf.engines.native import Runner
from plpcf.engines.order import choice_order

Function = BCDDFunction
Result = TypeVar("Result")

_BYTES_PER_NODE = 80
_AMPLE_CACHE = 1 << 19  # With a tight cache, one operation can take minutes without using up any nodes.
_PATIENCE, _SLOWEST_NODES_PER_SECOND = 5, 10**6
_SMALL_EVIDENCE = 2000  # Nodes. Testing every gate against larger evidence costs more than it saves.


def capacity(options: Options) -> int:
    return min(options.max_memory * 10**6 // _BYTES_PER_NODE, 2**31 - 2)


class Diagram:
    """The gates under `roots` as functions of the choices. A choice's value is written in binary."""

    def __init__(self, circuit: Circuit, roots: Sequence[Gate], max_nodes: int, is_eager: bool) -> None:
        self.circuit = circuit
        self.max_nodes = max_nodes
        self.bits: dict[int, range] = {}
        self.choice_at: list[int] = []
        for choice in choice_order(circuit, roots, is_eager):
            first, count = len(self.choice_at), (len(circuit.choices[choice]) - 1).bit_length()
            self.bits[choice] = range(first, first + count)
            self.choice_at += [choice] * count
        cache = max(min(2 * max_nodes, _AMPLE_CACHE), max_nodes // 8, 16)
        self._runner = Runner(len(self.choice_at), _PATIENCE + max_nodes / _SLOWEST_NODES_PER_SECOND)
        self.beat = self._runner.beat
        with self._runner.small_stacks():
            self.manager = BCDDManager(max(max_nodes, 16), cache, 1)
        self.manager.add_vars(len(self.choice_at))
        self._functions = {ALWAYS: self.manager.true(), NEVER: self.manager.false()}
        self._last_level = {ALWAYS: 0}

    def run(self, job: Callable[[Diagram], Result]) -> Result:
        """Do all work on the diagram in here, and call `beat` between its steps."""
        try:
            return self._runner.run(lambda: job(self))
        except DDMemoryError:
            raise TooLarge(f"the decision diagram needs more than {self.max_nodes:,} nodes") from None

    def functions(self, gates: Sequence[Gate]) -> list[Function]:
        functions, last_level = self._functions, self._last_level
        for node in self.circuit.cone(gate for gate in gates if gate not in functions):
            if node in functions:
                continue
            kind, inputs = self.circuit.nodes[node]
            if kind == LEAF:
                function, last_level[node] = self.leaf(*inputs), self.bits[inputs[0]].stop
            else:
                ordered = sorted(inputs, key=lambda gate: last_level[abs(gate)])
                parts = [functions[gate] for gate in ordered]
                function = self._pairwise(operator.and_ if kind == ALL else operator.or_, parts)
                last_level[node] = last_level[abs(ordered[-1])]
            functions[node], functions[-node] = function, ~function
        return [functions[gate] for gate in gates]

    def assume(self, evidence: Function, gates: Sequence[Gate]) -> None:
        """From here on, `gates` only matter where the evidence holds, so whatever it rules out can be false."""
        if evidence.valid() or evidence.node_count() > _SMALL_EVIDENCE:
            return
        functions, nodes = self._functions, self.circuit.nodes
        new = [nodes[node] for node in self.circuit.cone(gates) if node not in functions]
        for node in {abs(gate) for kind, inputs in new if kind != LEAF for gate in inputs if gate in functions}:
            if nodes[node][0] != LEAF and not (functions[node] & evidence).satisfiable():
                functions[node], functions[-node] = functions[NEVER], functions[ALWAYS]

    def all(self, functions: Iterable[Function]) -> Function:
        return self._pairwise(operator.and_, [self.manager.true(), *functions])

    def any(self, functions: Iterable[Function]) -> Function:
        return self._pairwise(operator.or_, [self.manager.false(), *functions])

    def _pairwise(self, combine: Callable[[Function, Function], Function], parts: list[Function]) -> Function:
        while len(parts) > 1:
            self.beat()
            parts = [*map(combine, parts[::2], parts[1::2]), *parts[len(parts) & ~1 :]]
        return parts[0]

    def leaf(self, choice: int, value: int) -> Function:
        """The codes past the last value also mean the last value."""
        is_last = value == len(self.circuit.choices[choice]) - 1
        function = self._functions[ALWAYS]
        for place, bit in enumerate(reversed(self.bits[choice])):
            if value >> place & 1:
                function = self.manager.var(bit) & function
            else:
                function = self.manager.var(bit) | function if is_last else self.manager.not_var(bit) & function
        return function


def for_some(bits: Function, left: Function, right: Function) -> Function:
    """Whether some setting of the bits makes both functions true."""
    return left.apply_exists(BooleanOperator.AND, right, bits)
