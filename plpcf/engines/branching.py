"""Branching programs, which hold both a decision diagram and the entries of variable elimination's tables.

A node looks at one choice. Its weight is the sum, over its branches, of the weight of some outcomes times that of a
child. Nothing is subtracted, so small weights keep their digits.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from plpcf.base.progress import check_time
from plpcf.circuit.simplify import Outcomes
from plpcf.engines.rings import Element, total

ZERO, ONE = 0, 1  # The two nodes that have no branches.


@dataclass
class Layer:
    """Nodes whose children are all in earlier layers. Each node has the next `count` labels and children."""

    nodes: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    children: list[int] = field(default_factory=list)
    spent: range = range(0)  # Nodes that no later layer needs.


class Branching:
    def __init__(self, sources: Sequence[Outcomes] | None = None) -> None:
        """With the `sources` of a simplified circuit, labels speak of the circuit that it was made from."""
        self.size = 2
        self.layers: list[Layer] = []
        self.outcomes: list[Outcomes] = []  # For each label.
        self._sources = sources
        self._labels: dict[tuple[int, Sequence[int]], int] = {}

    def label(self, choice: int, values: tuple[int, ...] | range) -> int:
        label = self._labels.setdefault((choice, values), len(self.outcomes))
        if label == len(self.outcomes):
            if self._sources is not None:
                choice, originals = self._sources[choice]
                values = tuple([originals[value] for value in values])
            self.outcomes.append(Outcomes(choice, tuple(values)))
        return label

    def add(self, depth: int, labels: list[int], children: list[int]) -> int:
        """A new node, whose children are all less deep."""
        if depth == len(self.layers):
            self.layers.append(Layer())
        layer = self.layers[depth]
        layer.nodes.append(self.size)
        layer.counts.append(len(labels))
        layer.labels += labels
        layer.children += children
        self.size += 1
        return self.size - 1

    def weigh(self, weights_of: Callable[[int], list[Element]]) -> list[Element]:
        """The weight of each node that is not spent."""
        weights_of = functools.cache(weights_of)
        masses = [
            weights_of(choice)[values[0]] if len(values) == 1 else total(map(weights_of(choice).__getitem__, values))
            for choice, values in self.outcomes
        ]
        weights: list[Element] = [None] * self.size
        weights[ZERO], weights[ONE] = 0, 1
        for layer in self.layers:
            check_time()
            terms = map(operator.mul, map(masses.__getitem__, layer.labels), map(weights.__getitem__, layer.children))
            for node, count in zip(layer.nodes, layer.counts, strict=True):
                weights[node] = next(terms) + next(terms) if count == 2 else total(itertools.islice(terms, count))
            # One weight may be a whole distribution, so it is not kept for longer than it is needed.
            weights[layer.spent.start : layer.spent.stop] = itertools.repeat(None, len(layer.spent))
        return weights
