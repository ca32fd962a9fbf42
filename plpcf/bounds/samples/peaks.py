"""The numerical fit of some entries, from as many starts as its likelihood needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from plpcf.bounds.constraints.causes import has_separate_causes
from plpcf.bounds.samples import scoring
from plpcf.bounds.samples.hidden import HiddenCausesChart
from plpcf.bounds.samples.likelihood import EntryLikelihood
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.unknowns.algebra import forms_of
from plpcf.bounds.unknowns.charts import Atlas, Floats, PolytopeChart, polytope_charts
from plpcf.bounds.unknowns.constraint import Constraint, Relation
from plpcf.bounds.unknowns.forms import block_of
from plpcf.bounds.unknowns.formulas import PROBABILITY, Formula
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_VALUES_OF_A_CAUSE = (4, 6, 8, 12)  # One for each start.
_SAME_HEIGHT = 1e-6
_SHAM_SIZE = 100  # Times that of the tables.
_STEERING_ROUNDS = 12
_STEERED = 2e-10
_STRAIN = 1e-4  # A chi-square, and the least that is not numerical noise.
_STRAIN_PER_SUBJECT = 1e-13


class Peak(NamedTuple):
    log_likelihood: float
    atlas: Atlas
    coordinates: Floats
    leverages: Floats
    is_strained: bool  # An inequality keeps the fit from being better.


class Climb:
    def __init__(
        self, sample: PooledTables, likelihood: EntryLikelihood, prior: ModelSpace, entries: list[int]
    ) -> None:
        self._likelihood = likelihood
        self._prior = prior
        self._entries = entries
        self._blanking = sample.blanking
        self._values = [sample.values[entry] for entry in entries]
        self._steering = list(filter(_can_steer, prior.couplings_of(*self._values)))
        self._values += [side for each in self._steering for side in (each.value, 1 - each.value)]
        self._targets = np.array([each.target for each in self._steering], float)
        self._shams = np.zeros(2 * len(self._steering))
        families = np.append(likelihood.families[entries], len(sample.families) + np.arange(len(self._shams)) // 2)
        self._counted = scoring.Counted(families, self._counts_at)
        self._forms = forms_of(*self._values)
        self._separate = [block for block in self._forms if has_separate_causes(block, prior.mechanisms)]
        self._charts: list[PolytopeChart] = []
        for block, forms in self._forms.items():
            if block not in self._separate:
                self._charts += polytope_charts(prior.region(block, forms), forms)
        self._random = np.random.default_rng(0)

    def highest(self) -> Peak:
        """The likelihood of one block is concave. Any other is climbed until a peak is met twice."""
        first, *others = _VALUES_OF_A_CAUSE
        best = self._peak(first)
        if len(self._forms) < 2 and not self._separate and self._likelihood.is_complete:
            return best
        for values in others:
            if len(self._forms) == len(self._separate) and not best.is_strained:
                break
            peak = self._peak(values)
            gain = peak.log_likelihood - best.log_likelihood
            if gain > 0:
                best = peak
            if abs(gain) < _SAME_HEIGHT:
                break
        return best

    def model(self, peak: Peak) -> Candidate:
        """The fitted point of each block that has no separate causes."""
        pairs = zip(self._charts, peak.atlas.split(peak.coordinates), strict=False)
        mixtures = {chart.polytope: chart.mixture(coordinates) for chart, coordinates in pairs}
        regions = {at: self._prior.region(at, forms) for at, forms in self._forms.items() if at not in self._separate}
        return {block: Point(region, mixtures) for block, region in regions.items()}

    def _peak(self, values_of_a_cause: int) -> Peak:
        hidden = [HiddenCausesChart(self._prior, at, self._forms[at], values_of_a_cause) for at in self._separate]
        atlas = Atlas(self._values, [*self._charts, *hidden])
        coordinates, is_held_back = self._steered(atlas, self._random.uniform(0.1, 1, atlas.size))
        chances = atlas.tangent(coordinates).values[: len(self._entries)]
        counts = self._likelihood.seen_counts[self._entries]
        if self._likelihood.is_complete:
            height = float(counts @ np.log(chances))
        else:
            height = sum(self._likelihood.logs(self._among_all(chances)))
        leverages, strain = scoring.diagnosis(atlas, self._counted, coordinates, self._is_blanking(atlas))
        is_strained = is_held_back or strain > max(_STRAIN, _STRAIN_PER_SUBJECT * counts.sum())
        return Peak(height, atlas, coordinates, leverages[: len(self._entries)], is_strained)

    def _steered(self, atlas: Atlas, coordinates: Floats) -> tuple[Floats, bool]:
        """The maximum, and whether an assumed inequality holds it back.

        An assumption that ties blocks together counts as a large sham sample. Its frequency is moved until the fit
        meets the assumption, which is the method of multipliers (Hestenes 1969).
        """
        is_equality = np.array([each.is_equality for each in self._steering], bool)
        signs = np.array([-1 if each.relation is Relation.AT_MOST else 1 for each in self._steering])
        is_binding, aims = is_equality, self._targets
        size = _SHAM_SIZE * self._likelihood.subjects
        for _ in range(_STEERING_ROUNDS if atlas.size else 0):
            self._shams = size * np.column_stack([aims * is_binding, (1 - aims) * is_binding]).ravel()
            coordinates = scoring.maximum(atlas, self._counted, coordinates)
            misses = self._targets - atlas.tangent(coordinates).values[len(self._entries) :: 2]
            aims = np.clip(aims + np.where(is_binding, misses, 0), aims / 2, (1 + aims) / 2)
            is_binding = is_binding | (signs * misses > 0)
            if (abs(misses) < _STEERED * self._targets)[is_binding].all():
                break
        return coordinates, bool((is_binding & ~is_equality).any())

    def _counts_at(self, chances: Floats) -> Floats:
        if self._likelihood.is_complete:
            counts = self._likelihood.seen_counts
        else:
            counts = self._likelihood.entry_counts(self._among_all(chances[: len(self._entries)]))
        return np.append(counts[self._entries], self._shams)

    def _among_all(self, chances: Floats) -> Floats:
        every = np.zeros(len(self._likelihood.families))
        every[self._entries] = chances
        return every

    def _is_blanking(self, atlas: Atlas) -> np.ndarray:
        """The coordinates that only say why cells are blank. That they cannot be negative is no part of the shape."""
        slots = [next(iter(chart.events[0]))[0] for chart in atlas.charts]
        is_blanking = np.array([block_of(slot) in self._blanking for slot in slots], bool)
        return np.repeat(is_blanking, [chart.equations.shape[1] for chart in atlas.charts] or 0)


def _can_steer(coupling: Constraint) -> bool:
    """Whether an assumption is about one probability, so that a sample could have given it."""
    return isinstance(coupling.value, Formula) and coupling.value.limits == PROBABILITY and 0 < coupling.target < 1
