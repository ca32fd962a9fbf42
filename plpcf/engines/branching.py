"""Branching programs, which hold both a decision diagram and the entries of variable elimination's tables.

A node looks at one choice. Its weight is the sum, over its branches, of the weight of some outcomes times that of a
child. Nothing is subtracted, so small weights keep their digits.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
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


class Branching:
    def __init__(self, sources: Sequence[Outcomes] | Mapping[int, Outcomes] = ()) -> None:
        """`sources` say what each choice stands for. Labels speak of those choices and values."""
        self.size = 2
        self.layers: list[Layer] = []
        self.outcomes: list[Outcomes] = []  # What each label stands for.
        self._sources = sources
        self._singles: dict[int, range] = {}

    def label(self, choice: int, start: int, stop: int) -> int:
        """A new label, for a run of a choice's values."""
        source, values = self._sources[choice]
        self.outcomes.append(Outcomes(source, values[start:stop]))
        return len(self.outcomes) - 1

    def labels_of(self, choice: int) -> range:
        """A label for each of a choice's values."""
        if choice not in self._singles:
            source, values = self._sources[choice]
            self._singles[choice] = range(len(self.outcomes), len(self.outcomes) + len(values))
            self.outcomes += [Outcomes(source, (value,)) for value in values]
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
        shift, first_label = self.size - 2, len(self.outcomes)
        self.outcomes += [Outcomes(choices[choice], values) for choice, values in other.outcomes]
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

    def _layer(self, depth: int) -> Layer:
        if depth == len(self.layers):
            self.layers.append(Layer([], [], [], []))
        return self.layers[depth]


class Viterbi:
    """The likeliest way down from each node of a program, and its weight.

    Each weight is relative to the largest of its choice, so that a choice which a way skips counts as 1.
    """

    def __init__(self, program: Branching, weights_of: WeightsOf) -> None:
        self._outcomes = program.outcomes
        self._values: list[int] = []  # The likeliest of each label.
        masses = []
        for choice, labelled in itertools.groupby(program.outcomes, operator.itemgetter(0)):
            own = weights_of(choice)
            largest = max(own)
            for _, values in labelled:
                self._values.append(max(values, key=own.__getitem__))
                masses.append(own[self._values[-1]] / largest)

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
            label = self._labels[node]
            found[self._outcomes[label].choice] = self._values[label]
            node = self._children[node]
        return found


def require_possible(is_possible: bool) -> None:
    if not is_possible:
        raise ValueError("the evidence is impossible")
