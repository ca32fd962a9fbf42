"""A partition of a circuit's gates into the variables of a network. Each group is named by one member, its leader."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from plpcf.base.graphs import components
from plpcf.circuit.gates import Circuit
from plpcf.engines.terms import Conjunction, Terms

WORLDS = 4  # A family may have this many gates for each value of a choice.
MANY_PARENTS = 10
_FEW_VALUES = 4
_LARGEST_JOINED = 64  # Gates.
_MOST_PARENTS_COMPARED = 40


class Family(NamedTuple):
    gates: dict[int, Terms]  # Functions of the inputs, and of choices that no other family reads.
    derived: dict[int, Terms]  # Functions of this family's earlier gates.
    inputs: dict[int, list[int]]  # For each parent family, the gates that it reads.


class Groups:
    """The gates that share a private choice are one group, and so are the leaves of a public choice."""

    def __init__(self, circuit: Circuit, terms: dict[int, Terms], choice_of: dict[int, int], public: set[int]) -> None:
        """`choice_of` has the choice of each leaf. A choice that would overfill a group is added to `public`."""
        self._terms = terms
        self._derived: set[int] = set()
        self.leader = {node: node for node in terms if node not in choice_of}
        self._members = {node: [node] for node in self.leader}
        self._known_parents: dict[int, set[int]] = {}
        self._users: dict[int, list[int]] = defaultdict(list)  # Of each choice.
        for node, own in terms.items():
            for choice in {choice_of[leaf] for term in own for gate in term if (leaf := abs(gate)) in choice_of}:
                self._users[choice].append(node)

        for choice, users in self._users.items():
            if len(users) > 1 and choice not in public:
                leaders = sorted({self.leader[node] for node in users})
                room = WORLDS * max(_FEW_VALUES, len(circuit.choices[choice]))
                if len(leaders) > 1 and self._size(leaders) > room:
                    public.add(choice)
                else:
                    self._merge(*leaders)
        first_leaf: dict[int, int] = {}
        for node in terms:
            if choice_of.get(node) in public:
                self.leader[node] = first_leaf.setdefault(choice_of[node], node)
                self._members.setdefault(self.leader[node], []).append(node)
        self._sort()

    def read_by(self, terms: Iterable[Conjunction]) -> set[int]:
        """The groups that these terms read."""
        leader = self.leader
        return {leader[node] for term in terms for gate in term if (node := abs(gate)) in leader}

    def on_cycles(self) -> set[int]:
        return {leader for part in self._order for leader in part if len(part) > 1 or leader in self._parents(leader)}

    def shared_within(self, leaders: set[int]) -> set[int]:
        """The choices that hold these groups together."""
        return {choice for choice, users in self._users.items() if len(users) > 1 and self.leader[users[0]] in leaders}

    def tidy(self) -> bool:
        """Reunite the values of a variable that share no noise, as with certain rows. Says whether it did."""
        count = len(self._members)
        for (leader,) in self._order:
            if len(self._parents(leader)) > 1:
                self._join_alternatives(leader)
            parents = self._parents(leader)
            if len(parents) == 1 and self._is_certain(leader):
                self._derive(leader, *parents)
        if len(self._members) == count:
            return False
        self._sort()
        return True

    def join_siblings(self) -> None:
        """Where every choice is public, the values of one variable are the gates that have the same parents."""
        first_with: dict[frozenset[int], int] = {}
        for (leader,) in self._order:
            parents = frozenset(self._parents(leader))
            if len(parents) == 1:
                self._derive(leader, *parents)
            elif parents and first_with.setdefault(parents, leader) != leader:
                self._merge(first_with[parents], leader)
        self._sort()

    def families(self) -> list[Family]:
        """Parents first. There must be no cycles."""
        numbers = {leader: position for position, (leader,) in enumerate(self._order)}
        found = []
        for leader in numbers:
            family = Family({}, {}, defaultdict(list))
            for node in self._members[leader]:
                own = family.derived if node in self._derived else family.gates
                own[node] = self._terms[node] or [(node,)]  # A leaf is its own one term.
            read = {abs(gate) for term in self._own_terms(leader) for gate in term}
            for node in sorted(self.leader.keys() & read):
                family.inputs[numbers[self.leader[node]]].append(node)
            found.append(family)
        return found

    def _sort(self) -> None:
        self._order = list(components(sorted(self._members), self._parents))

    def _join_alternatives(self, child: int) -> None:
        """Two parents are parts of one variable if no row reads both, and they are different rows of one table."""
        rows = [self.read_by([term]) for term in self._own_terms(child)]
        parents = sorted(set().union(*rows))
        if len(parents) > _MOST_PARENTS_COMPARED:
            return
        for one, other in itertools.permutations(parents, 2):
            if one not in self._members or other not in self._members:
                continue
            if not any(one in row and other in row for row in rows) and self._continues_table(one, other):
                self._merge(one, other)

    def _continues_table(self, one: int, other: int) -> bool:
        inputs = self._parents(other)
        if not inputs or not inputs <= self._parents(one) or self._size([one, other]) > _LARGEST_JOINED:
            return False
        return self._guards(one).isdisjoint(self._guards(other))

    def _is_certain(self, leader: int) -> bool:
        """Whether a group reads no private choice."""
        return all(abs(gate) in self.leader for term in self._own_terms(leader) for gate in term)

    def _own_terms(self, leader: int) -> Terms:
        return [term for node in self._members[leader] if node not in self._derived for term in self._terms[node]]

    def _parents(self, leader: int) -> set[int]:
        if leader not in self._known_parents:
            self._known_parents[leader] = self.read_by(self._own_terms(leader))
        return self._known_parents[leader]

    def _guards(self, leader: int) -> set[Conjunction]:
        return {tuple(gate for gate in term if abs(gate) in self.leader) for term in self._own_terms(leader)}

    def _size(self, leaders: Iterable[int]) -> int:
        return sum(len(self._members[leader]) for leader in leaders)

    def _derive(self, leader: int, parent: int) -> None:
        self._derived.update(self._members[leader])
        self._merge(parent, leader)

    def _merge(self, first: int, *others: int) -> None:
        for other in others:
            self.leader.update(dict.fromkeys(self._members[other], first))
            self._members[first] += self._members.pop(other)
            self._known_parents.clear()
