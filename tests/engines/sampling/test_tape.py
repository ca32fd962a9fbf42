"""Bits, coins and tapes, against plain Python and closed forms."""

import itertools
import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from plpcf.circuit.equations import Equation
from plpcf.circuit.gates import ALL, ALWAYS, ANY, AT_LEAST, LEAF, NEVER, Circuit
from plpcf.engines.sampling import bits
from plpcf.engines.sampling.coins import Coins, Runners, coins_for, path
from plpcf.engines.sampling.evidence.abduction import generator
from plpcf.engines.sampling.evidence.propagation import Impossible, parts, propagate
from plpcf.engines.sampling.tapes.layout import lay_out
from plpcf.engines.sampling.tapes.relaxation import dual_rail, relaxed
from plpcf.engines.sampling.tapes.relevance import Relevance


def is_near(hits, trials, chance):
    return abs(hits - trials * chance) <= 4.5 * math.sqrt(trials * chance * (1 - chance))


def values_of(coins, rows, choice, size):
    """Whether a choice takes each of its values, in each sample."""
    flags = bits.unpack(rows[coins.first_row[choice] :][: size - 1])
    return [np.all([flags[coin] == side for coin, side in path(size, value)], axis=0) for value in range(size)]


@pytest.mark.parametrize("count", [0, 1, 20, 64, 333])
def test_taking_samples(count):
    rng = generator(0)
    rows = rng.bit_generator.random_raw((150, 3))
    samples = rng.integers(3 * 64, size=count)
    assert (bits.unpack(bits.take_samples(rows, samples))[:, :count] == bits.unpack(rows)[:, samples]).all()


def test_coins_have_their_chances_and_are_independent():
    chances = [Fraction(each) for each in ("0", "1", "1/2", "1/3", "0.15", "0.2", "0.999", "0.00002", "0.71", "1/256")]
    circuit = Circuit()
    coins = Coins(circuit, [circuit.choice((chance, 1 - chance)) for chance in chances])
    rows = np.empty((len(coins), 50_000), np.uint64)
    coins.draw(generator(0), rows)
    for one, other in itertools.combinations_with_replacement(range(len(chances)), 2):
        expected = chances[one] * (1 if one == other else chances[other])
        assert is_near(bits.count(rows[one] & rows[other]), 64 * 50_000, expected)
    assert is_near(bits.count(rows[4, ::2] & rows[4, 1::2]), 32 * 50_000, chances[4] ** 2)


def test_a_choice_of_many_values():
    weights = tuple(Fraction(part, 20) for part in (1, 0, 0, 7, 2, 4, 6))
    circuit = Circuit()
    coins = Coins(circuit, [circuit.choice(weights)])
    rows = np.empty((len(coins), 2000), np.uint64)
    coins.draw(generator(0), rows)
    for taken, weight in zip(values_of(coins, rows, 0, 7), weights, strict=True):
        assert is_near(taken.sum(), len(taken), weight)


@pytest.mark.parametrize("seen", [None, (0, 1)])
def test_rows_that_share_gumbel_noise_agree_as_often_as_they_should(seen):
    p, q = (tuple(Fraction(part, 10) for part in row) for row in ((5, 3, 2), (1, 2, 7)))
    circuit = Circuit()
    coins = Coins(circuit, [], [Runners(3, {circuit.choice(p): range(3), circuit.choice(q): range(3)}, seen)])
    rows = np.empty((len(coins), 2000), np.uint64)
    coins.draw(generator(0), rows)
    both = values_of(coins, rows, 0, 3)[1] & values_of(coins, rows, 1, 3)[1]
    expected = 1 / sum(max(p[k] / p[1], q[k] / q[1]) for k in range(3))
    assert is_near(both.sum(), len(both), expected / p[1] if seen else expected)


def random_circuit(seed):
    """With choices of several values, thresholds and cycles. Gives it with all its gates."""
    chance, circuit = Random(seed), Circuit()
    gates = []
    for size in (2, 2, 2, 2, 3, 4):
        choice = circuit.choice((Fraction(1, size),) * size)
        gates += [circuit.leaf(choice, value) for value in range(size)]

    def some(count):
        return [chance.choice([1, -1]) * chance.choice(gates) for _ in range(count)]

    for _ in range(15):
        kind = chance.choice([ALL, ALL, ANY, ANY, AT_LEAST, None])
        if kind == AT_LEAST:
            amounts = [(gate, chance.choice([1, 1, 2, -3, 2**70])) for gate in some(6)]
            gates += circuit.at_least_each(amounts, [1, 2, 3])
        elif kind is None:
            equations = {
                unknown: Equation(chance.choice([ALL, ANY, ANY]), chance.sample(range(5), 2), *some(1))
                for unknown in range(5)
            }
            gates += circuit.fixed_point(equations).values()
        else:
            gates.append(circuit.combine(kind, some(chance.randint(2, 4))))
    return circuit, gates


