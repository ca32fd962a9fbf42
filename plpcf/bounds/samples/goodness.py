"""The likelihood-ratio test of a fit, against the model in which every arm has frequencies of its own.

A stratum is the subjects of one arm who agree on the earlier columns. The deviance is a sum over strata, and tends to
a chi-square as they all grow. Real tables have many small strata, so the statistic is referred to the gamma
distribution that has its mean and variance at the actual sizes.

Blanks hide those sizes. So if a table with blanks at random is sparse, they are first filled in at random from the fit.
If the model is true, that gives a whole sample from it, whatever made the cells blank.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.bounds.constraints.feasibility import ROUNDING, Reached
from plpcf.bounds.samples.columns import GroundArm
from plpcf.bounds.samples.families import Cells
from plpcf.bounds.samples.frequencies import Frequencies
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.samples.verma import VermaMiss
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.polytope import classes_of
from plpcf.fitting.arms import BLANK
from plpcf.fitting.search import FINE
from plpcf.fitting.simplices import Simplices
from plpcf.fitting.tally import RowFactors

LEVEL = 0.001

_LARGE = 25  # With this many of the rarer outcome to expect, a binomial's deviance is a chi-square.
_TERMS = 80
_DENSE = 5  # Whole rows for each combination of values.


class Goodness(NamedTuple):
    deviance: float
    degrees_of_freedom: int
    p_value: float
    worst: Reached | None  # The frequency that counts most against the fit. None if the fit is exact.
    is_untested: bool  # The fit misses a table that has no counts.
    breaks_inequality: bool
    is_breach_proved: bool = True  # A search among separate hidden causes may only have stopped short.
    is_maximum: bool = True  # Otherwise the fit has the graph's independences, but not its Verma constraints.

    @property
    def objection(self) -> str | None:
        if self.worst is None:
            return None
        if self.is_untested:
            return "the table has no counts to tell whether that is chance"
        if self.breaks_inequality and (self.is_breach_proved or self.p_value < LEVEL):
            return "the data break an inequality that the model implies"
        return f"that is not chance ({self._test()})" if self.p_value < LEVEL else None

    def to_dict(self) -> dict[str, object]:
        test = {"deviance": self.deviance, "degrees_of_freedom": self.degrees_of_freedom, "p_value": self.p_value}
        return {
            "exact": self.worst is None,
            **(dict.fromkeys(test) if self.is_untested else test),
            "breaks_inequality": self.breaks_inequality,
            "is_maximum": self.is_maximum,
        }

    def __str__(self) -> str:
        test = "no counts to test with" if self.is_untested else self._test()
        inequality = "; the data break an inequality" if self.breaks_inequality else ""
        method = "by maximum likelihood" if self.is_maximum else "to the graph's conditional independences only"
        return f"Fitted {method}: {test}{inequality}."

    def _test(self) -> str:
        degrees = "1 degree" if self.degrees_of_freedom == 1 else f"{self.degrees_of_freedom} degrees"
        p_value = "p < 1e-300" if self.p_value < 1e-300 else f"p = {self.p_value:.2g}"
        return f"deviance {self.deviance:.2f} on {degrees} of freedom, {p_value}"


class _Moments(NamedTuple):
    degrees: float
    mean: float
    variance: float


class _Step(NamedTuple):
    """One step of one arm, with an item for each outcome that a stratum may have."""

    cells: np.ndarray  # One cell of each item.
    items: np.ndarray  # The item of each cell.
    strata: np.ndarray  # The stratum of each item.


class _Miss(NamedTuple):
    is_untested: bool
    deviance: float
    reached: Reached


def is_sparse(sample: PooledTables) -> bool:
    """Whether blanks at random leave too few whole rows for the deviance to be a chi-square."""

    def has_few_whole_rows(arm: GroundArm) -> bool:
        is_whole = (arm.codes != BLANK).all(axis=1)
        return bool(np.array(arm.counts, float)[is_whole].sum() < _DENSE * arm.sizes.prod(dtype=float))

    pairs = zip(sample.arms, sample.observed.arms, strict=True)
    return any(has_few_whole_rows(cells.arm) for cells, factors in pairs if not factors.is_plain)


def is_exact(sample: PooledTables, chances: Floats) -> bool:
    pairs = zip(sample.arms, sample.observed.cell_counts(chances), strict=True)
    return not any(any(_misses(cells, list(_steps(cells)), counts, chances)) for cells, counts in pairs)


def goodness_of(
    sample: PooledTables,
    frequencies: Frequencies,
    chances: Floats,
    leverages: Floats,
    breaks_inequality: bool,
    verma: VermaMiss | None,
) -> Goodness:
    """`leverages` says, for each family, what share of its degrees of freedom the fit has used."""
    deviance = 0.0
    strata: Counter[tuple[int, int]] = Counter()
    misses: list[_Miss] = []
    cell_counts, fitted = frequencies.cell_counts(chances), frequencies.log_likelihoods(chances)
    for number, (cells, counts) in enumerate(zip(sample.arms, cell_counts, strict=True)):
        steps = list(_steps(cells))
        misses += _misses(cells, steps, counts, chances)
        if cells.arm.table.has_counts:
            deviance += 2 * (_saturated(frequencies, frequencies.arms[number], steps, counts) - fitted[number])
            strata.update(_strata(cells, steps, counts, frequencies.families.owners))
    family_sizes = np.bincount(frequencies.families.owners, frequencies.entry_counts(chances)).round().astype(float)
    degrees, mean, variance = _null_moments(sample, strata, chances, leverages, family_sizes)
    if verma:
        is_untested = not any(cells.arm.table.has_counts for cells in sample.arms)
        misses.append(_Miss(is_untested, verma.statistic - verma.degrees, verma.worst))
        deviance += verma.statistic
        degrees, mean, variance = degrees + verma.degrees, mean + verma.degrees, variance + 2 * verma.degrees
    if not misses:
        return Goodness(0.0, round(degrees), 1.0, None, False, False)
    if breaks_inequality:  # On the edge of the model, the deviance has a part that is as a rule one more chi-square.
        degrees, mean, variance = degrees + 1, mean + 1, variance + 2
    worst = max(misses, key=lambda miss: (miss.is_untested, miss.deviance))
    p_value = _tail(deviance, mean, variance)
    return Goodness(deviance, round(degrees), p_value, worst.reached, worst.is_untested, breaks_inequality)


def _strata(cells: Cells, steps: list[_Step], counts: Floats, families: np.ndarray) -> Iterator[tuple[int, int]]:
    """The family and the size of each stratum."""
    for number, step in enumerate(steps):
        sizes = np.bincount(step.strata[step.items], counts)
        firsts = step.cells[np.searchsorted(step.strata, np.arange(len(sizes)))]
        yield from zip(families[cells.entries[firsts, number]].tolist(), map(round, sizes.tolist()), strict=True)


def _null_moments(
    sample: PooledTables, strata: Counter[tuple[int, int]], chances: Floats, leverages: Floats, family_sizes: Floats
) -> _Moments:
    """Of the deviance, if the model is true. Each stratum adds its own, less the share that the fit has taken up.

    Given the fit, a stratum is drawn from its family without replacement. So a single subject's mean loses nothing.
    """
    total = np.zeros(3)
    for (family, size), count in strata.items():
        leverage, whole = leverages[family], family_sizes[family]
        if size and (left := 1 - leverage * size / whole) > ROUNDING:
            left_of_mean = 1 - leverage * (size - 1) / (whole - 1) if size < min(whole, _LARGE) else left
            own = _multinomial_moments(size, tuple(chances[sample.families[family].entries].tolist()))
            total += count * np.multiply(own, (left, left_of_mean, left))
    return _Moments(*total.tolist())


def _steps(cells: Cells) -> Iterator[_Step]:
    before = np.zeros(len(cells.rows), int)
    for outcomes in cells.outcomes.T:
        firsts, items = classes_of([before, outcomes])
        yield _Step(firsts, items, before[firsts])
        before = items


def _misses(cells: Cells, steps: list[_Step], counts: Floats, chances: Floats) -> Iterator[_Miss]:
    """For each step that the fit misses, its worst frequency, and what that adds to the deviance."""
    table = cells.arm.table
    for number, step in enumerate(steps):
        seen = np.bincount(step.items, counts)
        sizes = np.bincount(step.strata, seen)[step.strata]
        fitted = chances[cells.entries[step.cells, number]]
        expected = sizes * fitted
        if abs(seen - expected).max() > ROUNDING * counts.sum():
            with np.errstate(all="ignore"):
                parts = np.nan_to_num(seen * np.log(seen / expected)) - seen + expected
            item = int(parts.argmax())
            statement = Statement(cells.subject(step.cells[item], number), table.span, table.name)
            constraint = Constraint(0, Relation.EQUAL, Fraction(seen[item] / sizes[item]), statement)
            yield _Miss(not table.has_counts, float(parts[item]), Reached(constraint, Fraction(fitted[item])))


def _saturated(frequencies: Frequencies, arm: RowFactors, steps: list[_Step], cell_counts: Floats) -> float:
    """The highest log-likelihood that any distribution gives an arm. That is a fit to one family of all its cells."""
    last = steps[-1]
    counts = np.bincount(last.items, cell_counts)
    shares = counts / counts.sum()
    factors = arm._replace(entries=last.items[:, np.newaxis])
    saturated = Frequencies(Simplices([len(shares)]), [factors], frequencies.counts)
    return saturated.log_likelihoods(shares if arm.is_plain else saturated.climbed(shares, FINE))[0]


def _multinomial_moments(size: int, chances: tuple[float, ...]) -> _Moments:
    """The deviance of a multinomial is a sum of binomial ones: each outcome against the commoner ones."""
    possible = sorted(chance for chance in chances if chance > ROUNDING)
    mean = variance = 0.0
    for number, chance in enumerate(possible[:-1]):
        left = sum(possible[number:])
        own_mean, own_variance = _binomial_moments(round(size * left), chance / left)
        mean += own_mean
        variance += own_variance
    return _Moments(len(possible) - 1 if size else 0, mean, variance)


def _binomial_moments(size: int, chance: float) -> tuple[float, float]:
    """The mean and the variance of the deviance, for a chance of at most 1/2."""
    if size * chance > _LARGE:
        return 1.0, 2.0
    mean = square = 0.0
    weight = (1 - chance) ** size
    for hits in range(min(size, _TERMS) + 1):
        outcomes = ((hits, chance), (size - hits, 1 - chance))
        deviance = 2 * sum(count * math.log(count / (size * share)) for count, share in outcomes if count)
        mean += weight * deviance
        square += weight * deviance**2
        weight *= (size - hits) / (hits + 1) * chance / (1 - chance)
    return mean, max(0.0, square - mean**2)


def _tail(deviance: float, mean: float, variance: float) -> float:
    if deviance <= 0 or min(mean, variance) < ROUNDING:
        return 1.0
    from scipy.special import gammaincc

    return float(gammaincc(mean**2 / variance, deviance * mean / variance))
