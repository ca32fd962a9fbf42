"""The parameters to be learnt, as the values of simplices, and the weights that they give.

A named parameter that never stands alone before a head is no share of a simplex. Only its formulas constrain it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.learn.weights import WeightTable
from plpcf.base.arrays import Flags, Floats
from plpcf.fitting.simplices import Simplices
from plpcf.measures.derivatives import Calculator, Dual, stated_values
from plpcf.syntax.arithmetic import PARAMETER, rational
from plpcf.syntax.terms import Struct, Term, matches
from plpcf.transform.annotations import parameters_in
from plpcf.transform.parameters import LEARNT, Parameter, declared_name

_NOWHERE_SPECIAL = 0.4871  # A round number could put a formula such as 2*p on its edge.
_OFF_THE_EDGE = 1e-3  # A share that starts at 0 could never leave it.


class LearntChoice(NamedTuple):
    """Parameters that share some probability."""

    names: tuple[Struct, ...]
    room: Fraction
    has_rest: bool  # Whether they may leave some of it to none of the heads.


class ParameterSpace:
    """The t(...) heads of a disjunction take all that its other heads leave, as in ProbLog.

    Those of the `partial` disjunctions need not. A disjunction goes by the declared name of its first t(...).
    """

    def __init__(self, table: WeightTable, learnt: Mapping[Struct, Parameter], partial: Container[Struct] = ()) -> None:
        self._learnt, self._partial = learnt, partial
        sites = {annotations: self._simplex(annotations) for annotations in table.spans}
        self.choices = _disjoint([simplex for simplex in sites.values() if simplex])
        self._first: dict[LearntChoice, int] = {}
        self.coordinates: dict[Struct, int] = {}
        sizes: list[int] = []
        self.share_count = 0
        for simplex in self.choices:
            self._first[simplex] = self.share_count
            self.coordinates.update({name: self.share_count + at for at, name in enumerate(simplex.names)})
            sizes.append(len(simplex.names) + simplex.has_rest)
            self.share_count += sizes[-1]
        self.stated = stated_values(*(annotation for annotations in sites for annotation in annotations))
        loose = [name for name in self.stated if self._is_learnt(name) and name not in self.coordinates]
        self.coordinates.update({name: self.share_count + at for at, name in enumerate(loose)})
        self.simplices = Simplices(sizes, len(loose))
        rooms = np.repeat([float(simplex.room) for simplex in self.choices], np.array(sizes, np.intp))
        self._rooms = np.append(rooms, np.ones(len(loose)))[:, np.newaxis]

        self._fixed = np.zeros((table.size, 1))
        for start, weights in table.fixed.items():
            self._fixed[start : start + len(weights), 0] = weights
        self.formulas: dict[int, tuple[Term, ...]] = {}  # The annotations that are no plain shares, by their start.
        links: list[tuple[int, int]] = []  # A place in the table, and the coordinate whose share it is.
        for site, own in sites.items():
            if own and own in self._first:
                links += self._link(table.starts[site], site, own)
            else:
                self.formulas[table.starts[site]] = site
        self._places, self._sources = np.array(links, np.intp).reshape(-1, 2).T
        self._in_formulas = [
            name for each in self.formulas.values() for name in parameters_in(*each) if self._is_learnt(name)
        ]

    def parameters(self, values: Floats) -> Floats:
        """The value of each coordinate's parameter. Each column is a point."""
        return self._rooms * values

    def weights(self, values: Floats) -> Weights:
        values = self.parameters(values)
        table = np.repeat(self._fixed, values.shape[1], axis=1)
        table[self._places] = values[self._sources]
        calculator = Calculator(
            {name: Dual.parameter(name, values[self.coordinates[name]]) for name in self._in_formulas}
        )
        computed = {
            start + at: weight
            for start, annotations in self.formulas.items()
            for at, weight in enumerate(calculator.weights(annotations))
        }
        for place, weight in computed.items():
            table[place] = weight.value
        return Weights(table, computed)

    def by_values(self, weights: Weights, by_weights: Floats, power: int = 1) -> Floats:
        """A derivative by the weights, as one by the simplices' values. An information takes the `power` 2."""
        found = np.zeros((self.simplices.size, by_weights.shape[1]))
        np.add.at(found, self._sources, by_weights[self._places])
        for place, weight in weights.computed.items():
            for name, slope in weight.slopes.items():
                found[self.coordinates[name]] += by_weights[place] * slope**power
        return found * self._rooms**power

    def point(self, values: Mapping[Struct, float]) -> Floats:
        """One near the given values. The parameters that are not given share what is left evenly."""
        point = np.zeros(self.simplices.size)
        for name, coordinate in self.coordinates.items():
            point[coordinate] = values.get(name, _NOWHERE_SPECIAL)
        for simplex, first in self._first.items():
            room, count = float(simplex.room), len(simplex.names) + simplex.has_rest
            given = [values[name] for name in simplex.names if name in values]
            even = (room - sum(given)) / max(1, count - len(given))
            shares = [*(values.get(name, even) for name in simplex.names), even][:count]
            point[first : first + count] = np.sqrt(np.maximum(shares, _OFF_THE_EDGE * room))
        return self.simplices.normalised(point[:, np.newaxis])

    def rests(self) -> dict[Struct, list[int]]:
        """For each partial disjunction, the coordinates of the shares that go to none of its heads."""
        found = defaultdict(list)
        for (names, _, _), first in self._first.items():
            if len(names) > 1 and declared_name(names[0]) in self._partial:
                found[declared_name(names[0])].append(first + len(names))
        return found

    def varying_places(self) -> Flags:
        """Which places of the table depend on the point."""
        varies = np.zeros(len(self._fixed), bool)
        varies[self._places] = True
        for start, site in self.formulas.items():
            varies[start : start + len(site) + 1] = True
        return varies

    def _is_learnt(self, name: Term) -> bool:
        return type(name) is Struct and declared_name(name) in self._learnt

    def _bare_name(self, annotation: Term) -> Struct | None:
        name = annotation.args[0] if matches(annotation, PARAMETER, 2) else None
        return name if type(name) is Struct and self._is_learnt(name) else None

    def _simplex(self, annotations: tuple[Term, ...]) -> LearntChoice | None:
        names = [name for annotation in annotations if (name := self._bare_name(annotation))]
        others = [annotation for annotation in annotations if not self._bare_name(annotation)]
        if not names or len(set(names)) < len(names) or any(map(self._is_learnt, parameters_in(*others))):
            return None
        is_full = len(names) > 1 and names[0].name == LEARNT and declared_name(names[0]) not in self._partial
        return LearntChoice(tuple(names), 1 - sum(map(rational, others), Fraction(0)), not is_full)

    def _link(self, start: int, annotations: tuple[Term, ...], simplex: LearntChoice) -> list[tuple[int, int]]:
        links = [(start + len(annotations), self._first[simplex] + len(simplex.names))] if simplex.has_rest else []
        for place, annotation in enumerate(annotations, start):
            if name := self._bare_name(annotation):
                links.append((place, self.coordinates[name]))
            else:
                self._fixed[place] = float(rational(annotation))
        return links


class Weights(NamedTuple):
    table: Floats  # A column for each point.
    computed: dict[int, Dual]  # The places that formulas fill, with their derivatives.


def _disjoint(simplices: list[LearntChoice]) -> list[LearntChoice]:
    """Each parameter stays in the largest and tightest simplex that it has. Its other uses count as formulas."""
    kept, taken = [], set[Struct]()
    for simplex in sorted(dict.fromkeys(simplices), key=lambda each: (-len(each.names), each.room)):
        if taken.isdisjoint(simplex.names):
            kept.append(simplex)
            taken.update(simplex.names)
    return kept
