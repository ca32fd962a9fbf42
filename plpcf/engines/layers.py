"""Weighing a decision diagram, one choice at a time. Nothing is subtracted, so small weights keep their digits."""

from __future__ import annotations

import functools
import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from oxidd.bcdd import BCDDFunction as Function

from plpcf.engines import TooLarge
from plpcf.engines.diagram import Diagram

_CHUNK = 2000  # Nodes between two beats.
_NODES_PER_WEIGHED_NODE = 5  # A node takes this many times the memory once Python has weighed it.


def weigh_functions(diagram: Diagram, roots: Sequence[Function], weights_of: Callable[[int], list[Any]]) -> list[Any]:
    """The probability of each function."""
    limit = max(diagram.max_nodes // _NODES_PER_WEIGHED_NODE, min(diagram.max_nodes, 10**6))
    return Layers(diagram.choice_at, diagram.bits, diagram.manager.false(), diagram.beat).weigh(
        roots, weights_of, limit
    )


class _Layer(NamedTuple):
    """Some nodes of one choice. Each is the sum, over its next `count` branches, of a weight times a child."""

    nodes: list[int]
    counts: list[int] | None  # None if each has two.
    weights: list[Any]
    children: list[int]
    first_met: slice  # The children that no earlier layer needs.


class Layers:
    def __init__(self, choice_at: list[int], bits: dict[int, range], never: Function, beat: Callable[[], None]) -> None:
        self._choice_at, self._bits, self._never, self._beat = choice_at, bits, never, beat
        self._numbers = {never: 0, ~never: 1}
        self._waiting: dict[int, list[tuple[Function, int]]] = defaultdict(list)

    def weigh(self, roots: Sequence[Function], weights_of: Callable[[int], list[Any]], limit: int) -> list[Any]:
        """Number the nodes from the top down, and then weigh them from the bottom up."""
        tops, layers, weights_of = self._number(roots), [], functools.cache(weights_of)
        for choice in self._bits:
            waiting = self._waiting.pop(choice, [])
            for start in range(0, len(waiting), _CHUNK):
                self._beat()
                layers.append(self._layer(waiting[start : start + _CHUNK], self._bits[choice], weights_of(choice)))
                if len(self._numbers) > limit:
                    raise TooLarge(f"the answer's decision diagram has more than {limit:,} nodes")
        values: list[Any] = [0, 1] + [None] * (len(self._numbers) - 2)
        while layers:
            self._beat()
            nodes, counts, weights, children, first_met = layers.pop()
            terms = map(operator.mul, weights, map(values.__getitem__, children))
            if counts is None:
                sums = map(operator.add, terms, terms)
            else:
                sums = map(_total, map(itertools.islice, itertools.repeat(terms), counts))
            for node, value in zip(nodes, sums, strict=True):
                values[node] = value
            values[first_met] = [None] * (first_met.stop - first_met.start)  # A value may be a whole distribution.
        return [values[top] for top in tops]

    def _number(self, functions: Iterable[Function]) -> list[int]:
        """A number for each function. One that is new waits for its choice's turn."""
        numbers, waiting, choice_at = self._numbers, self._waiting, self._choice_at
        known = len(numbers)
        found = [numbers.setdefault(function, len(numbers)) for function in functions]
        for item in itertools.islice(reversed(numbers.items()), len(numbers) - known):
            waiting[choice_at[item[0].node_var()]].append(item)  # type: ignore[index]
        return found

    def _layer(self, waiting: list[tuple[Function, int]], bits: range, weights: list[Any]) -> _Layer:
        start = len(self._numbers)
        children: list[Any] = []
        if len(weights) == 2:
            counts, factors = None, weights[::-1] * len(waiting)
            for function, _ in waiting:
                children += function.cofactors()  # type: ignore[arg-type]
        else:
            counts, runs = [], list[tuple[int, int]]()
            for function, _ in waiting:
                counts.append(self._branch(function, bits, len(weights), runs, children))
            masses = {run: _total(weights[run[0] : run[1]]) for run in set(runs)}
            factors = [masses[run] for run in runs]
        numbers = self._number(children)
        return _Layer([node for _, node in waiting], counts, factors, numbers, slice(start, len(self._numbers)))

    def _branch(self, root: Function, bits: range, size: int, runs: list[tuple[int, int]], children: list[Any]) -> int:
        """Add each run of a choice's values, and where it leads once all the choice's bits are read. Counts them."""
        known, stop = len(runs), bits.stop
        pending: list[tuple[Any, int, int]] = [(root, bits.start, 0)]
        while pending:
            function, bit, low = pending.pop()
            if bit < stop and (level := function.node_var()) is not None and level < stop:
                one, zero = function.cofactors() if level == bit else (function, function)
                pending.append((zero, bit + 1, low))
                if (middle := low + (1 << (stop - bit - 1))) < size:
                    pending.append((one, bit + 1, middle))
            elif function != self._never:
                runs.append((low, low + (1 << (stop - bit))))
                children.append(function)
        return len(runs) - known


def _total(terms: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, terms)
