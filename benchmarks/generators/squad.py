"""A firing squad of any size: one wide disjunction. The answer has a closed form."""

from random import Random

from ..case import Answers
from .text import program

ORDER = 0.2


def generate(size: int, rng: Random, *, first_order: bool) -> tuple[str, Answers]:
    # Few shooters fire, whatever their number, so that the answer stays clear of 0 and 1.
    loyal, rash = (round(rng.uniform(low, low + 0.5) / size, 12) for low in (2, 1))
    clauses = [f"{ORDER}::order."]
    for i in ["I"] if first_order else range(1, size + 1):
        guard = f" :- between(1,{size},I)" if first_order else ""
        clauses += [
            f"{loyal}::loyal({i}){guard}.",
            f"{rash}::rash({i}){guard}.",
            f"fires({i}) :- order, loyal({i}).",
            f"fires({i}) :- \\+order, rash({i}).",
            f"dead :- fires({i}).",
        ]

    ordered = ORDER * (1 - loyal) * (1 - (1 - loyal) ** (size - 1))
    unordered = (1 - ORDER) * (1 - rash) * (1 - (1 - rash) ** (size - 1))
    expected = {"dead'": (ordered * (1 - (1 - rash) ** size) + unordered) / (ordered + unordered)}
    evidence = {"dead": True, "fires(1)": False}
    return program(f"A squad of {size}.", clauses, evidence, {"order": False}, expected), expected
