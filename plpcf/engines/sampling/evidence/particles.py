"""Meeting rare constraints by sequential Monte Carlo, with moves (Gilks and Berzuini 2001).

Particles pass through ever stricter conditions (`schedule.py`). A particle holds only the coins that decide its
condition (`relevance.py`). In each stage it tosses all the others several times, and is weighed by how often it meets
the next condition. So observations that read different coins cost the sum of their rarities, and not the product. The
particles are then resampled, and Metropolis moves make the copies differ.

A pilot fixes the stages beforehand. So the product of a population's rates of survival is an unbiased estimate of the
constraints' probability, and it is the weight with which independent populations are pooled.
"""

from __future__ import annotations

import copy
import math
from typing import NamedTuple

import numpy as np

from plpcf.base.progress import update
from plpcf.engines.sampling.bits import WORD, masks, shares
from plpcf.engines.sampling.coins import Coins
from plpcf.engines.sampling.evidence.draws import CoinSamples, Collapse
from plpcf.engines.sampling.evidence.populations import Histories, Populations
from plpcf.engines.sampling.evidence.schedule import ConditionSchedule
from plpcf.engines.sampling.tapes.relaxation import RelaxedTape
from plpcf.engines.sampling.tapes.relevance import Relevance
from plpcf.engines.sampling.tapes.tail import Tail
from plpcf.engines.sampling.tapes.tape import Tape

_FEWEST_WORDS, _FIRST_WORDS, _MOST_WORDS = 8, 32, 1 << 15  # Of a population.
_FIRST_WORDS_IN_ALL, _MOST_WORDS_IN_ALL = 1 << 20, 1 << 24  # In all the rows of the tape, so a large one gets fewer.
_POPULATIONS_AT_ONCE = 4
_MOST_TRIES, _ENOUGH_REPEATS = 64, 25  # In a stage.
_FEWEST_SURVIVORS = 25  # Of a stage, in a population.
_RUNS_PER_STAGE = 10  # All else in a stage takes as long as this many tries or moves.

_ACCEPTANCE = 0.35  # What a move aims for.
_SWEEPS, _MOST_MOVES = 0.4, 16  # In a stage. Where that takes more moves, a larger population gives more for the time.
_MOST_BLOCKS = 400
_MOST_STRENGTH = 8  # A factor on the sweeps and the moves.

_FEWEST_CAUSES = 2  # The particles in a population that should show a rare coin that matters.
_NEGLIGIBLE = 1e-3  # The odds of a coin that does not.


class _Stage(NamedTuple):
    condition: RelaxedTape
    tail: Tail | None
    relevance: Relevance
    tries: int
    survival: float  # At one try, in the pilot.
    blocks: int  # A move tosses one of this many blocks of coins.


class _Pilot(NamedTuple):
    stages: list[_Stage]
    histories: Histories


