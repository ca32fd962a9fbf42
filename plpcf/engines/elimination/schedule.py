"""The order in which to eliminate variables, and what it will cost."""

from __future__ import annotations

import heapq
import math
import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from plpcf.base.progress import check_time

Graph = dict[int, set[int]]
Score = Callable[[int, Graph, Sequence[int]], float]

_FAR_OFF = 1e12  # Entries. An order that is no better than this is not worth many more tries.
_HOPELESS = 1e14
_MOST_NEIGHBOURS_SCORED, _MOST_NEIGHBOURS = 40, 60
_LARGE_GRAPH = 2000  # Counting fill is slow, and seldom saves a graph of this size that the other orders gave up on.
_ENTRIES_PER_VARIABLE = 15_000  # As many entries take as long as one more search, with a margin.
_BYTES_PER_FLOAT = 24
# All the factors together may be so many times larger than those that fit in memory at once. The way back to several
# queries keeps a part of every factor on its path.
_TURNOVER, _TURNOVER_WITH_WAY_BACK = 20, 4


class Schedule(NamedTuple):
    entries: float  # In all the tables together.
    largest: float
    order: list[int]


_NONE = Schedule(math.inf, math.inf, [])


def has_room(order: Schedule, queries: int, memory: int, bytes_per_entry: int = _BYTES_PER_FLOAT) -> bool:
    turnover = _TURNOVER_WITH_WAY_BACK if queries > 1 else _TURNOVER
    return max(order.largest, order.entries / turnover) * bytes_per_entry <= memory


class Scheduler:
    """Looks for the best of some greedy orders (Kjaerulff 1990), for as long as one more could pay for itself."""

    def __init__(self, scopes: Iterable[Sequence[int]], sizes: Sequence[int], max_entries: float = math.inf) -> None:
        self._graph: Graph = {}
        for scope in scopes:
            for variable in scope:
                self._graph.setdefault(variable, set()).update(scope)
        self._sizes, self.limit = sizes, min(max_entries, _HOPELESS)
        self._noise = random.Random(0)
        self._tries = 0
        self.best = _NONE

    def search(self, most_tries: int) -> None:
        """A later call goes on where this one ends."""
        while self._tries < most_tries and self._is_worth_a_try():
            score = _FIRST_SCORES[self._tries] if self._tries < len(_FIRST_SCORES) else self._noisy_fill
            copy = {variable: neighbours - {variable} for variable, neighbours in self._graph.items()}
            self.best = min(self.best, _greedy(copy, self._sizes, score, min(self.best.entries, self.limit)))
            self._tries += 1

    def _is_worth_a_try(self) -> bool:
        size = len(self._graph)
        if self.best.entries > _FAR_OFF:
            return self._tries < (2 if size > _LARGE_GRAPH else 4)
        return self.best.entries > _ENTRIES_PER_VARIABLE * size * self._tries

    def _noisy_fill(self, variable: int, graph: Graph, sizes: Sequence[int]) -> float:
        return _fill(variable, graph, sizes) * self._noise.uniform(1, 1.3)


def _greedy(graph: Graph, sizes: Sequence[int], score: Score, budget: float) -> Schedule:
    """Always eliminate the variable with the lowest score. This uses up the graph."""

    def rank(variable: int) -> float:
        if len(graph[variable]) >= _MOST_NEIGHBOURS_SCORED and score is not _parents_first:
            return math.inf
        return score(variable, graph, sizes)

    ranks = {variable: rank(variable) for variable in graph}
    queue = sorted((value, variable) for variable, value in ranks.items())
    entries, largest, order = 0.0, 0.0, []
    while queue:
        value, variable = heapq.heappop(queue)
        if variable not in graph or value != ranks[variable]:
            continue
        size = _table_size(variable, graph, sizes) if len(graph[variable]) < _MOST_NEIGHBOURS else math.inf
        entries += size
        largest = max(largest, size)
        if entries > budget:
            return _NONE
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
    """The links that eliminating a variable adds, against the size of the table that it does away with."""
    neighbours = graph[variable]
    fill = sum(
        [
            math.log(sizes[one]) * math.log(sizes[other])
            for one in neighbours
            for other in neighbours - graph[one]
            if one < other
        ]
    )
    return fill / (1 + math.log(_table_size(variable, graph, sizes)))


_FIRST_SCORES = (_table_size, _parents_first)
