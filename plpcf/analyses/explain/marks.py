"""An explanation drawn on the twin network."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from plpcf.analyses.explain.parts import Sensitivity, Story, Subject
from plpcf.analyses.explain.words import in_words, is_moved
from plpcf.analyses.graph.result import Graph
from plpcf.base.figures import Number
from plpcf.draw.drawing import Vertex
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct, Term, unnegated
from plpcf.transform.program import atom_of

_MOST_REMARKS = 3


def marked(
    network: Graph, subject: Subject, answer: Number, chances: Mapping[str, Sensitivity], story: Story | None
) -> Graph:
    """The network's own drawing is changed."""
    drawing = network.drawing
    vertices = _Vertices(network)
    _add_posteriors(vertices, chances)
    links = _mark_story(vertices, story) if story else set()
    arcs = [arc._replace(is_in_story=arc.sign != "cut" and (arc.source, arc.target) in links) for arc in drawing.arcs]
    caption = [f"The {subject.noun} of {subject.name} is {float(answer):.3g}."]
    if not vertices.is_ground:
        caption.append("A node is a predicate.")
    if any(map(is_moved, chances.values())):
        caption.append("a → b: a chance before and after the evidence")
    return Graph(drawing._replace(arcs=arcs), network.by, caption)


class _Vertices:
    def __init__(self, network: Graph) -> None:
        self.is_ground = network.by == "atom"
        self._named = {vertex.name: vertex for vertex in network.drawing.nodes}
        arcs = network.drawing.arcs
        self._noise = {arc.target: arc.source for arc in arcs if arc.source.name.startswith("U(") and arc.sign != "cut"}

    def of(self, atom: Struct) -> Vertex | None:
        """An atom may be drawn as the actual one, as a declared variable without its value, or as its predicate."""
        for copy in (atom, atom.within(0)):
            for args in (copy.args, copy.args[:-1]):
                name = key(copy._replace(args=args if self.is_ground else ()))
                if vertex := self._named.get(name if self.is_ground or not args else f"{name}/{len(args)}"):
                    return vertex
        return None

    def noise_of(self, atom: Struct) -> Vertex | None:
        """Where the choices of an atom's clauses are drawn."""
        vertex = self.of(atom)
        return vertex if vertex is None or vertex.kind == "noise" else self._noise.get(vertex)


def _add_posteriors(vertices: _Vertices, chances: Mapping[str, Sensitivity]) -> None:
    moved: dict[Vertex, dict[str, Sensitivity]] = defaultdict(dict)
    for name, chance in chances.items():
        if is_moved(chance) and (vertex := vertices.noise_of(atom_of(chance.head))):
            moved[vertex][name] = chance
    for vertex, own in moved.items():
        ranked = sorted(own, key=lambda name: -abs(own[name].posterior - own[name].prior))
        shifts = {name: f"{own[name].prior:.3g} → {own[name].posterior:.3g}" for name in ranked}
        if ranked == [vertex.name]:
            vertex.probability = shifts[ranked[0]]
            continue
        vertex.remarks += [f"{shifts[name]} {_told_apart(name, vertex)}".rstrip() for name in ranked[:_MOST_REMARKS]]
        if len(own) > _MOST_REMARKS:
            vertex.remarks.append(f"and {len(own) - _MOST_REMARKS:,} more")


def _told_apart(name: str, vertex: Vertex) -> str:
    """A choice's name, without the head if the vertex has it already."""
    head, _, _ = name.partition(" :- ")
    return in_words(name).removeprefix(head).strip() if vertex.name == f"U({head})" else in_words(name)


def _mark_story(vertices: _Vertices, story: Story) -> set[tuple[Vertex, Vertex]]:
    """Mark the vertices of the proof, and return the pairs that it links."""
    links = set()
    for step in story.proof:
        if (vertex := vertices.of(step.atom)) is None:
            continue
        sources = [vertices.of(atom) for atom in map(_atom_in, step.because) if atom]
        if step.kind == "chance":
            sources.append(vertices.noise_of(step.atom))
        for source in filter(None, [vertex, *sources]):
            source.is_in_story = True
            links.add((source, vertex))
    for atom, what_if, is_target in story.differences if vertices.is_ground else ():
        if (vertex := vertices.of(atom)) and vertex.name == key(atom) and not is_target:
            vertex.remarks.append(f"story: turns {'true' if what_if else 'false'}")
    return links


def _atom_in(literal: Term) -> Struct | None:
    atom = unnegated(literal)
    return atom if type(atom) is Struct else None
