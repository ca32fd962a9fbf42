"""What a search needs of a model: the means of some sums under many sets of levers, and what they cost to find."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.analyses.search.merit import Flags, Floats

Levers: TypeAlias = NDArray[np.intp]  # By their numbers.


class Moves(NamedTuple):
    """Sets that each differ from one of a few bases by one lever, which is added or taken away."""

    bases: Flags
    origins: NDArray[np.intp]  # The base of each set.
    levers: Levers

    @classmethod
    def of(cls, bases: Sequence[Flags], levers: Sequence[Levers]) -> Moves:
        origins = np.repeat(np.arange(len(bases)), [len(own) for own in levers])
        return cls(np.array(bases), origins, np.concatenate(levers))

    def only(self, wanted: Flags | Levers | slice) -> Moves:
        return Moves(self.bases, self.origins[wanted], self.levers[wanted])

    def sets(self) -> Flags:
        sets = self.bases[self.origins]
        sets[np.arange(len(sets)), self.levers] ^= True
        return sets


class Judge(ABC):
    """Work is counted as a share of what a search may spend on a proof, which takes some seconds on any model."""

    kind: str
    is_exact = True
    work_per_set: float

    @abstractmethod
    def means(self, on: Flags) -> Floats:
        """From a row of switches for each set, to a row of means."""

    def means_after(self, moves: Moves) -> Floats:
        return self.means(moves.sets())

    def work_of(self, bases: int, moves: int) -> float:
        """That of `means_after`."""
        return moves * self.work_per_set

    def shortlist(self, on: Flags, levers: Levers, costs: Floats, steps: int) -> Levers:
        """Those of the levers that are worth adding to a set, in one of about so many greedy steps."""
        return levers


def gain_for_cost(gains: Floats, costs: Floats) -> Floats:
    """A free lever that gains anything comes before all others."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(gains == 0, 0, gains / costs)
