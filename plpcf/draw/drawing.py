"""What a picture of a twin network shows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Sign = Literal["positive", "negative", "both", "cut"]


@dataclass(eq=False)
class Vertex:
    name: str  # As a query would spell it.
    label: str
    kind: Literal["noise", "variable", "comparison"] = "variable"
    world: int | None = None  # None if the vertex is the same in every world.
    probability: str = ""
    do: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    is_query: bool = False
    remarks: list[str] = field(default_factory=list)  # More lines for its label.
    is_in_story: bool = False


class Arc(NamedTuple):
    source: Vertex
    target: Vertex
    sign: Sign
    is_in_story: bool = False


class Drawing(NamedTuple):
    nodes: list[Vertex]
    arcs: list[Arc]
    copies: list[list[Vertex]]  # The vertices of one variable, for each that is in several worlds.
