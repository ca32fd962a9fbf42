"""Epidemics on a contact network: as programs, and as the simulator that one would write by hand in NumPy.

Person 0 is ill on day 0. The question is how many fall ill, and whether the last person does, had person 1 been
shielded. As a script, this answers it by rejection: `outbreaks.py PEOPLE DAYS PRECISION`.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Tests = dict[tuple[int, int], bool]  # Whether a person was ill on a day.

RULES = """
meets(X, Y) :- contact(X, Y).
meets(X, Y) :- contact(Y, X).
shielded(nobody).
ill(0, 0).
ill(Y, T) :- day(T), S is T - 1, meets(X, Y), ill(X, S), passes(X, Y, T), \\+ill(Y, S), \\+immune(Y, S), \\+shielded(Y).
ill(X, T) :- day(T), S is T - 1, ill(X, S), \\+recovers(X, T).
immune(X, T) :- day(T), S is T - 1, (immune(X, S) ; ill(X, S), recovers(X, T)).
do(shielded(1)).
"""
QUANTITY = ":- quantity(cases, expect(count(case'(_))))."
PASSES, RECOVERS = 0.2, 0.2
SHIELDED = 1
REWIRED = 0.1
BATCH = 1 << 19  # Samples times people. Near the best for the simulator, as its arrays stay in the cache.


@dataclass(frozen=True)
class Outbreak:
    people: int
    days: int
    seed: int = 1
    tests: Tests = field(default_factory=dict)

    def contacts(self) -> list[tuple[int, int]]:
        """A ring on which each meets the next two, but for a few who meet someone far away."""
        chance = Random(self.seed)
        pairs = [
            (one, chance.randrange(self.people) if chance.random() < REWIRED else (one + step) % self.people)
            for one in range(self.people)
            for step in (1, 2)
        ]
        return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})

    def program(self) -> str:
        lines = [
            f"person(X) :- between(0, {self.people - 1}, X).",
            f"day(T) :- between(1, {self.days}, T).",
            f"{PASSES}::passes(X, Y, T) :- meets(X, Y), day(T).",
            f"{RECOVERS}::recovers(X, T) :- person(X), day(T).",
            f"case(X) :- person(X), (ill(X, {self.days}) ; immune(X, {self.days})).",
            f"query(case'({self.people - 1})).",
            QUANTITY,
            *(f"contact({one}, {other})." for one, other in self.contacts()),
            *(f"evidence(ill({person}, {day}), {str(ill).lower()})." for (person, day), ill in self.tests.items()),
        ]
        return RULES + "\n".join(lines) + "\n"

    def tested(self, places: list[tuple[int, int]]) -> "Outbreak":
        """With the results of tests on these persons and days, in a history in which the disease spread."""
        rng = np.random.default_rng(self.seed)
        while True:
            history = [twins.ill[0, :, 0].copy() for twins in Twins(self, 1, rng).days()]
            if np.any(history, axis=0).mean() > 0.2:
                return replace(self, tests={(person, day): bool(history[day - 1][person]) for person, day in places})


class Twins:
    """The actual world and the one with the shield, on the same noise. Arrays are (worlds, people, samples)."""

    def __init__(self, outbreak: Outbreak, samples: int, rng: np.random.Generator) -> None:
        self.outbreak, self.rng = outbreak, rng
        self.ill: Flags = np.zeros((2, outbreak.people, samples), bool)
        self.ill[:, 0] = True
        self.reached: Flags = self.ill.copy()
        # Each person's first contact, then each one's second, and so on: within a round nobody is met twice.
        rounds: list[list[tuple[int, int]]] = [[] for _ in range(outbreak.people)]
        met = [0] * outbreak.people
        for pair in outbreak.contacts():
            for source, target in (pair, pair[::-1]):
                rounds[met[target]].append((source, target))
                met[target] += 1
        self.rounds = [np.array(pairs).T for pairs in rounds if pairs]

    def days(self) -> Iterator["Twins"]:
        for _ in range(self.outbreak.days):
            exposed = np.zeros_like(self.ill)
            for sources, targets in self.rounds:
                exposed[:, targets] |= self.ill[:, sources] & self.coins(len(sources), PASSES)
            exposed[1, SHIELDED] = False
            self.ill = (self.ill & ~self.coins(self.outbreak.people, RECOVERS)) | (exposed & ~self.reached)
            self.reached |= exposed
            yield self

    def coins(self, rows: int, chance: float) -> Flags:
        return self.rng.random((rows, self.ill.shape[2]), np.float32) < chance

    def agree(self, day: int) -> Flags:
        results = [self.ill[0, person] == ill for (person, when), ill in self.outbreak.tests.items() if when == day]
        return np.logical_and.reduce(results) if results else np.ones(self.ill.shape[2], bool)

    def answers(self) -> NDArray[np.int_]:
        """Whether the last person is a case, and the number of cases."""
        return np.stack([self.reached[1, -1], self.reached[1].sum(axis=0)])


def rejection(outbreak: Outbreak, rng: np.random.Generator) -> NDArray[np.int_]:
    """The answers in the samples of one batch that agree with the tests."""
    twins = Twins(outbreak, BATCH // outbreak.people, rng)
    agree = np.logical_and.reduce([twins.agree(day) for day, _ in enumerate(twins.days(), 1)])
    return twins.answers()[:, agree]


def estimate(outbreak: Outbreak, precision: float) -> dict[str, list[float]]:
    """Each answer, with the half-width of its 95% interval."""
    rng, found = np.random.default_rng(0), np.zeros((2, 0))
    while True:
        found = np.hstack([found, rejection(outbreak, rng)])
        if found.shape[1] > 100:
            means, halves = found.mean(axis=1), 1.96 * found.std(axis=1) / found.shape[1] ** 0.5
            if (halves <= precision * np.maximum(means, 1)).all():
                return dict(zip(("case", "cases"), np.stack([means, halves], axis=1).tolist(), strict=True))


def filtered(outbreak: Outbreak, particles: int, filters: int) -> NDArray[np.float64]:
    """Each answer with its standard error, from plain particle filters that are pooled by their likelihoods."""
    rng, likelihoods, means = np.random.default_rng(0), np.ones(filters), np.zeros((filters, 2))
    for number in range(filters):
        for day, twins in enumerate(Twins(outbreak, particles, rng).days(), 1):
            living = np.flatnonzero(twins.agree(day))
            likelihoods[number] *= len(living) / particles
            parents = rng.choice(living if len(living) else particles, particles)
            twins.ill, twins.reached = twins.ill.take(parents, axis=2), twins.reached.take(parents, axis=2)
        means[number] = twins.answers().mean(axis=1)
    weights = likelihoods[:, np.newaxis] / likelihoods.sum()
    pooled = (weights * means).sum(axis=0)
    return np.stack([pooled, np.linalg.norm(weights * (means - pooled) / (1 - weights), axis=0)], axis=1)


def with_one_test(people: int, days: int) -> Outbreak:
    """A neighbour of the first case was ill on day 5."""
    return Outbreak(people, days, tests={(people - 2, 5): True})


def with_five_tests(people: int, days: int) -> Outbreak:
    """Three positive tests and two negative ones, on different days of one history."""
    results = {days // 3: True, days // 2: False, 2 * days // 3: True, days - 6: False, days - 5: True}
    everyone = Outbreak(people, days).tested([(person, day) for person in range(people) for day in results])
    chance, tests = Random(0), {}
    for day, ill in results.items():
        tests[chance.choice([person for person in range(people) if everyone.tests[person, day] == ill]), day] = ill
    return replace(everyone, tests=tests)


if __name__ == "__main__":
    print(json.dumps(estimate(with_one_test(int(sys.argv[1]), int(sys.argv[2])), float(sys.argv[3]))))
