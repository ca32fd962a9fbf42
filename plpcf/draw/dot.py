"""A drawing in Graphviz's DOT language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from plpcf.draw.drawing import Arc, Drawing, Vertex

_INK, _FAINT, _SEEN, _SET = "#222222", "#777777", "#d4d4d4", "#b3261e"
_STORY = "#1b7f3b"
_ACTUAL = "#e6f0fa"
_SUPPOSED = ("#fdeedc", "#e4f4e2", "#f1e6f7", "#fbf7d5")  # The tints of the what-if worlds, in turn.
_ARCS = {
    "positive": "",
    "negative": "arrowhead=odot",
    "both": "arrowhead=odotnormal",
    "cut": f'style=dashed, color="{_SET}", arrowhead=tee, weight=0',
}
_LEGEND = {
    "noise": "dashed oval: noise, shared by all worlds",
    "query": "double outline: query",
    "story": "green: the proof in the likeliest story",
    "cut": "red dashes: cut by do",
    "negative": "circle: negated",
    "both": "arrow and circle: read both plain and negated",
}
_LONGEST_LINE, _MOST_NOTES, _LEGEND_COLUMNS = 70, 3, 2


def dot_text(drawing: Drawing, caption: Sequence[str]) -> str:
    # Users' text goes into labels only.
    names = {node: f"n{number}" for number, node in enumerate(drawing.nodes, 1)}
    worlds: dict[int | None, list[str]] = defaultdict(list)
    for node in drawing.nodes:
        worlds[node.world].append(f"{names[node]} [{', '.join(_attributes(node))}];")
    footer = _text([*map(_clipped, caption), *_legend(drawing)])
    lines = [
        f'graph [fontname="Helvetica", fontsize=10, fontcolor="#555555", label={footer}];',
        "graph [pad=0.15, ranksep=0.55, newrank=true];",
        f'node [fontname="Helvetica", fontsize=12, color="{_INK}", fillcolor=white, margin="0.08,0.04"];',
        f'edge [color="{_INK}", arrowsize=0.7];',
        *worlds.pop(None, []),
    ]
    for world in sorted(number for number in worlds if number is not None):
        title = f"what-if world {world}" if world else "actual world"
        tint = _SUPPOSED[(world - 1) % len(_SUPPOSED)] if world else _ACTUAL
        style = f'graph [label={_text([title])}, labelloc=b, fontsize=12, style="rounded,filled", color="{tint}"];'
        lines += [f"subgraph cluster_{world} {{", *(f"  {line}" for line in (style, *worlds[world])), "}"]
    lines += [f"{{ rank=same; {'; '.join(names[node] for node in copies)}; }}" for copies in drawing.copies]
    for arc in drawing.arcs:
        style = ", ".join(_arc_attributes(arc))
        lines.append(f"{names[arc.source]} -> {names[arc.target]}{f' [{style}]' if style else ''};")
    if len(worlds) > 1:
        lines += _ordering(drawing, names)
    return "\n".join(["digraph twin {", *(f"  {line}" for line in lines), "}", ""])


def _ordering(drawing: Drawing, names: dict[Vertex, str]) -> Iterator[str]:
    """Graphviz puts clusters in any order, so each is tied to an unseen anchor, and the anchors stand in a row."""
    causes = {arc.source for arc in drawing.arcs if arc.source.world == arc.target.world}
    members = defaultdict(list)
    for node in drawing.nodes:
        if node.world is not None:
            members[node.world].append(node)
    yield "edge [style=invis, weight=0]; node [style=invis, shape=point, width=0];"
    yield f"{{ rank=sink; {' -> '.join(f'w{world}' for world in sorted(members))} [weight=1]; }}"
    for world, nodes in members.items():
        ends = [node for node in nodes if node not in causes] or nodes[-1:]
        yield f"{{ {'; '.join(names[node] for node in ends)}; }} -> w{world};"


def _arc_attributes(arc: Arc) -> Iterator[str]:
    if _ARCS[arc.sign]:
        yield _ARCS[arc.sign]
    if arc.is_in_story:
        yield f'color="{_STORY}", penwidth=2.4'
    elif arc.source.kind == "noise" and arc.sign == "positive":
        yield f'color="{_FAINT}"'


def _attributes(node: Vertex) -> Iterator[str]:
    lines = [node.label, node.probability] if node.probability else [node.label]
    for word, notes in (("do", node.do), ("seen", node.evidence)):
        lines += [f"{word}: {note}" for note in notes[:_MOST_NOTES]]
        if len(notes) > _MOST_NOTES:
            lines.append(f"and {len(notes) - _MOST_NOTES} more")
    lines += node.remarks
    yield f"label={_text(map(_clipped, lines))}"
    yield 'style="filled,dashed"' if node.kind == "noise" else "style=filled"
    if node.is_in_story and not node.do:
        yield f'color="{_STORY}", penwidth=2.4'
    if node.do:
        yield f'shape=box, color="{_SET}", penwidth=1.8'
    if node.kind == "comparison":
        yield "shape=hexagon"
    if node.evidence:
        yield f'fillcolor="{_SEEN}"'
    if node.is_query:
        yield "peripheries=2"


def _legend(drawing: Drawing) -> list[str]:
    """What the marks that occur mean."""
    marks: set[str] = {*(arc.sign for arc in drawing.arcs), *(node.kind for node in drawing.nodes)}
    marks.update("query" for node in drawing.nodes if node.is_query)
    marks.update("story" for node in drawing.nodes if node.is_in_story)
    entries = [meaning for mark, meaning in _LEGEND.items() if mark in marks]
    return ["   |   ".join(entries[at : at + _LEGEND_COLUMNS]) for at in range(0, len(entries), _LEGEND_COLUMNS)]


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 3] + "..."


def _text(lines: Iterable[str]) -> str:
    """A label. Graphviz reads backslashes and entities in one, and would copy control characters into an SVG."""
    visible = ("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line) for line in lines)
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in visible)
    return '"' + "\\n".join(escaped) + '"'
