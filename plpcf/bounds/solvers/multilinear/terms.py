"""A multilinear formula as a triangular system of terms, which NumPy evaluates for many cases at once.

A term is a coordinate times a slope: what the formula below gains as that coordinate rises. The value and each slope
are linear in the terms below them. The derivative of the value by a term is its flow. In a probability, that is the
chance of the circumstances in which the term is reached. Signs are moved to the bottom, so no flow is ever negative.
"""

from __future__ import annotations

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.base.progress import check_time
from plpcf.bounds.solvers.multilinear.projection import Box, Projection
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.algebra import forms_of, nodes
from plpcf.bounds.unknowns.forms import Block, Event, events_of
from plpcf.bounds.unknowns.formulas import BlockDraw, Value
from plpcf.bounds.unknowns.ranges import Ranges
from plpcf.bounds.unknowns.space import ModelSpace

_MAX_ENTRIES = 20_000_000  # Nodes times terms.
_LARGEST_WEIGHT = 10**100  # It would make up for weights that floats can hardly hold.
_DIGITS = 13  # Slopes that agree to so many are one.

_projection = functools.lru_cache(maxsize=32)(Projection)  # The two ends of a figure need the same ones.


class Factor(NamedTuple):
    """One polytope of the product over which the formula ranges."""

    block: Block
    projection: Projection
    places: slice  # Of its coordinates, among those of all factors.


class _Node(NamedTuple):
    """A part of the formula, or its negative."""

    value: Value
    sign: int


class _Term(NamedTuple):
    coordinate: int
    slope: frozenset[tuple[_Node, float]]  # A weighted sum of nodes.


class _Chance(NamedTuple):
    """The probability of an event, as a function of the coordinates."""

    at_origin: float
    slopes: dict[int, float]


class _Expansion(NamedTuple):
    """A node as a sum of nodes and terms. All the weights are positive."""

    nodes: dict[_Node, float]
    terms: dict[_Term, float]


class LeastSums(NamedTuple):
    values: Floats  # One for each case.
    slopes: Floats  # A row for each term, and a column for each case.


