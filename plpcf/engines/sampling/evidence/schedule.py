"""The conditions that lead particles to some constraints, each a little stricter than the last.

A condition reveals the coins up to some turn, in causal order. It holds as long as the constraints may still hold with
the later coins unknown. That is the look-ahead: an epidemic that has died out is dropped at once, and not on the day of
the next positive test.
"""

from __future__ import annotations

import bisect
import functools
import math

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.base.progress import check_time
from plpcf.engines.sampling.bits import Bits, masks, shares
from plpcf.engines.sampling.tapes.relaxation import RelaxedTape, dual_rail, relaxed
from plpcf.engines.sampling.tapes.steps import Conjunctions
from plpcf.engines.sampling.tapes.tape import Tape

_SURVIVAL = 0.08  # The share of the particles that should meet the next condition at one try.
_IDLE_SURVIVAL = 0.3  # A stage that more survive is not worth its cost.
_NEARLY_ALL = 0.75  # A share of the survivors.


class ConditionSchedule:
    def __init__(self, tape: Tape, units: Indices) -> None:
        """The tape's outputs are the constraints. Coins of one unit are revealed together."""
        self._tape, self._dual, self._units = tape, dual_rail(tape), units
        levels = _levels(tape)
        due = np.full(units.max() + 1, math.inf)
        np.minimum.at(due, units, _times_due(tape, levels))
        self._turns: Indices = np.argsort(np.argsort(due, kind="stable"))[units]  # When each coin is revealed.
        self._constraints: Indices = np.argsort(levels[tape.outputs.rows], kind="stable")
        self._last_turn = len(due)
        self._turn = self._checked = 0

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return self._turn / self._last_turn

    def next_condition(self, particles: Bits) -> RelaxedTape:
        """One that about the right share of these particles meet. The last one is the constraints themselves."""
        survivals = functools.cache(
            functools.partial(self._survivals, particles, self._dual.memory(particles.shape[1]))
        )

        def survival(turn: int) -> float:
            return survivals(turn)[-1]

        def furthest(start: int, least: float) -> int:
            later = range(start + 1, self._last_turn + 1)
            return start + bisect.bisect(later, False, key=lambda turn: survival(turn) < least)

        turn = furthest(self._turn, _SURVIVAL)
        if turn == self._turn or (turn < self._last_turn and survival(turn) > _IDLE_SURVIVAL):
            turn += 1  # One coin jumps over the aim. What follows it at little loss goes into the same stage.
            if survival(turn):
                turn = furthest(turn, _NEARLY_ALL * survival(turn))
        self._turn = turn
        # A constraint far ahead is left out while it drops few particles, since it would make them hold many coins.
        needed = 1 + int(np.argmax(_NEARLY_ALL * survivals(turn) <= survival(turn)))
        self._checked = len(self._constraints) if turn == self._last_turn else max(self._checked, needed)
        return relaxed(self._tape, self._turns < turn, self._constraints[: self._checked], self._units)

    def _survivals(self, particles: Bits, values: Bits, turn: int) -> Floats:
        """The shares that may meet the first constraint, the first two, and so on, with the coins before this turn."""
        check_time()
        surely, possibly = values[self._dual.coins].reshape(2, *particles.shape)
        is_hidden = masks(self._turns >= turn)[:, np.newaxis]
        np.bitwise_and(particles, ~is_hidden, out=surely)
        np.bitwise_or(particles, is_hidden, out=possibly)
        return shares(np.bitwise_and.accumulate(self._dual.run(values)[self._constraints]))


def _levels(tape: Tape) -> Floats:
    """For each row, the longest path from a coin."""
    levels = np.zeros(tape.size)
    for step in tape.steps:
        inputs = np.vstack([step.positive, step.negative]) if isinstance(step, Conjunctions) else step.inputs()
        levels[step.rows] = 1 + levels[inputs].max(axis=0)
    return levels


def _times_due(tape: Tape, levels: Floats) -> Floats:
    """For each coin, the last level at which it can be tossed without delaying any output: a causal order."""
    due = np.full(tape.size, math.inf)
    due[tape.outputs.rows] = levels[tape.outputs.rows]
    for step in reversed(tape.steps):
        step.demand(due)
    return due[tape.coins]
