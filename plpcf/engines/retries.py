"""How often to try a decision diagram, and how hard.

Neither order of the choices suits every model, and a bad one shows only by using up its nodes. So both are tried under
budgets that grow by a constant factor, which bounds the work that is lost.
"""

from __future__ import annotations

from typing import NamedTuple

_GROWTH = 6
_ROUNDS = 3


class Attempt(NamedTuple):
    max_nodes: int
    is_eager: bool  # Which order of the choices.


def both_orders(max_nodes: int) -> list[Attempt]:
    return [Attempt(max_nodes, is_eager=True), Attempt(max_nodes, is_eager=False)]


def growing(max_nodes: int) -> list[Attempt]:
    """Attempts up to a budget, the cheapest first."""
    budgets = [max_nodes // _GROWTH**step for step in reversed(range(_ROUNDS))]
    return [attempt for budget in budgets for attempt in both_orders(budget)]
