"""The engines' work is counted in the nodes of a diagram, of which about three million are made in a second.

So whether a model is answered does not depend on the machine, or on what else it is doing.
"""

from __future__ import annotations

from plpcf.base.options import Options

TINY_NODES = 4_000  # Room for more takes longer to set up than a small question takes to answer.
QUICK_NODES = 50_000  # These take less time than NumPy takes to load.
MODEST_NODES = 1_000_000
MANY_NODES = 6_000_000
BLIND_SHARE = 5  # Up to this part of the memory, a diagram is tried unless it is far from fitting.

# What other work costs.
SETUP_PER_GATE = 40  # To order a diagram's choices, or to plan an elimination.
NODES_PER_LOWERED_GATE = 10
ENTRIES_PER_NODE = 50  # Of the tables of an elimination.

_BYTES_PER_NODE = 80


class Effort:
    """The nodes that all the trials of one problem may still use."""

    def __init__(self, left: float) -> None:
        self.left = left


def capacity(options: Options) -> int:
    """The nodes that fit in memory."""
    return max(1, min(int(options.max_memory * 10**6 // _BYTES_PER_NODE), 2**31 - 2))
