"""Some entries as formulas in the blocks, for a numerical fit among the models that meet the assumptions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats
from plpcf.bounds.constraints.causes import has_separate_causes
from plpcf.bounds.constraints.feasibility import Reached
from plpcf.bounds.samples.coordinates import Coordinates, HiddenCauses, ResponseShares
from plpcf.bounds.unknowns.algebra import blocks_of, evaluate, forms_of
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.floats import FloatFormulas
from plpcf.bounds.unknowns.forms import CERTAIN, Form, Rational
from plpcf.bounds.unknowns.formulas import Value
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Candidate, ModelSpace
from plpcf.fitting.arrays import Linearised
from plpcf.fitting.likelihood import Parametrisation
from plpcf.fitting.simplices import Simplices

_PROBES = 12
_NUMBERS_AT_ONCE = 1_000_000


class ExactModel(NamedTuple):
    chances: dict[int, Fraction]  # Of the entries that were fitted.
    assumed: list[Reached]
    points: Candidate  # Of each block that has no separate causes.


class ConstrainedEntries(Parametrisation):
    """The entries that are not `is_fitted` count as 1 if the assumptions allow them, and otherwise as 0."""

    def __init__(
        self, values: Sequence[Value], is_fitted: Flags, is_possible: Flags, prior: ModelSpace, cause_size: int
    ) -> None:
        """A separate hidden cause gets `cause_size` values."""
        self._prior = prior
        self.entries = np.flatnonzero(is_fitted & is_possible)
        self._other_logs = np.where(is_possible, 0.0, -np.inf)[:, np.newaxis]
        self._values = [values[entry] for entry in self.entries.tolist()]
        assumed = prior.couplings_of(*self._values)
        blocks = blocks_of(*self._values, *(each.value for each in assumed))
        self.separate = [block for block in blocks if has_separate_causes(block, prior.mechanisms)]
        for block in self.separate:  # Its coordinates leave out what is impossible, and know of no other condition.
            conditions = prior.linear.get(block, ())
            assumed += [each.constraint for each in conditions if _has_both_signs(each.condition.form)]
        self._assumed = assumed
        excesses = list(map(_balanced_excess, assumed))
        self._forms = forms_of(*self._values, *excesses, *(each.value for each in assumed))
        self._polytopes = [
            ResponseShares(polytope, pieces)
            for block, forms in self._forms.items()
            if block not in self.separate
            for polytope, pieces in prior.region(block, forms).pieces(forms).items()
        ]
        hidden = [HiddenCauses(prior, block, self._forms[block], cause_size) for block in self.separate]
        self.coordinates: list[Coordinates] = [*self._polytopes, *hidden]
        self.simplices = Simplices([size for each in self.coordinates for size in each.sizes])
        self._share_starts = np.cumsum([sum(each.sizes) for each in self.coordinates])[:-1]
        self._event_starts = np.cumsum([len(each.events) for each in self.coordinates])[:-1]
        self._events = [event for each in self.coordinates for event in each.events]
        self._formulas, self._excesses = (
            FloatFormulas(self._values, self._events),
            FloatFormulas(excesses, self._events),
        )
        self._conditions = self._linear_conditions()
        linear = [is_equality for each in self._polytopes for is_equality in each.is_equality]
        self.is_equality = np.array([*linear, *(each.is_equality for each in assumed)], bool)
        self.is_one_block = len(self._forms) == 1 and not assumed
        self.work = self._formulas.size + sum(each.work for each in self.coordinates)
        self.width = max(1, _NUMBERS_AT_ONCE // self.work)

    def chances(self, values: Floats) -> Linearised:
        """Of the entries that are fitted."""
        return self._through(self._formulas, values)

    def logs(self, values: Floats) -> Linearised:
        chances, by_chances = self.chances(values)
        logs = np.repeat(self._other_logs, values.shape[1], axis=1)
        logs[self.entries] = np.log(np.maximum(chances, 0))

        def pull_back(counts: Floats) -> Floats:
            return by_chances(np.where(counts[self.entries] == 0, 0, counts[self.entries] / chances))

        return Linearised(logs, pull_back)

    def information(self, values: Floats, counts: Floats) -> Floats:
        """A sum of scores with random signs has their sum of squares as its mean square (Hutchinson 1989)."""
        entries = self.logs(values)
        signs = np.random.default_rng(0).choice((-1, 1), (_PROBES, len(counts), 1))
        scores = [self.simplices.centred(values, entries.pull_back(own * np.sqrt(counts))) for own in signs]
        return np.mean(np.square(scores), axis=0)

    def constraints(self, values: Floats) -> Linearised:
        linear = len(self._conditions)
        if linear == len(self.is_equality):
            return Linearised(self._conditions @ values, lambda slopes: self._conditions.T @ slopes)
        excesses, by_excesses = self._through(self._excesses, values)
        return Linearised(
            np.concatenate((self._conditions @ values, excesses)),
            lambda slopes: self._conditions.T @ slopes[:linear] + by_excesses(slopes[linear:]),
        )

    def exact(self, shares: Floats) -> ExactModel:
        """One model near a point. An entry whose condition is impossible there gets 0."""
        pairs = list(zip(self.coordinates, np.split(shares, self._share_starts), strict=True))
        chances = [chance for coordinates, own in pairs for chance in coordinates.exact(own)]
        known = {CERTAIN: Fraction(1), **dict(zip(self._events, chances, strict=True))}

        def of_form(_: object, form: Form) -> Rational:
            return sum(weight * known[event] for event, weight in form.items())

        def of_value(value: Value) -> Fraction:
            try:
                return evaluate(value, of_form)
            except ZeroDivisionError:
                return Fraction(0)

        mixtures = {each.polytope: each.mixture(own) for each, own in pairs if isinstance(each, ResponseShares)}
        regions = {at: self._prior.region(at, forms) for at, forms in self._forms.items() if at not in self.separate}
        points = {block: Point(region, mixtures) for block, region in regions.items()}
        assumed = [Reached(each, of_value(each.value)) for each in self._assumed]
        fitted = dict(zip(self.entries.tolist(), map(of_value, self._values), strict=True))
        return ExactModel(fitted, assumed, points)

    def _through(self, formulas: FloatFormulas, values: Floats) -> Linearised:
        pairs = zip(self.coordinates, np.split(values, self._share_starts), strict=True)
        events = [coordinates.chances(shares) for coordinates, shares in pairs]
        found, by_found = formulas.evaluate(np.concatenate([each.values for each in events]))

        def pull_back(slopes: Floats) -> Floats:
            by_events = np.split(by_found(slopes), self._event_starts)
            return np.concatenate([each.pull_back(own) for each, own in zip(events, by_events, strict=True)])

        return Linearised(found, pull_back)

    def _linear_conditions(self) -> Floats:
        """Those of the polytopes, as rows over all the shares."""
        rows = [np.zeros((0, self.simplices.size))]
        for each, start in zip(self._polytopes, [0, *self._share_starts], strict=False):
            rows.append(np.pad(each.conditions, ((0, 0), (start, self.simplices.size - start - sum(each.sizes)))))
        return np.concatenate(rows)


def _has_both_signs(form: Form) -> bool:
    return min(form.values()) < 0 < max(form.values())


def _balanced_excess(constraint: Constraint) -> Value:
    """Scaled so that its slope by the roots of the shares is near 1, however rare what it is about."""
    target = abs(float(constraint.target))
    scale = math.sqrt(target * (1 - target)) if 0 < target < 1 else max(1, target)
    return constraint.excess * (1 / Fraction(scale))
