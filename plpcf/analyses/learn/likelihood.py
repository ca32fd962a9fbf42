"""The log-likelihood of the data, and its gradient, at many points at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.analyses.learn.blocks import CaseBlock, Indexes, Places
from plpcf.analyses.learn.space import Space
from plpcf.engines.arrays.evaluation import Evaluation
from plpcf.questions.derivatives import Array

_CASES_AT_ONCE = 4096  # Up to here, one call weighs the cases of several points.
# With more cases and more numbers than these, each point goes alone: what its cases share is then computed only once.
_MANY_CASES, _MANY_NUMBERS = 100, 200_000
_ROUNDING = 1e-13  # How far below 0 a computed weight may lie.
_LEAST_INFORMATION = 0.5  # As of a fraction of one subject.


class Sample(NamedTuple):
    """How much each row counts, in one or more versions of the data. Each array has a column for each version."""

    counts: list[Array]  # For each block, those of its cases.
    extra: Array  # For each share, subjects who were seen to take that value.


class Likelihood:
    """`counts` has one for each row of the data."""

    def __init__(self, blocks: Sequence[CaseBlock], space: Space, counts: Array) -> None:
        self.space = space
        self.total = float(counts.sum())
        self._blocks = blocks
        self.observed = self.sample(counts[:, np.newaxis], np.zeros((space.share_count, 1)))
        self._counts = counts
        self.cases = sum(block.size for block in blocks)
        self.work = sum(block.size * block.compiled.size for block in blocks)
        self._varies = space.varying_places()

    def thinned(self, subjects: int, random: np.random.Generator) -> Likelihood:
        """That of a random part of the data."""
        counts = random.multinomial(subjects, self._counts / self.total).astype(float)
        blocks = []
        for block in self._blocks:
            is_kept = counts[block.rows] > 0
            kept, cases = np.unique(block.cases[is_kept], return_inverse=True)
            places = [own.in_cases(kept) for own in block.places]
            if len(kept):
                blocks.append(CaseBlock(block.compiled, places, block.rows[is_kept], cases, len(kept), block.sign))
        return Likelihood(blocks, self.space, counts)

    def sample(self, counts: Array, extra: Array) -> Sample:
        """`counts` has a line for each row of the data."""

        def case_counts(block: CaseBlock) -> Array:
            columns = [np.bincount(block.cases, own[block.rows], block.size) for own in counts.T]
            return block.sign * np.array(columns, float).T

        return Sample([*map(case_counts, self._blocks)], extra)

    def loss(self, points: Array, sample: Sample, versions: Indexes, slack: float = _ROUNDING) -> tuple[Array, Array]:
        """Minus the mean log-likelihood, and its gradient. It is infinite where a weight is below -slack."""
        space = self.space
        weights = space.weights(points)
        is_valid = (weights.table >= -slack).all(axis=0)
        table = np.where(is_valid, np.maximum(weights.table, 0), 1)
        logs, by_weights = np.zeros(points.shape[1]), np.zeros(table.shape)
        for block, counts in zip(self._blocks, sample.counts, strict=True):
            for part in _parts(block, points.shape[1]):
                logs[part] += self._weigh(block, table[:, part], counts[:, versions[part]], by_weights[:, part])
        by_values = space.by_values(weights, by_weights)
        if sample.extra.any():
            extra, shares = sample.extra[:, versions], space.values(points)[: space.share_count]
            logs += (extra * np.log(shares)).sum(axis=0)
            by_values[: space.share_count] += extra / shares
        gradient = -space.by_points(points, by_values) / self.total
        is_valid &= np.isfinite(logs) & np.isfinite(gradient).all(axis=0)
        return np.where(is_valid, -logs / self.total, np.inf), np.where(is_valid, gradient, 0)

    def curvatures(self, points: Array) -> Array:
        """Roughly the loss's second derivative by each coordinate.

        That is the sum of the rows' squared scores and, for a share near 0, the slope that holds it there.
        """
        space = self.space
        weights = space.weights(points)
        table = np.maximum(weights.table, 0)
        sums, squares = np.zeros((2, *table.shape))
        for block, counts in zip(self._blocks, self.observed.counts, strict=True):
            for part in _parts(block, points.shape[1]) if block.sign > 0 else ():
                for indexes, slopes in self._scores(block, table[:, part]):
                    np.add.at(sums[:, part], indexes, counts * (slopes - 1))
                    np.add.at(squares[:, part], indexes, counts * (slopes - 1) ** 2)
        found, slopes = space.by_values(weights, squares, power=2), space.by_values(weights, sums)
        shares, on = space.shares(points), slice(space.share_count)
        freedom = space.group_sums(np.ones(shares.shape)) - 1
        found[on] = space.group_sums(4 * found[on] * shares + 2 * np.maximum(-slopes[on], 0)) / freedom
        return np.clip(np.nan_to_num(found), _LEAST_INFORMATION * min(1, self.total / 1000), None) / self.total

    def impossible_row(self, point: Array) -> int | None:
        """The first row that has no chance at all."""
        table = np.maximum(self.space.weights(point).table, 0)
        is_impossible = np.zeros(len(self._counts), bool)
        for block in self._blocks:
            logs = _evaluated(block, block.places, table).log_evidence
            is_impossible[block.rows[np.isneginf(np.broadcast_to(logs, block.size))[block.cases]]] = True
        return int(is_impossible.argmax()) if is_impossible.any() else None

    def _scores(self, block: CaseBlock, table: Array) -> Iterator[tuple[Indexes, Array]]:
        """The derivatives of each case's log-probability."""
        places = [own.spread(block.size) for own in block.places]
        return self._slopes(_evaluated(block, places, table).gradient(1), places, table.shape[1])

    def _slopes(self, gradient: dict[int, Array], places: list[Places], width: int) -> Iterator[tuple[Indexes, Array]]:
        """Places in the table that a point can change, with the derivatives by them for each of its columns."""
        for choices, indexes in places:
            if self._varies[indexes].any():
                slopes = np.array([gradient[choice] for choice in choices]).reshape(*indexes.shape[:2], -1, width)
                yield indexes, slopes.sum(axis=2, keepdims=True) if indexes.shape[2] == 1 else slopes

    def _weigh(self, block: CaseBlock, table: Array, counts: Array, by_weights: Array) -> Array:
        """The log-likelihood of one block for each column of the table. Its gradient is added to `by_weights`."""
        width = table.shape[1]
        places = block.places if width == 1 else [own.spread(block.size) for own in block.places]
        evaluation = _evaluated(block, places, table)
        if not places:  # The piece is impossible, whatever the parameters.
            return np.full(width, evaluation.log_evidence[0])
        for indexes, slopes in self._slopes(evaluation.gradient(counts.ravel()), block.places, width):
            np.add.at(by_weights, indexes, slopes)
        return np.where(counts == 0, 0, counts * evaluation.log_evidence.reshape(-1, width)).sum(axis=0)


def _evaluated(block: CaseBlock, places: list[Places], table: Array) -> Evaluation:
    """The batch has a member for each case and each column of the table."""
    weights: dict[int, Array] = {}
    for choices, indexes in places:
        weights.update(zip(choices, table[indexes].reshape(*indexes.shape[:2], -1), strict=True))
    return block.compiled.evaluate(weights)


def _parts(block: CaseBlock, width: int) -> Iterator[slice]:
    is_large = block.size > _MANY_CASES and block.size * block.compiled.size > _MANY_NUMBERS
    step = 1 if is_large else max(1, _CASES_AT_ONCE // block.size)
    return (slice(start, start + step) for start in range(0, width, step))
