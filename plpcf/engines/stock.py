"""ProbLog's own compilers, SDD and d-DNNF, with arithmetic that neither underflows nor takes small weights for zero."""

from __future__ import annotations

import functools
import operator
from fractions import Fraction
from typing import Any

from problog import get_evaluatable
from problog.errors import ProbLogError
from problog.evaluator import Semiring
from problog.formula import LogicDAG
from problog.logic import Constant, Term

from plpcf.base.errors import Error
from plpcf.circuit.gates import ALL, ALWAYS, LEAF, NEVER
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Weight
from plpcf.engines import Report, Ring


def weigh(problem: Problem, ring: Ring, name: str, report: Report) -> list[Any]:
    circuit, formula = problem.circuit, LogicDAG()
    coins: list[list[Any]] = []

    @functools.cache
    def coin(choice: int, value: int) -> int:
        """Whether the choice takes this value, given that it takes no earlier one."""
        coins.append(ring(_conditional(circuit.choices[choice], value)))
        return formula.add_atom(len(coins), Constant(len(coins) - 1))

    keys: dict[int, int | None] = {ALWAYS: formula.TRUE, NEVER: formula.FALSE}
    for node in circuit.cone([*problem.evidence, *problem.queries]):
        kind, inputs = circuit.nodes[node]
        if kind == LEAF:
            choice, value = inputs
            own = [coin(choice, value)] if value < len(circuit.choices[choice]) - 1 else []
            key = formula.add_and([*(-coin(choice, earlier) for earlier in range(value)), *own])
        else:
            key = (formula.add_and if kind == ALL else formula.add_or)([keys[gate] for gate in inputs])
        keys[node], keys[-node] = key, formula.negate(key)
    # ProbLog's own conditioning calls unlikely evidence inconsistent, so the evidence is part of each query.
    evidence = formula.add_and([formula.TRUE, *(keys[gate] for gate in problem.evidence)])
    labels = [Term("query", Constant(number)) for number in range(len(problem.queries) + 1)]
    for label, gate in zip(labels, [ALWAYS, *problem.queries], strict=True):
        formula.add_query(label, formula.add_and([evidence, keys[gate]]))
    try:
        compiled = get_evaluatable(name).create_from(formula)
        weights = compiled.evaluate(semiring=_Plain(coins))
    except (ProbLogError, RecursionError) as fault:
        raise Error(f"ProbLog's {name} compiler failed: {fault}", None, "try the default engine") from None
    report(f"{len(formula)} nodes compiled")
    return [weights[label] for label in labels]


def _conditional(weights: tuple[Weight, ...], value: int) -> tuple[Weight, ...]:
    if len(weights) == 2:
        return weights
    own, *later = (weight for weight in weights[value:] if isinstance(weight, Fraction))
    chance = own / (own + sum(later))
    return chance, 1 - chance


class _Plain(Semiring):
    """Python's own + and *, on the coins' weights."""

    plus = staticmethod(operator.add)
    times = staticmethod(operator.mul)

    def __init__(self, coins: list[list[Any]]) -> None:
        self._coins = coins

    def zero(self) -> int:
        return 0

    def one(self) -> int:
        return 1

    def is_dsp(self) -> bool:
        return True

    def pos_value(self, label: Any, key: object = None) -> Any:
        return self._coins[label.functor][0]

    def neg_value(self, label: Any, key: object = None) -> Any:
        return self._coins[label.functor][1]

    def normalize(self, weight: Any, total: Any) -> Any:
        return weight
