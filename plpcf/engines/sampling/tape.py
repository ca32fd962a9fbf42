"""A circuit laid out for sampling: a row for each coin and gate, and steps that fill the rows a layer at a time."""

from __future__ import annotations

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from plpcf.circuit.gates import ALL, ALWAYS, ANY, AT_LEAST, LEAF, Circuit, Gate
from plpcf.engines.sampling.bits import ONES, Bits, Flags, Floats, Indices
from plpcf.engines.sampling.coins import path
from plpcf.engines.sampling.steps import FALSE_ROW, TRUE_ROW, Conjunctions, Literals, Loop, Step, Thresholds

_FIRST_COIN = 2
_INPUTS_PER_STEP = 4000  # What a step gathers should stay in the cache.
_CHEAP_FILLING = 100  # Reading this many needless inputs is quicker than one more step.

# Memory is bounded by the words in a row, and does not grow with the number of samples.
_WORDS_IN_ALL, _FEWEST_WORDS, _MOST_WORDS = 1 << 23, 8, 1024
# Within that, short rows keep a run in the cache, and long ones spread the overhead of each step.
_CACHED_WORDS, _WORDS_PER_STEP, _SHORT_ROW = 1 << 18, 20_000, 64


class Tape:
    def __init__(self, steps: list[Step], levels: Indices, coins: int, outputs: Literals) -> None:
        self.coins = slice(_FIRST_COIN, _FIRST_COIN + coins)
        self.outputs = outputs
        self.size = len(levels)
        calls = sum(sum(map(len, step.rings)) if isinstance(step, Loop) else 1 for step in steps)
        wanted = max(_SHORT_ROW, max(_CACHED_WORDS, calls * _WORDS_PER_STEP) // self.size)
        self.words = min(wanted, max(_WORDS_IN_ALL // self.size, _FEWEST_WORDS), _MOST_WORDS)  # For one run.
        self.steps = steps
        self._levels = levels

    def memory(self, words: int, rails: int = 1) -> Bits:
        """Room for a run. The caller fills in the rows of `coins`."""
        values = np.empty((self.size, rails, words), np.uint64)
        values[TRUE_ROW], values[FALSE_ROW] = ONES, 0
        return values

    def run(self, values: Bits) -> None:
        for step in self.steps:
            step.run(values)

    def may_all_hold(self, values: Bits, first_step: int = 0) -> Bits:
        """Run, and give the samples in which no output is false."""
        for step in self.steps[first_step:]:
            step.run(values)
        return np.bitwise_and.reduce(self.outputs.read(values)[:, -1], axis=0)

    @functools.cached_property
    def readers(self) -> tuple[Indices, Indices]:
        """For each row, the first and the last step that read it. Reading the outputs is one step more."""
        first, last = np.full(self.size, len(self.steps)), np.full(self.size, -1)
        for number, rows in enumerate([*(step.inputs() for step in self.steps), self.outputs.rows]):
            first[rows], last[rows] = np.minimum(first[rows], number), number
        return first, last

    def times_due(self) -> Floats:
        """For each coin, the last level at which it can be tossed without delaying any output: a causal order."""
        due = np.full(self.size, math.inf)
        due[self.outputs.rows] = self._levels[self.outputs.rows]
        for step in reversed(self.steps):
            step.demand(due)
        return due[self.coins]


class Foresight:
    """Runs a tape with some coins unknown. The steps before the first that reads one need just one rail."""

    def __init__(self, tape: Tape, words: int) -> None:
        self._tape = tape
        self._known, self._open = tape.memory(words), tape.memory(words, rails=2)
        self.coins: Bits = self._known[tape.coins, 0]  # For the caller to fill in.
        self.hide(np.arange(len(self.coins)))

    def hide(self, coins: Indices) -> None:
        """Just these are unknown from now on: not surely true, but possibly."""
        tape, hidden = self._tape, coins + _FIRST_COIN
        first_readers, last_readers = tape.readers
        self._first_open = int(first_readers[hidden].min(initial=len(tape.steps)))
        known_rows = tape.steps[self._first_open].rows.start if self._first_open < len(tape.steps) else tape.size
        is_carried = last_readers[:known_rows] >= self._first_open
        is_carried[hidden] = False
        self._carried = np.flatnonzero(is_carried)
        self._open[hidden] = np.array([[0], [ONES]], np.uint64)

    def may_all_hold(self) -> Bits:
        for step in self._tape.steps[: self._first_open]:
            step.run(self._known)
        self._open[self._carried] = self._known.take(self._carried, axis=0)
        return self._tape.may_all_hold(self._open, self._first_open)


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
        self._row[self._first_coin :] = np.arange(coins) + _FIRST_COIN
        self._is_negated: Flags = np.zeros(size, bool)
        self._levels = [0] * (_FIRST_COIN + coins)  # Of each row so far.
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
        return Tape(steps, np.array(self._levels), self._coins, self._literals(np.array(outputs, np.intp)))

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
                    coin_of[node] = _FIRST_COIN + first_rows[choice]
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
        start = len(self._levels)
        # All get their rows before any input is looked up, since an input may come later.
        layers = {place: self._layer(place) for place in places}
        rings = [
            [step for place in ring for step in layers[place].steps(self._row)]
            for _, ring in itertools.groupby(places, lambda place: place.depth)
        ]
        nodes = [node for place in places for node in self._conjunctions[place]]
        is_negated = np.empty(len(nodes), bool)
        is_negated[self._row[nodes] - start] = self._is_negated[nodes]
        return Loop(slice(start, len(self._levels)), is_negated, rings)

    def _layer(self, place: _Place) -> _Layer:
        definitions = self._conjunctions[place]
        nodes = np.fromiter(definitions, np.intp)
        owners = np.repeat(np.arange(len(nodes)), np.fromiter(map(len, definitions.values()), np.intp))
        gates = np.fromiter(itertools.chain.from_iterable(definitions.values()), np.intp)
        is_negative = (gates < 0) ^ self._is_negated[abs(gates)] ^ self._is_negated[nodes[owners]]
        sides = [_Side.of(abs(gates[side]), owners[side], len(nodes)) for side in (~is_negative, is_negative)]
        order = np.lexsort([side.counts for side in sides])
        return _Layer(self._add_rows(nodes[order], place).start, order, *sides)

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
            rows = self._add_rows(np.array(nodes), place)
            yield Thresholds(rows, terms, amounts, np.array(sums), np.array(digits, bool))

    def _add_rows(self, nodes: Indices, place: _Place) -> slice:
        start = len(self._levels)
        self._row[nodes] = start + np.arange(len(nodes))
        self._levels += [place.level] * len(nodes)
        return slice(start, len(self._levels))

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
