"""A cycle, replaced by acyclic gates for its least fixed point.

Its equations are solved like a linear system, by eliminating the cheapest unknown first. A sparse cycle therefore stays
sparse, where unrolling would square its size.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from plpcf.circuit.equations import Equation
from plpcf.circuit.gates import ALL, ALWAYS, NEVER, Circuit, Gate

# A disjunction of products. Each is a set of unknowns, with a gate that must hold beside them.
Products = dict[frozenset[int], Gate]

_CONSTANT: frozenset[int] = frozenset()
_MAX_PRODUCTS_PER_UNKNOWN = 4  # Products of unknowns can multiply. Past this, the rest of the system is iterated.
_MAX_KEPT_TO_LAST = 4  # Keeping more unknowns to the last would make a sparse system dense.


def break_cycle(
    circuit: Circuit, equations: Mapping[int, Equation], wanted: Collection[int], spend: Callable[[int], None]
) -> dict[int, Gate]:
    """An acyclic gate for each unknown. `spend` is told of the work as it is done, and may raise.

    If only a few are `wanted`, they are eliminated last, so that their gates need none of the others'.
    """
    return _System(circuit, equations, wanted if len(wanted) <= _MAX_KEPT_TO_LAST else (), spend).solve()


class _System:
    def __init__(
        self, circuit: Circuit, equations: Mapping[int, Equation], last: Collection[int], spend: Callable[[int], None]
    ) -> None:
        self._circuit, self._last, self._spend = circuit, last, spend
        self._open = {unknown: self._products(equation) for unknown, equation in equations.items()}
        self._users: dict[int, set[int]] = defaultdict(set)
        for unknown, products in self._open.items():
            for used in _unknowns(products):
                self._users[used].add(unknown)

    def solve(self) -> dict[int, Gate]:
        eliminated: dict[int, Products] = {}
        queue = sorted((self._cost(unknown), unknown) for unknown in self._open)
        while queue:
            cost, unknown = heapq.heappop(queue)
            if unknown not in self._open or cost != self._cost(unknown):
                continue
            if len(self._open[unknown]) > _MAX_PRODUCTS_PER_UNKNOWN * len(self._open):
                break
            eliminated[unknown], neighbours = self._eliminate(unknown)
            for neighbour in neighbours:
                heapq.heappush(queue, (self._cost(neighbour), neighbour))
        gates = self._iterate()
        for unknown, products in reversed(eliminated.items()):
            gates[unknown] = self._evaluate(products, gates)
        return gates

    def _cost(self, unknown: int) -> tuple[bool, int]:
        return unknown in self._last, sum(map(len, self._open[unknown])) * len(self._users[unknown])

    def _eliminate(self, unknown: int) -> tuple[Products, set[int]]:
        """Put an unknown's definition in its place everywhere. Gives that, and the unknowns whose cost changed."""
        # In a least fixed point nothing supports itself.
        value = {product: gate for product, gate in self._open.pop(unknown).items() if unknown not in product}
        inputs = _unknowns(value)
        users = {user for user in self._users.pop(unknown) if user in self._open}
        for user in sorted(users):
            self._open[user] = self._substitute(user, unknown, value)
        for used in inputs:
            self._users[used] |= users
            self._users[used].discard(unknown)
        return value, users.union(used for used in inputs if used in self._open)

    def _products(self, equation: Equation) -> Products:
        kind, unknowns, gate = equation
        if kind == ALL:
            return self._collect([(frozenset(unknowns), gate)])
        return self._collect([(_CONSTANT, gate), *((frozenset([unknown]), ALWAYS) for unknown in unknowns)])

    def _substitute(self, user: int, unknown: int, value: Products) -> Products:
        terms = [(product, gate) for product, gate in self._open[user].items() if unknown not in product]
        for product, gate in self._open[user].items():
            if unknown in product:
                rest = product - {unknown}
                self._spend(len(value))
                terms += [
                    (rest | more, self._circuit.both(gate, factor))
                    for more, factor in value.items()
                    if user not in more
                ]
        return self._collect(terms)

    def _collect(self, terms: Iterable[tuple[frozenset[int], Gate]]) -> Products:
        products: Products = {}
        for product, gate in terms:
            if gate != NEVER:
                products[product] = self._circuit.any([products[product], gate]) if product in products else gate
        return {_CONSTANT: ALWAYS} if products.get(_CONSTANT) == ALWAYS else products

    def _iterate(self) -> dict[int, Gate]:
        """Each round that changes anything makes another unknown true, so as many rounds as unknowns suffice."""
        self._spend(len(self._open) * sum(map(len, self._open.values())))
        gates = dict.fromkeys(self._open, NEVER)
        for _ in self._open:
            for unknown, products in self._open.items():
                gates[unknown] = self._evaluate(products, gates)
        return gates

    def _evaluate(self, products: Products, gates: Mapping[int, Gate]) -> Gate:
        terms = [self._circuit.all([gate, *map(gates.__getitem__, product)]) for product, gate in products.items()]
        return self._circuit.any(terms)


def _unknowns(products: Products) -> frozenset[int]:
    return _CONSTANT.union(*products)
