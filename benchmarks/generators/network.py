"""A many-valued Bayesian network, one disjunction for each row. The answers come from contracting its twin."""

from dataclasses import dataclass
from itertools import pairwise, product
from random import Random

import numpy as np

from ..case import Answers
from .text import program, rule

WINDOW = 5  # Parents are among this many previous variables, which keeps the contraction small.


@dataclass(frozen=True)
class Variable:
    parents: list[int]
    values: int
    rows: dict[tuple[int, ...], list[float]]


def generate(size: int, rng: Random, *, first_order: bool) -> tuple[str, Answers]:
    network: list[Variable] = []
    for i in range(size):
        # The previous variable is always a parent, so that none is irrelevant.
        earlier = range(max(0, i - WINDOW), i)
        parents = sorted({i - 1, *rng.choices(earlier, k=2)}) if i else []
        values = rng.choice([2, 3])
        keys = product(*(range(network[parent].values) for parent in parents))
        network.append(Variable(parents, values, {key: distribution(values, rng) for key in keys}))

    spell = lifted if first_order else ground
    clauses = [clause for i, variable in enumerate(network) for clause in spell(i, variable)]
    target = size // 3
    seen = {i: rng.randrange(network[i].values) for i in range(size - 1, 0, -4)} | {target: 1}
    expected = {f"x{i}'(0)": contract(network, seen, target, i) for i in (target + 1, size - 1)}
    evidence = {f"x{i}({value})": True for i, value in sorted(seen.items())}
    do = {f"x{target}({value})": value == 0 for value in range(network[target].values)}
    return program(f"A Bayesian network of {size} variables.", clauses, evidence, do, expected), expected


def distribution(values: int, rng: Random) -> list[float]:
    cuts = [0, *sorted(rng.sample(range(1, 100), values - 1)), 100]
    return [(high - low) / 100 for low, high in pairwise(cuts)]


def heads(i: int, weights: list[float] | list[str]) -> str:
    return "; ".join(f"{weight}::x{i}({value})" for value, weight in enumerate(weights))


def ground(i: int, variable: Variable) -> list[str]:
    return [
        rule(heads(i, row), [f"x{parent}({value})" for parent, value in zip(variable.parents, key, strict=True)])
        for key, row in variable.rows.items()
    ]


def lifted(i: int, variable: Variable) -> list[str]:
    """One rule over a table of facts. Each binding has its own choice, so each row still has its own noise."""
    key, weights = [f"X{parent}" for parent in variable.parents], [f"P{value}" for value in range(variable.values)]
    body = [*(f"x{parent}(X{parent})" for parent in variable.parents), f"row{i}({','.join(key + weights)})"]
    facts = [f"row{i}({','.join(map(str, [*key, *row]))})." for key, row in variable.rows.items()]
    return [*facts, rule(heads(i, weights), body)]


def contract(network: list[Variable], seen: dict[int, int], target: int, asked: int) -> float:
    """The chance that `asked` would be 0 if `target` were. An axis runs over pairs (actual value, what-if value)."""
    front = np.ones(2)  # Its first axis holds the weights of the evidence alone, and with the goal.
    for i, variable in enumerate(network):
        table = twin_table(network, variable, set_to_zero=i == target)
        if i in seen:
            table[..., np.arange(variable.values) != seen[i], :] = 0
        table = np.stack([table, table])
        if i == asked:
            table[1, ..., 1:] = 0
        held, kept = range(max(0, i - WINDOW), i), range(max(0, i + 1 - WINDOW), i + 1)
        table = table.reshape(*table.shape[:-2], -1)
        front = np.einsum(front, axes(held), table, axes([*variable.parents, i]), axes(kept))
        front /= front[0].sum()
    return float(front[1].sum())


def axes(variables: range | list[int]) -> list[int]:
    """einsum has few labels, so those of variables that have left the window are used again."""
    return [WINDOW + 1, *(i % (WINDOW + 1) for i in variables)]


def twin_table(network: list[Variable], variable: Variable, *, set_to_zero: bool) -> np.ndarray:
    """The joint distribution of a variable's two values, for each pair of values of each parent."""
    sizes = [network[parent].values for parent in variable.parents]
    table = np.zeros([*(size**2 for size in sizes), variable.values, variable.values])
    for (actual, row), (other, other_row) in product(variable.rows.items(), repeat=2):
        index = tuple(a * size + b for a, b, size in zip(actual, other, sizes, strict=True))
        if set_to_zero:
            table[index][:, 0] = row
        else:
            table[index] = np.diag(row) if actual == other else np.outer(row, other_row)
    return table
