"""Recovering a Bayesian network from a circuit.

Eliminating single gates fails on networks, because the atoms of one many-valued variable look unrelated. So the gates
that share noise, such as a variable's values in every world, become one family, and the noise is summed out into one
table. Any grouping without a cycle gives the right answer; a good one keeps the tables small.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from plpcf.base.graphs import components
from plpcf.circuit.gates import ALL, ALWAYS, LEAF, Circuit, Gate
from plpcf.circuit.simplify import Problem

Terms = list[tuple[Gate, ...]]  # A disjunction of conjunctions.

_WORLDS = 4  # A family may have this many gates for each value of a choice.
_FEW_PARENTS, _MANY_PARENTS = 4, 10


class Family(NamedTuple):
    gates: dict[int, Terms]  # Functions of the inputs, and of choices that no other family reads.
    derived: dict[int, Terms]  # Functions of this family's earlier gates.
    inputs: dict[int, list[int]]  # For each parent family, the gates that it reads.


def groupings(problem: Problem) -> Iterator[list[Family]]:
    """The ways to group the gates that are worth trying, the most promising first."""
    circuit, roots = problem.circuit, [*problem.evidence, *problem.queries]
    terms = _terms(circuit, roots)
    choice_of = {node: inputs[0] for node, (kind, inputs) in enumerate(circuit.nodes) if kind == LEAF}
    if _is_noise_named(terms, choice_of):
        groups = _Groups(circuit, terms, choice_of, set(choice_of.values()))
        groups.join_siblings()
        if groups.tidy() and groups.on_cycles():
            groups = _Groups(circuit, terms, choice_of, set(choice_of.values()))
            groups.join_siblings()
        yield groups.families()
    public = _public_choices(terms, roots, choice_of)
    groups = _Groups(circuit, terms, choice_of, public)
    if _split_wide_gates(terms, groups, len(circuit.nodes)):
        groups = _Groups(circuit, terms, choice_of, public)
    while cyclic := groups.on_cycles():
        public.update(
            choice for choice, users in groups.users.items() if len(users) > 1 and groups.leader[users[0]] in cyclic
        )
        groups = _Groups(circuit, terms, choice_of, public)
    if groups.tidy() and groups.on_cycles():
        groups = _Groups(circuit, terms, choice_of, public)
    yield groups.families()


def _is_noise_named(terms: dict[int, Terms], choice_of: dict[int, int]) -> bool:
    """Whether most rows read no choice themselves, as when all the rows of a table share one threshold."""
    rows = [term for found in terms.values() for term in found if len(term) > 1]
    return 2 * sum(choice_of.keys().isdisjoint(map(abs, row)) for row in rows) > len(rows)


def _terms(circuit: Circuit, roots: list[Gate]) -> dict[int, Terms]:
    nodes, terms = circuit.nodes, dict[int, Terms]()
    pending = [abs(root) for root in roots if abs(root) != ALWAYS]
    while pending:
        node = pending.pop()
        if node not in terms:
            kind, inputs = nodes[node]
            if kind == LEAF:
                terms[node] = []
                continue
            terms[node] = (
                [inputs]
                if kind == ALL
                else [nodes[gate][1] if gate > 0 and nodes[gate][0] == ALL else (gate,) for gate in inputs]
            )
            pending += [abs(gate) for term in terms[node] for gate in term]
    return dict(sorted(terms.items()))


def _public_choices(terms: dict[int, Terms], roots: list[Gate], choice_of: dict[int, int]) -> set[int]:
    """The choices that are variables of the network. A conjunction keeps at most one, the least used, as its noise."""
    conjunctions = [
        [node for gate in term if (node := abs(gate)) in choice_of] for found in terms.values() for term in found
    ]
    uses: dict[int, int] = defaultdict(int)
    for leaf, count in Counter(itertools.chain.from_iterable(conjunctions)).items():
        uses[choice_of[leaf]] = max(uses[choice_of[leaf]], count)
    public = {choice_of[abs(root)] for root in roots if abs(root) in choice_of}
    public.update(choice for choice, count in uses.items() if count > 2 * _WORLDS)
    for leaves in conjunctions:
        if len(leaves) > 1 and len(private := {choice_of[leaf] for leaf in leaves} - public) > 1:
            public |= private - {min(private, key=lambda choice: (uses[choice], -choice))}
    return public


def _split_wide_gates(terms: dict[int, Terms], groups: _Groups, unused: int) -> bool:
    """Turn each gate with many unrelated parents, such as a noisy or, into a chain. Says whether there was one."""
    numbers, count = itertools.count(unused), len(terms)

    def new_gate(definition: Terms) -> Gate:
        terms[node := next(numbers)] = definition
        return node

    def narrowed(term: tuple[Gate, ...]) -> tuple[Gate, ...]:
        if len(term) <= _MANY_PARENTS:
            return term
        so_far, *others = sorted(term, key=lambda gate: groups.leader.get(abs(gate), abs(gate)))
        for gate in others:
            so_far = new_gate([(so_far, gate)])
        return (so_far,)

    for node, found in list(terms.items()):
        width = len(groups.read_by(found))
        if width > _FEW_PARENTS and width > 1 + max(map(len, found)):
            first, *others = map(narrowed, sorted(found, key=lambda term: max(groups.read_by([term]), default=0)))
            terms[node] = [first]
            for term in others:
                terms[node] = [(new_gate(terms[node]),), term]
        elif width > _MANY_PARENTS:
            terms[node] = [narrowed(term) for term in found]
    return len(terms) > count


class _Groups:
    """A partition of the gates and of public choices' leaves. A choice that would overfill a group goes public."""

    def __init__(self, circuit: Circuit, terms: dict[int, Terms], choice_of: dict[int, int], public: set[int]) -> None:
        self._terms = terms
        self._derived: dict[int, None] = {}
        self.leader = {node: node for node in terms if node not in choice_of}
        self._members = {node: [node] for node in self.leader}
        self.users: dict[int, list[int]] = defaultdict(list)
        for node, found in terms.items():
            for choice in {choice_of[leaf] for term in found for gate in term if (leaf := abs(gate)) in choice_of}:
                self.users[choice].append(node)
        for choice, users in self.users.items():
            if len(users) > 1 and choice not in public and len(leaders := {self.leader[node] for node in users}) > 1:
                if self._size(leaders) > _WORLDS * max(4, len(circuit.choices[choice])):
                    public.add(choice)
                else:
                    self._merge(*sorted(leaders))
        first_leaf: dict[int, int] = {}
        for node in terms:
            if choice_of.get(node) in public:
                self.leader[node] = first_leaf.setdefault(choice_of[node], node)
                self._members.setdefault(self.leader[node], []).append(node)
        self._order = list(components(sorted(self._members), self._parents))

    def read_by(self, terms: Iterable[tuple[Gate, ...]]) -> set[int]:
        leader = self.leader
        return {leader[node] for term in terms for gate in term if (node := abs(gate)) in leader}

    def on_cycles(self) -> set[int]:
        return {leader for part in self._order for leader in part if len(part) > 1 or leader in self._parents(leader)}

    def tidy(self) -> bool:
        """Reunite the values of a variable that share no noise, as with certain rows. Says whether it did."""
        count = len(self._members)
        for (leader,) in self._order:
            if len(self._parents(leader)) > 1:
                self._join_alternatives(leader)
            is_certain = all(abs(gate) in self.leader for term in self._own_terms(leader) for gate in term)
            if is_certain and len(parents := self._parents(leader)) == 1:
                self._derive(leader, *parents)
        if len(self._members) < count:
            self._order = list(components(sorted(self._members), self._parents))
        return len(self._members) < count

    def join_siblings(self) -> None:
        """Where every choice is public, the values of one variable are the gates that have the same parents."""
        first_with: dict[frozenset[int], int] = {}
        for (leader,) in self._order:
            parents = frozenset(self._parents(leader))
            if len(parents) == 1:
                self._derive(leader, *parents)
            elif parents and first_with.setdefault(parents, leader) != leader:
                self._merge(first_with[parents], leader)
        self._order = list(components(sorted(self._members), self._parents))

    def families(self) -> list[Family]:
        number = {leader: position for position, (leader,) in enumerate(self._order)}
        found = []
        for leader in number:
            members, inputs = self._members[leader], defaultdict(list)
            for node in sorted(
                {node for term in self._own_terms(leader) for gate in term if (node := abs(gate)) in self.leader}
            ):
                inputs[number[self.leader[node]]].append(node)
            gates = {node: self._terms[node] or [(node,)] for node in members if node not in self._derived}
            found.append(Family(gates, {node: self._terms[node] for node in members if node in self._derived}, inputs))
        return found

    def _join_alternatives(self, child: int) -> None:
        """Two parents are parts of one variable if no row reads both, and they are different rows of one table."""
        rows = [self.read_by([term]) for term in self._own_terms(child)]
        parents = sorted(set().union(*rows))
        for one, other in itertools.permutations(parents, 2) if len(parents) <= 4 * _MANY_PARENTS else ():
            if one in self._members and other in self._members and not any(one in row and other in row for row in rows):
                inputs = self._parents(other)
                is_small = self._size({one, other}) <= _WORLDS * _WORLDS * _WORLDS
                if (
                    inputs
                    and inputs <= self._parents(one)
                    and is_small
                    and self._guards(one).isdisjoint(self._guards(other))
                ):
                    self._merge(one, other)

    def _own_terms(self, leader: int) -> Terms:
        return [term for node in self._members[leader] if node not in self._derived for term in self._terms[node]]

    def _parents(self, leader: int) -> set[int]:
        return self.read_by(self._own_terms(leader))

    def _guards(self, leader: int) -> set[tuple[Gate, ...]]:
        return {tuple(gate for gate in term if abs(gate) in self.leader) for term in self._own_terms(leader)}

    def _size(self, leaders: set[int]) -> int:
        return sum(len(self._members[leader]) for leader in leaders)

    def _derive(self, leader: int, parent: int) -> None:
        self._derived.update(dict.fromkeys(self._members[leader]))
        self._merge(parent, leader)

    def _merge(self, first: int, *others: int) -> None:
        for other in others:
            self.leader.update(dict.fromkeys(self._members[other], first))
            self._members[first] += self._members.pop(other)
