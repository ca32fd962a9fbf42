"""From the parameters to the entries of the data's tally, through the compiled circuits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from plpcf.analyses.learn.blocks import CaseBlock, Places
from plpcf.analyses.learn.space import ParameterSpace
from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.base.progress import check_time
from plpcf.engines.arrays.evaluation import Evaluation
from plpcf.fitting.arrays import Linearised
from plpcf.fitting.descent import Descent
from plpcf.fitting.likelihood import Likelihood, Parametrisation
from plpcf.fitting.search import AS_GOOD, CONVERGED

_CASES_AT_ONCE = 4096  # Up to here, one call weighs the cases of several points.
# With more cases and more numbers than these, each point goes alone: what its cases share is then computed only once.
_MANY_CASES, _MANY_NUMBERS = 100, 200_000
_NUMBERS_AT_ONCE = 4_000_000
_ROUNDING = 1e-13  # How far below 0 a computed weight may lie.
_RETREATS = 40
_SLSQP_IS_DONE = (0, 8)  # It has converged, or no direction leads further down.


class Cases(Parametrisation):
    """The entries are the cases of the blocks, and then the shares themselves, which a resample may count too."""

    def __init__(self, blocks: Sequence[CaseBlock], space: ParameterSpace, case_count: int) -> None:
        self.space = space
        self.simplices = space.simplices
        self.case_count = case_count
        self.entry_count = case_count + space.share_count
        self.work = sum(len(block.entries) * block.compiled.size for block in blocks)
        self.width = max(1, _NUMBERS_AT_ONCE // max(1, self.work))
        self._blocks = blocks
        self._varies = space.varying_places()

    def logs(self, values: Floats) -> Linearised:
        weights = self.space.weights(values)
        table = _usable(weights.table)
        shares = values[: self.space.share_count]
        logs = np.concatenate((np.zeros((self.case_count, values.shape[1])), np.log(shares)))
        passes = []
        for block, part in self._parts(values):
            is_alone = part.stop - part.start == 1
            places = block.places if is_alone else [own.spread(len(block.entries)) for own in block.places]
            evaluation = _evaluated(block, places, table[:, part])
            logs[block.entries, part] = evaluation.log_evidence.reshape(len(block.entries), -1)
            passes.append((block, part, evaluation))

        def pull_back(counts: Floats) -> Floats:
            by_weights = np.zeros(table.shape)
            for block, part, evaluation in passes:
                if block.places:
                    gradient = evaluation.gradient(counts[block.entries, part].ravel())
                    for indexes, slopes in self._slopes(gradient, block.places, part):
                        np.add.at(by_weights[:, part], indexes, slopes)
            by_values = self.space.by_values(weights, by_weights)
            extra = counts[self.case_count :]
            by_values[: len(shares)] += np.where(extra > 0, extra / shares, 0)
            return by_values

        return Linearised(logs, pull_back)

    def information(self, values: Floats, counts: Floats) -> Floats:
        weights = self.space.weights(values)
        table = _usable(weights.table)
        squares = np.zeros(table.shape)
        for block, part in self._parts(values):
            subjects = counts[block.entries, part]
            places = [own.spread(len(block.entries)) for own in block.places]
            for indexes, slopes in self._slopes(_evaluated(block, places, table[:, part]).gradient(1), places, part):
                np.add.at(squares[:, part], indexes, subjects * (slopes - 1) ** 2)
        return self.space.by_values(weights, squares, power=2)

    def only(self, entries: Flags) -> Cases:
        blocks = []
        for compiled, places, own in self._blocks:
            if len(kept := np.flatnonzero(entries[own])):
                blocks.append(CaseBlock(compiled, [each.in_cases(kept) for each in places], own[kept]))
        return Cases(blocks, self.space, self.case_count)

    def is_valid(self, values: Floats) -> Flags:
        if not self.space.formulas:
            return super().is_valid(values)
        return np.all(self.space.weights(values).table >= -_ROUNDING, axis=0)

    def made_valid(self, points: Floats) -> Floats:
        """Move the points towards the model's own values, which are sure to be valid, until no weight is negative."""
        for _ in range(_RETREATS):
            if (is_valid := self.is_valid(self.simplices.values(points))).all():
                break
            points = np.where(is_valid, points, 0.7 * points + 0.3 * self.space.point(self.space.stated))
        return points

    def along_edges(self, likelihood: Likelihood, found: Descent) -> Descent:
        """A descent stops short where a formula's weight reaches 0. SciPy's SLSQP can move along such an edge."""
        if not self.space.formulas:
            return found

        def loss(point: Floats) -> tuple[float, Floats]:
            check_time()
            losses, gradients = likelihood.loss(point[:, np.newaxis], is_strict=False)
            return min(losses[0], 1e6), gradients[:, 0]

        def weights(point: Floats) -> Floats:
            table, computed = self.space.weights(self.simplices.values(point[:, np.newaxis]))
            return table[list(computed), 0]

        for at in np.flatnonzero((found.gaps > CONVERGED) & np.isfinite(found.losses)):
            from scipy.optimize import minimize

            edges = {"type": "ineq", "fun": weights}
            result = minimize(loss, found.points[:, at], jac=True, method="SLSQP", constraints=edges, tol=1e-14)
            if result.fun <= found.losses[at] + AS_GOOD and weights(result.x).min() > -_ROUNDING:
                found.points[:, at], found.losses[at] = result.x, result.fun
                found.gaps[at] = 0 if result.status in _SLSQP_IS_DONE else found.gaps[at]
        return found

    def _parts(self, values: Floats) -> Iterator[tuple[CaseBlock, slice]]:
        """Each block, with as many of the points as it takes at once."""
        count = values.shape[1]
        for block in self._blocks:
            cases = len(block.entries)
            is_large = cases > _MANY_CASES and cases * block.compiled.size > _MANY_NUMBERS
            step = 1 if is_large else max(1, _CASES_AT_ONCE // cases)
            yield from ((block, slice(start, min(start + step, count))) for start in range(0, count, step))

    def _slopes(
        self, gradient: dict[int, Floats], places: list[Places], part: slice
    ) -> Iterator[tuple[Indices, Floats]]:
        """Places in the table that a point can change, with the derivatives by them for each of some points."""
        width = part.stop - part.start
        for choices, indexes in places:
            if self._varies[indexes].any():
                slopes = np.array([gradient[choice] for choice in choices]).reshape(*indexes.shape[:2], -1, width)
                yield indexes, slopes.sum(axis=2, keepdims=True) if indexes.shape[2] == 1 else slopes


def _usable(table: Floats) -> Floats:
    """An engine needs weights that are finite and not negative, even at a point that is not valid."""
    return np.where(np.isfinite(table).all(axis=0), np.maximum(table, 0), 1)


def _evaluated(block: CaseBlock, places: list[Places], table: Floats) -> Evaluation:
    """The batch has a member for each case and each column of the table."""
    weights: dict[int, Floats] = {}
    for choices, indexes in places:
        weights.update(zip(choices, table[indexes].reshape(*indexes.shape[:2], -1), strict=True))
    return block.compiled.evaluate(weights)
