"""Which gates plainly cannot hold together. This settles nearly every pair of rows in a table, with no inference."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeAlias

from plpcf.circuit.gates import ALL, ALWAYS, ANY, LEAF, Circuit, Gate

# For some groups of gates that exclude one another, the member that holds.
Facts: TypeAlias = dict[Hashable, Gate]

_MAX_IMPLIED = 200  # Gates to follow from one gate. A body's own goals come first.


class Exclusions:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._groups: dict[Gate, list[Hashable]] = defaultdict(list)

    def add(self, gates: Iterable[Gate]) -> None:
        """Take it that at most one of these gates holds."""
        group = frozenset(gate for gate in gates if abs(gate) != ALWAYS)
        for gate in group:
            if group not in self._groups[gate]:
                self._groups[gate].append(group)

    def facts(self, gate: Gate) -> Facts:
        """What follows from a gate."""
        found: Facts = {}
        implied = [gate]
        for each in itertools.islice(implied, _MAX_IMPLIED):
            found[abs(each)] = each
            kind, inputs = self._circuit.nodes[abs(each)]
            if kind == LEAF and each > 0:
                found["choice", inputs[0]] = each
            if each in self._groups:
                found.update(dict.fromkeys(self._groups[each], each))
            elif kind == (ALL if each > 0 else ANY):
                implied += [part if each > 0 else -part for part in inputs]
        return found

    def doubtful(self, gates: list[Gate]) -> Iterator[list[int]]:
        """Groups of positions. Two gates that share no group cannot both hold."""
        facts = [self.facts(gate) for gate in gates]
        pending, seen = [tuple(range(len(gates)))], set()
        while pending:
            group = pending.pop()
            if len(group) < 2 or group in seen:
                continue
            seen.add(group)
            if (topic := _most_telling([facts[at] for at in group])) is None:
                yield list(group)
                continue
            for member in {facts[at][topic] for at in group if topic in facts[at]}:
                pending.append(tuple(at for at in group if facts[at].get(topic, member) == member))


def clash(some: Mapping[Hashable, Gate], others: Mapping[Hashable, Gate]) -> bool:
    return any(others.get(topic, member) != member for topic, member in some.items())


def _most_telling(facts: list[Facts]) -> Hashable | None:
    """Of the topics on which the facts disagree, the one that most of them speak of."""
    mentions = Counter(topic for each in facts for topic in each)
    members = Counter(topic for topic, _ in {pair for each in facts for pair in each.items()})
    return max((topic for topic in mentions if members[topic] > 1), key=mentions.__getitem__, default=None)
