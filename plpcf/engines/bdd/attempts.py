"""How often to try a decision diagram, and how hard.

Neither order of the choices suits every model, and a bad one shows only by using up its nodes. So both are tried under
budgets that grow by a constant factor, which bounds the work that is lost.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from plpcf.base.options import Options
from plpcf.engines.forms import TooLarge

_BYTES_PER_NODE = 80
_GROWTH = 6
_ROUNDS = 3


class Attempt(NamedTuple):
    max_nodes: int
    is_eager: bool  # Which order of the choices.
    blind_nodes: float = math.inf  # Past these, it goes on only while it is on course to fit in memory.


class Progress(NamedTuple):
    """How many gates an attempt had built with so many nodes."""

    nodes: int
    gates: int


class Stalled(TooLarge):
    def __init__(self, reason: TooLarge, stall: Progress) -> None:
        super().__init__(str(reason))
        self.stall = stall


def capacity(options: Options) -> int:
    """The nodes that fit in memory."""
    return max(1, min(int(options.max_memory * 10**6 // _BYTES_PER_NODE), 2**31 - 2))


def nodes_to_finish(earlier: Progress, now: Progress, gates: int) -> float:
    """If each gate that is left costs what the latest ones did. Later gates are seldom cheaper."""
    if now.gates == earlier.gates:
        return math.inf
    return now.nodes + (now.nodes - earlier.nodes) / (now.gates - earlier.gates) * (gates - now.gates)


def both_orders(max_nodes: int, blind_nodes: float = math.inf) -> list[Attempt]:
    return [Attempt(max_nodes, is_eager, blind_nodes) for is_eager in (True, False)]


def growing(max_nodes: int) -> list[Attempt]:
    """Attempts up to a budget, the cheapest first."""
    budgets = [max_nodes // _GROWTH**step for step in reversed(range(_ROUNDS))]
    return [attempt for budget in budgets for attempt in both_orders(budget)]
