"""Meeting rare constraints by sequential Monte Carlo, with moves (Gilks and Berzuini 2001).

The coins are revealed in stages, in causal order. A particle lives as long as the constraints may still hold, judged
in three-valued logic with the later coins unknown. That is the look-ahead: an epidemic that has died out is dropped
at once, and not on the day of the next positive test. After each stage the living are copied over the dead, and
Metropolis moves make the copies differ: some coins are tossed again, and kept if the particle still lives.

A pilot fixes the stages beforehand. So the product of a population's rates of survival is an unbiased estimate of the
constraints' probability, and it is the weight with which independent populations are pooled.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plpcf.base.progress import check_time, update
from plpcf.engines.sampling.bits import ONES, WORD, Bits, Floats, Indices, count, take_samples, unpack
from plpcf.engines.sampling.coins import Coins
from plpcf.engines.sampling.rejection import Candidates
from plpcf.engines.sampling.tape import Foresight, Tape

_LEAST_SURVIVAL, _MOST_SURVIVAL = 0.2, 0.3  # What a stage aims for.
_IDLE_SURVIVAL = 0.6
_ACCEPTANCE = 0.35  # What a move aims for.
_MOST_BLOCKS = 200
_FEWEST_SURVIVORS = 40
_CANDIDATES, _MOST_TRIES = 0.5, 16  # The survivors of all tries should be this share of a population.
_FIRST_WORDS, _FIRST_SWEEPS = 32, 0.4
_MOST_SWEEPS = 3
_WORDS_IN_ALL, _MOST_WORDS = 1 << 24, 1 << 15  # For the largest population.
_POPULATIONS_AT_ONCE = 4
_FEWEST_CAUSES = 2  # The particles in a population that should show a rare coin that matters.
_NEGLIGIBLE = 1e-3  # The odds of a coin that does not.


class Collapse(Exception):
    """The samples cannot support an interval. The message says why."""


class _Stage(NamedTuple):
    revealed: int  # Units of coins, by its end.
    blocks: int  # A move tosses one of this many blocks of them again.
    tries: int  # How often each particle tosses its new coins.
    survival: float  # In the pilot.


class Particles:
    def __init__(self, tape: Tape, coins: Coins, rng: np.random.Generator, most_particles: float = math.inf) -> None:
        """The pilot gives up rather than grow past that many particles."""
        self.tape, self.coins = tape, coins
        due = np.full(coins.units.max() + 1, math.inf)
        np.minimum.at(due, coins.units, tape.times_due())
        self._turns: Indices = np.argsort(np.argsort(due, kind="stable"))[coins.units]  # When each row is revealed.
        self._most_words = max(_FIRST_WORDS, min(_WORDS_IN_ALL // tape.size, _MOST_WORDS))
        self._words, self._sweeps = _FIRST_WORDS, _FIRST_SWEEPS
        while not (stages := self._plan(self._swarm(rng))):
            self._enlarge(f"hardly any of {self.size:,} samples met the evidence, even step by step", most_particles)
        self._stages = stages
        self.log_unit = sum(math.log(stage.survival) for stage in stages)  # Of the weights.
        cause = self._rarest_cause(rng)
        while cause * self.size < _FEWEST_CAUSES:
            self._enlarge(f"the evidence may well be due to a choice of chance {cause:.2g}, too rare to be drawn")

    @property
    def size(self) -> int:
        """Of a population."""
        return self._words * WORD

    def strengthened(self) -> Particles:
        """With larger populations and more moves, for when the weights are too uneven."""
        if self._sweeps >= _MOST_SWEEPS:
            raise Collapse("a few samples carry nearly all the weight")
        stronger = copy.copy(self)
        stronger._words, stronger._sweeps = min(2 * self._words, self._most_words), 2 * self._sweeps
        return stronger

    def cost(self, words: int) -> int:
        """The words that one draw computes."""
        runs = sum(1 + stage.tries + self._moves(stage) for stage in self._stages)
        return runs * self._populations(words) * self._words * self.tape.size // 2

    def draw(self, rng: np.random.Generator, words: int) -> Candidates:
        """Whole populations, of up to this many words if there are several."""
        swarm = self._swarm(rng, self._populations(words))
        weights = np.ones(self._populations(words))
        for stage in self._stages:
            weights *= swarm.select(stage.revealed, stage.tries) / stage.survival
            swarm.move(stage.blocks, self._moves(stage))
        kept = np.repeat(np.where(weights > 0, ONES, np.uint64(0)), self._words)
        return Candidates(swarm.state, kept, len(kept) * WORD, weights)

    def _populations(self, words: int) -> int:
        return max(1, min(min(words, self.tape.words) // self._words, _POPULATIONS_AT_ONCE))

    def _moves(self, stage: _Stage) -> int:
        """After the last stage nothing is selected any more, and a new population gives more than moves would."""
        return math.ceil(self._sweeps * stage.blocks) if stage.revealed <= self._turns.max() else 0

    def _plan(self, swarm: _Swarm) -> list[_Stage] | None:
        """None if the population is too small for some step."""
        size, last = self.size, int(self._turns.max()) + 1
        stages: list[_Stage] = []
        blocks = 2.0
        while swarm.revealed < last:
            update(f"planning, {swarm.revealed / last:.0%}")
            swarm.toss(last)
            end = swarm.next_end(last)
            tries = _tries_for(count(swarm.living(end)) / size)
            (survival,) = swarm.select(end, tries)
            if survival * tries * size < _FEWEST_SURVIVORS:
                return None
            for _ in range(2):
                # The logarithm of the acceptance is about proportional to the coins that are tossed again.
                excess = math.log(np.clip(swarm.move(round(blocks), 2), 0.05, 0.7)) / math.log(_ACCEPTANCE)
                blocks = float(np.clip(blocks * excess, 1, min(end, _MOST_BLOCKS)))
            stages.append(_Stage(end, round(blocks), tries, survival))
            swarm.move(round(blocks), self._moves(stages[-1]))
        return stages

    def _rarest_cause(self, rng: np.random.Generator) -> float:
        """The least chance of a coin that matters though a population hardly ever shows it, or else 1.

        Such a coin may explain evidence that is rarer yet, and no spread would betray its absence. So a pilot makes
        the rare coins common, and sees which of them the evidence favours.
        """
        size, chances = self.size, self.coins.chances
        rarer = np.minimum(chances, 1 - chances)
        rows = np.flatnonzero((rarer * size < _FEWEST_CAUSES) & (rarer > _NEGLIGIBLE * math.exp(self.log_unit)))
        if not len(rows):
            return 1
        common = np.clip(1 / len(rows), 4 * _FEWEST_CAUSES / size, 0.02)
        changed = chances.copy()
        changed[rows] = np.where(chances[rows] < 0.5, common, 1 - common)
        swarm = _Swarm(self.tape, self.coins.with_chances(changed), self._turns, rng, 1, self._words)
        if self._plan(swarm):
            heads = np.bitwise_count(swarm.state[rows]).sum(axis=1) / size
            shown = np.where(chances[rows] < 0.5, heads, 1 - heads)
            rows = rows[shown * rarer[rows] / common > _NEGLIGIBLE * (1 - shown)]
        return float(rarer[rows].min(initial=1))

    def _enlarge(self, reason: str, most_particles: float = math.inf) -> None:
        if self._words == self._most_words or self.size >= most_particles:
            raise Collapse(reason)
        self._words = min(4 * self._words, self._most_words)

    def _swarm(self, rng: np.random.Generator, populations: int = 1) -> _Swarm:
        return _Swarm(self.tape, self.coins, self._turns, rng, populations, self._words)


def _tries_for(survival: float) -> int:
    return 1 if survival >= _LEAST_SURVIVAL else math.ceil(_CANDIDATES / max(survival, _CANDIDATES / _MOST_TRIES))


class _Swarm:
    """Some independent populations, side by side."""

    def __init__(
        self, tape: Tape, coins: Coins, turns: Indices, rng: np.random.Generator, populations: int, words: int
    ) -> None:
        self._coins, self._turns = coins, turns
        self._rng, self._populations = rng, populations
        self._foresight = Foresight(tape, populations * words)
        self.state = self._foresight.coins
        self.revealed = 0

    def toss(self, end: int) -> None:
        """Draw the coins of the coming turns, without showing them."""
        rows = self._rows(self.revealed, end)
        self.state[rows] = self._tossed(rows)

    def living(self, end: int) -> Bits:
        """The particles that live when the coins are shown up to this turn."""
        self._reveal(end)
        return self._foresight.may_all_hold()

    def next_end(self, last: int) -> int:
        """By bisection, the turn up to which about the right share of the particles live. It is at least one on."""
        near, far = self.revealed, last + 1
        end, survival_at_near = last, 1.0
        while far - near > 1:
            survival = count(self.living(end)) / (self.state.shape[1] * WORD)
            if _LEAST_SURVIVAL <= survival <= _MOST_SURVIVAL:
                return end
            if survival < _LEAST_SURVIVAL:
                far = end
            else:
                near, survival_at_near = end, survival
            end = (near + far) // 2
        # One coin jumps over the aim. Stopping short of it is only worth a stage if many die before.
        return near if near == last or survival_at_near < _IDLE_SURVIVAL else far

    def select(self, end: int, tries: int) -> Floats:
        """Reveal the coins up to this turn, and resample. Gives each population's rate of survival.

        Several tries weigh a particle by its chance to survive, where one rare coin would kill nearly all at random.
        """
        old, new = self._rows(0, self.revealed), self._rows(self.revealed, end)
        self._reveal(end)
        tosses, lives = [], []
        for _ in range(tries):
            check_time()
            self.state[new] = tossed = self._tossed(new)
            tosses.append(tossed)
            lives.append(unpack(self._foresight.may_all_hold()))
        living = np.reshape(lives, (tries, self._populations, -1))
        places = np.arange(living.size).reshape(living.shape)
        # Each survivor gets as equal a share as can be. A population that has died out goes on with no weight.
        survivors = [self._rng.permutation(places[:, own][living[:, own]]) for own in range(self._populations)]
        parents = np.concatenate([np.resize(own, living.shape[-1]) for own in survivors])
        self.state[old] = take_samples(self.state[old], parents % len(parents))
        self.state[new] = take_samples(np.hstack(tosses), parents)
        self.revealed = end
        return living.mean(axis=(0, 2))

    def move(self, blocks: int, moves: int) -> float:
        """Gives the share of the moves that were accepted."""
        accepted = 0
        for _, rows in zip(range(moves), self._blocks(blocks), strict=False):
            check_time()
            old = self.state[rows]
            self.state[rows] = proposed = self._tossed(rows)
            lives = self._foresight.may_all_hold()
            self.state[rows] = old ^ ((old ^ proposed) & lives)
            accepted += count(lives)
        return accepted / (max(moves, 1) * self.state.shape[1] * WORD)

    def _reveal(self, end: int) -> None:
        self._foresight.hide(np.flatnonzero(self._turns >= end))

    def _blocks(self, blocks: int) -> Iterator[Indices]:
        """Sweep after sweep, each a random partition of the revealed coins."""
        rows = self._rows(0, self.revealed)
        while True:
            block_of = (self._rng.permutation(self.revealed) % blocks)[self._turns[rows]]
            for block in self._rng.permutation(blocks):
                yield rows[block_of == block]

    def _rows(self, start: int, end: int) -> Indices:
        return np.flatnonzero((start <= self._turns) & (self._turns < end))

    def _tossed(self, rows: Indices) -> Bits:
        tossed = np.empty((len(rows), self.state.shape[1]), np.uint64)
        self._coins.draw(self._rng, tossed, rows)
        return tossed
