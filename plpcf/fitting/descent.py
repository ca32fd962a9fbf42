"""Limited-memory BFGS (Liu and Nocedal 1989), for many starting points in step with one another.

SciPy's takes one point at a time. Here all the starts, or all the resamples of a bootstrap, are the columns of one
array, and cost little more than a single one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.base.progress import check_time

_MEMORY = 20
_DIAGONAL, _ABOVE_DIAGONAL = np.eye(_MEMORY), np.tri(_MEMORY, k=-1).T
_SUFFICIENT = 1e-4  # Armijo's share of the promised decrease.
_ROUNDING = 1e-13  # Below this, only the slope shows whether a step was good.
_SHORTEST = 1e-10
_LONGEST_MOVE = 0.5


class Slopes(NamedTuple):
    losses: Floats
    gradients: Floats


class Terrain(NamedTuple):
    """The loss where some descents start."""

    slopes: Slopes
    curvatures: Floats  # They scale the coordinates.


Loss = Callable[[Floats, Indices], Slopes]  # It takes points, and which of the starts they come from.


class Descent(NamedTuple):
    """Where some descents have ended."""

    points: Floats
    losses: Floats
    gaps: Floats  # About how much lower each loss could still get.

    def at(self, columns: Indices | list[int] | Flags) -> Descent:
        return Descent(self.points[:, columns], self.losses[columns], self.gaps[columns])

    def best_first(self) -> Descent:
        return self.at(np.argsort(self.losses, kind="stable"))

    def joined(self, other: Descent) -> Descent:
        return Descent(*(np.concatenate(pair, axis=-1) for pair in zip(self, other, strict=True)))

    def replace(self, columns: Indices | Flags, other: Descent) -> None:
        self.points[:, columns], self.losses[columns], self.gaps[columns] = other


def descend(loss: Loss, starts: Floats, terrain: Terrain, tolerance: float, max_steps: int) -> Descent:
    """Move each column downhill, until its gap is below the tolerance."""
    points, count = starts.copy(), starts.shape[1]
    (losses, gradients), curvatures = terrain
    memory = _Memory(1 / curvatures)
    directions, lengths = np.zeros(points.shape), np.ones(count)

    def aim(at: Indices) -> None:
        directions[:, at] = memory.directions(gradients[:, at], at)
        reach = abs(directions[:, at]) / np.maximum(1, abs(points[:, at]))
        lengths[at] = _LONGEST_MOVE / np.maximum(reach.max(axis=0, initial=0), _LONGEST_MOVE)

    aim(np.arange(count))
    for steps in range(max_steps + 1):
        check_time()
        gaps = (gradients**2 / curvatures).sum(axis=0)
        active = np.flatnonzero((gaps > tolerance) & (lengths > _SHORTEST))
        if not len(active) or steps == max_steps:
            break
        moves = lengths[active] * directions[:, active]
        new_losses, new_gradients = loss(points[:, active] + moves, active)
        promised, left = (gradients[:, active] * moves).sum(axis=0), (new_gradients * moves).sum(axis=0)
        gained = new_losses - losses[active]
        is_level = (abs(gained) <= _ROUNDING * np.maximum(1, abs(losses[active]))) & (left < -0.9 * promised)
        is_good = (gained < _SUFFICIENT * promised) | is_level
        lengths[active[~is_good]] *= 0.3
        moved = active[is_good]
        memory.learn(moves[:, is_good], new_gradients[:, is_good] - gradients[:, moved], moved)
        points[:, moved] += moves[:, is_good]
        losses[moved], gradients[:, moved] = new_losses[is_good], new_gradients[:, is_good]
        aim(moved)
    return Descent(points, losses, np.where(np.isfinite(losses), gaps, np.inf))


class _Memory:
    """The latest moves of each descent, oldest first, with the changes of the gradient that they brought.

    Each pair is scaled so that its product is 1. A place that is not in use holds zeros.
    """

    def __init__(self, scales: Floats) -> None:
        size, count = scales.shape
        self._scales = scales.T[:, :, np.newaxis]
        self._moves = np.zeros((count, _MEMORY, size))
        self._changes = np.zeros(self._moves.shape)
        self._stretches = np.ones((count, 1, 1))

    def learn(self, moves: Floats, changes: Floats, at: Indices) -> None:
        bends = (moves * changes).sum(axis=0)
        is_convex = bends > 0
        concave = at[~is_convex]  # The loss curves downwards here, so start afresh with longer steps.
        self._moves[concave] = self._changes[concave] = 0
        self._stretches[concave] *= 4
        at, roots = at[is_convex], np.sqrt(bends[is_convex])
        for history, newest in ((self._moves, moves), (self._changes, changes)):
            history[at, :-1] = history[at, 1:]
            history[at, -1] = (newest[:, is_convex] / roots).T
        self._stretches[at] = 1 / (self._changes[at, -1:] ** 2 @ self._scales[at])

    def directions(self, gradients: Floats, at: Indices) -> Floats:
        """The two loops of the method, as two triangular systems (Byrd, Nocedal and Schnabel 1994)."""
        moves, changes = self._moves[at], self._changes[at]
        products = moves @ changes.transpose(0, 2, 1) * _ABOVE_DIAGONAL + _DIAGONAL
        inverses = np.linalg.inv(products)
        directions = -gradients.T[:, :, np.newaxis]
        factors = inverses @ (moves @ directions)
        directions = (directions - changes.transpose(0, 2, 1) @ factors) * self._scales[at] * self._stretches[at]
        factors = inverses.transpose(0, 2, 1) @ (factors - changes @ directions)
        return (directions + moves.transpose(0, 2, 1) @ factors)[:, :, 0].T
