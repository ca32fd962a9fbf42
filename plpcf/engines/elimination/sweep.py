"""A circuit as one chain of variables, each of which holds all the gates that are still to be read.

Few gates share noise in a Markov chain with sparse rows, so nothing shows that they are the values of one variable. But
few of their joint states can occur, and a table has only those. This is the forward algorithm of hidden Markov models.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping

from plpcf.base.graphs import components
from plpcf.circuit.gates import Gate
from plpcf.engines.elimination.groups import Family
from plpcf.engines.forms import TooLarge
from plpcf.engines.terms import Conjunction, Terms

_WIDEST = 1000  # Gates that one stage hands to the next.


class Frontiers:
    """A choice is made one stage after the gates that guard it. Any other gate is derived as soon as it can be."""

    def __init__(
        self, terms: Mapping[int, Terms], choice_of: Mapping[int, int], public: set[int], unused: Iterator[int]
    ) -> None:
        """No term may read two choices that are not `public`. `unused` gives numbers for new gates."""
        self._unused = unused
        self._rows: dict[int, dict[int, Terms]] = defaultdict(dict)  # For each choice, the gates that read it.
        self._derived: dict[int, Terms] = {}
        self._choice_behind: dict[int, int] = {}  # Of each of the rows' gates.
        private = {leaf: choice for leaf, choice in choice_of.items() if choice not in public}
        for node, own in terms.items():
            if own:
                self._derived[node] = [self._without_noise(term, private) for term in own]
            elif node not in private:
                self._add_row(choice_of[node], node, (node,))
        self._stages = self._staged()

    def families(self) -> Iterator[Family]:
        """One at a time, since most circuits soon turn out to have too many states."""
        last_needed: dict[int, int] = defaultdict(int)  # The last stage that must hold each gate.
        last_reader: dict[int, int] = defaultdict(int)
        units: dict[int, list[int]] = defaultdict(list)
        for unit, stage in self._stages.items():
            units[stage].append(unit)
            for node in self._reads(unit):
                # A derived gate reads its own stage, and a row the one before.
                last_needed[node] = max(last_needed[node], stage if unit > 0 else stage - 1)
                last_reader[node] = max(last_reader[node], stage)
        before: dict[int, int] = {}  # For each gate that is still to be read, its copy in the previous stage.
        for stage in range(len(units)):
            family = Family({}, {}, {stage - 1: list(before.values())} if before else {})
            now = {node: next(self._unused) for node in before if last_needed[node] >= stage}
            family.gates.update({copy: [(before[node],)] for node, copy in now.items()})
            for unit in units[stage]:
                if unit > 0:
                    family.derived[unit] = _renamed(self._derived[unit], now)
                else:
                    family.gates.update({node: _renamed(own, before) for node, own in self._rows[~unit].items()})
            yield family
            made = [node for unit in units[stage] for node in ([unit] if unit > 0 else self._rows[~unit])]
            before = {node: now.get(node, node) for node in (*now, *made) if last_reader[node] > stage}
            if len(before) > _WIDEST:
                raise TooLarge(f"a stage has more than {_WIDEST} gates")

    def _without_noise(self, term: Conjunction, private: Mapping[int, int]) -> Conjunction:
        """A term that reads a choice becomes a gate of its own."""
        choice = next((private[abs(gate)] for gate in term if abs(gate) in private), None)
        if choice is None:
            return term
        node = next(self._unused)
        self._add_row(choice, node, term)
        return (node,)

    def _add_row(self, choice: int, node: int, term: Conjunction) -> None:
        self._rows[choice][node] = [term]
        self._choice_behind[node] = choice

    def _reads(self, unit: int) -> set[int]:
        """The gates that a unit reads. A unit is a derived gate, or `~choice` for all the rows of a choice."""
        own = [self._derived[unit]] if unit > 0 else self._rows[~unit].values()
        nodes = {abs(gate) for terms in own for term in terms for gate in term}
        made = {node for node in nodes if node in self._derived or node in self._choice_behind}
        return made if unit > 0 else {node for node in made if [(node,)] != self._rows[~unit].get(node)}

    def _staged(self) -> dict[int, int]:
        """The stage of each unit, inputs first."""

        def sources(unit: int) -> set[int]:
            return {~self._choice_behind[node] if node in self._choice_behind else node for node in self._reads(unit)}

        stages: dict[int, int] = {}
        for unit, *others in components(itertools.chain(self._derived, (~choice for choice in self._rows)), sources):
            earlier = sources(unit)
            if others or unit in earlier:
                raise TooLarge("a choice is guarded by its own outcome")
            latest = max(map(stages.__getitem__, earlier), default=-1)
            stages[unit] = latest if unit > 0 else latest + 1
        return stages


def _renamed(terms: Terms, copies: Mapping[int, int]) -> Terms:
    def renamed(gate: Gate) -> Gate:
        node = copies.get(abs(gate), abs(gate))
        return node if gate > 0 else -node

    return [tuple(map(renamed, term)) for term in terms]
