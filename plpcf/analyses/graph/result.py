"""What `graph` returns."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from plpcf.analyses.graph.diagram import Diagram, Node
from plpcf.analyses.graph.dot import dot_text
from plpcf.base.errors import Error, LimitError, Source
from plpcf.base.progress import stage
from plpcf.files.outputs import optional, whole_file

_TEXTS, _PICTURES = ("dot", "gv"), ("svg", "png", "pdf")
_MAX_LAID_OUT = 3000  # Nodes and arcs. The time that Graphviz takes grows much faster than their number.


class Graph:
    """A twin network. It prints as DOT, and shows as a picture in a notebook. `by` is "atom" or "predicate"."""

    def __init__(self, diagram: Diagram, by: str, caption: Sequence[str]) -> None:
        self._diagram = diagram
        self.by = by
        self.dot = dot_text(diagram, caption)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names. A picture needs the extra plpcf[graph]."""
        place = Source("<output>", os.fspath(path)).whole()
        suffix = os.path.splitext(path)[1][1:].lower() or "dot"
        if suffix not in _TEXTS + _PICTURES:
            hint = f"end the name in one of {', '.join(f'.{each}' for each in _TEXTS + _PICTURES)}"
            raise Error(f"a graph cannot be saved as .{suffix}", place, hint)
        try:
            content = self.dot.encode() if suffix in _TEXTS else self._picture(suffix)
        except Error as error:
            raise error.locate(place) from None
        with whole_file(path, "wb") as file:
            file.write(content)

    def to_records(self) -> list[dict[str, Any]]:
        """One dictionary for each node, for `pandas.DataFrame`. A parent that is read both ways is in two lists."""
        sources: dict[tuple[Node, str], list[str]] = defaultdict(list)
        for source, target, sign in self._diagram.arcs:
            for each in ("positive", "negative") if sign == "both" else (sign,):
                sources[target, each].append(source.name)
        return [
            {
                "node": node.name,
                "kind": node.kind,
                "world": node.world,
                "do": ", ".join(node.do) or None,
                "evidence": ", ".join(node.evidence) or None,
                "query": node.is_query,
                **{sign: sorted(sources[node, sign]) for sign in ("positive", "negative", "cut")},
            }
            for node in self._diagram.nodes
        ]

    def __repr__(self) -> str:
        return self.dot.rstrip()

    def _repr_svg_(self) -> str | None:
        """On None, a notebook shows the DOT text."""
        try:
            return self._picture("svg").decode()
        except Error:
            return None

    def _picture(self, suffix: str) -> bytes:
        nodes, arcs = len(self._diagram.nodes), len(self._diagram.arcs)
        if nodes + arcs > _MAX_LAID_OUT:
            message = f"{nodes:,} nodes and {arcs:,} arcs are more than the {_MAX_LAID_OUT:,} that a picture may have"
            raise LimitError(message, None, "ask for less with -q or --by predicate, or save the graph as .dot")
        graphviz = optional("pygraphviz", "graph")
        with stage("draw"):
            return graphviz.AGraph(string=self.dot).draw(format=suffix, prog="dot")
