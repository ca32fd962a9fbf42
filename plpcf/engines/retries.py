"""How often to try a decision diagram, and how hard.

Neither order of the choices suits every model, and a bad one shows only by using up its nodes. So both are tried under
budgets that grow by a constant factor, which bounds the work that is lost.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from plpcf.base.options import Options
from plpcf.engines.forms import TooLarge

_BYTES_PER_NODE = 80
_GROWTH = 6
_ROUNDS = 3


class Attempt(NamedTuple):
    max_nodes: int
    is_eager: bool  # Which order of the choices.
    blind_nodes: float = math.inf  # Past these, it goes on only while it uses up its nodes no faster than the gates.


class Stall(NamedTuple):
    """How many gates an attempt had built when its nodes were used up."""

    nodes: int
    gates: int


class Stalled(TooLarge):
    def __init__(self, reason: TooLarge, stall: Stall) -> None:
        super().__init__(str(reason))
        self.stall = stall


def capacity(options: Options) -> int:
    """The nodes that fit in memory."""
    return max(1, min(int(options.max_memory * 10**6 // _BYTES_PER_NODE), 2**31 - 2))


def nodes_to_finish(stalls: Sequence[Stall], gates: int) -> float:
    """A guess from the first and last attempts in one order, as if the nodes were a power of the gates."""
    if not stalls or stalls[-1].gates <= stalls[0].gates:
        return math.inf
    first, last = stalls[0], stalls[-1]
    power = math.log(last.nodes / first.nodes) / math.log(last.gates / first.gates)
    try:
        return last.nodes * (gates / last.gates) ** power
    except OverflowError:
        return math.inf


def both_orders(max_nodes: int) -> list[Attempt]:
    return [Attempt(max_nodes, is_eager=True), Attempt(max_nodes, is_eager=False)]


def growing(max_nodes: int) -> list[Attempt]:
    """Attempts up to a budget, the cheapest first."""
    budgets = [max_nodes // _GROWTH**step for step in reversed(range(_ROUNDS))]
    return [attempt for budget in budgets for attempt in both_orders(budget)]
