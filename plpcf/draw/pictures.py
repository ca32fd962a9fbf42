"""A drawing as a file, laid out by Graphviz."""

from __future__ import annotations

import os

from plpcf.base.errors import Error, LimitError, Source
from plpcf.base.progress import stage
from plpcf.draw.drawing import Drawing
from plpcf.files.outputs import optional, whole_file

_TEXTS, _PICTURES = ("dot", "gv"), ("svg", "png", "pdf")
_OTHER_PICTURES = ("jpg", "jpeg", "gif", "eps", "ps", "tif", "tiff", "webp", "bmp")
_MAX_LAID_OUT = 3000  # Nodes and arcs. The time that Graphviz takes grows much faster than their number.


def is_drawing(path: str | os.PathLike[str]) -> bool:
    """Whether the name asks for one, even in a format that `save` refuses."""
    return _suffix_of(path) in _TEXTS + _PICTURES + _OTHER_PICTURES


def _suffix_of(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(path)[1][1:].lower()


def save(drawing: Drawing, dot: str, path: str | os.PathLike[str]) -> None:
    """Write the format that the suffix names."""
    place = Source("<output>", os.fspath(path)).whole()
    suffix = _suffix_of(path) or "dot"
    if suffix not in _TEXTS + _PICTURES:
        hint = f"end the name in one of {', '.join(f'.{each}' for each in _TEXTS + _PICTURES)}"
        raise Error(f"a graph cannot be saved as .{suffix}", place, hint)
    try:
        content = dot.encode() if suffix in _TEXTS else picture(drawing, dot, suffix)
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
