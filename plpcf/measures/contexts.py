"""Listing every setting of a few choices. Where many gates hang on those, that beats a tally of the gates."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Iterable, Mapping

import numpy as np

from plpcf.base.machine import LARGEST_NATIVE
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate
from plpcf.circuit.lowering import lower_gates
from plpcf.circuit.nodes import Kind
from plpcf.measures.measure import Column, Weigher

_CONTEXTS_PER_GATE = 4
_FEW_GATES = 50  # A tally of so few is quick in any case.


def few_choices(circuit: Circuit, gates: list[Gate]) -> tuple[int, ...] | None:
    """The choices that the gates read, if they have few enough settings to list."""
    if len(gates) <= _FEW_GATES:
        return None
    choices = sorted(circuit.choices_under(gates))
    bits = sum(math.log2(sum(map(bool, circuit.choices[choice]))) for choice in choices)
    return tuple(choices) if bits <= math.log2(_CONTEXTS_PER_GATE * len(gates)) else None


class Contexts:
    """The settings of some choices that the evidence allows, with their weights."""

    def __init__(self, measure: Weigher, choices: tuple[int, ...]) -> None:
        circuit = self._circuit = measure.circuit
        self._max_gates = measure.options.max_ground
        values = [[value for value, weight in enumerate(circuit.choices[choice]) if weight] for choice in choices]
        settings = [dict(zip(choices, setting, strict=True)) for setting in itertools.product(*values)]
        cells = [circuit.all(itertools.starmap(circuit.leaf, setting.items())) for setting in settings]
        weights = measure.weigh(measure.evidence, cells)[1:]
        self._settings = list(itertools.compress(settings, map(bool, weights)))
        self.weights: Column = np.empty(len(self._settings), object)
        for position, weight in enumerate(filter(None, weights)):
            self.weights[position] = weight
        everywhere = (1 << len(self._settings)) - 1
        self._masks = {ALWAYS: everywhere, NEVER: 0}  # For each gate, a bit for each context in which it holds.
        self._places: dict[Gate, list[int]] = {}

    def sums(self, amounts: Mapping[Gate, int]) -> Column:
        """In each context, the sum of the amounts of the gates that hold."""
        self._locate([gate for gate in amounts if gate not in self._places])
        totals = [0] * len(self._settings)
        for gate, amount in amounts.items():
            for place in self._places[gate]:
                totals[place] += amount
        return np.array(totals, np.int64 if max(map(abs, totals)) < LARGEST_NATIVE else object)

    def _locate(self, gates: list[Gate]) -> None:
        plain = lower_gates(self._circuit, gates, self._max_gates)
        self._evaluate(plain)
        for gate, lowered in zip(gates, plain, strict=True):
            bits = np.frombuffer(self._masks[lowered].to_bytes(len(self._settings) // 8 + 1, "little"), np.uint8)
            self._places[gate] = np.flatnonzero(np.unpackbits(bits, bitorder="little")).tolist()

    def _evaluate(self, gates: Iterable[Gate]) -> None:
        masks = self._masks
        for node in self._circuit.cone(gates):
            kind, inputs = self._circuit.nodes[node]
            if node in masks:
                continue
            if kind == Kind.LEAF:
                choice, value = inputs
                mask = sum(1 << at for at, setting in enumerate(self._settings) if setting[choice] == value)
            else:
                mask = functools.reduce(
                    operator.and_ if kind == Kind.ALL else operator.or_, map(masks.__getitem__, inputs)
                )
            masks[node], masks[-node] = mask, masks[ALWAYS] ^ mask
