"""Seeded models, each with answers that are worked out without plpcf.

A family's `generate(size, rng, first_order=...)` gives a program and its expected answers.
Its ground and first-order forms are the same model.
"""

from dataclasses import dataclass
from random import Random

from ..case import Answers
from . import chain, closure, firing_squad, grid, network, smokers, squad, walk

FAMILIES = {
    "squad": squad.generate,
    "chain": chain.generate,
    "walk": walk.generate,
    "grid": grid.generate,
    "smokers": smokers.generate,
    "closure": closure.generate,
    "network": network.generate,
}


@dataclass(frozen=True)
class Recipe:
    family: str
    size: int = 0
    first_order: bool = False

    @property
    def name(self) -> str:
        return f"{self.family}_{self.size}{'_fo' * self.first_order}" if self.size else self.family

    def generate(self, seed: int) -> tuple[str, Answers]:
        if self == FIRING_SQUAD:
            return firing_squad.PROGRAM, firing_squad.EXPECTED
        rng = Random(f"{self.family} {self.size} {seed}")
        return FAMILIES[self.family](self.size, rng, first_order=self.first_order)


def at_sizes(sizes: list[int]) -> list[Recipe]:
    return [Recipe(family, size, form) for family in FAMILIES for size in sizes for form in (False, True)]


FIRING_SQUAD = Recipe("firing_squad")
REUSE = Recipe("walk", 100, first_order=True)
SUITE = [
    FIRING_SQUAD,
    Recipe("squad", 1000),
    Recipe("squad", 1000, first_order=True),
    Recipe("squad", 10000),
    Recipe("chain", 1000),
    Recipe("chain", 1000, first_order=True),
    Recipe("chain", 10000),
    Recipe("walk", 50),
    REUSE,
    Recipe("grid", 8),
    Recipe("grid", 10, first_order=True),
    Recipe("smokers", 12, first_order=True),
    Recipe("closure", 6),
    Recipe("closure", 16, first_order=True),
    Recipe("network", 20, first_order=True),
    Recipe("network", 40),
]
