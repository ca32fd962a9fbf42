"""A hidden Markov chain that is observed at every step. The answers come from a forward pass."""

from random import Random

import numpy as np

from ..case import Answers
from .text import literal, program

START = 0.4
WET = (0.15, 0.85)  # By whether the day before was wet.
UMBRELLA = (0.25, 0.7)  # By whether the day is wet.


def generate(size: int, rng: Random, *, first_order: bool) -> tuple[str, Answers]:
    clauses = [f"{START}::wet(0)."]
    if first_order:
        clauses += [f"follows(T,S) :- between(1,{size},T), S is T-1.", *day("T", "S", "follows(T,S), ")]
    else:
        clauses += [clause for t in range(1, size + 1) for clause in day(t, t - 1)]

    seen, wet = [], rng.random() < START
    for _ in range(size):
        wet = rng.random() < WET[wet]
        seen.append(rng.random() < UMBRELLA[wet])
    dried = size // 2
    expected = {f"wet'({t})": forward(seen, dried, t) for t in (dried + 1, size)}
    evidence = {f"umbrella({t})": value for t, value in enumerate(seen, 1)}
    return program(f"A chain of {size} days.", clauses, evidence, {f"wet({dried})": False}, expected), expected


def day(today: int | str, yesterday: int | str, guard: str = "") -> list[str]:
    return [
        *(f"{WET[wet]}::wet({today}) :- {guard}{literal(f'wet({yesterday})', wet)}." for wet in (True, False)),
        *(f"{UMBRELLA[wet]}::umbrella({today}) :- {guard}{literal(f'wet({today})', wet)}." for wet in (True, False)),
    ]


def forward(seen: list[bool], dried: int, asked: int) -> float:
    """Filter over the pair (actual state, what-if state). The what-if state stands still after the day asked about."""
    move, emit = (np.array([[1 - p, p] for p in row]) for row in (WET, UMBRELLA))
    both = np.einsum("ac,bd->abcd", move, move)
    for state in (0, 1):
        both[state, state] = np.diag(move[state])  # Worlds in the same state toss the same coin.
    belief = np.diag([1 - START, START])
    for t, value in enumerate(seen, 1):
        belief = np.einsum("ab,abcd->cd", belief, both) if t <= asked else move.T @ belief
        if t == dried:
            belief = np.outer(belief.sum(axis=1), [1, 0])
        belief *= emit[:, [int(value)]]
        belief /= belief.sum()
    return float(belief[:, 1].sum())
