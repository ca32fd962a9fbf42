"""A random walk down a tree, through one of a few hubs, to a goal. The answer is a sum over the actual walks."""

from collections.abc import Iterator
from functools import cache
from random import Random

from ..case import Answers
from .text import program

STUCK = 0.1

Roads = dict[int, list[int]]


def generate(size: int, rng: Random, *, first_order: bool) -> tuple[str, Answers]:
    hubs = list(range(size, size + max(2, size // 8)))
    goal = hubs[-1] + 1
    roads: Roads = {place: [] for place in range(size)}
    for place in range(1, size):
        roads[rng.randrange(place)].append(place)
    roads = {place: children + hubs for place, children in roads.items()} | {hub: [goal] for hub in hubs}

    clauses = ["at(0)."]
    for place in range(size):
        heads = "; ".join(f"{1 / len(roads[place])}::go({place},{to})" for to in roads[place])
        clauses.append(f"{heads} :- at({place}), \\+stuck({place}).")
    if first_order:
        clauses += [
            f"go(X,{goal}) :- between({hubs[0]},{hubs[-1]},X), at(X), \\+stuck(X).",
            f"{STUCK}::stuck(X) :- at(X).",
            "at(Y) :- go(X,Y).",
        ]
    else:
        clauses += [f"go({hub},{goal}) :- at({hub}), \\+stuck({hub})." for hub in hubs]
        clauses += [f"{STUCK}::stuck({place}) :- at({place})." for place in roads]
        clauses += [f"at({to}) :- go({place},{to})." for place in roads for to in roads[place]]

    missed, added = rng.sample(range(1, size), 2)
    closed = rng.choice(hubs)
    # The actual walker never gets to the goal, so only the added one can.
    possible = [(path, p) for path, p in walks(roads, [0], 1) if missed not in path and goal not in path]
    arrives = sum(p * arrival(roads, path, added, closed) for path, p in possible)
    expected = {f"at'({goal})": arrives / sum(p for _, p in possible)}
    evidence, do = {f"at({goal})": False, f"at({missed})": False}, {f"at({added})": True, f"at({closed})": False}
    return program(f"A walk over {size} places and {len(hubs)} hubs.", clauses, evidence, do, expected), expected


def walks(roads: Roads, path: list[int], p: float) -> Iterator[tuple[list[int], float]]:
    """Each way in which a path can go on and end, with its probability."""
    onward = roads.get(path[-1], [])
    yield path, p * STUCK if onward else p
    for place in onward:
        yield from walks(roads, [*path, place], p * (1 - STUCK) / len(onward))


def arrival(roads: Roads, actual: list[int], start: int, closed: int) -> float:
    """The chance that a second walker arrives. Where it meets the actual path it follows that, and gets stuck too."""

    @cache
    def chance(place: int) -> float:
        if place == closed or place in actual:
            return 0
        return (1 - STUCK) * sum(map(chance, roads[place])) / len(roads[place]) if place in roads else 1

    return chance(start)
