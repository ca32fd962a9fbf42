"""A branching program as sums of products of the rows of one array.

The rows are 0 and 1, the weights of the choices, the labels that have several values, and the nodes. The derivatives by
all the weights come from one pass back (Darwiche 2003, "A differential approach to inference in Bayesian networks").
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence, Sized
from typing import NamedTuple

import numpy as np

from plpcf.base.progress import check_time
from plpcf.engines.arrays.numeric import (
    UNDECIDED,
    Array,
    ArrayForm,
    Lottery,
    Pass,
    Precision,
    Weights,
    gathered,
    scatter,
    widened,
)
from plpcf.engines.branching import ONE, ZERO, Branching, require_possible

_CONSTANTS = 2
_CACHED = 1 << 16  # So many products at a time stay in the processor's cache.


class _Block(NamedTuple):
    """Consecutive rows that need only earlier ones, and that have as many terms each."""

    rows: slice
    left: Array  # The rows that are multiplied, with a line for each row of the block and a column for each term.
    right: Array


class Sums:
    def __init__(self, program: Branching, priors: Sequence[Sized]) -> None:
        """`priors` tell how many values each choice has."""
        self.choices = list(dict.fromkeys(choice for choice, _ in program.labels))
        sizes = [len(priors[choice]) for choice in self.choices]
        self._starts = list(itertools.accumulate(sizes, initial=_CONSTANTS))  # Of each choice's rows.
        self._first_sum = self._starts[-1]
        label_rows, masses = self._labels(program)

        # Number the sums provisionally: the labels as they came, and then the program's nodes.
        layers = program.layers
        first_node = self._first_sum + len(masses)
        node_rows = np.concatenate(([ZERO, ONE], first_node + np.arange(program.size - _CONSTANTS)))
        rows = np.concatenate((np.arange(self._first_sum, first_node), node_rows[_flat(each.nodes for each in layers)]))
        counts = _flat([map(len, masses), *(layer.counts for layer in layers)])
        depths = np.repeat(np.arange(len(layers) + 1), [len(masses), *(len(layer.nodes) for layer in layers)])
        values = _flat(masses)
        left = np.concatenate((values, label_rows[_flat(layer.labels for layer in layers)]))
        right = np.concatenate((np.full(len(values), ONE), node_rows[_flat(layer.children for layer in layers)]))

        # Put like sums side by side.
        first_terms = np.cumsum(counts) - counts
        order = np.lexsort((counts, depths))
        self.size = self._first_sum + len(order)
        final = np.zeros(first_node + program.size, int)
        final[: self._first_sum] = np.arange(self._first_sum)
        final[rows[order]] = np.arange(self._first_sum, self.size)
        self._counts = counts[order]
        ends = np.cumsum(self._counts)
        terms = np.repeat(first_terms[order] - (ends - self._counts), self._counts) + np.arange(self._counts.sum())
        self._left, self._right = final[left[terms]], final[right[terms]]
        self._blocks = list(self._cut(depths[order]))
        self.row_of = final[node_rows]  # For each node of the program.

    def _labels(self, program: Branching) -> tuple[Array, list[list[int]]]:
        """The row of each label and, for each new row, the rows that it adds up."""
        start_of = dict(zip(self.choices, self._starts, strict=False))
        rows, masses = [], list[list[int]]()
        for choice, labelled in program.labels:
            for values in labelled:
                own = [start_of[choice] + value for value in values]
                if len(own) == 1:
                    rows += own
                else:
                    rows.append(self._first_sum + len(masses))
                    masses.append(own)
        return np.array(rows, int), masses

    def _cut(self, depths: Array) -> Iterable[_Block]:
        is_first = (np.diff(depths, prepend=-1) != 0) | (np.diff(self._counts, prepend=0) != 0)
        term = 0
        for start, stop in itertools.pairwise([*np.flatnonzero(is_first).tolist(), len(depths)]):
            shape = stop - start, int(self._counts[start])
            terms = slice(term, term + math.prod(shape))
            term = terms.stop
            rows = slice(self._first_sum + start, self._first_sum + stop)
            yield _Block(rows, self._left[terms].reshape(shape), self._right[terms].reshape(shape))

    def _pieces(self, width: int) -> Iterable[_Block]:
        for block in self._blocks:
            if block.left.size * width <= _CACHED:
                yield block
                continue
            check_time()
            rows, left, right = block
            step = max(1, _CACHED // (width * left.shape[1]))
            for at in range(0, len(left), step):
                part = slice(rows.start + at, min(rows.start + at + step, rows.stop))
                yield _Block(part, left[at : at + step], right[at : at + step])

    def forward(self, weights: Weights, precision: Precision) -> Array:
        """The number in each row."""
        width = max((weights[choice].shape[1] for choice in self.choices), default=1)
        numbers: Array = np.empty((self.size, width), precision)
        numbers[[ZERO, ONE]] = widened(np.array([[0.0], [1.0]]), precision)
        for choice, rows in self._rows():
            numbers[rows] = weights[choice]
        for rows, left, right in self._pieces(width):
            products = numbers.take(left, axis=0)
            products *= numbers.take(right, axis=0)
            np.add.reduce(products, axis=1, out=numbers[rows])
        return numbers

    def backward(self, numbers: Array, derivatives: Array, weights: Weights) -> dict[int, Array]:
        """The derivatives by the weights, from those by some rows, which are overwritten."""
        for rows, left, right in reversed(list(self._pieces(numbers.shape[1]))):
            above = derivatives[rows, np.newaxis]
            scatter(derivatives, left, above * numbers.take(right, axis=0))
            scatter(derivatives, right, above * numbers.take(left, axis=0))
        return {choice: gathered(derivatives[rows], weights[choice].shape[1]) for choice, rows in self._rows()}

    def descend(self, numbers: Array, starts: Array, rng: np.random.Generator) -> dict[int, Array]:
        """The values that are met when one term of each sum is picked. `starts` has a column of rows for each walk."""
        count = starts.shape[1]
        values = np.full((len(self.choices), count), UNDECIDED, np.int32)
        if not len(self._counts):
            return {}
        lottery = Lottery(numbers[self._left, 0] * numbers[self._right, 0], self._counts, rng)
        choice_in = np.searchsorted(self._starts, np.arange(self._first_sum), side="right") - 1
        value_in = np.arange(self._first_sum) - np.array(self._starts)[choice_in]
        rows, walks = starts.ravel(), np.tile(np.arange(count), len(starts))
        while len(rows):
            check_time()
            is_sum = rows >= self._first_sum
            is_weight = ~is_sum & (rows >= _CONSTANTS)
            values[choice_in[rows[is_weight]], walks[is_weight]] = value_in[rows[is_weight]]
            terms = lottery.pick(rows[is_sum] - self._first_sum)
            rows = np.concatenate((self._left[terms], self._right[terms]))
            walks = np.concatenate((walks[is_sum], walks[is_sum]))
        return dict(zip(self.choices, values, strict=True))

    def _rows(self) -> Iterable[tuple[int, slice]]:
        return zip(self.choices, itertools.starmap(slice, itertools.pairwise(self._starts)), strict=True)


class BranchingArrays(ArrayForm):
    """A program with a root for the evidence, and one for each query together with the evidence."""

    def __init__(self, program: Branching, roots: Sequence[int], priors: Sequence[Sized]) -> None:
        self._sums = Sums(program, priors)
        self.size = self._sums.size
        evidence, *joints = roots
        self._outputs = self._sums.row_of[[evidence, *joints, *itertools.repeat(evidence, len(joints))]]

    def forward(self, weights: Weights, precision: Precision) -> Pass:
        numbers = self._sums.forward(weights, precision)

        def backward(by_outputs: Array) -> dict[int, Array]:
            derivatives = np.zeros_like(numbers)
            scatter(derivatives, self._outputs, by_outputs)
            return self._sums.backward(numbers, derivatives, weights)

        return Pass(numbers[self._outputs], 0, backward)

    def sample(self, weights: Weights, precision: Precision, count: int, rng: np.random.Generator) -> dict[int, Array]:
        root = self._outputs[0]
        numbers = self._sums.forward(weights, precision)
        require_possible(numbers[root, 0] > 0)
        return self._sums.descend(numbers, np.full((1, count), root), rng)


def _flat(lists: Iterable[Iterable[int]]) -> Array:
    return np.fromiter(itertools.chain.from_iterable(lists), int)
