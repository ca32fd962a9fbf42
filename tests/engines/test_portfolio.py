"""Which engine gets a problem, and when they all give up."""

import math
from fractions import Fraction

import pytest

from plpcf import engines
from plpcf.base.options import Options
from plpcf.circuit.gates import Circuit
from plpcf.circuit.simplify import Problem
from plpcf.engines import portfolio
from plpcf.engines.bdd.attempts import Progress, growing, nodes_to_finish
from plpcf.engines.bdd.order import depth_first_order, eager_order
from plpcf.engines.shapes import early_part


def parity(size):
    """The parity of some fair coins, and of each of their beginnings."""
    circuit = Circuit()
    coins = [circuit.leaf(circuit.choice((Fraction(1, 2), Fraction(1, 2))), 0) for _ in range(size)]
    gates = coins[:1]
    for coin in coins[1:]:
        gates.append(-circuit.equal(gates[-1], coin))
    return circuit, gates


@pytest.mark.parametrize(("size", "often", "engine"), [(14, False, "sdd"), (14, True, "bdd"), (15, False, "bdd")])
def test_problog_gets_small_problems_that_come_alone(stages, size, often, engine):
    circuit, gates = parity(size)
    assert engines.weigh(Problem(circuit, [], gates[-1:]), Options(), often=often) == [1, 0.5]
    assert stages[-1][0] == f"engine {engine}"


def test_an_early_part_keeps_its_own_evidence():
    circuit, gates = parity(100)
    part = early_part(Problem(circuit, [gates[3], gates[90]], gates[-1:]), 100)
    assert 90 < len(circuit.cone(part.queries)) <= 100
    assert gates[3] in part.evidence and gates[90] not in part.evidence


def test_both_orders_are_tried_under_growing_budgets():
    orders = eager_order, depth_first_order
    assert [each[:2] for each in growing(360)] == [(nodes, order) for nodes in (10, 60, 360) for order in orders]


@pytest.mark.parametrize(("gates", "expected"), [(400, 10_000), (200, 28_000), (100, math.inf)])
def test_the_gates_that_are_left_cost_what_the_latest_did(gates, expected):
    assert nodes_to_finish(Progress(1000, 100), Progress(4000, gates), 1000) == pytest.approx(expected)


def test_a_diagram_that_is_dear_to_reuse_gives_way_to_small_tables(stages, monkeypatch):
    monkeypatch.setattr(portfolio, "_DEAR_TO_REUSE", 10)
    circuit, gates = parity(20)
    compiled = engines.compile(Problem(circuit, [], gates[-1:]), Options())
    assert [name for name, _ in stages if name.startswith("engine")] == ["engine bdd", "engine elimination"]
    assert compiled.weigh() == [1, 0.5]
