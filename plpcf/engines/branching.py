"""Branching programs, which hold both a decision diagram and the entries of variable elimination's tables.

A node looks at one choice. Its weight is the sum, over its branches, of the weight of some outcomes times that of a
child. Nothing is subtracted, so small weights keep their digits.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from plpcf.base.progress import check_time
from plpcf.circuit.simplify import Outcomes
from plpcf.engines.rings import Element, total

ZERO, ONE = 0, 1  # The two nodes that have no branches.

WeightsOf: TypeAlias = Callable[[int], list[Element]]  # Gives the weights of the values of a choice.


class Layer(NamedTuple):
    """Nodes whose children are all in earlier layers. Each node has the next `count` labels and children."""

    nodes: list[int]
    counts: list[int]
    labels: list[int]
    children: list[int]
    spent: range = range(0)  # Nodes that no later layer needs.


class Labels(NamedTuple):
    """Consecutive labels, each of which stands for some values of one choice."""

    choice: int
    values: Sequence[tuple[int, ...]]


class Branching:
    def __init__(self, sources: Sequence[Outcomes] | Mapping[int, Outcomes] = ()) -> None:
        """`sources` say what each choice stands for. Labels speak of those choices and values."""
        self.size = 2
        self.layers: list[Layer] = []
        self.labels: list[Labels] = []
        self._sources = sources
        self._label_count = 0
        self._singles: dict[int, range] = {}

    def label_runs(self, choice: int, runs: Iterable[range]) -> range:
        """A new label for each run of a choice's values."""
        source, values = self._sources[choice]
        return self._label(source, [values[run.start : run.stop] for run in runs])

    def label_values(self, choice: int) -> range:
        """A label for each of a choice's values."""
        if choice not in self._singles:
            source, values = self._sources[choice]
            self._singles[choice] = self._label(source, list(zip(values)))
        return self._singles[choice]

    def add(self, depth: int, labels: list[int], children: list[int]) -> int:
        """A new node, whose children are all less deep."""
        layer = self._layer(depth)
        layer.nodes.append(self.size)
        layer.counts.append(len(labels))
        layer.labels.extend(labels)
        layer.children.extend(children)
        self.size += 1
        return self.size - 1

    def include(self, other: Branching, choices: Sequence[int]) -> int:
        """Copy a program, with `choices` in place of its own. Gives what is added to the number of each inner node."""
        shift, first_label = self.size - 2, self._label_count
        for choice, values in other.labels:
            self._label(choices[choice], values)
        for depth, (nodes, counts, labels, children, _) in enumerate(other.layers):
            layer = self._layer(depth)
            layer.nodes.extend([node + shift for node in nodes])
            layer.counts.extend(counts)
            layer.labels.extend([label + first_label for label in labels])
            layer.children.extend([child + shift if child > ONE else child for child in children])
        self.size += other.size - 2
        return shift

    def weigh(self, weights_of: WeightsOf) -> list[Element]:
        """The weight of each node that is not spent."""
        masses: list[Element] = []
        for choice, labelled in self.labels:
            own = weights_of(choice)
            for values in labelled:
                masses.append(own[values[0]] if len(values) == 1 else total(map(own.__getitem__, values)))
        weights: list[Element] = [None] * self.size
        weights[ZERO], weights[ONE] = 0, 1
        mass_of, weight_of = masses.__getitem__, weights.__getitem__
        for nodes, counts, labels, children, spent in self.layers:
            check_time()
            terms = map(operator.mul, map(mass_of, labels), map(weight_of, children))
            for node, count in zip(nodes, counts, strict=True):
                weight = next(terms)
                while count := count - 1:
                    weight = weight + next(terms)
                weights[node] = weight
            for node in spent:  # One weight may be a whole distribution.
                weights[node] = None
        return weights

    def _label(self, choice: int, values: Sequence[tuple[int, ...]]) -> range:
        self.labels.append(Labels(choice, values))
        self._label_count += len(values)
        return range(self._label_count - len(values), self._label_count)

    def _layer(self, depth: int) -> Layer:
        if depth == len(self.layers):
            self.layers.append(Layer([], [], [], []))
        return self.layers[depth]


class Viterbi:
    """The likeliest way down from each node of a program, and its weight.

    Each weight is relative to the largest of its choice, so that a choice which a way skips counts as 1.
    """

    def __init__(self, program: Branching, weights_of: WeightsOf) -> None:
        self._settings: list[tuple[int, int]] = []  # For each label, its choice and its likeliest value.
        masses = []
        for choice, labelled in program.labels:
            own = weights_of(choice)
            largest = max(own)
            for values in labelled:
                value = max(values, key=own.__getitem__)
                self._settings.append((choice, value))
                masses.append(own[value] / largest)

        self.weights: list[Element] = [0] * program.size
        self.weights[ONE] = 1
        self._labels, self._children = [0] * program.size, [ZERO] * program.size  # Of each node's best branch.
        for nodes, counts, labels, children, _ in program.layers:
            check_time()
            terms = [masses[label] * self.weights[child] for label, child in zip(labels, children, strict=True)]
            for node, count, stop in zip(nodes, counts, itertools.accumulate(counts), strict=True):
                best = max(range(stop - count, stop), key=terms.__getitem__)
                self.weights[node], self._labels[node], self._children[node] = terms[best], labels[best], children[best]

    def values(self, node: int) -> dict[int, int]:
        """Those of the choices on the way down from a node."""
        found = {}
        while node > ONE:
            choice, value = self._settings[self._labels[node]]
            found[choice] = value
            node = self._children[node]
        return found


def require_possible(is_possible: bool) -> None:
    if not is_possible:
        raise ValueError("the evidence is impossible")
