"""Graph algorithms that need no recursion, since models can be deep."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)

_DONE = -1


def reachable(roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]) -> list[Vertex]:
    """The roots and all that they lead to, nearest first. `successors` is called once for each."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for vertex in found:
        for successor in successors(vertex):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def components(roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]) -> Iterator[list[Vertex]]:
    """The strongly connected components, each after those that it can reach.

    The search keeps the vertices whose component is still open on a path, cut into stretches that are known to be
    strongly connected. An edge back into the path joins all the stretches that it spans (Gabow 2000, "Path-based
    depth-first search for strong and biconnected components").
    """
    path: list[Vertex] = []
    places: dict[Vertex, int] = {}  # Where each vertex stands on the path, or `_DONE`.
    stretches: list[int] = []  # Where each begins.
    visits: list[tuple[int, Iterator[Vertex]]] = []  # The place of each open vertex, and its untried successors.

    def enter(vertex: Vertex) -> None:
        place = places[vertex] = len(path)
        path.append(vertex)
        stretches.append(place)
        visits.append((place, iter(successors(vertex))))

    for root in roots:
        if root not in places:
            enter(root)
        while visits:
            start, untried = visits[-1]
            for successor in untried:
                place = places.get(successor)
                if place is None:
                    enter(successor)
                    break
                while place != _DONE and place < stretches[-1]:
                    stretches.pop()
            else:
                visits.pop()
                if stretches[-1] == start:
                    stretches.pop()
                    component = path[start:]
                    del path[start:]
                    for vertex in component:
                        places[vertex] = _DONE
                    yield component
