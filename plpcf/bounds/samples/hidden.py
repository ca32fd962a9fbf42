"""Coordinates for a block with separate hidden causes, in which every point is a model of that very graph.

Each cause takes one of a few values. Given its causes, a mechanism picks its responses independently of the others.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.bounds.constraints.causes import members_of
from plpcf.bounds.unknowns.charts import Chart, Floats, Tangent, on_grid
from plpcf.bounds.unknowns.forms import Block, Event, Form, size_of
from plpcf.bounds.unknowns.polytope import Part
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.circuit.weights import Row

_MAX_COMBINATIONS = 4096


class _Factor(NamedTuple):
    """A distribution over some outcomes, for each combination of the values of some causes."""

    shape: tuple[int, ...]  # An axis for each cause, of length 1 if it has no say.
    holds: np.ndarray  # For each event, the outcomes that agree with it. None of that for a cause's own distribution.

    @property
    def size(self) -> int:
        return int(np.prod(self.shape)) * self.holds.shape[1]


class HiddenCausesChart(Chart):
    def __init__(self, space: ModelSpace, block: Block, forms: Sequence[Form], values: int) -> None:
        """Each cause has so many values. The space holds the assumptions, of which only what is impossible is used."""
        self.events = list(dict.fromkeys(event for form in forms for event in form if event))
        members = members_of(block, space.mechanisms)
        causes = sorted(frozenset().union(*(member.causes for member in members)))
        values = max(2, min(values, int(_MAX_COMBINATIONS ** (1 / len(causes)))))

        def shape(own: frozenset[int]) -> tuple[int, ...]:
            return tuple(values if cause in own else 1 for cause in causes)

        self._priors = [_Factor(shape(frozenset([cause])), np.ones((len(self.events), 1), int)) for cause in causes]
        self._factors = list(self._priors)
        for part in _parts(space, block, self.events):
            assert isinstance(part[0], Row)
            responses = [dict(each) for each in _possible_responses(space, block, part)]
            holds = [[all(each.get(row, at) == at for row, at in event) for each in responses] for event in self.events]
            self._factors.append(_Factor(shape(space.mechanisms[part[0].variable].causes), np.array(holds, int)))
        self._lengths = [values for _ in causes]  # Of each distribution, in the order of the coordinates.
        for factor in self._factors[len(causes) :]:
            self._lengths += [factor.holds.shape[1] for _ in range(int(np.prod(factor.shape)))]
        self.equations = np.repeat(np.eye(len(self._lengths)), self._lengths, axis=1)
        self.targets = np.ones(len(self._lengths))

    def tangent(self, coordinates: Floats) -> Tangent:
        terms = self._terms(coordinates)
        slopes = []
        for number, factor in enumerate(self._factors):
            others = functools.reduce(operator.mul, terms[:number] + terms[number + 1 :])
            others = np.broadcast_to(others, np.broadcast_shapes(others.shape, terms[number].shape))
            idle = tuple(axis for axis, length in enumerate(factor.shape, 1) if length == 1)
            by_causes = others.sum(axis=idle).reshape(len(self.events), -1, 1)
            slopes.append((by_causes * factor.holds[:, np.newaxis, :]).reshape(len(self.events), -1))
        return Tangent(_total(terms), np.hstack(slopes))

    def exact(self, coordinates: Floats) -> list[Fraction]:
        whole = on_grid(np.append(coordinates, 1.0))
        unit = whole.pop()
        distributions = np.split(np.array(whole, object), np.cumsum(self._lengths)[:-1])
        for each in distributions:
            each[each.argmax()] += unit - each.sum()
        totals = _total(self._terms(np.concatenate(distributions)))
        return [Fraction(total, unit ** len(self._factors)) for total in totals]

    def _terms(self, coordinates: np.ndarray) -> list[np.ndarray]:
        """For each factor, event and combination of causes, the chance that the factor agrees with the event."""
        tables = np.split(coordinates, np.cumsum([factor.size for factor in self._factors])[:-1])
        return [
            (factor.holds @ table.reshape(-1, factor.holds.shape[1]).T).reshape(len(self.events), *factor.shape)
            for factor, table in zip(self._factors, tables, strict=True)
        ]


def _total(terms: list[np.ndarray]) -> np.ndarray:
    return functools.reduce(operator.mul, terms).reshape(len(terms[0]), -1).sum(axis=1)


def _parts(space: ModelSpace, block: Block, events: Sequence[Event]) -> list[Part]:
    """The rows that the events read, each alone unless assumptions tie it to others of its mechanism."""
    found: dict[Part, None] = {}
    for row in sorted({row for event in events for row, _ in event if isinstance(row, Row)}, key=repr):
        polytope = space.region(block).polytope_of(row)
        tied = polytope.parts[polytope.places[row].part] if polytope else (row,)
        found[tuple(each for each in tied if isinstance(each, Row) and each.variable == row.variable)] = None
    return list(found)


def _possible_responses(space: ModelSpace, block: Block, part: Part) -> list[Event]:
    every = itertools.product(*(range(size_of(row)) for row in part))
    responses = (frozenset(zip(part, values, strict=True)) for values in every)
    return list(filter(space.region(block).interior.probability, responses))
