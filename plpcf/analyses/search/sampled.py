"""The evaluator that compares all the sets on the same samples."""

from __future__ import annotations

import math

import numpy as np

from plpcf.analyses.search.score import Score, gain_for_cost
from plpcf.analyses.switches.evaluator import Levers, Moves, SetEvaluator
from plpcf.analyses.switches.twin import SwitchedTwin
from plpcf.base.arrays import Flags, Floats
from plpcf.base.errors import Error
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.engines.sampling.bits import WORD
from plpcf.engines.sampling.lazy import Lazy
from plpcf.engines.sampling.margins import Margin
from plpcf.measures.sampled import SampledMeasure

# Work is counted in gates times words of samples, at the default precision: for a proof, and for all else.
_PROOF, _SCREENING = 5 * 10**8, 2 * 10**9
_PASSES_ON_CYCLES = 4
_FEWEST_WORDS, _MOST_WORDS = 16, 1024
_SETS_IN_FULL = 300  # About so many are tried on all the samples, unless every lever is ranked.
_FINALISTS, _THINNING = 3, 4
_MOST_STEPS = 20  # A longer climb takes longer, and does not thin its samples further.


class SampledEvaluator(SetEvaluator):
    kind = "sampled"
    is_exact = False

    def __init__(self, twin: SwitchedTwin, score: Score, is_ranking: bool) -> None:
        assert isinstance(twin.measure, SampledMeasure)
        if twin.moves_evidence:
            hint = "state the evidence about the actual world, or leave out --estimate"
            raise Error("the levers change whether the evidence holds, so one sample cannot serve them all", None, hint)
        self._twin, self._score = twin, score
        size = twin.size * (_PASSES_ON_CYCLES if twin.circuit.cycles else 1)
        care = max(Options().precision / twin.measure.options.precision, 1) ** 2
        self._words_in_all = int(care * _SCREENING / size)
        words = self._words_in_all // (1 + twin.matters.sum() if is_ranking else _SETS_IN_FULL)
        with stage("draw contexts") as report:
            self._contexts = twin.measure.pool(score.sums, twin.choices, min(max(words, _FEWEST_WORDS), _MOST_WORDS))
            report(f"up to {self._contexts.words * WORD:,} samples")
        self.work_per_set = size * self._contexts.words / _PROOF
        self._promise = np.full(len(twin.switches), math.inf)  # Each lever's gain for its cost, when it was last tried.

    def means(self, on: Flags) -> Floats:
        return self._contexts.means(on, self._contexts.words)

    def shortlist(self, on: Flags, levers: Levers, costs: Floats, steps: int) -> Levers:
        """By successive halving (Karnin, Koren and Somekh 2013): the fewer levers are left, the more samples each gets.

        If even one word for each is too much, those that did badly in an earlier step are left out.
        """
        share = self._words_in_all // min(steps, _MOST_STEPS)
        finalists = max(share // (_THINNING * self._contexts.words), _FINALISTS)
        if len(levers) <= _THINNING * finalists:
            return levers
        share //= math.ceil(math.log(len(levers) / finalists, _THINNING)) + 1
        untried = int(np.sum(self._promise[levers] == math.inf))
        levers = self._most_promising(levers, max(share, untried, _THINNING * finalists))
        while len(levers) > finalists:
            sets = np.vstack([on, Moves.of([on], [levers]).sets()])
            before, *after = self._score.of(self._contexts.means(sets, max(share // len(levers), 1)))
            gains = np.subtract(after, before if math.isfinite(before) else 0)
            self._promise[levers] = np.nan_to_num(gain_for_cost(gains, costs[levers]))
            levers = self._most_promising(levers, max(len(levers) // _THINNING, finalists))
        return levers

    def margins(self, on: Flags) -> list[Margin]:
        """The objective under each set, with its error."""
        rows = [[_settled(mean) for mean in row] for row in self._contexts.margins(on)]
        return [Lazy.of(self._score.value(row, Lazy.of, self._twin.measure.apply)).margin() for row in rows]

    def _most_promising(self, levers: Levers, count: int) -> Levers:
        return levers[np.argsort(-self._promise[levers], kind="stable")[:count]]


def _settled(margin: Margin) -> Lazy:
    """A value that needs no more samples."""
    return Lazy(lambda: margin)
