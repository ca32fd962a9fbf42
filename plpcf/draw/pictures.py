"""A drawing as a file, laid out by Graphviz."""

from __future__ import annotations

import os

from plpcf.base.errors import Error, LimitError, Source
from plpcf.base.progress import stage
from plpcf.draw.drawing import Drawing
from plpcf.files.outputs import optional, whole_file

TEXTS, PICTURES = ("dot", "gv"), ("svg", "png", "pdf")
_MAX_LAID_OUT = 3000  # Nodes and arcs. The time that Graphviz takes grows much faster than their number.


def is_drawing(path: str | os.PathLike[str]) -> bool:
    return _suffix_of(path) in TEXTS + PICTURES


def _suffix_of(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(path)[1][1:].lower()


def save(drawing: Drawing, dot: str, path: str | os.PathLike[str]) -> None:
    """Write the format that the suffix names."""
    place = Source("<output>", os.fspath(path)).whole()
    suffix = _suffix_of(path) or "dot"
    if suffix not in TEXTS + PICTURES:
        hint = f"end the name in one of {', '.join(f'.{each}' for each in TEXTS + PICTURES)}"
        raise Error(f"a graph cannot be saved as .{suffix}", place, hint)
    try:
        content = dot.encode() if suffix in TEXTS else picture(drawing, dot, suffix)
    except Error as error:
        raise error.locate(place) from None
    with whole_file(path, "wb") as file:
        file.write(content)


def picture(drawing: Drawing, dot: str, suffix: str) -> bytes:
    nodes, arcs = len(drawing.nodes), len(drawing.arcs)
    if nodes + arcs > _MAX_LAID_OUT:
        message = f"{nodes:,} nodes and {arcs:,} arcs are more than the {_MAX_LAID_OUT:,} that a picture may have"
        raise LimitError(message, None, "ask for less with -q or --by predicate, or save the graph as .dot")
    graphviz = optional("pygraphviz", "graph")
    with stage("draw"):
        return graphviz.AGraph(string=dot).draw(format=suffix, prog="dot")
