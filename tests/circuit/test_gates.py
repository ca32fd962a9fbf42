"""Random circuits with cycles and thresholds, against evaluation on every assignment."""

import itertools
import random
from fractions import Fraction

import pytest

from plpcf import engines
from plpcf.base.errors import LimitError
from plpcf.base.options import Options
from plpcf.circuit import lowering
from plpcf.circuit.equations import Equation
from plpcf.circuit.gates import ALL, ALWAYS, ANY, AT_LEAST, LEAF, NEVER, Circuit
from plpcf.circuit.lowering import lower_gates
from plpcf.circuit.simplify import Problem

COINS = 5
WORLDS = list(itertools.product((True, False), repeat=COINS))
EVERY = frozenset(WORLDS)


def coins(circuit, count=COINS):
    return [circuit.leaf(circuit.choice((Fraction(1, 3), Fraction(2, 3))), 0) for _ in range(count)]


def random_gates(seed):
    """A circuit, and for some of its gates the assignments in which they should hold."""
    rng, circuit = random.Random(seed), Circuit()
    known = [(gate, frozenset(w for w in WORLDS if w[at])) for at, gate in enumerate(coins(circuit))]
    known.append((ALWAYS, EVERY))

    def pick():
        gate, worlds = rng.choice(known)
        return (gate, worlds) if rng.random() < 0.7 else (-gate, EVERY - worlds)

    for _ in range(4):
        if rng.random() < 0.5:
            terms = [(*pick(), rng.choice((1, 1, 2, -1, -3, 10))) for _ in range(rng.randint(0, 7))]
            bounds = [rng.randint(-4, 8) for _ in range(2)]
            gates = circuit.at_least_each([(gate, amount) for gate, _, amount in terms], bounds)
            totals = {w: sum(amount for _, worlds, amount in terms if w in worlds) for w in WORLDS}
            known += [(g, frozenset(w for w in WORLDS if totals[w] >= b)) for g, b in zip(gates, bounds, strict=True)]
        else:
            size = rng.randint(1, 7)
            rows = [
                (rng.choice((ALL, ANY)), rng.sample(range(size), min(size, rng.randint(1, 2))), *pick())
                for _ in range(size)
            ]
            gates = circuit.fixed_point({at: Equation(*row[:3]) for at, row in enumerate(rows)})
            holds = [frozenset()] * size
            for _ in range(size):
                holds = [
                    (worlds.intersection if kind == ALL else worlds.union)(*(holds[used] for used in unknowns))
                    for kind, unknowns, _, worlds in rows
                ]
            known += [(gates[at], holds[at]) for at in range(size)]
    return circuit, dict(known)


def plain_worlds(circuit, gates):
    holds = {ALWAYS: EVERY, NEVER: frozenset()}
    for node in circuit.cone(gates):
        kind, inputs = circuit.nodes[node]
        assert kind != AT_LEAST and node not in circuit.cycles
        if kind == LEAF:
            holds[node] = frozenset(w for w in WORLDS if w[inputs[0]])
        else:
            holds[node] = (frozenset.intersection if kind == ALL else frozenset.union)(*map(holds.get, inputs))
        holds[-node] = EVERY - holds[node]
    return [holds[gate] for gate in gates]


def test_lowering_keeps_the_meaning():
    kinds = set()
    for seed in range(300):
        circuit, known = random_gates(seed)
        kinds |= {name for name in ("cycles", "thresholds") if getattr(circuit, name)}
        assert plain_worlds(circuit, lower_gates(circuit, list(known), 10**6)) == list(known.values()), seed
    assert len(kinds) == 2


def test_fixing_every_leaf_decides_every_gate():
    for seed in range(100):
        circuit, known = random_gates(seed)
        world = WORLDS[seed % len(WORLDS)]
        now = circuit.fixed(known, {circuit.leaf(at, 0): ALWAYS if true else NEVER for at, true in enumerate(world)})
        assert [now[gate] for gate in known] == [ALWAYS if world in worlds else NEVER for worlds in known.values()]


def test_a_sum_and_its_opposite_share_a_node():
    circuit = Circuit()
    gates = coins(circuit)
    assert circuit.at_least([(gate, 2) for gate in gates], 5) == -circuit.at_least([(gate, -1) for gate in gates], -2)


def test_lowering_stops_at_its_limit():
    circuit = Circuit()
    gate = circuit.at_least([(coin, 1) for coin in coins(circuit, 100)], 50)
    with pytest.raises(LimitError):
        lower_gates(circuit, [gate], 1000)
    assert len(circuit.nodes) < 1200


def test_printing():
    circuit = Circuit()
    a, b, c = coins(circuit, 3)
    circuit.at_least([(a, 1), (-b, 1), (c, 2)], 2)
    circuit.fixed_point({0: Equation(ANY, [1], a), 1: Equation(ALL, [0], -b)})
    assert str(circuit).splitlines()[2:] == [
        "g4 = choice 2 takes value 0, with weight 1/3",
        "g5 = g2 + ~g3 + 2 g4 >= 2",
        "g6 = any(g2, g7), on the cycle from g6",
        "g7 = all(~g3, g6), on the cycle from g6",
    ]


@pytest.mark.parametrize("engine", ["bdd", "auto", "elimination"])
def test_engines_weigh_cycles_and_thresholds(engine, monkeypatch):
    if engine == "bdd":  # So that the diagram iterates on every cycle.
        monkeypatch.setattr(lowering, "_GATES_PER_NODE", 0)

    def chance(worlds):
        return sum(Fraction(2 ** world.count(False), 3**COINS) for world in worlds)

    for seed in range(100):
        circuit, known = random_gates(seed)
        observed = random.Random(seed).choice(list(known))
        found = engines.weigh(Problem(circuit, [observed], list(known)), Options(engine=engine, fractions=True))
        assert found == [chance(known[observed] & worlds) for worlds in (EVERY, *known.values())], seed


def test_a_dense_cycle_stays_as_small_as_it_was_written():
    circuit, places = Circuit(), range(40)
    roads = dict(zip(itertools.permutations(places, 2), coins(circuit, 40 * 39), strict=True))
    equations = {place: Equation(ANY, [], NEVER) for place in places}
    equations[0] = Equation(ANY, [], coins(circuit, 1)[0])
    for number, ((start, end), road) in enumerate(roads.items(), len(places)):
        equations[number] = Equation(ALL, [start], road)
        equations[end].unknowns.append(number)
    gates = circuit.fixed_point(equations)
    assert len(circuit.cycles) == len(equations)
    assert circuit.fixed_point(equations) == gates