class Particles:
    def __init__(self, tape: Tape, coins: Coins, rng: np.random.Generator, most_particles: float = math.inf) -> None:
        """The pilot gives up rather than grow past that many particles."""
        self._tape, self.coins = tape, coins
        self._words = min(max(_FIRST_WORDS_IN_ALL // tape.size, _FEWEST_WORDS), _FIRST_WORDS)
        self._most_words = max(self._words, min(_MOST_WORDS_IN_ALL // tape.size, _MOST_WORDS))
        self._strength = 1
        while not (pilot := self._pilot(coins, rng)):
            self._enlarge(f"hardly any of {self.size:,} samples met the evidence, even step by step", most_particles)
        self._stages = pilot.stages
        self.log_unit = sum(math.log(stage.survival) for stage in self._stages)  # Of the weights.
        cause = self._rarest_cause(rng)
        while cause * self.size < _FEWEST_CAUSES:
            self._enlarge(f"the evidence may well be due to a choice of chance {cause:.2g}, too rare to be drawn")

    @property
    def size(self) -> int:
        """Of a population."""
        return self._words * WORD

    def strengthened(self) -> Particles:
        """With larger populations and more moves, for when the weights are too uneven."""
        if self._strength >= _MOST_STRENGTH:
            raise Collapse("a few samples carry nearly all the weight")
        stronger = copy.copy(self)
        stronger._words, stronger._strength = min(2 * self._words, self._most_words), 2 * self._strength
        return stronger

    def words(self, wanted: int) -> int:
        """Of a draw: as many whole populations as are wanted and quicker together, or else one."""
        fitting = min(wanted, _FIRST_WORDS_IN_ALL // self._tape.size) // self._words
        return self._words * min(max(fitting, 1), _POPULATIONS_AT_ONCE)

    def cost(self, wanted: int) -> int:
        """The words that one draw computes."""
        runs = [_RUNS_PER_STAGE + stage.tries + self._moves(stage.blocks) for stage in self._stages]
        rows = sum(own * stage.condition.tape.size for own, stage in zip(runs, self._stages, strict=True))
        return rows * self.words(wanted)

    def draw(self, rng: np.random.Generator, wanted: int) -> CoinSamples:
        histories = Histories.blank(self.coins, self.words(wanted))
        weights = np.ones(self.words(wanted) // self._words)
        for stage in self._stages:
            populations = Populations(histories, stage.condition, self.coins, rng)
            for _ in range(stage.tries):
                populations.try_once(stage.tail)
            weights *= populations.weights.reshape(len(weights), -1).mean(axis=1) / stage.tries / stage.survival
            populations.resample(len(weights))
            populations.move(stage.blocks, self._moves(stage.blocks))
            histories = populations.histories(stage.relevance)
        kept = np.repeat(masks(weights > 0), self._words)
        return CoinSamples(histories.coins, kept, len(kept) * WORD, weights, histories.is_held)

    def _moves(self, blocks: int) -> int:
        return math.ceil(self._strength * _SWEEPS * blocks) if _SWEEPS * blocks <= self._strength * _MOST_MOVES else 0

    def _pilot(self, coins: Coins, rng: np.random.Generator) -> _Pilot | None:
        """One population, which chooses its stages as it goes. None if it is too small for one of them."""
        schedule = ConditionSchedule(self._tape, coins.units)
        histories = Histories.blank(coins, self._words)
        stages: list[_Stage] = []
        blocks = 2
        while schedule.progress < 1:
            update(f"planning, {schedule.progress:.0%}")
            condition = schedule.next_condition(histories.completed(coins, rng))
            populations = Populations(histories, condition, coins, rng)
            tail = populations.tail()
            tries = _enough_tries(populations, tail)
            if not tries:
                return None
            survival = float(populations.weights.mean()) / tries
            populations.resample(1)
            # After the last stage nothing is selected any more, and a new population gives more than moves would.
            blocks = _tuned(populations, blocks, len(condition.coins)) if schedule.progress < 1 else 0
            populations.move(blocks, self._moves(blocks))
            relevance = Relevance(condition.tape, populations.values())
            histories = populations.histories(relevance)
            stages.append(_Stage(condition, tail, relevance, tries, survival, blocks))
        return _Pilot(stages, histories)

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
        coins = self.coins.with_chances(changed)
        if pilot := self._pilot(coins, rng):
            heads = shares(pilot.histories.completed(coins, rng)[rows])
            shown = np.where(chances[rows] < 0.5, heads, 1 - heads)
            rows = rows[shown * rarer[rows] / common > _NEGLIGIBLE * (1 - shown)]
        return float(rarer[rows].min(initial=1))

    def _enlarge(self, reason: str, most_particles: float = math.inf) -> None:
        if self._words == self._most_words or self.size >= most_particles:
            raise Collapse(reason)
        self._words = min(4 * self._words, self._most_words)


def _enough_tries(populations: Populations, tail: Tail | None) -> int:
    """Try until more tries would gain little. Gives how often, or 0 if too few particles succeed."""
    own_squares = survivors = 0.0
    for tries in range(1, _MOST_TRIES + 1):
        own_squares += np.square(populations.try_once(tail)).sum()
        squares = np.square(populations.weights).sum()
        survivors = populations.weights.sum() ** 2 / squares if squares else 0  # The effective sample size.
        repeats = squares / own_squares - 1 if squares else 0  # How often a success was repeated by its particle.
        # One more try cuts the variance by about 1 / (tries * repeats), which must pay for its share of the cost.
        is_enough = tries * repeats > _ENOUGH_REPEATS
        is_hopeless = (survivors + 3) * _MOST_TRIES / tries < _FEWEST_SURVIVORS / 2
        if is_enough or is_hopeless:
            break
    return tries if survivors >= _FEWEST_SURVIVORS else 0


def _tuned(populations: Populations, blocks: int, coins: int) -> int:
    """The number of blocks at which about the right share of the moves is accepted, from a first guess."""
    for _ in range(3):
        # The logarithm of the acceptance is about proportional to the coins that are tossed.
        excess = math.log(np.clip(populations.move(blocks, 1), 0.02, 0.7)) / math.log(_ACCEPTANCE)
        blocks = max(min(round(blocks * excess), coins, _MOST_BLOCKS), 1)
    return blocks
