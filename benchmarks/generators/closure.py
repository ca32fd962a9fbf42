"""Routes round a two-way ring, by the rule that joins two routes. The answer is a closed form."""

from itertools import product
from math import prod
from random import Random

from ..case import Answers
from .text import program


def generate(size: int, rng: Random, *, first_order: bool) -> tuple[str, Answers]:
    stations = range(1, size + 1)
    onward = {(here, here % size + 1): rng.randint(50, 95) / 100 for here in stations}
    back = {(there, here): rng.randint(50, 95) / 100 for here, there in onward}
    lines = onward | back
    clauses = [f"{chance}::line({here},{there})." for (here, there), chance in lines.items()]
    if first_order:
        clauses += ["route(X,Y) :- line(X,Y).", "route(X,Z) :- route(X,Y), route(Y,Z)."]
    else:
        clauses += [f"route({x},{y}) :- line({x},{y})." for x, y in lines]
        clauses += [f"route({x},{z}) :- route({x},{y}), route({y},{z})." for x, y, z in product(stations, repeat=3)]

    far = size // 2 + 1
    evidence, do, goal = {f"route(1,{far})": True}, {"line(1,2)": False}, f"route'(1,{far})"
    one_way = prod(chance for (here, _), chance in onward.items() if here < far)
    other_way = prod(chance for (_, there), chance in back.items() if there >= far)
    answer = other_way / (one_way + other_way - one_way * other_way)
    return program(f"A ring of {size} stations.", clauses, evidence, do, [goal]), {goal: answer}