def truth(circuit, values):
    holds = {ALWAYS: True, NEVER: False}
    for component in circuit.components(range(2, len(circuit.nodes))):
        holds |= dict.fromkeys(component, False)
        for node in [*component] * len(component):
            kind, inputs = circuit.nodes[node]
            if kind == LEAF:
                holds[node] = values[inputs[0]] == inputs[1]
            elif kind == AT_LEAST:
                amounts, bound = circuit.thresholds[node]
                holds[node] = sum(itertools.compress(amounts, map(holds.get, inputs))) >= bound
            else:
                holds[node] = (all if kind == ALL else any)(map(holds.get, inputs))
            holds[-node] = not holds[node]
    return holds


def all_contexts(circuit):
    return list(itertools.product(*(range(len(weights)) for weights in circuit.choices)))


def laid_out(circuit, gates):
    coins = Coins(circuit, range(len(circuit.choices)))
    return lay_out(circuit, circuit.cone(gates), gates, coins.first_row, len(coins)), coins


def run(tape, rows):
    values = tape.memory(rows.shape[1])
    values[tape.coins] = rows
    return bits.unpack(tape.run(values)), values


@pytest.mark.parametrize("seed", range(25))
def test_a_tape_computes_its_circuit_in_two_values_and_soundly_in_three(seed):
    circuit, gates = random_circuit(seed)
    gates += [-gate for gate in gates]
    contexts = all_contexts(circuit)
    tape, coins = laid_out(circuit, gates)
    columns = zip(np.array(contexts).T, circuit.choices, strict=True)
    rows = np.concatenate([coins_for(values, len(weights)) for values, weights in columns])
    expected = np.array([[holds[gate] for gate in gates] for holds in (truth(circuit, each) for each in contexts)]).T
    assert (run(tape, rows)[0] == expected).all()
    assert (run(dual_rail(tape), np.vstack([rows, rows]))[0] == expected).all()

    is_known = ~np.isin(np.arange(len(coins)), [0, 5])
    known = bits.masks(is_known)[:, np.newaxis]
    possibly, _ = run(dual_rail(tape), np.vstack([rows & known, rows | ~known]))
    surely = ~np.roll(possibly, len(gates) // 2, axis=0)
    assert (surely <= expected).all() and (expected <= possibly).all() and surely.any() and not possibly.all()
    for outputs in (np.arange(len(gates)), np.array([len(gates) - 1, 20])):
        relaxation = relaxed(tape, is_known, outputs, coins.units)
        assert (run(relaxation.tape, rows[relaxation.coins])[0] == possibly[outputs]).all()


@pytest.mark.parametrize("seed", range(25))
def test_the_coins_that_are_not_read_change_neither_the_outputs_nor_what_is_read(seed):
    circuit, gates = random_circuit(seed)
    tape, coins = laid_out(circuit, Random(seed).sample(gates[15:], 2))
    one, other = generator(seed).bit_generator.random_raw((2, len(coins), 50))
    outputs, values = run(tape, one)
    relevance = Relevance(tape, values)
    is_read = relevance.coins_read(values)
    outputs_again, values = run(tape, bits.choose(is_read, one, other))
    assert (outputs_again == outputs).all() and (relevance.coins_read(values) == is_read).all()


def test_a_conjunction_reads_no_further_than_its_first_false_input():
    circuit = Circuit()
    leaves = [circuit.leaf(circuit.choice((chance, 1 - chance)), 0) for chance in map(Fraction, ("0.5", "0.1", "0.9"))]
    tape, coins = laid_out(circuit, [circuit.all(leaves)])
    rows = np.empty((3, 50), np.uint64)
    coins.draw(generator(0), rows)
    _, values = run(tape, rows)
    even, rare, common = Relevance(tape, values).coins_read(values)
    assert (rare == bits.ONES).all() and (even == rows[1]).all() and (common == rows[0] & rows[1]).all()


def test_coins_that_are_drawn_again_keep_their_chances():
    circuit = Circuit()
    chances = [Fraction(1, 10)] * 300 + [Fraction(1, 3)] * 300 + [Fraction(1, 7)]
    coins = Coins(circuit, [circuit.choice((chance, 1 - chance)) for chance in chances])
    redraws = coins.redraws(generator(0), np.empty((len(coins), 500), np.uint64))
    first, again = next(redraws).copy(), next(redraws)
    for one, other in ((0, 1), (0, 300), (599, 600)):
        assert is_near(bits.count(again[one] & again[other]), 64 * 500, chances[one] * chances[other])
        assert is_near(bits.count(first[other] & again[other]), 64 * 500, chances[other] ** 2)


@pytest.mark.parametrize("seed", range(40))
def test_propagation_keeps_the_contexts_of_the_evidence(seed):
    circuit, gates = random_circuit(seed)
    chance = Random(seed)
    evidence = [chance.choice([1, -1]) * gate for gate in chance.sample(gates[10:], 3)]
    try:
        chosen, known, constraints = propagate(circuit, evidence, {})
    except Impossible:
        chosen, known, constraints = {}, {}, [NEVER]
    for values in all_contexts(circuit):
        holds = truth(circuit, values)
        is_kept = all(map(holds.get, constraints)) and all(values[choice] == own for choice, own in chosen.items())
        assert is_kept == all(map(holds.get, evidence))
        assert not is_kept or all(holds[node] == holds[value] for node, value in known.items())
    choices = [*chosen, *(choice for part in parts(circuit, constraints) for choice in part.choices)]
    assert len(choices) == len(set(choices))
