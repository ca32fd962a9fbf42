"""The marginals of trees, against a decision diagram of the whole circuit."""

from fractions import Fraction
from random import Random

import pytest

from plpcf import engines
from plpcf.base.options import Options
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit
from plpcf.circuit.simplify import Problem
from plpcf.engines import trees

EXACT = Options(engine="bdd", fractions=True)


def tree(seed, size, tangle):
    """Each gate hangs on an earlier one. With probability `tangle`, what should be new noise is old."""
    chance, circuit = Random(seed), Circuit()
    gates, noises = [], []

    def noise():
        if noises and chance.random() < tangle:
            return chance.choice([*noises, *gates, circuit.leaf(chance.randrange(len(circuit.choices)), 0)])
        parts = [chance.randint(0, 4), *(chance.randint(1, 4) for _ in range(chance.randint(1, 2)))]
        choice = circuit.choice(tuple(Fraction(part, sum(parts)) for part in parts))
        noises.append(circuit.leaf(choice, chance.randrange(len(parts))))
        return noises[-1]

    gates.append(noise())
    for _ in range(size):
        stem = chance.choice(gates) * chance.choice([1, -1])
        terms = [[stem, noise()], [-stem, noise()], [noise()], [stem, circuit.any([noise(), noise()])]]
        gates.append(circuit.any(map(circuit.all, chance.sample(terms, chance.randint(1, 3)))))
    return Problem(circuit, chance.sample(gates, chance.randint(0, 2)), [*gates, -gates[-1], ALWAYS, NEVER])


@pytest.mark.parametrize("tangle", [0, 0.2])
def test_pendant_trees_have_the_weights_of_the_whole(tangle, monkeypatch):
    monkeypatch.setattr(trees, "_QUERIES_PER_CORE_GATE", 0)
    for seed in range(30):
        problem = tree(seed, 12, tangle)
        found = trees.PendantTrees(problem)
        assert found.weigh(engines.weigh(found.core, EXACT), engines.fractions) == engines.weigh(problem, EXACT)


def test_the_core_of_a_tree_is_small():
    assert len(trees.PendantTrees(tree(1, 2000, 0)).core.queries) < 100


def test_a_core_that_is_certain_keeps_the_fractions_exact():
    circuit = Circuit()
    sure, coin = (circuit.leaf(circuit.choice((chance, 1 - chance)), 0) for chance in (Fraction(1), Fraction(1, 3)))
    coins = [circuit.leaf(circuit.choice((Fraction(1, 3), Fraction(2, 3))), 0) for _ in range(300)]
    root = circuit.any([sure, circuit.all([coin, sure]), circuit.all([coin, -sure, coins.pop()]), -coin])
    queries = [circuit.all([root, own]) for own in coins]
    weights = engines.weigh(Problem(circuit, [], queries), Options(fractions=True))
    assert weights == [1, *(Fraction(1, 3) for _ in queries)]
