"""From a circuit to a tape. Gates of one level and one shape share a step."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Indices
from plpcf.circuit.gates import ALL, ALWAYS, ANY, AT_LEAST, LEAF, Circuit, Gate
from plpcf.engines.sampling.coins import path
from plpcf.engines.sampling.tapes.steps import (
    FALSE_ROW,
    FIRST_COIN,
    TRUE_ROW,
    Conjunctions,
    Literals,
    Loop,
    Step,
    Thresholds,
)
from plpcf.engines.sampling.tapes.tape import Tape

_INPUTS_PER_STEP = 4000  # What a step gathers should stay in the cache.
_CHEAP_FILLING = 100  # Reading this many needless inputs is quicker than one more step.


def choices_in(circuit: Circuit, cone: Sequence[int]) -> list[int]:
    return list(dict.fromkeys(inputs[0] for kind, inputs in map(circuit.nodes.__getitem__, cone) if kind == LEAF))


def lay_out(
    circuit: Circuit, cone: Sequence[int], outputs: Sequence[Gate], rows: Mapping[int, int], coins: int
) -> Tape:
    """The tape for the outputs, whose cone is given. `rows` has the first coin of each choice."""
    return _Layout(circuit, cone, rows, coins).tape(outputs)


class _Place(NamedTuple):
    """When a gate is computed."""

    level: int
    depth: int = 0  # On a cycle, the round in which it can first be true, from 1.
    is_late: bool = True  # Within a round, the links of a cycle come before the nodes that they lead to.


class _Layout:
    """Every ALL, ANY and many-valued leaf becomes a conjunction. The row of an ANY holds its negation."""

    def __init__(self, circuit: Circuit, cone: Sequence[int], first_rows: Mapping[int, int], coins: int) -> None:
        self._circuit, self._coins = circuit, coins
        # Coins are numbered like nodes, after the circuit's own.
        self._first_coin = len(circuit.nodes)
        size = self._first_coin + coins
        self._row: Indices = np.full(size, TRUE_ROW)
        self._row[self._first_coin :] = np.arange(coins) + FIRST_COIN
        self._is_negated: Flags = np.zeros(size, bool)
        self._size = FIRST_COIN + coins  # The rows so far.
        self._conjunctions: dict[_Place, dict[int, Sequence[Gate]]] = defaultdict(dict)
        self._thresholds: dict[_Place, list[int]] = defaultdict(list)
        self._sort(cone, first_rows)

    def tape(self, outputs: Sequence[Gate]) -> Tape:
        steps: list[Step] = []
        places = sorted({*self._conjunctions, *self._thresholds})
        for (level, is_cyclic), group in itertools.groupby(places, lambda place: (place.level, place.depth > 0)):
            if is_cyclic:
                steps.append(self._loop(list(group)))
            else:
                if _Place(level) in self._conjunctions:
                    steps += self._layer(_Place(level)).steps(self._row)
                steps += self._threshold_steps(_Place(level))
        return Tape(steps, self._coins, self._literals(np.array(outputs, np.intp)))

    def _sort(self, cone: Sequence[int], first_rows: Mapping[int, int]) -> None:
        """Give each node its place. A leaf of two values needs none, as it is its coin."""
        circuit = self._circuit
        level_of = [0] * (2 * len(circuit.nodes))  # A negated gate counts from the end.
        by_level: dict[int, dict[int, Sequence[Gate]]] = defaultdict(dict)
        coin_of, disjunctions = {}, []
        for node in cone:
            kind, inputs = circuit.nodes[node]
            if kind == LEAF:
                choice, value = inputs
                size = len(circuit.choices[choice])
                if size == 2:
                    coin_of[node] = FIRST_COIN + first_rows[choice]
                    continue
                first = self._first_coin + first_rows[choice]
                level = 1
                by_level[1][node] = [first + coin if side else -first - coin for coin, side in path(size, value)]
            elif node in circuit.cycles:
                cycle = circuit.cycles[node]
                level = self._sort_cycle(cycle, level_of) if node == cycle.start else level_of[cycle.start]
            else:
                level = 1 + max(map(level_of.__getitem__, inputs))
                if kind == AT_LEAST:
                    self._thresholds[_Place(level)].append(node)
                else:
                    by_level[level][node] = inputs
            if kind == ANY:
                disjunctions.append(node)
            level_of[node] = level_of[-node] = level
        self._conjunctions.update({_Place(level): nodes for level, nodes in by_level.items()})
        self._row[list(coin_of)] = list(coin_of.values())
        self._is_negated[disjunctions] = True

    def _sort_cycle(self, cycle: range, level_of: list[int]) -> int:
        """In the order of derivation, one pass over a cycle follows a whole path that leads away from its sources."""
        nodes = self._circuit.nodes
        level = 1 + max(level_of[gate] for node in cycle for gate in nodes[node].inputs)
        users, missing = defaultdict(list), {}
        for node in cycle:
            kind, inputs = nodes[node]
            inside = [gate for gate in inputs if gate in cycle]
            missing[node] = len(inside) if kind == ALL else int(len(inside) == len(inputs))
            for gate in inside:
                users[gate].append(node)
        depths = {node: 1 for node in cycle if not missing[node]}
        derived = list(depths)
        for node in derived:
            for user in users[node]:
                missing[user] -= 1
                if missing[user] == 0:
                    depths[user] = depths[node] + 1
                    derived.append(user)
        for node in cycle:
            is_link = nodes[node].kind == ALL and [nodes[user].kind for user in users[node]] == [ANY]
            depth = depths.get(users[node][0] if is_link else node, 1)
            self._conjunctions[_Place(level, depth, not is_link)][node] = nodes[node].inputs
        return level

    def _loop(self, places: list[_Place]) -> Loop:
        start = self._size
        # All get their rows before any input is looked up, since an input may come later.
        layers = {place: self._layer(place) for place in places}
        rings = [
            [step for place in ring for step in layers[place].steps(self._row)]
            for _, ring in itertools.groupby(places, lambda place: place.depth)
        ]
        nodes = [node for place in places for node in self._conjunctions[place]]
        is_negated = np.empty(len(nodes), bool)
        is_negated[self._row[nodes] - start] = self._is_negated[nodes]
        return Loop(slice(start, self._size), is_negated, rings)

    def _layer(self, place: _Place) -> _Layer:
        definitions = self._conjunctions[place]
        nodes = np.fromiter(definitions, np.intp)
        owners = np.repeat(np.arange(len(nodes)), np.fromiter(map(len, definitions.values()), np.intp))
        gates = np.fromiter(itertools.chain.from_iterable(definitions.values()), np.intp)
        is_negative = (gates < 0) ^ self._is_negated[abs(gates)] ^ self._is_negated[nodes[owners]]
        sides = [_Side.of(abs(gates[side]), owners[side], len(nodes)) for side in (~is_negative, is_negative)]
        order = np.lexsort([side.counts for side in sides])
        return _Layer(self._add_rows(nodes[order]).start, order, *sides)

    def _threshold_steps(self, place: _Place) -> Iterator[Thresholds]:
        alike = defaultdict(list)
        for node in self._thresholds.get(place, ()):
            alike[self._circuit.thresholds[node].amounts].append(node)
        for amounts, nodes in alike.items():
            numbers: dict[tuple[Gate, ...], int] = {}
            sums = [numbers.setdefault(self._circuit.nodes[node].inputs, len(numbers)) for node in nodes]
            bounds = [self._circuit.thresholds[node].bound for node in nodes]
            digits = [[bound >> digit & 1 for bound in bounds] for digit in range(sum(amounts).bit_length())]
            terms = self._literals(np.array(list(numbers)).T)
            rows = self._add_rows(np.array(nodes))
            yield Thresholds(rows, terms, amounts, np.array(sums), np.array(digits, bool))

    def _add_rows(self, nodes: Indices) -> slice:
        start = self._size
        self._row[nodes] = start + np.arange(len(nodes))
        self._size += len(nodes)
        return slice(start, self._size)

    def _literals(self, gates: Indices) -> Literals:
        assert self._row[ALWAYS] == TRUE_ROW
        return Literals(self._row[abs(gates)], (gates < 0) ^ self._is_negated[abs(gates)])


class _Side(NamedTuple):
    """The positive or the negative inputs of a layer's nodes, one node after another."""

    inputs: Indices
    starts: Indices
    counts: Indices

    @classmethod
    def of(cls, inputs: Indices, owners: Indices, size: int) -> _Side:
        counts = np.bincount(owners, minlength=size)
        return cls(inputs, np.cumsum(counts) - counts, counts)

    def matrix(self, members: Indices, row_of: Indices, filling: int) -> Indices:
        counts = self.counts[members]
        positions = np.arange(counts.max())[:, np.newaxis]
        inputs = self.inputs.take(self.starts[members] + positions, mode="clip")
        return np.where(positions < counts, row_of[inputs], filling)


