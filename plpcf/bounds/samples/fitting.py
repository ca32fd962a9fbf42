"""The maximum-likelihood fit of a model to its tables.

As a rule each family simply takes its own frequencies. Where no model has those, as when a graph implies more than
conditional independences, the families that clash are fitted numerically. Either way the result is exact: some model
of the shape has those very probabilities, and the bounds range over all that do.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats
from plpcf.base.errors import Error, LimitError
from plpcf.base.progress import time_left, time_limit
from plpcf.bounds.constraints.causes import has_separate_causes
from plpcf.bounds.constraints.feasibility import ROUNDING, Reached, Spaces, rounded
from plpcf.bounds.constraints.rewriting import RewritingSpace
from plpcf.bounds.samples.constrained import ConstrainedEntries, ExactModel
from plpcf.bounds.samples.frequencies import Frequencies
from plpcf.bounds.samples.goodness import Goodness, goodness_of, is_exact, is_sparse
from plpcf.bounds.samples.identification import Identification, sources_of
from plpcf.bounds.samples.leverage import Diagnosis, diagnosis
from plpcf.bounds.samples.paths import Paths
from plpcf.bounds.samples.recovery import Recovery
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.samples.selection import SelectedShares, Selection
from plpcf.bounds.samples.verma import verma_miss
from plpcf.bounds.unknowns.algebra import blocks_of
from plpcf.bounds.unknowns.conditions import merged
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.forms import Block
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.fitting.likelihood import Likelihood
from plpcf.fitting.search import EXACT, Climber
from plpcf.syntax.terms import Struct

_NEGLIGIBLE_GAIN = 0.01  # In log-likelihood, if a search ends short of the maximum.
_FEW_SUBJECTS = 1000  # A smaller table, or one of shares, is held to the same precision as one of this size.
_FEW_VALUES, _MANY_VALUES = 4, 12  # Of a separate hidden cause.
# Numbers for one point, past which separate hidden causes take the identification formula. For a sample that is not
# quite the maximum, so it is worth seconds more. On a true table of shares it is exact.
_MAX_WORK_FOR_COUNTS, _MAX_WORK_FOR_SHARES = 20_000, 5_000
_SHARE_IF_SEPARATE = 0.6  # Of the time that is left.


class _Maximum(NamedTuple):
    """The numerical fit of some families."""

    model: ConstrainedEntries
    point: Floats
    diagnosis: Diagnosis


class _Facts(NamedTuple):
    """What is known, if the entries have some probabilities."""

    general: list[Constraint]  # The assumptions, and what follows from undoing selections.
    of_tables: list[Constraint]
    is_pinned: Flags
    selected: list[tuple[Selection, SelectedShares]]  # The selections that cannot be undone.

    @property
    def constraints(self) -> list[Constraint]:
        return [*self.general, *self.of_tables]

    def with_recoveries(self, space: RewritingSpace) -> RewritingSpace:
        space.rewrites = [Recovery(selection, shares, space.copy()).rewritten for selection, shares in self.selected]
        return space


class BestFit(NamedTuple):
    space: ModelSpace
    chances: list[Fraction]  # Of each entry.
    leverages: Floats  # For each family, the share of its degrees of freedom that the fit has used.
    breaks_inequality: bool
    paths: Paths | None  # If some separate hidden causes are too large for linear programs.


class PartialFit(NamedTuple):
    space: ModelSpace  # It holds all the models of the best fit.
    loose: set[Block]  # Those that it leaves too free.


class Fitter:
    def __init__(self, sample: PooledTables, spaces: Spaces, assumptions: Sequence[Constraint], seed: int) -> None:
        self.sample = sample
        self._spaces = spaces
        self._assumptions = assumptions
        self._seed = seed
        self._has_counts = all(cells.arm.table.has_counts for cells in sample.arms)
        self._sources = functools.cache(functools.partial(sources_of, sample))
        self._selections = list(filter(None, map(Selection.of, sample.arms)))
        self._free: Floats | None = None  # The first fits, from which those of resamples start.
        self._maxima: dict[tuple[int, ...], _Maximum] = {}

    @functools.cached_property
    def prior(self) -> ModelSpace:
        """The models that meet the assumptions."""
        return self._spaces.require(self._assumptions)

    @functools.cached_property
    def is_possible(self) -> Flags:
        """For each entry, whether the assumptions let it be positive."""
        return np.array([bool(self.prior.at({}, value)) for value in self.sample.values])

    def fit(self, frequencies: Frequencies) -> BestFit:
        """If separate hidden causes are too hard to fit, the identification algorithm takes over from then on."""
        if self._can_relax():
            with contextlib.suppress(LimitError), time_limit(time_left() * _SHARE_IF_SEPARATE):
                return self._fit(frequencies)
            self._spaces = self._spaces.relaxed()
        return self._fit(frequencies)

    def _can_relax(self) -> bool:
        """The identification algorithm knows nothing of selection, of unknown blanks or of assumptions."""
        if self._spaces.is_relaxed or self.sample.blanking or any(at.arm.table.given for at in self.sample.arms):
            return False
        mechanisms = self._spaces.mechanisms
        separate = {each.group[0] for name, each in mechanisms.items() if has_separate_causes(name, mechanisms)}
        return bool(separate) and separate.isdisjoint(blocks_of(*(each.value for each in self._assumptions)))

    def _fit(self, frequencies: Frequencies) -> BestFit:
        chances = frequencies.free_maximum(self._free)
        if self._free is None:
            self._free = np.array(chances, float)
        leverages = np.ones(len(self.sample.families))
        facts = self._facts(frequencies, chances, self._assumptions)
        if space := self._spaces.find(facts.constraints):
            return BestFit(facts.with_recoveries(space), chances, leverages, False, self._paths(space, chances, facts))
        self._require_possible(chances)
        owners = frequencies.families.owners
        breaks_inequality = False
        assumptions = self._rounded_assumptions()
        points: dict[Block, Point] = {}
        for families in self._clashing(frequencies, facts):
            exact, found = self._numerical(frequencies, families)
            points.update(exact.points)
            assumptions = rounded(assumptions, [each for each in exact.assumed if each.is_met_by_a_fit])
            for entry in np.flatnonzero(np.isin(owners, families)).tolist():
                chances[entry] = exact.chances.get(entry, Fraction(0))
            outcomes = np.bincount(owners, np.array(chances, float) > ROUNDING)
            leverages[families] = (np.bincount(owners, found.leverages) / np.maximum(outcomes - 1, 1))[families]
            breaks_inequality |= found.breaks_inequality
        facts = self._facts(frequencies, chances, assumptions)
        space = self._spaces.require(facts.constraints, points)
        space.is_rounded = True
        return BestFit(
            facts.with_recoveries(space), chances, leverages, breaks_inequality, self._paths(space, chances, facts)
        )

    def unfinished(self, frequencies: Frequencies) -> PartialFit:
        """What holds of the fit without making it: a mechanism that nothing ties to others keeps its frequencies."""
        sample = self.sample
        loose = set(blocks_of(*(each.value for each in self._assumptions)))
        for family in sample.families:
            row = family.response.row if family.response else None
            if not row or not frequencies.is_complete or len(self._spaces.mechanisms[row.variable].group) > 1:
                loose.update(blocks_of(*(sample.values[entry] for entry in family.entries)))
        constraints = []
        if frequencies.is_complete:
            chances = frequencies.free_maximum()
            constraints = sample.of_families(chances, sample.pinned(frequencies, chances))
        space = self.prior.copy()
        space.constrain([each for each in constraints if (own := blocks_of(each.value)) and loose.isdisjoint(own)])
        return PartialFit(space, loose)

    def resample(self, number: int) -> Frequencies:
        return self.sample.resample(self.is_possible, self._seed, number)

    def goodness(self, fit: BestFit) -> Goodness:
        """Of the fit to the tables themselves."""
        frequencies, tested = self.sample.observed, fit
        chances = np.array(fit.chances, float)
        if self._has_counts and is_sparse(self.sample) and not is_exact(self.sample, chances):
            frequencies = frequencies.imputed(chances, np.random.default_rng(self._seed))
            tested = self.fit(frequencies)
        chances = np.array(tested.chances, float)
        verma = None
        if fit.paths:
            counts = chances * frequencies.families.sums(frequencies.seen)
            is_sample = any(cells.arm.table.has_counts for cells in self.sample.arms)
            verma = verma_miss(self._sources(fit.paths.blocks), counts, is_sample, self._seed)
        found = goodness_of(self.sample, frequencies, chances, tested.leverages, fit.breaks_inequality, verma)
        strained = (each.model for each in self._maxima.values() if each.diagnosis.breaks_inequality)
        return found._replace(is_breach_proved=not all(model.separate for model in strained), is_maximum=not verma)

    def _facts(self, frequencies: Frequencies, chances: list[Fraction], assumptions: Sequence[Constraint]) -> _Facts:
        is_pinned = self.sample.pinned(frequencies, chances)
        facts = _Facts(list(assumptions), self.sample.constraints(frequencies, chances, is_pinned), is_pinned, [])
        for selection in self._selections:
            shares = selection.shares(chances, is_pinned)
            if sizes := selection.settled_sizes(shares, facts.constraints, self.prior):
                facts.general.extend(selection.constraints(sizes, shares))
            else:
                facts.selected.append((selection, shares))
        return facts

    def _paths(self, space: RewritingSpace, chances: list[Fraction], facts: _Facts) -> Paths | None:
        """This also tells the space what is identified."""
        separate = (block for block in space.linear if has_separate_causes(block, space.mechanisms))
        if not self._spaces.is_relaxed:
            separate = (block for block in separate if not space.conditions(block).are_all_kept)
        blocks = tuple(block for block in separate if isinstance(block, Struct))
        if not blocks:
            return None
        identification = Identification(space.mechanisms, self._sources(blocks), chances, facts.is_pinned)
        space.identified, space.is_rounded = identification.value, True
        return Paths(space.mechanisms, blocks, identification)

    def _numerical(self, frequencies: Frequencies, families: list[int]) -> tuple[ExactModel, Diagnosis]:
        values = {entry: self.sample.values[entry] for at in families for entry in self.sample.families[at].entries}
        if not blocks_of(*values.values()):  # Precise clauses leave nothing to fit.
            chances = {entry: self.prior.at({}, value) or Fraction(0) for entry, value in values.items()}
            return ExactModel(chances, [], {}), Diagnosis(np.zeros(len(self.sample.values)), breaks_inequality=False)
        model, point, found = self._maximum(frequencies, families)
        return model.exact(model.simplices.values(point)[:, 0]), found

    def _maximum(self, frequencies: Frequencies, families: list[int]) -> _Maximum:
        """Once some families have been fitted, other versions of the data start from there."""
        if known := self._maxima.get(tuple(families)):
            return self._climbed(frequencies, known.model, known.point)
        is_fitted = np.isin(frequencies.families.owners, families)

        def model_with(cause_size: int) -> ConstrainedEntries:
            return ConstrainedEntries(self.sample.values, is_fitted, self.is_possible, self.prior, cause_size)

        model = model_with(_FEW_VALUES)
        max_work = _MAX_WORK_FOR_COUNTS if self._has_counts else _MAX_WORK_FOR_SHARES
        if model.separate and model.work > max_work and self._can_relax():
            raise LimitError("the separate hidden causes are too large to fit")
        start = model.simplices.random_points(2, np.random.default_rng(self._seed))[:, :1]
        has_one_peak = model.is_one_block and frequencies.is_complete
        best = self._climbed(frequencies, model, start if has_one_peak else None)
        if model.separate and best.diagnosis.breaks_inequality:  # That may only be for want of values.
            best = self._climbed(frequencies, model_with(_MANY_VALUES), None)
        self._maxima[tuple(families)] = best
        return best

    def _climbed(self, frequencies: Frequencies, model: ConstrainedEntries, start: Floats | None) -> _Maximum:
        """From a start, or else from many."""
        climber = Climber(Likelihood(model, frequencies.tally), self._seed)
        peaks = climber.peaks(model.simplices.centre()) if start is None else climber.peak(start)
        point, _, (gap,) = climber.finished(peaks.at([0]), EXACT)
        if not gap * max(frequencies.tally.subjects, _FEW_SUBJECTS) < _NEGLIGIBLE_GAIN:
            raise LimitError("the search for the maximum of the likelihood did not converge")
        with np.errstate(all="ignore"):
            found = diagnosis(model, frequencies, model.simplices.values(point)[:, 0], self.sample.blanking)
        return _Maximum(model, point, found)

    def _rounded_assumptions(self) -> list[Constraint]:
        """As the prior space has them, whose models the numerical fit is one of."""
        return [*(each.constraint for found in self.prior.linear.values() for each in found), *self.prior.couplings]

    def _require_possible(self, chances: list[Fraction]) -> None:
        """Even the nearest model must give every subject a chance."""
        for cells in self.sample.arms:
            is_possible = self.is_possible[cells.entries]
            rows = np.flatnonzero(np.bincount(cells.rows, is_possible.all(axis=1)) == 0)
            if not len(rows):
                continue
            cell = int(np.searchsorted(cells.rows, rows[0]))
            step = int(is_possible[cell].argmin())
            statement = Statement(cells.subject(cell, step), cells.arm.table.span, cells.arm.table.name)
            share = chances[cells.entries[cell, step]]
            raise RuledOut(*Reached(Constraint(0, Relation.EQUAL, share, statement), Fraction(0)).error().args)

    def _clashing(self, frequencies: Frequencies, facts: _Facts) -> list[list[int]]:
        """The sets of families that share unknowns, and whose own frequencies no model has."""
        families = self.sample.families
        if not frequencies.is_complete:  # What blanks are expected to hide links them all.
            return [list(range(len(families)))]
        blocks = [blocks_of(*(self.sample.values[entry] for entry in family.entries)) for family in families]
        is_read = np.bincount(frequencies.families.owners, frequencies.seen) > 0
        links: list[set[int | Block]] = [{number, *own} for number, own in enumerate(blocks) if is_read[number]]
        links += [set(blocks_of(each.value)) for each in self.prior.couplings]
        parts = {}
        for linked in merged(links):
            numbers = tuple(sorted(each for each in linked if isinstance(each, int)))
            statements = {families[number].statement for number in numbers}
            if own := [each for each in facts.of_tables if each.statement in statements]:
                parts[numbers] = [*(each for each in facts.general if linked.issuperset(blocks_of(each.value))), *own]
        if not parts:
            return []
        *others, largest = sorted(parts, key=lambda numbers: (len(parts[numbers]), numbers))
        found = [numbers for numbers in others if not self._spaces.find(parts[numbers])]
        if not found or not self._spaces.find(parts[largest]):  # Together they clash, so some part does.
            found.append(largest)
        return list(map(list, found))


class RuledOut(Error):
    """The model rules out a row of a table, so that no fit can be taken."""
