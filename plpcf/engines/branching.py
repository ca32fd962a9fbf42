"""Branching programs, which hold both a decision diagram and the entries of variable elimination's tables.

A node looks at one choice. Its weight is the sum, over its branches, of the weight of some outcomes times that of a
child. Nothing is subtracted, so small weights keep their digits.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from plpcf.base.progress import check_time
from plpcf.circuit.simplify import Outcomes
from plpcf.engines.rings import Element, total

ZERO, ONE = 0, 1  # The two nodes that have no branches.


class Layer(NamedTuple):
    """Nodes whose children are all in earlier layers. Each node has the next `count` labels and children."""

    nodes: list[int]
    counts: list[int]
    labels: list[int]
    children: list[int]
    spent: range = range(0)  # Nodes that no later layer needs.


class Branching:
    def __init__(self, sources: Sequence[Outcomes] | Mapping[int, Outcomes] = ()) -> None:
        """`sources` say what each choice stands for. Labels speak of those choices and values."""
        self.size = 2
        self.layers: list[Layer] = []
        self.outcomes: list[tuple[int, tuple[int, ...]]] = []  # For each label, a choice and some of its values.
        self._sources = sources
        self._singles: dict[int, range] = {}

    def label(self, choice: int, start: int, stop: int) -> int:
        """A new label, for a run of a choice's values."""
        source, values = self._sources[choice]
        self.outcomes.append((source, values[start:stop]))
        return len(self.outcomes) - 1

    def labels_of(self, choice: int) -> range:
        """A label for each of a choice's values."""
        if choice not in self._singles:
            source, values = self._sources[choice]
            self._singles[choice] = range(len(self.outcomes), len(self.outcomes) + len(values))
            self.outcomes += [(source, (value,)) for value in values]
        return self._singles[choice]

    def add(self, depth: int, labels: list[int], children: list[int]) -> int:
        """A new node, whose children are all less deep."""
        if depth == len(self.layers):
            self.layers.append(Layer([], [], [], []))
        layer = self.layers[depth]
        layer.nodes.append(self.size)
        layer.counts.append(len(labels))
        layer.labels.extend(labels)
        layer.children.extend(children)
        self.size += 1
        return self.size - 1

    def weigh(self, weights_of: Callable[[int], list[Element]]) -> list[Element]:
        """The weight of each node that is not spent."""
        masses: list[Element] = []
        for choice, labelled in itertools.groupby(self.outcomes, operator.itemgetter(0)):
            own = weights_of(choice)
            masses += [
                own[values[0]] if len(values) == 1 else total(own[at] for at in values) for _, values in labelled
            ]
        weights: list[Element] = [None] * self.size
        weights[ZERO], weights[ONE] = 0, 1
        for layer in self.layers:
            check_time()
            terms = map(operator.mul, map(masses.__getitem__, layer.labels), map(weights.__getitem__, layer.children))
            for node, count in zip(layer.nodes, layer.counts, strict=True):
                weight = next(terms)
                while count := count - 1:
                    weight = weight + next(terms)
                weights[node] = weight
            # One weight may be a whole distribution, so it is not kept for longer than it is needed.
            weights[layer.spent.start : layer.spent.stop] = itertools.repeat(None, len(layer.spent))
        return weights
