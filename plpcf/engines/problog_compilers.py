"""ProbLog's own compilers, SDD and d-DNNF, with arithmetic that neither underflows nor takes small weights for zero."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import NoReturn

from problog import get_evaluatable
from problog.errors import ProbLogError
from problog.evaluator import Semiring
from problog.formula import LogicDAG
from problog.logic import Constant, Term

from plpcf.base.errors import Error
from plpcf.circuit.gates import ALL, ALWAYS, LEAF, NEVER, Gate
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Weight
from plpcf.engines.forms import Form, Report
from plpcf.engines.rings import Element, Ring


class ProblogForm(Form):
    """A choice among n values is n - 1 coins, so that ProbLog needs no constraints, and no subtraction."""

    def __init__(self, problem: Problem, name: str, report: Report) -> None:
        self._name = name
        self._coins: list[tuple[Weight, ...]] = []
        self._labels = [Term("query", Constant(number)) for number in range(len(problem.queries) + 1)]
        formula = self._formula(problem)
        with self._faults():
            self._compiled = get_evaluatable(name).create_from(formula)
        report(f"{len(formula)} nodes compiled")

    def weigh(self, ring: Ring) -> list[Element]:
        with self._faults():
            weights = self._compiled.evaluate(semiring=_Plain([ring(coin) for coin in self._coins]))
        return [weights[label] for label in self._labels]

    def likeliest(self, ring: Ring, query: int | None) -> NoReturn:
        self.on_arrays()

    def on_arrays(self) -> NoReturn:
        message = f"the engine {self._name} gives probabilities, but no derivatives, samples or arrays of them"
        raise Error(message, None, "leave the choice of engine to plpcf")

    def _formula(self, problem: Problem) -> LogicDAG:
        circuit, formula = problem.circuit, LogicDAG()

        @functools.cache
        def coin(choice: int, value: int) -> int:
            """Whether the choice takes this value, given that it takes no earlier one."""
            self._coins.append(_conditional(circuit.choices[choice], value))
            return formula.add_atom(len(self._coins), Constant(len(self._coins) - 1))

        def leaf(choice: int, value: int) -> int:
            literals = [-coin(choice, earlier) for earlier in range(value)]
            if value < len(circuit.choices[choice]) - 1:
                literals.append(coin(choice, value))
            return formula.add_and(literals)

        keys: dict[Gate, int | None] = {ALWAYS: formula.TRUE, NEVER: formula.FALSE}
        for node in circuit.cone([*problem.evidence, *problem.queries]):
            kind, inputs = circuit.nodes[node]
            if kind == LEAF:
                keys[node] = leaf(*inputs)
            else:
                keys[node] = (formula.add_and if kind == ALL else formula.add_or)([keys[gate] for gate in inputs])
            keys[-node] = formula.negate(keys[node])
        # ProbLog's own conditioning calls unlikely evidence inconsistent, so the evidence is part of each query.
        evidence = formula.add_and([formula.TRUE, *(keys[gate] for gate in problem.evidence)])
        for label, gate in zip(self._labels, [ALWAYS, *problem.queries], strict=True):
            formula.add_query(label, formula.add_and([evidence, keys[gate]]))
        return formula

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (ProbLogError, RecursionError) as fault:
            raise Error(f"ProbLog's {self._name} compiler failed: {fault}", None, "try the engine bdd") from None


def _conditional(weights: tuple[Weight, ...], value: int) -> tuple[Weight, ...]:
    if len(weights) == 2:
        return weights
    own, *later = (weight for weight in weights[value:] if isinstance(weight, Fraction))
    chance = own / (own + sum(later)) if own else own
    return chance, 1 - chance


class _Plain(Semiring):
    """Python's own + and *, on the coins' weights."""

    plus = staticmethod(operator.add)
    times = staticmethod(operator.mul)

    def __init__(self, coins: list[list[Element]]) -> None:
        self._coins = coins

    def zero(self) -> int:
        return 0

    def one(self) -> int:
        return 1

    def is_dsp(self) -> bool:
        return True

    def pos_value(self, label: Constant, key: object = None) -> Element:
        return self._coins[label.functor][0]

    def neg_value(self, label: Constant, key: object = None) -> Element:
        return self._coins[label.functor][1]

    def normalize(self, weight: Element, total: Element) -> Element:
        return weight
