"""How to draw the choices given the evidence. Each part of the evidence is met in the best way that it allows.

1. Propagation settles some choices, and splits the rest of the evidence into independent parts.
2. Unless the parts are common enough to wait for, those that compile are drawn from their exact posterior.
3. What remains is met by rejection or, if it is too rare for that, by particles, in strata if they need them.
"""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import IntEnum

import numpy as np

from plpcf import engines
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines.sampling.bits import WORD, Bits, chunks
from plpcf.engines.sampling.coins import Coins, Runners, coins_for
from plpcf.engines.sampling.effort import effort_for
from plpcf.engines.sampling.evidence.particles import Particles
from plpcf.engines.sampling.evidence.propagation import Impossible, Part, parts, propagate
from plpcf.engines.sampling.evidence.rejection import Rejection
from plpcf.engines.sampling.evidence.strata import Strata, stratified
from plpcf.engines.sampling.tapes.layout import choices_in, lay_out

_COMMON = 1 / 10  # Evidence that holds this often is not worth compiling, nor particles.
# Below that particles are quicker than rejection. Its independent samples are still worth a few seconds.
_VERY_RARE, _AFFORDABLE_WORDS = 1 / 3000, 3 * 10**8
_SMALL_PART, _BUNDLE = 200, 2000  # Nodes. Small parts are compiled many at a time, to share the overhead.
_LARGE_PART = 1000  # Even a failure to compile one takes longer than rejection would.
_MOST_FAILURES = 4
# Putting so few constants into the queries, or so small a share of the nodes, would take longer than it saves.
_FEW_KNOWN, _SMALL_SHARE = 20, 1 / 500


class Stream(IntEnum):
    """The uses of one seed, each with random numbers of its own. Each further estimator takes the next number."""

    PLAN = 0
    PILOT = 1
    POOL = 2
    FIRST_ESTIMATOR = 3


