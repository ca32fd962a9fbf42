"""Limited-memory BFGS (Liu and Nocedal 1989), for many starting points in step with one another.

SciPy's takes one point at a time. Here all the starts, or all the resamples of a bootstrap, are the columns of one
array, and cost little more than a single one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from plpcf.analyses.learn.blocks import Indexes
from plpcf.base.progress import check_time
from plpcf.questions.derivatives import Array

# From points, and which of the starts they come from, to the loss at each and its gradient.
Loss = Callable[[Array, Indexes], tuple[Array, Array]]

_MEMORY = 20
_SUFFICIENT = 1e-4  # Armijo's share of the promised decrease.
_ROUNDING = 1e-13  # Below this, only the slope shows whether a step was good.
_SHORTEST = 1e-10
_LONGEST_MOVE = 0.5


class Descent(NamedTuple):
    points: Array
    losses: Array
    gaps: Array  # About how much lower each loss could still get.
    steps: int


def descend(loss: Loss, starts: Array, curvatures: Array, tolerance: float, max_steps: int) -> Descent:
    """Move each column downhill, until its gap is below the tolerance. `curvatures` scale the coordinates."""
    points, count = starts.copy(), starts.shape[1]
    losses, gradients = loss(points, np.arange(count))
    memory = _Memory(1 / curvatures)
    directions, lengths = np.zeros(points.shape), np.ones(count)

    def aim(at: Indexes) -> None:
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
    return Descent(points, losses, np.where(np.isfinite(losses), gaps, np.inf), steps)


class _Memory:
    """The latest moves of each column, newest first, with the changes of the gradient that they brought."""

    def __init__(self, scales: Array) -> None:
        count = scales.shape[1]
        self._scales = scales
        self._moves = np.zeros((_MEMORY, *scales.shape))
        self._changes = np.zeros(self._moves.shape)
        self._inverses = np.zeros((_MEMORY, count))  # Of each move's curvature; 0 for no move.
        self._stretches = np.ones(count)

    def learn(self, moves: Array, changes: Array, at: Indexes) -> None:
        bends = (moves * changes).sum(axis=0)
        is_convex = bends > 0
        self._inverses[:, at[~is_convex]] = 0  # The loss curves downwards here, so start afresh with longer steps.
        self._stretches[at[~is_convex]] *= 4
        at, moves, changes, bends = at[is_convex], moves[:, is_convex], changes[:, is_convex], bends[is_convex]
        for history, newest in ((self._moves, moves), (self._changes, changes), (self._inverses, 1 / bends)):
            history[1:, ..., at] = history[:-1, ..., at]
            history[0][..., at] = newest
        self._stretches[at] = bends / (changes**2 * self._scales[:, at]).sum(axis=0)

    def directions(self, gradients: Array, at: Indexes) -> Array:
        used = int(self._inverses[:, at].any(axis=1).sum())
        history = [*zip(self._moves[:used, :, at], self._changes[:used, :, at], self._inverses[:used, at], strict=True)]
        directions, factors = -gradients, []
        for moves, changes, inverses in history:
            factors.append(inverses * (moves * directions).sum(axis=0))
            directions = directions - factors[-1] * changes
        directions = directions * self._scales[:, at] * self._stretches[at]
        for (moves, changes, inverses), factor in zip(reversed(history), reversed(factors), strict=True):
            directions = directions + moves * (factor - inverses * (changes * directions).sum(axis=0))
        return directions
