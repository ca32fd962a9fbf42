"""The means of some sums under many sets of levers, and what they cost to find."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.base.arrays import Flags, Floats

Levers: TypeAlias = NDArray[np.intp]  # By their numbers. `Flags` hold a set of them, or a row for each set.


class Moves(NamedTuple):
    """Sets that each differ from one of a few bases by one lever, which is added or taken away."""

    bases: Flags
    origins: NDArray[np.intp]  # The base of each set.
    levers: Levers

    @classmethod
    def of(cls, bases: Sequence[Flags], levers: Sequence[Levers]) -> Moves:
        origins = np.repeat(np.arange(len(bases)), [len(own) for own in levers])
        return cls(np.array(bases), origins, np.concatenate(levers))

    @classmethod
    def singles(cls, wanted: Flags) -> Moves:
        """Each of some levers alone."""
        return cls.of([np.zeros_like(wanted)], [np.flatnonzero(wanted)])

    def only(self, wanted: Flags) -> Moves:
        return Moves(self.bases, self.origins[wanted], self.levers[wanted])

    def sets(self) -> Flags:
        sets = self.bases[self.origins]
        sets[np.arange(len(sets)), self.levers] ^= True
        return sets


class SetEvaluator(ABC):
    """Work is counted in a unit that takes some seconds on any model, so that results do not depend on the clock."""

    kind: str
    is_exact = True
    work_per_set: float

    @abstractmethod
    def means(self, sets: Flags) -> Floats:
        """For each set, a row with the mean of each sum. They are nan where the set makes the evidence impossible."""

    def means_after(self, moves: Moves) -> Floats:
        return self.means(moves.sets())

    def work_of(self, bases: int, moves: int) -> float:
        """That of `means_after`."""
        return moves * self.work_per_set

    def shortlist(self, base: Flags, levers: Levers, costs: Floats, steps: int) -> Levers:
        """Those of the levers that are worth adding to a set, in one of about so many greedy steps."""
        return levers
