"""Blocks as the shares of simplices, from which the probabilities of some events follow."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.bounds.constraints.causes import members_of
from plpcf.bounds.unknowns.forms import Block, Event, Form, chance_of, size_of
from plpcf.bounds.unknowns.polytope import Mixture, Part, Polytope
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.circuit.weights import Row
from plpcf.fitting.arrays import Linearised

_GRID = 2**48  # A fitted share is rounded to a multiple of one part in so many.
_MAX_COMBINATIONS = 1024  # Of the values of a block's hidden causes.


class Coordinates(ABC):
    events: list[Event]
    sizes: list[int]  # Of each simplex.
    work: int

    @abstractmethod
    def chances(self, shares: Floats) -> Linearised:
        """The probabilities of the events. Each column is a point."""

    @abstractmethod
    def exact(self, shares: Floats) -> list[Fraction]:
        """The same in one true model, near a point."""


class ResponseShares(Coordinates):
    """The weight of each class of a polytope's response functions that can be positive."""

    def __init__(self, polytope: Polytope, forms: Sequence[Form]) -> None:
        self.polytope = polytope
        self.events = list(dict.fromkeys(event for form in forms for event in form))
        indicators = list(map(chance_of, self.events))
        self._columns = np.sort(polytope.columns(indicators))
        self.sizes = polytope.sums[:, self._columns].sum(axis=1).tolist()
        self._holds = np.array([polytope.vector(form)[0][self._columns] for form in indicators], float)
        self.work = self._holds.size
        pairs = zip(polytope.rows, polytope.conditions, strict=True)
        binding = [(row[self._columns], condition) for row, condition in pairs if (row[self._columns] < 0).any()]
        self.conditions = np.array([_balanced(row) for row, _ in binding]).reshape(-1, len(self._columns))
        self.is_equality = [condition.is_equality for _, condition in binding]

    def chances(self, shares: Floats) -> Linearised:
        return Linearised(self._holds @ shares, lambda by_chances: self._holds.T @ by_chances)

    def exact(self, shares: Floats) -> list[Fraction]:
        return list(map(self.mixture(shares).probability, self.events))

    def mixture(self, shares: Floats) -> Mixture:
        return self.polytope.near(dict(zip(self._columns.tolist(), map(Fraction, _on_grid(shares)), strict=True)))


class _Factor(NamedTuple):
    """A distribution over some outcomes, for each combination of the values of some causes."""

    shape: tuple[int, ...]  # An axis for each cause, of length 1 if it has no say.
    holds: np.ndarray  # For each event, the outcomes that agree with it. A cause's own distribution has just one.

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.holds.shape[1]


class HiddenCauses(Coordinates):
    """For a block with separate hidden causes. Every point is a model of that very graph.

    Each cause takes one of a few values. Given its causes, a mechanism picks its responses independently of the others.
    """

    def __init__(self, space: ModelSpace, block: Block, forms: Sequence[Form], values: int) -> None:
        """Each cause has so many values. The space holds the assumptions, of which only what is impossible is used."""
        self.events = list(dict.fromkeys(event for form in forms for event in form if event))
        members = members_of(block, space.mechanisms)
        causes = sorted(frozenset().union(*(member.causes for member in members)))
        values = max(2, min(values, int(_MAX_COMBINATIONS ** (1 / len(causes)))))

        def shape(own: frozenset[int]) -> tuple[int, ...]:
            return tuple(values if cause in own else 1 for cause in causes)

        self._factors = [_Factor(shape(frozenset([cause])), np.ones((len(self.events), 1), int)) for cause in causes]
        self.sizes = [values for _ in causes]
        for part in _parts(space, block, self.events):
            assert isinstance(part[0], Row)
            responses = [dict(each) for each in _possible_responses(space, block, part)]
            holds = [[all(each.get(row, at) == at for row, at in event) for each in responses] for event in self.events]
            self._factors.append(_Factor(shape(space.mechanisms[part[0].variable].causes), np.array(holds, int)))
            self.sizes += [len(responses) for _ in range(math.prod(self._factors[-1].shape))]
        self.work = len(self.events) * len(self._factors) * values ** len(causes)

    def chances(self, shares: Floats) -> Linearised:
        terms = self._terms(shares)
        befores = list(itertools.accumulate(terms, operator.mul, initial=np.ones(1)))
        causes = tuple(range(2, terms[0].ndim))

        def pull_back(by_chances: Floats) -> Floats:
            after = np.expand_dims(by_chances.T, causes)
            slopes = []
            for factor, term, before in reversed(list(zip(self._factors, terms, befores, strict=False))):
                idle = tuple(axis for axis in causes if term.shape[axis] == 1)
                others = np.broadcast_to(before * after, befores[-1].shape).sum(axis=idle)
                by_table = others.reshape(*term.shape[:2], -1).transpose(0, 2, 1) @ factor.holds
                slopes.append(by_table.reshape(len(term), -1).T)
                after = after * term
            return np.concatenate(slopes[::-1])

        return Linearised(befores[-1].sum(axis=causes).T, pull_back)

    def exact(self, shares: Floats) -> list[Fraction]:
        distributions = np.split(np.array(_on_grid(shares), object), np.cumsum(self.sizes)[:-1])
        for each in distributions:
            each[each.argmax()] += _GRID - each.sum()
        (products,) = functools.reduce(operator.mul, self._terms(np.concatenate(distributions)[:, np.newaxis]))
        return [Fraction(each.sum(), _GRID ** len(self._factors)) for each in products]

    def _terms(self, shares: np.ndarray) -> list[np.ndarray]:
        """For each factor, point, event and combination of causes, the chance that the factor agrees with the event."""
        count = shares.shape[1]
        tables = np.split(shares, np.cumsum([factor.size for factor in self._factors])[:-1])
        return [
            (holds @ table.reshape(-1, holds.shape[1], count).T).reshape(count, len(self.events), *shape)
            for (shape, holds), table in zip(self._factors, tables, strict=True)
        ]


def _on_grid(shares: Floats) -> list[int]:
    return [round(each * _GRID) for each in shares.tolist()]


def _balanced(row: np.ndarray) -> Floats:
    """A condition, scaled so that its slope by the roots of the shares is near 1, however rare what it is about."""
    scaled = (row / abs(row).max()).astype(float)
    return scaled / math.sqrt(-scaled.min() * scaled.max()) if scaled.max() > 0 else scaled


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
