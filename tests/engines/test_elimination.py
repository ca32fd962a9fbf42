"""The parts of variable elimination, on networks whose right shape is known."""

import itertools
from collections import defaultdict
from fractions import Fraction
from random import Random

import pytest

import plpcf
from plpcf import engines
from plpcf.base.options import Options
from plpcf.circuit.gates import Circuit
from plpcf.circuit.simplify import Problem, reduction
from plpcf.engines.elimination.families import groupings
from plpcf.engines.elimination.schedule import Scheduler
from plpcf.engines.elimination.tables import Tables
from plpcf.engines.forms import TooLarge

ROWS = [tuple(Fraction(part, 10) for part in row) for row in [(1, 2, 7), (3, 3, 4), (5, 4, 1)]]
COIN = (Fraction(1, 4), Fraction(3, 4))


def chain(length):
    """Three-valued variables, with one choice for each row of a table. The gates of each variable's values."""
    circuit = Circuit()
    first = circuit.choice(ROWS[0])
    steps = [[circuit.leaf(first, value) for value in range(3)]]
    for _ in range(length):
        rows = [(before, circuit.choice(row)) for before, row in zip(steps[-1], ROWS, strict=True)]
        steps.append(
            [circuit.any(circuit.all([before, circuit.leaf(row, value)]) for before, row in rows) for value in range(3)]
        )
    return circuit, steps


def test_the_values_of_a_variable_are_one_family():
    circuit, steps = chain(4)
    (families,) = groupings(Problem(circuit, [], steps[-1]))
    assert [sorted(family.gates) for family in families] == [sorted(step) for step in steps]
    assert [list(family.inputs) for family in families] == [[], [0], [1], [2], [3]]


def test_a_noisy_or_becomes_a_chain():
    circuit = Circuit()

    def coin():
        return circuit.leaf(circuit.choice(COIN), 0)

    causes = [coin() for _ in range(30)]
    effect = circuit.any(circuit.all([cause, coin()]) for cause in causes)
    (families,) = groupings(Problem(circuit, [effect], causes))
    assert max(len(family.inputs) for family in families) == 2


@pytest.mark.parametrize("observed", [False, True])
def test_a_table_has_the_rows_of_the_model_that_the_evidence_allows(observed):
    circuit, steps = chain(1)
    simple = reduction(Problem(circuit, [-steps[1][0]] if observed else [], [*steps[0], *steps[1]]), propagate=False)
    tables = Tables(simple, next(groupings(simple.problem)), max_rows=100)
    _, template, choices = tables.tables[-1]
    weights = template.program.weigh(lambda number: list(circuit.choices[choices[number]]))
    states = [tables.where(gate).states for gate in simple.problem.queries]
    for before, after in itertools.product(range(3), range(observed, 3)):
        (row,), (column,) = states[before], states[3 + after]
        assert weights[template.nodes[row * tables.sizes[-1] + column]] == ROWS[before][after]
    assert tables.sizes == [3, 2 if observed else 3]


def test_the_steps_of_a_chain_share_one_template():
    circuit, steps = chain(50)
    simple = reduction(Problem(circuit, [], steps[-1]))
    tables = Tables(simple, next(groupings(simple.problem)), max_rows=100).tables
    assert len(tables) == 51 and len({table.template for table in tables}) <= 3


def test_a_table_with_too_many_rows_is_refused():
    circuit, steps = chain(1)
    simple = reduction(Problem(circuit, [], steps[1]))
    with pytest.raises(TooLarge, match="more than 2 rows"):
        Tables(simple, next(groupings(simple.problem)), max_rows=2)


def schedule(scopes, sizes):
    scheduler = Scheduler(scopes, sizes)
    scheduler.search(most_tries=10)
    return scheduler.best


def test_the_points_of_a_star_go_before_its_centre():
    found = schedule([(0, point) for point in range(1, 30)], [2] * 30)
    assert found.largest == 4
    assert sorted(found.order) == list(range(30))


def test_a_grid_costs_no_more_than_a_sweep():
    side = 18
    across = [(at, at + 1) for at in range(side * side) if (at + 1) % side]
    down = [(at, at + side) for at in range(side * (side - 1))]
    assert schedule([*across, *down], [2] * side * side).entries <= side * side * 2 ** (side + 1)


def test_a_large_clique_gets_no_order():
    assert schedule([range(70)], [2] * 70).entries == float("inf")


def test_a_sparse_markov_chain_is_swept(stages):
    chance, size, length = Random(0), 16, 25
    text, now = "s(0,0). query(s(25,_)).", {0: 1.0}
    for time in range(length):
        later = defaultdict(float)
        for state in range(size):
            onward = chance.sample(range(size), chance.randint(1, 3))
            text += (
                "\n" + "; ".join(f"1/{len(onward)}::s({time + 1},{to})" for to in onward) + f" :- s({time},{state})."
            )
            for to in onward:
                later[to] += now.get(state, 0) / len(onward)
        now = later
    found = {name: value for name, value in plpcf.parse(text, engine="elimination").query().items() if value}
    assert found == pytest.approx({f"s(25,{state})": value for state, value in now.items() if value})
    assert int(stages[-1][1].removeprefix("largest table ")) < 10_000


def test_evidence_that_only_a_weight_of_zero_refutes_is_impossible():
    """Propagating it hides the contradiction, which shows as a constant only where it is not propagated."""
    circuit = Circuit()
    never, cause, other = (
        circuit.leaf(circuit.choice(weights), 0) for weights in [(Fraction(0), Fraction(1)), COIN, COIN]
    )
    effect = circuit.any([circuit.all([-never, cause]), circuit.all([-never, -cause])])
    assert engines.weigh(Problem(circuit, [-effect], [other]), Options(engine="elimination")) == [0, 0]
