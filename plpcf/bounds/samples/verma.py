"""A test of the Verma constraints, for separate hidden causes that were fitted to their conditional independences only.

The kernel of a district may depend only on its members and their parents (Tian and Pearl 2002). The statistic sums the
squares of its standardised changes with other variables. Draws from the posterior of the entries give its mean and
variance if the model is true, and it is scaled to the chi-square that has those (Satterthwaite 1946).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.base.progress import check_time
from plpcf.bounds.constraints.causes import districts
from plpcf.bounds.constraints.feasibility import Reached
from plpcf.bounds.samples.identification import KernelSource
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.syntax.printer import key
from plpcf.transform.parameters.mechanisms import Mechanism

_FEWEST_DRAWS, _MOST_DRAWS = 50, 1000
_NUMBERS_AT_ONCE = 500_000
_PRIOR = 0.5  # Subjects for each outcome.
_SUBJECTS_FOR_SHARES = 1e16
_NOISE = 1e-12
_MAX_NUMBERS = 10_000_000  # In all the districts of one source. Those that come later go untested.
_LEAST_SQUARE, _LEAST_SQUARE_FOR_SHARES = 1e-3, 100  # A smaller change is no miss.


class VermaMiss(NamedTuple):
    statistic: float
    degrees: float
    worst: Reached


class _District(NamedTuple):
    members: list[Mechanism]
    kernel: Floats


class _Changes(NamedTuple):
    squares: Floats  # Summed. The first is that of the table, and the others are those of draws if the model is true.
    largest: float
    worst: Reached


def verma_miss(sources: Sequence[KernelSource], counts: Floats, has_counts: bool, seed: int) -> VermaMiss | None:
    """From the counts of the entries. None if they meet the constraints."""
    random = np.random.default_rng(seed)
    size = max((math.prod(source.sizes.values()) for source in sources), default=1)
    count = min(max(_NUMBERS_AT_ONCE // size, _FEWEST_DRAWS), _MOST_DRAWS)
    draws = _draws(counts * (1 if has_counts else _SUBJECTS_FOR_SHARES) + _PRIOR, count, random)
    found = []
    for source in sources:
        kernel = np.ones(1)
        for member, entries in zip(source.members, source.entries, strict=True):
            unseen = _draws(np.full(entries.shape, _PRIOR), count, random)
            weights = np.where(entries[..., np.newaxis] < 0, unseen, draws[entries])
            kernel = kernel * weights / weights.sum(source.axes[member.variable], keepdims=True)
        numbers = 0
        with np.errstate(all="ignore"):
            for district in _reached(source, _District(source.members, kernel), []):
                check_time()
                found.append(_changes(source, *district))
                if (numbers := numbers + district.kernel.size) > _MAX_NUMBERS:
                    break
    changes = list(filter(None, found))
    largest = max(changes, key=lambda each: each.largest, default=None)
    if not largest or largest.largest < (_LEAST_SQUARE if has_counts else _LEAST_SQUARE_FOR_SHARES):
        return None
    seen, *drawn = np.sum([each.squares for each in changes], axis=0)
    scale = 2 * np.mean(drawn) / np.var(drawn)
    return VermaMiss(float(scale * seen), float(scale * np.mean(drawn)), largest.worst)


def _draws(counts: Floats, count: int, random: np.random.Generator) -> Floats:
    """Along a new last axis: the counts themselves, and then weights whose shares are Dirichlet."""
    column = counts[..., np.newaxis]
    return np.concatenate((column, random.gamma(column, size=(*counts.shape, count))), axis=-1)


def _reached(source: KernelSource, start: _District, seen: list[list[Mechanism]]) -> Iterator[_District]:
    """Sum out a member with no child among the others, take each district of what is left, and so on."""
    for last in start.members:
        rest = [member for member in start.members if member is not last]
        if any(last.variable in member.parents for member in rest):
            continue
        margin = source.summed(start.kernel, [last])
        for members in districts(rest):
            yield (district := _District(members, source.factor(margin, rest, members)))
            if members not in seen:
                seen.append(members)
                yield from _reached(source, district, seen)


def _changes(source: KernelSource, district: list[Mechanism], kernel: Floats) -> _Changes | None:
    """None if no table could make the kernel change."""
    idle = [name for name in source.idle(district) if kernel.shape[source.axes[name]] > 1]
    axes = tuple(source.axes[name] for name in idle)
    precisions = 1 / kernel.var(axis=-1, keepdims=True)
    mean = (precisions * kernel).sum(axes, keepdims=True) / precisions.sum(axes, keepdims=True)
    changes = kernel - mean
    is_free = changes.std(axis=-1) > _NOISE
    if not is_free.any():
        return None
    changes = changes[is_free]
    changes[:, 1:] -= changes[:, 1:].mean(axis=1, keepdims=True)
    squares = changes**2 / changes[:, 1:].var(axis=1, keepdims=True)
    worst = squares[:, 0].argmax()
    seen = kernel[is_free][worst, 0]
    names, others = ", ".join(key(member.variable) for member in district), ", ".join(map(key, idle))
    subject = f"an effect on {names}, taken at one setting of {others},"
    constraint = Constraint(0, Relation.EQUAL, Fraction(seen), Statement(subject, source.table.span, source.table.name))
    return _Changes(squares.sum(axis=0), squares[worst, 0], Reached(constraint, Fraction(seen - changes[worst, 0])))
