"""Attempts at a decision diagram.

No order of the choices suits every model, and a bad one shows only by using up its nodes. So several are tried under
budgets that grow by a constant factor, which bounds the work that is lost.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from plpcf.engines.bdd.order import Order, depth_first_order, eager_order
from plpcf.engines.forms import TooLarge

_GROWTH = 6
_ROUNDS = 3


class Attempt(NamedTuple):
    max_nodes: int
    order: Order
    blind_nodes: float = math.inf  # Past these, it goes on only while it is on course to fit in memory.


class Progress(NamedTuple):
    """How many gates an attempt had built with so many nodes."""

    nodes: int
    gates: int


class Stalled(TooLarge):
    def __init__(self, reason: TooLarge, progress: Progress) -> None:
        super().__init__(str(reason))
        self.progress = progress


def nodes_to_finish(earlier: Progress, now: Progress, gates: int) -> float:
    """If each gate that is left costs what the latest ones did. Later gates are seldom cheaper."""
    if now.gates == earlier.gates:
        return math.inf
    return now.nodes + (now.nodes - earlier.nodes) / (now.gates - earlier.gates) * (gates - now.gates)


def growing(max_nodes: int, orders: Sequence[Order] = (eager_order, depth_first_order)) -> list[Attempt]:
    """Attempts up to a budget, the cheapest first."""
    budgets = [max_nodes // _GROWTH**step for step in reversed(range(_ROUNDS))]
    return [Attempt(budget, order) for budget in budgets for order in orders]
