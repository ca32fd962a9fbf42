"""A mechanism whose table is known is as good as precise, as long as a question reads one of its rows at a time.

That holds within one world, so the marginals and the causal effects of a large network can go to any engine.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.circuit.gates import ALL, ANY, LEAF, Circuit, Gate
from plpcf.circuit.simplify import Problem, simplify
from plpcf.circuit.weights import Row, Unknown, Weight
from plpcf.syntax.terms import Struct

Queries: TypeAlias = int  # A set of positions, as bits.

_MAX_USES = 600
_MAX_DEPTH = 12


class _Use(NamedTuple):
    row: Row
    guard: frozenset[Gate]  # The row matters only where these gates all hold.


class _Clash(NamedTuple):
    """Two sets of queries that read different rows of one mechanism at once."""

    one: Queries
    other: Queries


class KnownTables:
    def __init__(self, problem: Problem, moved: set[Struct], space: ModelSpace) -> None:
        """The problem has only plain gates. `moved` are the mechanisms whose parents may differ between worlds."""
        self._problem = simplify(problem, propagate=False)
        self._every: Queries = (1 << max(1, len(problem.queries))) - 1
        self._weights: dict[Row, tuple[Fraction, ...]] = {}
        for row in filter(None, map(row_of, self._problem.circuit.choices)):
            if len(space.mechanisms[row.variable].group) == 1 and (weights := space.known_weights(row)):
                self._weights[row] = weights
        exclusion = _Exclusion(self._problem.circuit)
        uses = self._uses(moved & {row.variable for row in self._weights})
        self._clashes = {variable: _clashes_in(own, exclusion) for variable, own in uses.items()}

    def problems(self) -> Iterator[tuple[list[int], Problem]]:
        """The queries' positions in groups, each with its problem, in which there are numbers wherever possible."""
        circuit, evidence, queries = self._problem
        for group in self._groups():
            positions = [at for at in range(len(queries)) if group >> at & 1]
            problem = simplify(Problem(circuit, evidence, [queries[at] for at in positions]), propagate=False)
            unknown = self._clashing(group)
            for choice, row in enumerate(map(row_of, problem.circuit.choices)):
                if row in self._weights and row.variable not in unknown:
                    problem.circuit.choices[choice] = self._weights[row]
            yield positions, problem

    def _groups(self) -> list[Queries]:
        """The queries that clash by themselves come last. The others share a group if that makes no clash."""
        groups: list[Queries] = []
        hard: Queries = 0
        for query in (1 << at for at in range(self._every.bit_length())):
            if self._clashing(query):
                hard |= query
                continue
            for at, group in enumerate(groups):
                if not self._clashing(group | query):
                    groups[at] |= query
                    break
            else:
                groups.append(query)
        return [*groups, hard] if hard else groups

    def _clashing(self, group: Queries) -> set[Struct]:
        found = self._clashes.items()
        return {variable for variable, pairs in found if any(one & group and other & group for one, other in pairs)}

    def _uses(self, variables: set[Struct]) -> dict[Struct, dict[_Use, Queries]]:
        """Where the rows of these mechanisms are read, and for which queries."""
        if not variables:
            return {}
        circuit, evidence, queries = self._problem
        uses: dict[Struct, dict[_Use, Queries]] = defaultdict(lambda: defaultdict(int))
        readers: dict[int, Queries] = defaultdict(int)

        def read(gate: Gate, siblings: tuple[Gate, ...], by: Queries) -> None:
            readers[abs(gate)] |= by
            kind, inputs = circuit.nodes[abs(gate)]
            if kind == LEAF and (row := row_of(circuit.choices[inputs[0]])) and row.variable in variables:
                uses[row.variable][_Use(row, frozenset(siblings) - {gate})] |= by

        for position, gate in enumerate(queries):
            read(gate, (), 1 << position)
        for gate in evidence:
            read(gate, (), self._every)
        for node in reversed(range(len(circuit.nodes))):
            kind, inputs = circuit.nodes[node]
            if kind != LEAF and readers[node]:
                for gate in inputs:
                    read(gate, inputs if kind == ALL else (), readers[node])
        return uses


def row_of(weights: tuple[Weight, ...]) -> Row | None:
    """The row of a mechanism that a choice stands for, if any."""
    return weights[0].of if type(weights[0]) is Unknown and type(weights[0].of) is Row else None


def _clashes_in(uses: dict[_Use, Queries], exclusion: _Exclusion) -> set[_Clash]:
    check_time()
    if len(uses) > _MAX_USES:
        readers = functools.reduce(operator.or_, uses.values())
        return {_Clash(readers, readers)}
    found = set()
    for (use, readers), (other, other_readers) in itertools.combinations(uses.items(), 2):
        clash = _Clash(readers, other_readers)
        if clash not in found and use.row != other.row and not exclusion.of_terms(use.guard, other.guard):
            found.add(clash)
    return found


class _Exclusion:
    """Proofs that two gates never hold together, of the kind that the values of one variable have."""

    def __init__(self, circuit: Circuit) -> None:
        self._nodes = circuit.nodes
        self._known: dict[frozenset[Gate], bool] = {}

    def of_terms(self, term: frozenset[Gate], other: frozenset[Gate], depth: int = 0) -> bool:
        return any(self._of_gates(left, right, depth) for left in term - other for right in other - term)

    def _of_gates(self, one: Gate, other: Gate, depth: int) -> bool:
        if one == -other:
            return True
        pair = frozenset((one, other))
        if pair not in self._known:
            node, other_node = self._nodes[abs(one)], self._nodes[abs(other)]
            if node.kind == other_node.kind == LEAF:
                return min(pair) > 0 and one != other and node.inputs[0] == other_node.inputs[0]
            if depth > _MAX_DEPTH:
                return False
            self._known[pair] = False
            terms = itertools.product(self._terms(one), self._terms(other))
            self._known[pair] = all(self.of_terms(left, right, depth + 1) for left, right in terms)
        return self._known[pair]

    def _terms(self, gate: Gate) -> list[frozenset[Gate]]:
        """A gate as a disjunction of conjunctions."""
        return [frozenset(self._inputs(term, ALL)) for term in self._inputs(gate, ANY)]

    def _inputs(self, gate: Gate, kind: int) -> tuple[Gate, ...]:
        return self._nodes[gate].inputs if gate > 0 and self._nodes[gate].kind == kind else (gate,)
