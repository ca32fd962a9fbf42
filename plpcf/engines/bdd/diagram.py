"""Building ordered binary decision diagrams of a circuit's gates."""

from __future__ import annotations

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from plpcf.circuit.equations import Equation, derivable
from plpcf.circuit.gates import ALL, ALWAYS, ANY, AT_LEAST, LEAF, NEVER, Circuit, Gate, Kind
from plpcf.circuit.thresholds import Unfolding
from plpcf.engines.bdd.library import BCDDFunction, BCDDManager, BooleanOperator, DDMemoryError
from plpcf.engines.bdd.order import Order
from plpcf.engines.bdd.runner import Runner
from plpcf.engines.forms import TooLarge

Function = BCDDFunction
Result = TypeVar("Result")

_AMPLE_CACHE = 1 << 19  # With a tight cache, one operation can take minutes without using up any nodes.
_PATIENCE, _SLOWEST_NODES_PER_SECOND = 5, 10**6
_SMALL_EVIDENCE = 200  # Nodes. It adds little to a function, and may rule out most of it.


class Diagram:
    """The gates under `roots` as functions of the choices. A choice's value is written in binary."""

    def __init__(self, circuit: Circuit, roots: Sequence[Gate], max_nodes: int, order: Order) -> None:
        self.circuit = circuit
        self.max_nodes = max_nodes
        self.bits: dict[int, range] = {}
        self.choice_at: list[int] = []
        for choice in order(circuit, roots):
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
        self._last_level = {ALWAYS: 0, NEVER: 0}
        self._given: Function | None = None  # Evidence outside which each new disjunction is false.
        self._unfoldings: dict[Hashable, Unfolding[Function]] = {}

    def run(self, job: Callable[[Diagram], Result]) -> Result:
        """Do all work on the diagram in here, and call `beat` between its steps."""
        try:
            return self._runner.run(lambda: job(self))
        except DDMemoryError:
            raise TooLarge(f"the decision diagram needs more than {self.max_nodes:,} nodes") from None

    @property
    def built(self) -> int:
        """How many gates have their function so far."""
        return len(self._functions) // 2

    def functions(self, gates: Sequence[Gate]) -> list[Function]:
        functions, circuit = self._functions, self.circuit
        for node in circuit.cone(gate for gate in gates if gate not in functions):
            if node in functions:
                continue
            kind, inputs = circuit.nodes[node]
            if kind == LEAF:
                self._define(node, self.leaf(*inputs), self.bits[inputs[0]].stop)
            elif node in circuit.cycles:
                self._iterate(circuit.equations(circuit.cycles[node]))
            else:
                ordered = sorted(inputs, key=self._last_level.__getitem__)
                function = self._threshold(node) if kind == AT_LEAST else self._combine(kind, ordered)
                if kind == ANY and self._given is not None:
                    function &= self._given
                self._define(node, function, self._last_level[ordered[-1]])
        return [functions[gate] for gate in gates]

    def _define(self, node: int, function: Function, last_level: int) -> None:
        self._functions[node], self._functions[-node] = function, ~function
        self._last_level[node] = self._last_level[-node] = last_level

    def _combine(self, kind: Kind, gates: Iterable[Gate]) -> Function:
        parts = [self._functions[gate] for gate in gates]
        return self._pairwise(operator.and_ if kind == ALL else operator.or_, parts)

    def _threshold(self, node: int) -> Function:
        """The terms are decided in the diagram's own order, so that each step only adds to the top of it."""
        inputs = self.circuit.nodes[node].inputs
        amounts, bound = self.circuit.thresholds[node]
        if (inputs, amounts) not in self._unfoldings:
            ordered = sorted(zip(inputs, amounts, strict=True), key=lambda term: self._last_level[term[0]])
            terms = [(self._functions[gate], amount) for gate, amount in ordered]
            never, always = self._functions[NEVER], self._functions[ALWAYS]
            self._unfoldings[inputs, amounts] = Unfolding(terms, self._decide, never, always)
        return self._unfoldings[inputs, amounts].at_least(bound)

    def _decide(self, term: Function, if_true: Function, if_false: Function) -> Function:
        self.beat()
        return term.ite(if_true, if_false)

    def _iterate(self, equations: dict[int, Equation]) -> None:
        """A cycle's least fixed point: from false, recompute until nothing changes (Vlasselaer et al. 2015).

        Equal functions are one object here, so the end is seen at once, long before gates could be sure of it.
        """
        last_level = max(self._last_level[equation.gate] for equation in equations.values())
        users = defaultdict(list)
        for node, equation in equations.items():
            self._define(node, self._functions[NEVER], last_level)
            for used in equation.unknowns:
                users[used].append(node)
        order, stale = derivable(equations), set(equations)
        while stale:
            for node in filter(stale.__contains__, order):
                stale.remove(node)
                function = self._combine(*self.circuit.nodes[node])
                if function != self._functions[node]:
                    self._define(node, function, last_level)
                    stale.update(users[node])

    def assume(self, evidence: Function) -> None:
        """From here on, gates only matter where the evidence holds, so whatever it rules out can be false."""
        if not evidence.valid() and evidence.node_count() <= _SMALL_EVIDENCE:
            self._given = evidence

    def all(self, functions: Iterable[Function]) -> Function:
        return self._pairwise(operator.and_, [self.manager.true(), *functions])

    def any(self, functions: Iterable[Function]) -> Function:
        return self._pairwise(operator.or_, [self.manager.false(), *functions])

    def _pairwise(self, combine: Callable[[Function, Function], Function], parts: list[Function]) -> Function:
        self.beat()
        while len(parts) > 2:
            unpaired = parts[-1:] if len(parts) % 2 else []
            parts = [*map(combine, parts[::2], parts[1::2]), *unpaired]
            self.beat()
        return functools.reduce(combine, parts)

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
