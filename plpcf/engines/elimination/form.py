"""The form that variable elimination compiles: tables, and the steps that multiply them and sum their variables out."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from plpcf.circuit.gates import Circuit, Gate
from plpcf.circuit.weights import Weight
from plpcf.engines.branching import Branching, Viterbi, WeightsOf
from plpcf.engines.elimination.lists import on_lists
from plpcf.engines.elimination.schedule import Schedule, has_room
from plpcf.engines.elimination.steps import Steps
from plpcf.engines.elimination.tables import Tables
from plpcf.engines.forms import Form, TooLarge
from plpcf.engines.rings import Element, Ring, decimals

if TYPE_CHECKING:
    from plpcf.engines.arrays.numeric import ArrayForm

Weighing = TypeVar("Weighing")

_BYTES_PER_OBJECT = 400
_FEW_PRODUCTS = 100_000  # Python makes these in half the time that NumPy takes to load,
_PRODUCTS_PER_CALL = 25  # and these in the time of one step on arrays.


class Elimination(Form):
    def __init__(self, circuit: Circuit, tables: Tables, order: Schedule, queries: Sequence[Gate], memory: int) -> None:
        self._choices = circuit.choices
        self._schedule, self._memory = order, memory
        self._steps = Steps(tables.tables, tables.sizes, order.order, list(map(tables.where, queries)))

    def weigh(self, ring: Ring) -> list[Element]:
        steps, weights = self._steps, self._by_table(Branching.weigh, ring)
        products = sum(step.alignment.products for step in steps.steps)
        if products <= _FEW_PRODUCTS + _PRODUCTS_PER_CALL * len(steps.steps):
            factors = on_lists(steps, weights)
        else:
            factors = self._by_numpy(list(weights), ring)
        return [*factors[steps.total], *(sum([factors[factor][at] for at in own]) for factor, own in steps.shares)]

    def likeliest(self, ring: Ring, query: int | None) -> dict[int, int]:
        from plpcf.engines.elimination.likeliest import likeliest_values

        return likeliest_values(self._steps, list(self._by_table(Viterbi, ring)), query)

    def on_arrays(self) -> ArrayForm:
        from plpcf.engines.elimination.arrays import EliminationArrays

        return EliminationArrays(self._steps, self._choices)

    def _by_numpy(self, weights: list[list[Element]], ring: Ring) -> dict[int, list[Element]]:
        from plpcf.engines.elimination.factors import in_floats, in_objects

        if ring is decimals and (factors := in_floats(self._steps, weights)):
            return factors
        if not has_room(self._schedule, len(self._steps.results) - 1, self._memory, _BYTES_PER_OBJECT):
            raise TooLarge(f"variable elimination needs a table of {self._schedule.largest:.1e} entries")
        return in_objects(self._steps, weights)

    def _by_table(self, weigh: Callable[[Branching, WeightsOf], Weighing], ring: Ring) -> Iterator[Weighing]:
        """Weigh the program of each table. Those with the same template and weights are weighed once."""
        known: dict[Hashable, Weighing] = {}
        for _, template, choices in self._steps.tables:
            weights = [self._choices[choice] for choice in choices]
            # Many choices share one tuple, and its identity is much quicker to look up than its fractions.
            key = template, *map(id, weights)
            if key not in known:
                known[key] = weigh(template.program, functools.partial(_in_ring, ring, weights))
            yield known[key]


def _in_ring(ring: Ring, choices: Sequence[tuple[Weight, ...]], choice: int) -> list[Element]:
    return ring(choices[choice])
