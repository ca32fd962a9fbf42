"""Switches as weights, so that a compiled form gives the answer for any set of levers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.switches.twin import readers_of
from plpcf.base.arrays import Floats
from plpcf.circuit.gates import ALL, ANY, LEAF, Circuit, Gate, Node
from plpcf.circuit.simplify import Problem

_LEAST_CHANCE = 1e-100  # A switch's weights are floats.
_OFF = Fraction(0), Fraction(1)


class SwitchWeights(NamedTuple):
    """The choice that a lever acts on, with its weights when the lever is off, and when it is on."""

    choice: int
    off: Floats
    on: Floats


class _KnockOut(NamedTuple):
    """A gate that is `coin and not switch`, and the only way in which the switch acts."""

    gate: Gate
    coin: Gate


def as_weights(problem: Problem, switches: Sequence[Gate]) -> tuple[Problem, dict[int, SwitchWeights]]:
    """An equivalent problem, and the weights of each switch that it reads, by the switch's position.

    The engines should find the shape that they know from an ordinary twin. So a switch is off unless it is given other
    weights, and one that sets a probabilistic fact becomes one choice with that fact, whose values are that the fact
    holds in both worlds, only in the actual one, or in neither.
    """
    circuit, evidence, queries = problem
    roots = [*evidence, *queries]
    readers = readers_of(circuit, roots)
    for root in roots:
        readers[abs(root)].append(0)  # The question reads it, as if it were the unused node 0.
    weights, replaced = {}, dict[Gate, Gate]()
    taken = set(switches)  # The leaves that are no free coins.
    for position, switch in enumerate(switches):
        knock_out = _knock_out(circuit, readers, switch)
        if knock_out and abs(knock_out.coin) not in taken:
            taken.add(abs(knock_out.coin))
            chance = _chance(circuit, knock_out.coin)
            choice = circuit.choice((chance / 2, chance / 2, 1 - chance))
            replaced[knock_out.coin] = -circuit.leaf(choice, 2)
            replaced[knock_out.gate] = circuit.leaf(choice, 0)
            off, on = np.array([[chance, 0, 1 - chance], [0, chance, 1 - chance]], float)
            weights[position] = SwitchWeights(choice, off, on)
        elif readers[switch]:
            choice = circuit.choice(_OFF)
            replaced[switch] = circuit.leaf(choice, 0)
            weights[position] = SwitchWeights(choice, np.array([0.0, 1.0]), np.array([1.0, 0.0]))
    now = circuit.fixed(roots, replaced)
    return Problem(circuit, [now[gate] for gate in evidence], [now[gate] for gate in queries]), weights


def _knock_out(circuit: Circuit, readers: Mapping[int, list[int]], switch: Gate) -> _KnockOut | None:
    if not readers[switch] or any(node in circuit.cycles for node in readers[switch]):
        return None
    first, *others = readers[switch]
    kind, inputs = circuit.nodes[first]
    if kind != ALL or len(inputs) != 2 or -switch not in inputs:
        return None
    (coin,) = set(inputs) - {-switch}
    if not _is_coin(circuit, coin):
        return None
    if not others:
        return _KnockOut(first, coin)
    # To make a fact true gives `switch or (coin and not switch)`, which knocks out the fact's negation.
    made_true = Node(ANY, (switch, first))
    if readers[first] == others and [circuit.nodes[node] for node in others] == [made_true]:
        return _KnockOut(-others[0], -coin)
    return None


def _is_coin(circuit: Circuit, gate: Gate) -> bool:
    kind, inputs = circuit.nodes[abs(gate)]
    if kind != LEAF or len(circuit.choices[inputs[0]]) != 2:
        return False
    return min(_chance(circuit, gate), _chance(circuit, -gate)) > _LEAST_CHANCE


def _chance(circuit: Circuit, coin: Gate) -> Fraction:
    chance = circuit.choices[circuit.nodes[abs(coin)].inputs[0]][coin < 0]
    assert isinstance(chance, Fraction)
    return chance
