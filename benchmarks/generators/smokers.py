"""Friends and smokers: a program full of cycles. The answer comes from a memoised search for a source."""

from functools import cache
from itertools import combinations
from random import Random

from ..case import Answers
from .text import program

STRESS, SWAY, COUGH = 0.15, 0.35, 0.6
LARGEST_CHECKED = 20  # The search is exponential.


def generate(size: int, rng: Random, *, first_order: bool) -> tuple[str, Answers]:
    # Each person heeds both neighbours on a ring, and one more at random.
    friends = [sorted({(i - 1) % size, (i + 1) % size, (i + rng.randrange(1, size)) % size}) for i in range(size)]
    pairs = [(i, j) for i in range(size) for j in friends[i]]
    if first_order:
        clauses = [
            *(f"heeds({i},{j})." for i, j in pairs),
            f"{STRESS}::smokes(I) :- between(0,{size - 1},I).",
            f"{SWAY}::smokes(I) :- heeds(I,J), smokes(J).",
            f"{COUGH}::coughs(I) :- smokes(I).",
        ]
    else:
        clauses = [
            *(f"{STRESS}::smokes({i})." for i in range(size)),
            *(f"{SWAY}::smokes({i}) :- smokes({j})." for i, j in pairs),
            *(f"{COUGH}::coughs({i}) :- smokes({i})." for i in range(size)),
        ]

    text = program(f"{size} friends.", clauses, {"coughs(0)": True}, {"smokes(1)": False}, ["coughs'(0)"])
    if size > LARGEST_CHECKED:
        return text, {}
    # Whoever smokes in the what-if world smokes in the actual one, and the cough's coin is shared.
    return text, {"coughs'(0)": first_smokes(friends, quitters={1}) / first_smokes(friends, quitters=set())}


def first_smokes(friends: list[list[int]], quitters: set[int]) -> float:
    """The chance that person 0 is stressed, or is swayed through others by someone who is."""

    @cache
    def no_source(waiting: frozenset[int], met: frozenset[int]) -> float:
        if not waiting:
            return 1
        person = min(waiting)
        new = set(friends[person]) - met
        return (1 - STRESS) * sum(
            SWAY**k * (1 - SWAY) ** (len(new) - k) * no_source(waiting.union(swayers) - {person}, met.union(swayers))
            for k in range(len(new) + 1)
            for swayers in combinations(new, k)
        )

    return 1 - no_source(frozenset({0}), frozenset({0, *quitters}))
