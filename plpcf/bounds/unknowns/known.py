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

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.space import Space
from plpcf.circuit.gates import ALL, ANY, LEAF, Circuit, Gate
from plpcf.circuit.simplify import Problem, simplify
from plpcf.circuit.weights import Row, Unknown, Weight
from plpcf.syntax.terms import Struct
from plpcf.transform import Twin
from plpcf.transform.mechanisms import atoms_of

Queries = int  # A set of positions, as bits.
Use = tuple[Row, frozenset[Gate]]  # A row matters only where these gates all hold.

_MAX_USES = 600
_MAX_DEPTH = 12


class KnownTables:
    def __init__(self, problem: Problem, twin: Twin, space: Space) -> None:
        self._problem = problem = simplify(problem, propagate=False)
        self._every: Queries = (1 << max(1, len(problem.queries))) - 1
        self._weights: dict[Row, tuple[Fraction, ...]] = {}
        for row in filter(None, map(_row, problem.circuit.choices)):
            if len(space.mechanisms[row.variable].group) == 1 and (weights := space.known_weights(row)):
                self._weights[row] = weights
        moved = {
            variable
            for variable in {row.variable for row in self._weights}
            for parent in space.mechanisms[variable].parents
            if any(world.changes(atom) for world in twin.worlds.values() for atom in atoms_of(parent, twin.model))
        }
        exclusion = _Exclusion(problem.circuit)
        # For each mechanism, pairs of sets of queries that read different rows of it at once.
        self._clashes = {variable: self._clashes_in(uses, exclusion) for variable, uses in self._uses(moved).items()}

    def problems(self) -> Iterator[tuple[list[int], Problem]]:
        """The queries' positions in groups, each with its problem, in which there are numbers wherever possible."""
        circuit, evidence, queries = self._problem
        for group in self._groups():
            positions = [at for at in range(len(queries)) if group >> at & 1]
            problem = simplify(Problem(circuit, evidence, [queries[at] for at in positions]), propagate=False)
            unknown = self._clashing(group)
            for choice, row in enumerate(map(_row, problem.circuit.choices)):
                if row in self._weights and row.variable not in unknown:
                    problem.circuit.choices[choice] = self._weights[row]
            yield positions, problem

    def _groups(self) -> list[Queries]:
        """The queries that clash by themselves come last. The others share a group if that makes no clash."""
        groups, hard = list[Queries](), 0
        for query in (1 << at for at in range(self._every.bit_length())):
            if self._clashing(query):
                hard |= query
            else:
                at = next((at for at, group in enumerate(groups) if not self._clashing(group | query)), len(groups))
                groups[at : at + 1] = [sum(groups[at : at + 1]) | query]
        return groups + [hard] * bool(hard)

    def _clashing(self, group: Queries) -> set[Struct]:
        found = self._clashes.items()
        return {variable for variable, pairs in found if any(one & group and other & group for one, other in pairs)}

    def _uses(self, variables: set[Struct]) -> dict[Struct, dict[Use, Queries]]:
        """Where the rows of these mechanisms are read, and for which queries."""
        circuit, evidence, queries = self._problem
        uses: dict[Struct, dict[Use, Queries]] = defaultdict(lambda: defaultdict(int))
        readers: dict[int, Queries] = defaultdict(int)

        def read(gate: Gate, siblings: tuple[Gate, ...], by: Queries) -> None:
            readers[abs(gate)] |= by
            kind, inputs = circuit.nodes[abs(gate)]
            if kind == LEAF and (row := _row(circuit.choices[inputs[0]])) and row.variable in variables:
                uses[row.variable][row, frozenset(siblings) - {gate}] |= by

        for position, gate in enumerate([*queries, *evidence]):
            read(gate, (), 1 << position if position < len(queries) else self._every)
        for node in reversed(range(len(circuit.nodes) if variables else 0)):
            kind, inputs = circuit.nodes[node]
            for gate in inputs if kind != LEAF and readers[node] else ():
                read(gate, inputs if kind == ALL else (), readers[node])
        return uses

    def _clashes_in(self, uses: dict[Use, Queries], exclusion: _Exclusion) -> set[tuple[Queries, Queries]]:
        check_time()
        if len(uses) > _MAX_USES:
            return {(functools.reduce(operator.or_, uses.values()),) * 2}
        found = set()
        for ((row, guard), one), ((other_row, other_guard), other) in itertools.combinations(uses.items(), 2):
            if (one, other) not in found and row != other_row and not exclusion.of_terms(guard, other_guard):
                found.add((one, other))
        return found


class _Exclusion:
    """Proofs that two gates never hold together, of the kind that the values of one variable have."""

    def __init__(self, circuit: Circuit) -> None:
        self._nodes = circuit.nodes
        self._known: dict[tuple[Gate, Gate], bool] = {}

    def of_terms(self, term: frozenset[Gate], other: frozenset[Gate], depth: int = 0) -> bool:
        return any(self._of_gates(left, right, depth) for left in term - other for right in other - term)

    def _of_gates(self, one: Gate, other: Gate, depth: int) -> bool:
        if one == -other:
            return True
        if (pair := (min(one, other), max(one, other))) not in self._known:
            (kind, inputs), (other_kind, other_inputs) = self._nodes[abs(one)], self._nodes[abs(other)]
            if kind == other_kind == LEAF:
                return pair[0] > 0 and one != other and inputs[0] == other_inputs[0]
            if depth > _MAX_DEPTH:
                return False
            self._known[pair] = False
            terms = itertools.product(self._terms(one), self._terms(other))
            self._known[pair] = all(self.of_terms(left, right, depth + 1) for left, right in terms)
        return self._known[pair]

    def _terms(self, gate: Gate) -> list[frozenset[Gate]]:
        """A gate as a disjunction of conjunctions."""
        nodes = self._nodes
        terms = nodes[gate][1] if gate > 0 and nodes[gate][0] == ANY else [gate]
        return [frozenset(nodes[term][1] if term > 0 and nodes[term][0] == ALL else [term]) for term in terms]


def _row(weights: tuple[Weight, ...]) -> Row | None:
    return weights[0].of if type(weights[0]) is Unknown and type(weights[0].of) is Row else None
