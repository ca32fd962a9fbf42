"""The order in which to eliminate variables, and what it will cost."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from plpcf.inference.engines import TooLarge
from plpcf.progress import check_time

Graph = dict[int, set[int]]
Score = Callable[[int, Graph, Sequence[int]], float]

_HOPELESS = 1e14
_LARGE_GRAPH = 2000  # Counting fill is slow, and seldom saves a graph of this size that the other orders gave up on.
_ENTRIES_PER_VARIABLE = 2000  # Below this, finding a better order takes longer than following this one.


class Schedule(NamedTuple):
    entries: float  # In all the tables together.
    largest: float
    order: list[int]


def schedule(scopes: Iterable[Sequence[int]], sizes: Sequence[int]) -> Schedule:
    """The best of a few greedy orders."""
    graph: Graph = {}
    for scope in scopes:
        for variable in scope:
            graph.setdefault(variable, set()).update(scope)
    best = Schedule(math.inf, math.inf, [])
    for score in (_table_size, _parents_first, _fill):
        copy = {variable: neighbours - {variable} for variable, neighbours in graph.items()}
        best = min(best, _greedy(copy, sizes, score, min(best.entries, _HOPELESS)))
        if best.entries < _ENTRIES_PER_VARIABLE * len(graph):
            break
        if score is _parents_first and not best.order and len(graph) > _LARGE_GRAPH:
            break
    if graph and not best.order:
        raise TooLarge(f"variable elimination needs tables of more than {_HOPELESS:.0e} entries")
    return best


def _greedy(graph: Graph, sizes: Sequence[int], score: Score, budget: float) -> Schedule:
    def rank(variable: int) -> float:
        return score(variable, graph, sizes) if len(graph[variable]) < 40 or score is _parents_first else math.inf

    ranks = {variable: rank(variable) for variable in graph}
    queue = sorted((value, variable) for variable, value in ranks.items())
    entries, largest, order = 0.0, 0.0, []
    while queue:
        value, variable = heapq.heappop(queue)
        if variable not in graph or value != ranks[variable]:
            continue
        size = _table_size(variable, graph, sizes) if len(graph[variable]) < 60 else math.inf
        entries, largest = entries + size, max(largest, size)
        if entries > budget:
            return Schedule(math.inf, math.inf, [])
        check_time()
        order.append(variable)
        neighbours = graph.pop(variable)
        for neighbour in neighbours:
            graph[neighbour] |= neighbours
            graph[neighbour] -= {neighbour, variable}
        for neighbour in neighbours:
            if (value := rank(neighbour)) != ranks[neighbour]:
                ranks[neighbour] = value
                heapq.heappush(queue, (value, neighbour))
    return Schedule(entries, largest, order)


def _table_size(variable: int, graph: Graph, sizes: Sequence[int]) -> float:
    return sizes[variable] * math.prod([sizes[neighbour] for neighbour in graph[variable]])


def _parents_first(variable: int, graph: Graph, sizes: Sequence[int]) -> float:
    """A sweep through the network, which is best on grids."""
    return variable


def _fill(variable: int, graph: Graph, sizes: Sequence[int]) -> float:
    neighbours = graph[variable]
    return sum(sizes[one] * sizes[other] for one in neighbours for other in neighbours - graph[one] if one < other)
