"""What a circuit is made of. A gate is the number of a node, or minus that number for its negation."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple, TypeAlias

Gate: TypeAlias = int

ALWAYS, NEVER = 1, -1


class Kind(IntEnum):
    ALL = 0
    ANY = 1
    LEAF = 2  # Its two inputs are no gates, but a choice and one of its values.
    PENDING = 3  # An atom on a cycle that is still being grounded. Its input is its definition, once that is known.
    AT_LEAST = 4  # The amounts of its true inputs reach a bound: see `Threshold`.


ALL, ANY, LEAF, PENDING, AT_LEAST = Kind


class Node(NamedTuple):
    kind: Kind
    inputs: tuple[Gate, ...]


class Threshold(NamedTuple):
    amounts: tuple[int, ...]  # One for each input of the node, and all positive.
    bound: int


def neutral(kind: Kind) -> Gate:
    """The input that an ALL or an ANY can do without."""
    return ALWAYS if kind == ALL else NEVER