class ExactPart:
    """Choices that are drawn from a compiled posterior."""

    def __init__(self, circuit: Circuit, compiled: engines.Compiled) -> None:
        self._compiled = compiled
        self._sizes = {choice: len(circuit.choices[choice]) for choice in compiled.choices}
        starts = list(itertools.accumulate((size - 1 for size in self._sizes.values()), initial=0))
        self.first_row = dict(zip(self._sizes, starts, strict=False))
        self._rows = starts[-1]

    def __len__(self) -> int:
        return self._rows

    def draw(self, rng: np.random.Generator, out: Bits) -> None:
        for words in chunks(out.shape[1], len(self._sizes) // 2):
            own = out[:, words]
            for choice, values in self._compiled.sample(own.shape[1] * WORD, rng).items():
                start, size = self.first_row[choice], self._sizes[choice]
                own[start : start + size - 1] = coins_for(values, size)


class Abduction:
    """Raises `Impossible` if it proves the evidence so, and `Collapse` if it cannot meet it."""

    def __init__(self, circuit: Circuit, evidence: Sequence[Gate], races: Sequence[Runners], options: Options) -> None:
        self.circuit, self.options = circuit, options
        self.usual_words = 1.2 / options.precision / options.precision / WORD  # What a probability of 1/2 needs.
        self._race_of = {choice: number for number, race in enumerate(races) for choice in race.of}
        self._rng = generator(options.seed, Stream.PLAN)
        with stage("propagate evidence") as report:
            chosen, self._known, constraints = propagate(circuit, evidence, self._race_of)
            report(f"{len(chosen)} choices settled, {len(constraints)} constraints left")
        self._has_chosen = bool(chosen)
        seen = {self._race_of[choice]: (choice, value) for choice, value in chosen.items() if choice in self._race_of}
        self._races = [race._replace(seen=seen.get(number)) for number, race in enumerate(races)]
        # The probability of all the evidence that `source` does not have to meet.
        self.factor = math.prod((self._weight(*each) for each in chosen.items()), start=Decimal(1))
        self.exact_parts: list[ExactPart] = []
        with stage("abduction") as report:
            rejection = self._rejection(constraints)
            if rejection.rate < _COMMON:
                rest = self._compile(parts(circuit, constraints), is_needed=self._is_slow(rejection))
                if len(rest) < len(constraints):
                    rejection, constraints = self._rejection(rest), rest
            self.is_exact = not constraints  # Whether `factor` is all.
            self.source: Rejection | Particles | Strata = rejection
            if self._is_slow(rejection):
                particles = Particles(rejection.tape, rejection.coins, self._rng)
                self.source = stratified(circuit, constraints, particles, self._rng)
            method = "particles" if self.uses_particles else "rejection"
            report(f"{len(self.exact_parts)} compiled parts, {len(constraints)} constraints by {method}")

    @property
    def uses_particles(self) -> bool:
        return not isinstance(self.source, Rejection)

    def strengthened(self) -> Abduction:
        assert not isinstance(self.source, Rejection)
        stronger = copy.copy(self)
        stronger.source = self.source.strengthened()
        return stronger

    def simplified(self, gates: Sequence[Gate]) -> list[Gate]:
        """Gates that are the same as these, given the evidence, and read no choice that it settles."""
        now = {ALWAYS: ALWAYS, NEVER: NEVER} | self._known | {-node: -value for node, value in self._known.items()}
        if self._has_chosen or len(self._known) > max(_FEW_KNOWN, _SMALL_SHARE * len(self.circuit.nodes)):
            now = self.circuit.fixed(gates, self._known)
        return [now.get(gate, gate) for gate in gates]

    def coins(self, choices: Sequence[int]) -> Coins:
        """The coins of these choices, and of all that are in a race with one of them."""
        races = sorted({self._race_of[choice] for choice in choices if choice in self._race_of})
        alone = [choice for choice in choices if choice not in self._race_of]
        return Coins(self.circuit, alone, [self._races[number] for number in races])

    def _weight(self, choice: int, value: int) -> Decimal:
        return engines.decimals(self.circuit.choices[choice])[value]

    def _is_slow(self, rejection: Rejection) -> bool:
        words = rejection.tape.size * self.usual_words
        return rejection.rate < _COMMON and rejection.rate < max(_VERY_RARE, words / _AFFORDABLE_WORDS)

    def _rejection(self, constraints: list[Gate]) -> Rejection:
        cone = self.circuit.cone(constraints)
        coins = self.coins(choices_in(self.circuit, cone))
        return Rejection(lay_out(self.circuit, cone, constraints, coins.first_row, len(coins)), coins, self._rng)

    def _compile(self, found: list[Part], is_needed: bool) -> list[Gate]:
        """Gives the constraints that are left."""
        left: list[Gate] = []
        candidates = []
        for part in sorted(found, key=lambda part: part.size):
            if self._race_of.keys().isdisjoint(part.choices) and (is_needed or part.size < _LARGE_PART):
                candidates.append(part)
            else:
                left += part.constraints
        failures = 0
        for bundle in _bundles(candidates):
            constraints = [gate for part in bundle for gate in part.constraints]
            if failures >= _MOST_FAILURES or not self._add_exact_part(constraints):
                failures += 1
                left += constraints
        return left

    def _add_exact_part(self, constraints: list[Gate]) -> bool:
        options = Options(max_memory=self.options.max_memory)  # The result goes to workers, and an executor cannot.
        try:
            effort = effort_for(self.circuit, constraints, options)
            compiled = engines.compile(Problem(self.circuit, constraints, []), options, effort=effort)
        except engines.TooLarge:
            return False
        (weight,) = compiled.weigh(engines.decimals)
        if not weight:
            raise Impossible
        self.factor *= weight
        self.exact_parts.append(ExactPart(self.circuit, compiled))
        return True


def generator(seed: int, *stream: int) -> np.random.Generator:
    """Streams with different numbers are independent."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=stream)))


def _bundles(found: list[Part]) -> Iterator[list[Part]]:
    bundle: list[Part] = []
    size = 0
    for part in found:
        if bundle and (part.size > _SMALL_PART or size > _BUNDLE):
            yield bundle
            bundle, size = [], 0
        bundle.append(part)
        size += part.size
    if bundle:
        yield bundle