class _Layer(NamedTuple):
    """The conjunctions of one place. Their rows follow `order`, in which those of one shape come together."""

    first_row: int
    order: Indices
    positive: _Side
    negative: _Side

    def steps(self, row_of: Indices) -> Iterator[Conjunctions]:
        for start, stop in itertools.pairwise(self._cuts()):
            members = self.order[start:stop]
            yield Conjunctions(
                slice(self.first_row + start, self.first_row + stop),
                self.positive.matrix(members, row_of, TRUE_ROW),
                self.negative.matrix(members, row_of, FALSE_ROW),
            )

    def _cuts(self) -> Iterator[int]:
        """Where steps begin and end. Shapes share a step as long as filling them up to one size is cheap."""
        yield 0
        size = needed = most_positive = most_negative = 0
        shapes = zip(self.positive.counts[self.order].tolist(), self.negative.counts[self.order].tolist(), strict=True)
        for position, (positive, negative) in enumerate(shapes):
            most_positive = positive if positive > most_positive else most_positive
            most_negative = negative if negative > most_negative else most_negative
            size += 1
            needed += positive + negative
            if size > 1 and (
                needed > _INPUTS_PER_STEP or size * (most_positive + most_negative) > needed + _CHEAP_FILLING
            ):
                yield position
                size, needed, most_positive, most_negative = 1, positive + negative, positive, negative
        yield len(self.order)
