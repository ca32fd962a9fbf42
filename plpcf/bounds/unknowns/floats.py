"""Formulas in floating point, at many points at once, with their derivatives by one pass back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.bounds.unknowns.algebra import nodes
from plpcf.bounds.unknowns.forms import CERTAIN, Event, Rational
from plpcf.bounds.unknowns.formulas import BlockDraw, Combinator, Formula, Operation, Value
from plpcf.fitting.arrays import Linearised

_ONE = 0  # The row that holds that number.


class _Term(NamedTuple):
    """A multiple of the product of two rows."""

    factor: Rational
    left: int
    right: int = _ONE


class _Sums(NamedTuple):
    """Rows that are sums of terms. Each array has an item for each term, and those of a row are together."""

    rows: Indices
    factors: Floats
    left: Indices
    right: Indices

    def forward(self, numbers: Floats) -> None:
        firsts = np.flatnonzero(np.diff(self.rows, prepend=-1))
        numbers[self.rows[firsts]] = np.add.reduceat(self.factors * numbers[self.left] * numbers[self.right], firsts)

    def backward(self, numbers: Floats, slopes: Floats) -> None:
        above = self.factors * slopes[self.rows]
        np.add.at(slopes, self.left, above * numbers[self.right])
        np.add.at(slopes, self.right, above * numbers[self.left])


class _Function(NamedTuple):
    """Rows that are the reciprocals of others, or their absolute values."""

    function: np.ufunc
    rows: Indices
    arguments: Indices

    def forward(self, numbers: Floats) -> None:
        numbers[self.rows] = self.function(numbers[self.arguments])

    def backward(self, numbers: Floats, slopes: Floats) -> None:
        above = slopes[self.rows]
        own = np.sign(numbers[self.arguments]) if self.function is np.abs else -(numbers[self.rows] ** 2)
        np.add.at(slopes, self.arguments, np.where(above == 0, 0, above * own))


class FloatFormulas:
    """Each part of a formula is a row of one array. All the rows of one depth are worked out together."""

    def __init__(self, values: Sequence[Value], events: Sequence[Event]) -> None:
        self._event_rows = {event: row for row, event in enumerate((CERTAIN, *events))}
        self._depths = [0 for _ in self._event_rows]  # Of each row.
        self._terms: dict[int, list[tuple[int, _Term]]] = defaultdict(list)  # By depth, each with its row.
        self._arguments: dict[tuple[int, np.ufunc], dict[int, int]] = defaultdict(dict)  # By depth, and then by row.
        self._rows: dict[Formula, int] = {}
        for node in nodes(*values):
            self._rows[node] = self._of_draw(node) if isinstance(node, BlockDraw) else self._of_operation(node)
        self._outputs = np.array(list(map(self._row, values)), np.intp)
        self.size = len(self._depths) + sum(map(len, self._terms.values()))
        self._steps = [step for depth in range(max(self._depths) + 1) for step in self._steps_at(depth)]

    def evaluate(self, chances: Floats) -> Linearised:
        """The values, from the probabilities of the events."""
        numbers = np.ones((len(self._depths), chances.shape[1]))
        numbers[1 : 1 + len(chances)] = chances
        for step in self._steps:
            step.forward(numbers)

        def pull_back(by_values: Floats) -> Floats:
            slopes = np.zeros(numbers.shape)
            np.add.at(slopes, self._outputs, by_values)
            for step in reversed(self._steps):
                step.backward(numbers, slopes)
            return slopes[1 : 1 + len(chances)]

        return Linearised(numbers[self._outputs], pull_back)

    def _row(self, value: Value) -> int:
        if isinstance(value, Formula):
            return self._rows[value]
        return _ONE if value == 1 else self._sum(_Term(value, _ONE))

    def _of_draw(self, node: BlockDraw) -> int:
        terms = []
        for rest, form in node.terms.items():
            after = self._row(rest)
            terms += [_Term(weight, self._event_rows[event], after) for event, weight in form.items()]
        return self._sum(*terms)

    def _of_operation(self, node: Operation) -> int:
        first, last = self._row(node.args[0]), self._row(node.args[-1])
        if node.operator is Combinator.SUM:
            return self._sum(_Term(1, first), _Term(1, last))
        if node.operator is Combinator.PRODUCT:
            return self._sum(_Term(1, first, last))
        if node.operator is Combinator.ABS:
            return self._applied(np.abs, first)
        return self._sum(_Term(1, first, self._applied(np.reciprocal, last)))

    def _sum(self, *terms: _Term) -> int:
        depth = 1 + max(self._depths[row] for term in terms for row in (term.left, term.right))
        self._terms[depth] += [(len(self._depths), term) for term in terms]
        self._depths.append(depth)
        return len(self._depths) - 1

    def _applied(self, function: np.ufunc, argument: int) -> int:
        depth = 1 + self._depths[argument]
        self._arguments[depth, function][len(self._depths)] = argument
        self._depths.append(depth)
        return len(self._depths) - 1

    def _steps_at(self, depth: int) -> Iterator[_Sums | _Function]:
        if self._terms[depth]:
            rows, terms = zip(*self._terms[depth], strict=True)
            factors, left, right = zip(*terms, strict=True)
            yield _Sums(np.array(rows), np.array(factors, float)[:, np.newaxis], np.array(left), np.array(right))
        for function in (np.reciprocal, np.abs):
            if arguments := self._arguments[depth, function]:
                yield _Function(function, np.array(list(arguments)), np.array(list(arguments.values())))
