"""What a numerical fit has used up, and whether it leans on an inequality. Near its maximum it is a regression."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats
from plpcf.base.progress import check_time
from plpcf.bounds.samples.constrained import ConstrainedEntries
from plpcf.bounds.samples.frequencies import Frequencies
from plpcf.bounds.unknowns.forms import Block, block_of
from plpcf.fitting.arrays import Linearised

_ZERO = 1e-9
_RANK_TOLERANCE = 1e-7
_STRAIN = 1e-4  # A chi-square, and the least that is not numerical noise.
_STRAIN_PER_SUBJECT = 1e-13


class Diagnosis(NamedTuple):
    leverages: Floats  # For each entry. Their sum is the number of parameters that the data have settled.
    breaks_inequality: bool  # The fit would gain if shares could go below 0, or an assumed inequality were dropped.


def diagnosis(
    model: ConstrainedEntries, frequencies: Frequencies, shares: Floats, blanking: Collection[Block]
) -> Diagnosis:
    """The `blanking` blocks only say why cells are blank. That they cannot be negative is no part of the shape."""
    point = shares[:, np.newaxis]
    chances = model.chances(point).values[:, 0]
    every = frequencies.tally.expected(model.logs(point).values[:, 0]).counts
    counts, expected = every[model.entries], frequencies.families.sums(every)[model.entries] * chances
    is_live = (chances > _ZERO) & (expected > 0)

    jacobian = _jacobian(model, model.chances, point, len(chances))
    equalities = _jacobian(model, model.constraints, point, len(model.is_equality))[model.is_equality]
    held = np.flatnonzero(_is_blanking(model, blanking) & (shares < _ZERO))[:, np.newaxis] == np.arange(len(shares))
    fixed = _basis(_normalised(_level(model, np.vstack([equalities, jacobian[chances <= _ZERO], held]))))
    slopes = _level(model, jacobian[is_live]) * (np.sqrt(expected) / chances)[is_live, np.newaxis]
    left, sizes, _ = np.linalg.svd(slopes - (slopes @ fixed.T) @ fixed, full_matrices=False)
    left = left[:, sizes > _RANK_TOLERANCE * abs(slopes).max(initial=0)]

    leverages = np.zeros(len(every))
    leverages[model.entries[is_live]] = (left**2).sum(axis=1)
    residuals = (counts - expected)[is_live] / np.sqrt(expected[is_live])
    strain = float(((residuals @ left) ** 2).sum())
    return Diagnosis(leverages, bool(strain > max(_STRAIN, _STRAIN_PER_SUBJECT * counts.sum())))


def _jacobian(model: ConstrainedEntries, function: Callable[[Floats], Linearised], point: Floats, count: int) -> Floats:
    """A row for each of a function's values."""
    rows = [np.zeros((0, len(point)))]
    for start in range(0, count, model.width):
        check_time()
        units = np.eye(count, min(model.width, count - start), -start)
        rows.append(function(np.repeat(point, units.shape[1], axis=1)).pull_back(units).T)
    return np.nan_to_num(np.concatenate(rows), posinf=0, neginf=0)


def _level(model: ConstrainedEntries, rows: Floats) -> Floats:
    """Without their parts that would change the sum of a simplex."""
    simplices = model.simplices
    return rows - (simplices.sums(rows.T) / simplices.sums(np.ones((simplices.size, 1)))).T


def _normalised(rows: Floats) -> Floats:
    sizes = abs(rows).max(axis=1, keepdims=True)
    return rows / np.where(sizes > _ZERO, sizes, np.inf)


def _basis(rows: Floats) -> Floats:
    """Orthonormal rows that span these."""
    _, sizes, basis = np.linalg.svd(rows, full_matrices=False)
    return basis[sizes > _ZERO]


def _is_blanking(model: ConstrainedEntries, blanking: Collection[Block]) -> Flags:
    """For each share."""
    slots = [next(iter(each.events[0]))[0] for each in model.coordinates]
    return np.repeat([block_of(slot) in blanking for slot in slots], [sum(each.sizes) for each in model.coordinates])
