"""Flow through a square grid of unreliable pipes. The answer comes from a sweep over its rows."""

from itertools import product
from random import Random

import numpy as np

from ..case import Answers
from .text import program

LARGEST_CHECKED = 18  # The sweep keeps 2 ** size numbers.


def generate(size: int, rng: Random, *, first_order: bool) -> tuple[str, Answers]:
    down, across = (rng.randint(60, 80) / 100 for _ in range(2))
    clauses = ["flow(1,1)."]
    if first_order:
        clauses += [
            f"follows(I,H) :- between(2,{size},I), H is I-1.",
            f"{down}::flow(I,J) :- follows(I,H), flow(H,J).",
            f"{across}::flow(I,J) :- follows(J,H), flow(I,H).",
        ]
    else:
        for i, j in product(range(1, size + 1), range(2, size + 1)):
            clauses += [
                f"{down}::flow({j},{i}) :- flow({j - 1},{i}).",
                f"{across}::flow({i},{j}) :- flow({i},{j - 1}).",
            ]

    middle, corner = (size + 1) // 2, f"({size},{size})"
    evidence, do, goal = {f"flow{corner}": True}, {f"flow({middle},{middle})": False}, f"flow'{corner}"
    text = program(f"A grid of {size} x {size}.", clauses, evidence, do, [goal])
    if size > LARGEST_CHECKED:
        return text, {}
    # Flow that avoids the middle is also actual flow, so the goal implies the evidence.
    return text, {goal: sweep(size, down, across, blocked=(middle, middle)) / sweep(size, down, across, blocked=None)}


def sweep(size: int, down: float, across: float, blocked: tuple[int, int] | None) -> float:
    """The chance that flow gets to the far corner, from the joint distribution of the newest cell in each column."""
    stays_dry = np.outer([1, 1 - across], [1, 1 - down])  # By the cell to the left, and the cell above.
    front = np.zeros(2**size)
    front[2 ** (size - 1)] = 1
    for i, j in list(product(range(1, size + 1), repeat=2))[1:]:
        dry = np.ones((2, 2)) if (i, j) == blocked else stays_dry
        table = np.stack([dry, 1 - dry], axis=-1)[: 2 if j > 1 else 1]
        front = np.einsum("xlay,lac->xlcy", front.reshape(-1, len(table), 2, 2 ** (size - j)), table)
    return float(front.reshape(-1, 2)[:, 1].sum())