class Terms:
    def __init__(self, space: ModelSpace, value: BlockDraw) -> None:
        self.factors: list[Factor] = []
        self.dimension = 0
        chances = self._add_factors(space, value)
        expansions = {node: _expansion(node, chances) for node in _signed_nodes(value)}
        heights = _heights(expansions)
        terms = sorted(heights, key=heights.__getitem__)
        if not 0 < max(len(expansions), len(terms)) * len(terms) <= _MAX_ENTRIES:
            raise Unsuitable
        starts = np.searchsorted([heights[term] for term in terms], range(max(heights.values()) + 2))
        self._layers = list(itertools.starmap(slice, itertools.pairwise(starts)))  # No term reads its own layer.
        self.coordinates = np.array([term.coordinate for term in terms], int)
        self.by_coordinate = np.eye(self.dimension)[self.coordinates]  # Multiplying by it sums each one's terms.

        rows = _rows(expansions, terms)
        slopes = np.zeros((len(terms), len(terms) + 2))
        for slope, term in zip(slopes, terms, strict=True):
            slope += sum(weight * rows[node] for node, weight in term.slope)
        root = rows[_Node(value, 1)]
        self._weights, self._links = root[:-2], slopes[:, :-2]
        self._constant = root[-2] - root[-1]
        self._own_slopes = slopes[:, -2:-1] - slopes[:, -1:]

        self.box = Box(*(np.concatenate([each.projection.box[end] for each in self.factors]) for end in (0, 1)))
        ranges = Ranges(space, value)
        sizes = [sum(abs(weight) * float(ranges[node.value].size) for node, weight in term.slope) for term in terms]
        # No error in the coordinates, nor rounding in a sum, is magnified by more than this.
        self.size = float(root[-2:].sum() - self.least_sums(self.box, -np.array(sizes, float)[:, np.newaxis]).values[0])

    def least(self, ends: Box) -> tuple[float, Floats]:
        """The value and the slopes if each term takes the better of two ends of its own, which gives a bound."""
        values, slopes = self._upwards(ends, np.zeros(self._own_slopes.shape), self._own_slopes)
        return float(values[0] + self._constant), slopes[:, 0]

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The value and the slopes."""
        return self.least(Box(point, point).part(self.coordinates))

    def least_sums(self, box: Box, amounts: Floats) -> LeastSums:
        """For each column of amounts, a bound within the box below the sum of each flow times its amount."""
        return self._upwards(box.part(self.coordinates), amounts.copy(), np.zeros((len(amounts), 1)))

    def flows(self, choices: Floats) -> Floats:
        flows = self._weights.copy()
        for layer in reversed(self._layers):
            flows[: layer.start] += (flows[layer] * choices[layer]) @ self._links[layer, : layer.start]
        return flows

    def gradient(self, point: Floats) -> Floats:
        _, slopes = self.at(point)
        return (self.flows(point[self.coordinates]) * slopes) @ self.by_coordinate

    def gradients(self, places: slice) -> Box:
        """A box around the derivatives by some coordinates, wherever the others are."""
        box = self.box
        ends = box.part(self.coordinates)
        _, slopes = self.at(box.middle)
        errors, term_errors = np.zeros((2, len(slopes)))
        for layer in self._layers:
            errors[layer] = abs(self._links[layer, : layer.start]) @ term_errors[: layer.start]
            own = ends.part(layer)
            term_errors[layer] = own.radius * abs(slopes[layer]) + (abs(own.middle) + own.radius) * errors[layer]
        low, high = (self.by_coordinate[:, places] * end[:, np.newaxis] for end in (slopes - errors, slopes + errors))
        return Box(self.least_sums(box, low).values, -self.least_sums(box, -high).values)

    def _upwards(self, ends: Box, terms: Floats, own_slopes: Floats) -> LeastSums:
        """Dynamic programming: no flow is negative, so each term had best be as low as it can."""
        check_time()
        low, high = (end[:, np.newaxis] for end in ends)
        slopes = np.empty(terms.shape)
        for layer in self._layers:
            slope = slopes[layer] = own_slopes[layer] + self._links[layer, : layer.start] @ terms[: layer.start]
            terms[layer] += np.minimum(low[layer] * slope, high[layer] * slope)
        return LeastSums(self._weights @ terms, slopes)

    def _add_factors(self, space: ModelSpace, value: Value) -> dict[Event, _Chance]:
        chances = {}
        for block, forms in forms_of(value).items():
            for polytope, pieces in space.region(block, forms).pieces(forms).items():
                projection = _projection(polytope, tuple(events_of(pieces)))
                for event, slopes in projection.slopes.items():
                    varying = {at: slope for at, slope in enumerate(slopes.tolist(), self.dimension) if slope}
                    chances[event] = _Chance(float(projection.origin.probability(event)), varying)
                if projection.dimension:
                    places = slice(self.dimension, self.dimension + projection.dimension)
                    self.factors.append(Factor(block, projection, places))
                    self.dimension = places.stop
        return chances


def _branches(node: _Node) -> Iterator[tuple[Event, float, _Node]]:
    """Each event of a draw, with a positive weight, and what follows it."""
    if isinstance(node.value, BlockDraw):
        for rest, form in node.value.terms.items():
            for event, weight in form.items():
                if abs(weight) > _LARGEST_WEIGHT:
                    raise Unsuitable
                yield event, abs(float(weight)), _Node(rest, node.sign if weight > 0 else -node.sign)


def _signed_nodes(value: BlockDraw) -> list[_Node]:
    """Parts first."""
    needed = {_Node(value, 1)}
    every = [_Node(draw, sign) for draw in nodes(value) for sign in (1, -1)]
    for node in reversed(every):
        if node in needed:
            needed.update(rest for _, _, rest in _branches(node))
    return [node for node in every if node in needed]


def _expansion(node: _Node, chances: dict[Event, _Chance]) -> _Expansion:
    check_time()
    found = _Expansion(defaultdict(float), {})
    slopes: dict[int, dict[_Node, float]] = defaultdict(lambda: defaultdict(float))
    for event, weight, rest in _branches(node):
        chance = chances[event] if event else _Chance(1, {})
        found.nodes[rest] += weight * chance.at_origin
        for coordinate, slope in chance.slopes.items():
            slopes[coordinate][rest] += weight * slope
    for coordinate, sum_of_nodes in slopes.items():
        if scale := max(map(abs, sum_of_nodes.values())):
            shares = frozenset((rest, float(f"{weight / scale:.{_DIGITS}e}")) for rest, weight in sum_of_nodes.items())
            found.terms[_Term(coordinate, shares)] = scale
    return found


def _heights(expansions: dict[_Node, _Expansion]) -> dict[_Term, int]:
    """The most terms that lie below each term, one beneath the other."""
    below: dict[_Node, int] = defaultdict(int)
    heights = {}
    for node, (parts, terms) in expansions.items():
        for term in terms:
            heights[term] = max(below[part] for part, _ in term.slope)
        below[node] = max([*(below[part] for part in parts), *(heights[term] + 1 for term in terms)], default=0)
    return heights


def _rows(expansions: dict[_Node, _Expansion], terms: list[_Term]) -> dict[_Node, Floats]:
    """Each node as a weighted sum of the terms, then of 1, and then of -1."""
    places = {term: place for place, term in enumerate(terms)}
    rows = dict(zip([_Node(1, 1), _Node(1, -1)], np.eye(2, len(terms) + 2, len(terms)), strict=True))
    for node, (parts, own) in expansions.items():
        rows[node] = np.sum([weight * rows[part] for part, weight in parts.items()], axis=0)
        rows[node][[places[term] for term in own]] += list(own.values())
    return rows
