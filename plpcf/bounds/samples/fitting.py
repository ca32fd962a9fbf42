"""The maximum-likelihood fit of a model to its tables.

As a rule each family simply takes its own frequencies. Where no model has those, as when a graph implies more than
conditional independences, the families that clash are fitted numerically. Either way the result is exact: some model
of the shape has those very probabilities, and the bounds range over all that do.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.errors import Error
from plpcf.bounds.constraints.feasibility import ROUNDING, Reached, Spaces
from plpcf.bounds.samples.goodness import Goodness, goodness_of
from plpcf.bounds.samples.likelihood import EntryLikelihood
from plpcf.bounds.samples.peaks import Climb
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.unknowns.algebra import blocks_of
from plpcf.bounds.unknowns.charts import Floats
from plpcf.bounds.unknowns.conditions import merged
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.forms import Block
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import ModelSpace


class BestFit(NamedTuple):
    space: ModelSpace
    chances: list[Fraction]  # Of each entry.
    leverages: Floats  # For each family, the share of its degrees of freedom that the fit has used.
    breaks_inequality: bool


class Fitter:
    def __init__(self, sample: PooledTables, spaces: Spaces, assumptions: Sequence[Constraint]) -> None:
        self.sample = sample
        self._spaces = spaces
        self._assumptions = assumptions

    @functools.cached_property
    def prior(self) -> ModelSpace:
        """The models that meet the assumptions."""
        return self._spaces.require(self._assumptions)

    @functools.cached_property
    def is_possible(self) -> np.ndarray:
        """For each entry, whether the assumptions let it be positive."""
        return np.array([bool(self.prior.at({}, value)) for value in self.sample.values])

    def fit(self, likelihood: EntryLikelihood) -> BestFit:
        chances = likelihood.free_maximum()
        leverages = np.ones(len(self.sample.families))
        constraints = self.sample.constraints(likelihood, chances)
        if space := self._spaces.find([*self._assumptions, *constraints]):
            return BestFit(space, chances, leverages, False)
        self._require_possible(likelihood)
        breaks_inequality = False
        model: dict[Block, Point] = {}
        for families in self._clashing(likelihood, constraints):
            entries = [entry for family in families for entry in self.sample.families[family].entries]
            possible = [entry for entry in entries if self.is_possible[entry]]
            climb = Climb(self.sample, likelihood, self.prior, possible)
            peak = climb.highest()
            model.update(climb.model(peak))
            fitted = dict(zip(possible, peak.atlas.exact(peak.coordinates), strict=False))
            for entry in entries:
                chances[entry] = fitted.get(entry) or Fraction(0)
            used = np.bincount(likelihood.families[possible], peak.leverages, len(leverages))
            outcomes = np.bincount(likelihood.families, np.array(chances, float) > ROUNDING)
            leverages[families] = (used / np.maximum(outcomes - 1, 1))[families]
            breaks_inequality |= peak.is_strained
        space = self._spaces.require(
            [*self._rounded_assumptions(), *self.sample.constraints(likelihood, chances)], model
        )
        return BestFit(space, chances, leverages, breaks_inequality)

    def goodness(self, fit: BestFit) -> Goodness:
        return goodness_of(self.sample, np.array(fit.chances, float), fit.leverages, fit.breaks_inequality)

    def _rounded_assumptions(self) -> list[Constraint]:
        """As the prior space has them, whose models the numerical fit is one of."""
        return [*(each.constraint for found in self.prior.linear.values() for each in found), *self.prior.couplings]

    def _require_possible(self, likelihood: EntryLikelihood) -> None:
        """Even the nearest model must give every subject a chance."""
        for cells, tally in zip(self.sample.arms, likelihood.tallies, strict=True):
            is_possible = self.is_possible[cells.entries]
            rows = np.flatnonzero((np.bincount(cells.rows, is_possible.all(axis=1)) == 0) & (tally.counts > 0))
            if not len(rows):
                continue
            cell = int(np.searchsorted(cells.rows, rows[0]))
            step = int(is_possible[cell].argmin())
            statement = Statement(cells.subject(cell, step), cells.arm.table.span, cells.arm.table.name)
            share = likelihood.free_maximum()[cells.entries[cell, step]]
            raise RuledOut(*Reached(Constraint(0, Relation.EQUAL, share, statement), Fraction(0)).error().args)

    def _clashing(self, likelihood: EntryLikelihood, constraints: list[Constraint]) -> list[list[int]]:
        """The sets of families that share unknowns, and whose own frequencies no model has."""
        families = self.sample.families
        if not likelihood.is_complete:  # What blanks are expected to hide links them all.
            return [list(range(len(families)))]
        blocks = [blocks_of(*(self.sample.values[entry] for entry in family.entries)) for family in families]
        is_read = np.bincount(likelihood.families, likelihood.seen_counts) > 0
        found = []
        links: list[set[int | Block]] = [{number, *own} for number, own in enumerate(blocks) if is_read[number]]
        links += [set(blocks_of(each.value)) for each in self.prior.couplings]
        for linked in merged(links):
            numbers = sorted(each for each in linked if isinstance(each, int))
            statements = {families[number].statement for number in numbers}
            own = [each for each in constraints if each.statement in statements]
            assumed = [each for each in self._assumptions if linked.issuperset(blocks_of(each.value))]
            if own and (len(own) == len(constraints) or not self._spaces.find([*assumed, *own])):
                found.append(numbers)
        return sorted(found)


class RuledOut(Error):
    """The model rules out a row of a table, so that no fit can be taken."""
