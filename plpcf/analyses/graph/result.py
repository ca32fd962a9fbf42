"""What `graph` returns."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence

from plpcf.analyses.results import Result
from plpcf.base.errors import Error
from plpcf.draw import pictures
from plpcf.draw.dot import dot_text
from plpcf.draw.drawing import Drawing, Vertex


class Graph(Result):
    """A twin network. It prints as DOT, and shows as a picture in a notebook. `by` is "atom" or "predicate"."""

    def __init__(self, drawing: Drawing, by: str, caption: Sequence[str]) -> None:
        self.drawing = drawing
        self.caption = caption
        self.by = by
        self.dot = dot_text(drawing, caption)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the suffix names. A picture needs the extra plpcf[graph]."""
        pictures.save(self.drawing, self.dot, path)

    def parts(self) -> dict[str, object]:
        return {"dot": self.dot, "by": self.by, "nodes": self.rows()}

    def rows(self) -> list[dict[str, object]]:
        """One for each node. A parent that is read both ways is in two lists."""
        sources: dict[tuple[Vertex, str], list[str]] = defaultdict(list)
        for arc in self.drawing.arcs:
            signs = ["positive", "negative"] if arc.sign == "both" else [arc.sign]
            for sign in signs:
                sources[arc.target, sign].append(arc.source.name)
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
            for node in self.drawing.nodes
        ]

    def __str__(self) -> str:
        return self.dot.rstrip()

    def _repr_html_(self) -> None:  # type: ignore[override]
        """A notebook would prefer a table to the picture."""

    def _repr_svg_(self) -> str | None:
        """On None, a notebook shows the DOT text."""
        try:
            return pictures.picture(self.drawing, self.dot, "svg").decode()
        except Error:
            return None
