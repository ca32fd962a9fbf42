"""A diagram in Graphviz's DOT language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from plpcf.analyses.graph.diagram import Diagram, Node

_INK, _FAINT, _SEEN, _SET = "#222222", "#777777", "#d4d4d4", "#b3261e"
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
    "cut": "red dashes: cut by do",
    "negative": "circle: negated",
    "both": "arrow and circle: read both plain and negated",
}
_LONGEST_LINE, _MOST_NOTES, _LEGEND_COLUMNS = 70, 3, 2


def dot_text(diagram: Diagram, caption: Sequence[str]) -> str:
    # Users' text goes into labels only.
    names = {node: f"n{number}" for number, node in enumerate(diagram.nodes, 1)}
    worlds: dict[int | None, list[str]] = defaultdict(list)
    for node in diagram.nodes:
        worlds[node.world].append(f"{names[node]} [{', '.join(_attributes(node))}];")
    footer = _text([*map(_clipped, caption), *_legend(diagram)])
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
    lines += [f"{{ rank=same; {'; '.join(names[node] for node in copies)}; }}" for copies in diagram.copies]
    for source, target, sign in diagram.arcs:
        is_faint = source.kind == "noise" and sign == "positive"
        style = f'color="{_FAINT}"' if is_faint else _ARCS[sign]
        lines.append(f"{names[source]} -> {names[target]}{f' [{style}]' if style else ''};")
    lines += _ordering(diagram, names) if len(worlds) > 1 else []
    return "\n".join(["digraph twin {", *(f"  {line}" for line in lines), "}", ""])


def _ordering(diagram: Diagram, names: dict[Node, str]) -> Iterator[str]:
    """Graphviz puts clusters in any order, so each is tied to an unseen anchor, and the anchors stand in a row."""
    causes = {source for source, target, _ in diagram.arcs if source.world == target.world}
    members = defaultdict(list)
    for node in diagram.nodes:
        if node.world is not None:
            members[node.world].append(node)
    yield "edge [style=invis, weight=0]; node [style=invis, shape=point, width=0];"
    yield f"{{ rank=sink; {' -> '.join(f'w{world}' for world in sorted(members))} [weight=1]; }}"
    for world, nodes in members.items():
        ends = [node for node in nodes if node not in causes] or nodes[-1:]
        yield f"{{ {'; '.join(names[node] for node in ends)}; }} -> w{world};"


def _attributes(node: Node) -> Iterator[str]:
    lines = [node.label, *[node.probability] * bool(node.probability)]
    for word, notes in (("do", node.do), ("seen", node.evidence)):
        lines += [f"{word}: {note}" for note in notes[:_MOST_NOTES]]
        lines += [f"and {len(notes) - _MOST_NOTES} more"] * (len(notes) > _MOST_NOTES)
    yield f"label={_text(map(_clipped, lines))}"
    yield 'style="filled,dashed"' if node.kind == "noise" else "style=filled"
    if node.do:
        yield f'shape=box, color="{_SET}", penwidth=1.8'
    if node.kind == "comparison":
        yield "shape=hexagon"
    if node.evidence:
        yield f'fillcolor="{_SEEN}"'
    if node.is_query:
        yield "peripheries=2"


def _legend(diagram: Diagram) -> list[str]:
    """What the marks that occur mean."""
    marks: set[str] = {*(arc.sign for arc in diagram.arcs), *(node.kind for node in diagram.nodes)}
    marks.update("query" for node in diagram.nodes if node.is_query)
    entries = [meaning for mark, meaning in _LEGEND.items() if mark in marks]
    return ["   |   ".join(entries[at : at + _LEGEND_COLUMNS]) for at in range(0, len(entries), _LEGEND_COLUMNS)]


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 3] + "..."


def _text(lines: Iterable[str]) -> str:
    """A label. Graphviz reads backslashes and entities in one, and would copy control characters into an SVG."""
    visible = ("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line) for line in lines)
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in visible)
    return '"' + "\\n".join(escaped) + '"'
