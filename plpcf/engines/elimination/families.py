"""Recovering a Bayesian network from a circuit.

Eliminating single gates fails on networks, because the atoms of one many-valued variable look unrelated. So the gates
that share noise, such as a variable's values in every world, become one family, and the noise is summed out into one
table. A choice is private if it is such noise, and public if it is a variable of the network itself. Any grouping
without a cycle gives the right answer; a good one keeps the tables small.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from plpcf.circuit.gates import LEAF, Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines.elimination.groups import MANY_PARENTS, WORLDS, Family, Groups
from plpcf.engines.terms import Conjunction, Terms, definitions

_FEW_PARENTS = 4


def groupings(problem: Problem) -> Iterator[list[Family]]:
    """The ways to group the gates that are worth trying, the most promising first. In each, parents come first."""
    grouper = _Grouper(problem)
    if grouper.is_noise_named():
        yield grouper.by_parents()
    yield grouper.by_noise()


def sweep(problem: Problem) -> Iterator[Family]:
    """The last resort, which may raise `TooLarge` at any family."""
    return _Grouper(problem).by_stages()


class _Grouper:
    def __init__(self, problem: Problem) -> None:
        self._circuit = problem.circuit
        self._roots = [*problem.evidence, *problem.queries]
        self._terms = definitions(problem.circuit, self._roots)
        self._choice_of = {node: inputs[0] for node, (kind, inputs) in enumerate(self._circuit.nodes) if kind == LEAF}
        self._unused = itertools.count(len(self._circuit.nodes))

    def is_noise_named(self) -> bool:
        """Whether most rows read no choice themselves, as when all the rows of a table share one threshold."""
        rows = [term for terms in self._terms.values() for term in terms if len(term) > 1]
        without_choice = sum(self._choice_of.keys().isdisjoint(map(abs, row)) for row in rows)
        return 2 * without_choice > len(rows)

    def by_parents(self) -> list[Family]:
        """Every choice is public, and a variable is the gates that have the same parents."""

        def siblings() -> Groups:
            groups = self._groups(set(self._choice_of.values()))
            groups.join_siblings()
            return groups

        groups = siblings()
        if groups.tidy() and groups.on_cycles():
            groups = siblings()
        return groups.families()

    def by_noise(self) -> list[Family]:
        """A variable is the gates that share a private choice."""
        public = self._public_choices()
        groups = self._groups(public)
        if self._split_wide_gates(groups):
            groups = self._groups(public)
        while cyclic := groups.on_cycles():
            public |= groups.shared_within(cyclic)
            groups = self._groups(public)
        if groups.tidy() and groups.on_cycles():
            groups = self._groups(public)
        return groups.families()

    def by_stages(self) -> Iterator[Family]:
        from plpcf.engines.elimination.sweep import Frontiers

        public = self._public_choices(most_uses=math.inf)
        return Frontiers(self._terms, self._choice_of, public, self._unused).families()

    def _groups(self, public: set[int]) -> Groups:
        return Groups(self._circuit, self._terms, self._choice_of, public)

    def _public_choices(self, most_uses: float = 2 * WORLDS) -> set[int]:
        """Those that are asked about or much used. A conjunction keeps at most one, the least used, as its noise."""
        choice_of = self._choice_of
        leaves_by_term = [
            [node for gate in term if (node := abs(gate)) in choice_of]
            for terms in self._terms.values()
            for term in terms
        ]
        uses: dict[int, int] = defaultdict(int)  # Of each choice's most used leaf.
        for leaf, count in Counter(itertools.chain.from_iterable(leaves_by_term)).items():
            uses[choice_of[leaf]] = max(uses[choice_of[leaf]], count)
        public = {choice_of[abs(root)] for root in self._roots if abs(root) in choice_of}
        public.update(choice for choice, count in uses.items() if count > most_uses)
        for leaves in leaves_by_term:
            if len(leaves) > 1 and len(private := {choice_of[leaf] for leaf in leaves} - public) > 1:
                noise = min(private, key=lambda choice: (uses[choice], -choice))
                public |= private - {noise}
        return public

    def _split_wide_gates(self, groups: Groups) -> bool:
        """Turn each gate with many unrelated parents, such as a noisy or, into a chain. Says whether there was one."""
        count = len(self._terms)
        for node, terms in list(self._terms.items()):
            width = len(groups.read_by(terms))
            if width > _FEW_PARENTS and width > 1 + max(map(len, terms)):
                ordered = sorted(terms, key=lambda term: max(groups.read_by([term]), default=0))
                first, *others = [self._narrowed(term, groups) for term in ordered]
                so_far = [first]
                for term in others:
                    so_far = [(self._new_gate(so_far),), term]
                self._terms[node] = so_far
            elif width > MANY_PARENTS:
                self._terms[node] = [self._narrowed(term, groups) for term in terms]
        return len(self._terms) > count

    def _narrowed(self, term: Conjunction, groups: Groups) -> Conjunction:
        """A long conjunction as a chain of short ones."""
        if len(term) <= MANY_PARENTS:
            return term
        so_far, *others = sorted(term, key=lambda gate: groups.leader.get(abs(gate), abs(gate)))
        for gate in others:
            so_far = self._new_gate([(so_far, gate)])
        return (so_far,)

    def _new_gate(self, terms: Terms) -> Gate:
        node = next(self._unused)
        self._terms[node] = terms
        return node
