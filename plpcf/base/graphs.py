"""Graph algorithms that need no recursion, since models can be deep."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def components(roots: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]) -> Iterator[list[Vertex]]:
    """The strongly connected components, each after those that it can reach (Gabow's path-based algorithm)."""
    position: dict[Vertex, int] = {}
    path: list[Vertex] = []
    boundaries: list[int] = []
    frames: list[tuple[int, Iterator[Vertex]]] = [(-1, iter(roots))]
    while frames:
        start, pending = frames[-1]
        for vertex in pending:
            seen_at = position.get(vertex)
            if seen_at is None:
                position[vertex] = len(path)
                boundaries.append(len(path))
                frames.append((len(path), iter(successors(vertex))))
                path.append(vertex)
                break
            while 0 <= seen_at < boundaries[-1] if boundaries else False:
                boundaries.pop()
        else:
            frames.pop()
            if boundaries and boundaries[-1] == start:
                boundaries.pop()
                component = path[start:]
                del path[start:]
                for vertex in component:
                    position[vertex] = -1
                yield component
