"""Cycles in a circuit, replaced by acyclic gates for their least fixed point.

Each node on a cycle is an unknown in a system of monotone equations, which is solved like a linear system, by
eliminating the cheapest unknown first. A sparse cycle therefore stays sparse, where unrolling would square its size.
"""

from __future__ import annotations

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable

from plpcf.base.errors import Error, LimitError, Span
from plpcf.base.graphs import components
from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALL, ALWAYS, ANY, NEVER, PENDING, Circuit, Gate
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct

# A disjunction of terms. Each is a set of unknowns, with a gate that must hold beside them.
Equation = dict[frozenset[int], Gate]

_CONSTANT: frozenset[int] = frozenset()
_MAX_TERMS_PER_UNKNOWN = 4  # Products of unknowns can multiply. Past this, the rest of the system is iterated.


class Cycles:
    def __init__(self, circuit: Circuit, max_nodes: int) -> None:
        self._circuit = circuit
        self._max_nodes = max_nodes
        self._settled: dict[int, Gate] = {}
        self._atoms: dict[int, tuple[Struct, Span]] = {}
        self._ceiling = 0

    def define(self, pending: Gate, definition: Gate, atom: tuple[Struct, Span] | None = None) -> None:
        self._circuit.nodes[pending] = (PENDING, (definition,))
        if atom:
            self._atoms[pending] = atom

    def negate(self, gate: Gate) -> Gate:
        """On a cycle two negations do not cancel, so each gets a node."""
        if abs(gate) not in self._circuit.unsettled:
            return -gate
        self.define(node := self._circuit.pending(), -gate)
        return node

    def settle(self, gate: Gate) -> Gate:
        """An equivalent gate with no pending node under it. All of those must have been defined."""
        if self._is_open(abs(gate)):
            self._ceiling = len(self._circuit.nodes) + self._max_nodes
            for component in components([abs(gate)], self._open_inputs):
                kind, inputs = self._circuit.nodes[component[0]]
                if len(component) == 1 and component[0] not in map(abs, inputs):
                    self._settled[component[0]] = self._circuit.combine(kind, map(self._value, inputs))
                else:
                    self._solve(component)
        return self._value(gate)

    def _is_open(self, node: int) -> bool:
        return node in self._circuit.unsettled and node not in self._settled

    def _open_inputs(self, node: int) -> list[int]:
        return [abs(gate) for gate in self._circuit.nodes[node][1] if self._is_open(abs(gate))]

    def _value(self, gate: Gate) -> Gate:
        value = self._settled.get(abs(gate), abs(gate))
        return value if gate > 0 else -value

    def _solve(self, component: list[int]) -> None:
        unknowns = set(component)
        equations = {node: self._equation(node, unknowns) for node in sorted(component)}
        users: dict[int, set[int]] = defaultdict(set)
        for node, equation in equations.items():
            for unknown in frozenset().union(*equation):
                users[unknown].add(node)

        def cost(node: int) -> int:
            return sum(map(len, equations[node])) * len(users[node])

        queue, eliminated = sorted((cost(node), node) for node in equations), []
        while queue:
            old_cost, node = heapq.heappop(queue)
            if node not in equations or old_cost != cost(node):
                continue
            if len(equations[node]) > _MAX_TERMS_PER_UNKNOWN * len(equations):
                break
            # In a least fixed point nothing supports itself.
            equation = {term: gate for term, gate in equations.pop(node).items() if node not in term}
            eliminated.append((node, equation))
            inputs, affected = frozenset().union(*equation), users.pop(node) & equations.keys()
            for user in sorted(affected):
                equations[user] = self._substitute(equations[user], user, node, equation)
            for unknown in inputs:
                users[unknown] |= affected
                users[unknown].discard(node)
            for neighbour in (inputs | affected) & equations.keys():
                heapq.heappush(queue, (cost(neighbour), neighbour))
        self._iterate(equations)
        for node, equation in reversed(eliminated):
            self._settled[node] = self._evaluate(equation)

    def _equation(self, node: int, unknowns: set[int]) -> Equation:
        kind, inputs = self._circuit.nodes[node]
        for gate in inputs:
            if -gate in unknowns:
                raise self._negative_cycle(node, -gate, unknowns)
        inside = [gate for gate in inputs if gate in unknowns]
        outside = [self._value(gate) for gate in inputs if gate not in unknowns]
        if kind == ALL:
            return self._collect([(frozenset(inside), self._circuit.all(outside))])
        return self._collect(
            [(_CONSTANT, self._circuit.any(outside)), *((frozenset([gate]), ALWAYS) for gate in inside)]
        )

    def _substitute(self, equation: Equation, owner: int, node: int, value: Equation) -> Equation:
        terms = [(term, gate) for term, gate in equation.items() if node not in term]
        for term, gate in equation.items():
            if node in term:
                rest = term - {node}
                terms += [
                    (rest | more, self._circuit.all([gate, factor]))
                    for more, factor in value.items()
                    if owner not in more
                ]
        return self._collect(terms)

    def _collect(self, terms: Iterable[tuple[frozenset[int], Gate]]) -> Equation:
        self._check_size()
        equation: Equation = {}
        for term, gate in terms:
            if gate != NEVER:
                equation[term] = self._circuit.any([equation[term], gate]) if term in equation else gate
        return {_CONSTANT: ALWAYS} if equation.get(_CONSTANT) == ALWAYS else equation

    def _iterate(self, equations: dict[int, Equation]) -> None:
        """Each round that changes anything makes another unknown true, so as many rounds as unknowns suffice."""
        self._settled.update(dict.fromkeys(equations, NEVER))
        for _ in equations:
            self._check_size()
            for node, equation in equations.items():
                self._settled[node] = self._evaluate(equation)

    def _evaluate(self, equation: Equation) -> Gate:
        return self._circuit.combine(
            ANY, [self._circuit.all([gate, *map(self._value, term)]) for term, gate in equation.items()]
        )

    def _check_size(self) -> None:
        check_time()
        if len(self._circuit.nodes) > self._ceiling:
            raise LimitError.passed(
                f"breaking the cycles takes more gates than the limit of {self._max_nodes}", "max_ground"
            )

    def _negative_cycle(self, negating: int, negated: int, unknowns: set[int]) -> Error:
        routes, queue = {negated: [-negated]}, deque([negated])
        while negating not in routes:
            node = queue.popleft()
            for gate in self._circuit.nodes[node][1]:
                if abs(gate) in unknowns and abs(gate) not in routes:
                    routes[abs(gate)] = [*routes[node], gate]
                    queue.append(abs(gate))
        steps, sign = [], ""
        for gate in routes[negating]:
            sign += "\\+" * (gate < 0)
            if abs(gate) in self._atoms:
                steps.append((sign, *self._atoms[abs(gate)]))
                sign = ""
        _, last, span = steps[-1]
        cycle = " needs ".join(
            [key(last), sign + steps[0][0] + key(steps[0][1]), *(mark + key(atom) for mark, atom, _ in steps[1:])]
        )
        return Error(f"{key(last)} depends on itself through a negation: a negative cycle", span, cycle)
