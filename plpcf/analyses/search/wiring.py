"""The switches as weights of a compiled form."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.analyses.search.merit import Floats
from plpcf.analyses.search.trends import readers_of
from plpcf.circuit.gates import ALL, LEAF, Circuit, Gate
from plpcf.circuit.simplify import Problem

_LEAST_CHANCE = 1e-100  # The weights of a dial are floats.


class Dial(NamedTuple):
    """The choice that a lever acts on, with its weights when the lever is off, and when it is on."""

    choice: int
    off: Floats
    on: Floats


def wired(problem: Problem, switches: Sequence[Gate]) -> tuple[Problem, dict[int, Dial]]:
    """An equivalent problem, and a dial for each switch that it reads, by the switch's position.

    A switch that knocks out a probabilistic fact becomes one choice with that fact: it holds in both worlds, only in
    the actual one, or in neither. The engines then find the shape that they know from an ordinary twin.
    """
    circuit, evidence, queries = problem
    roots = [*evidence, *queries]
    readers = readers_of(circuit, roots)
    asked, pulled = set(map(abs, roots)), set(switches)
    dials, replaced = {}, dict[Gate, Gate]()
    for position, switch in enumerate(switches):
        is_read_once = len(readers[switch]) == 1 and switch not in asked
        fact = _knocked_out(circuit, readers[switch][0], switch) if is_read_once else None
        if fact and fact not in replaced and -fact not in replaced and abs(fact) not in pulled:
            chance = _chance(circuit, fact)
            choice = circuit.choice((chance / 2, chance / 2, 1 - chance))
            replaced[fact], replaced[readers[switch][0]] = -circuit.leaf(choice, 2), circuit.leaf(choice, 0)
            off, on = np.array([[chance, 0, 1 - chance], [0, chance, 1 - chance]], float)
            dials[position] = Dial(choice, off, on)
        elif readers[switch] or switch in asked:
            dials[position] = Dial(circuit.nodes[switch].inputs[0], np.array([0.0, 1.0]), np.array([1.0, 0.0]))
    now = circuit.fixed(roots, replaced)
    return Problem(circuit, [now[gate] for gate in evidence], [now[gate] for gate in queries]), dials


def _knocked_out(circuit: Circuit, node: int, switch: Gate) -> Gate | None:
    """If the node is `fact and not switch`, for the coin of a fact, that coin."""
    kind, inputs = circuit.nodes[node]
    if kind != ALL or len(inputs) != 2 or -switch not in inputs or node in circuit.cycles:
        return None
    (fact,) = set(inputs) - {-switch}
    kind, inputs = circuit.nodes[abs(fact)]
    if kind != LEAF or len(circuit.choices[inputs[0]]) != 2:
        return None
    return fact if min(_chance(circuit, fact), _chance(circuit, -fact)) > _LEAST_CHANCE else None


def _chance(circuit: Circuit, coin: Gate) -> Fraction:
    chance = circuit.choices[circuit.nodes[abs(coin)].inputs[0]][coin < 0]
    assert isinstance(chance, Fraction)
    return chance
