"""Very many marginals of a circuit that is mostly a tree.

A gate is pendant if it has one input, its parent, that may be anything, while its other inputs are independent of the
parent, of the evidence and of each other. So its probability follows from theirs in a few products, and the engines
need only weigh the core on which the trees of such gates hang.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALL, ALWAYS, ANY, LEAF, NEVER, Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines.rings import Element, Ring
from plpcf.engines.terms import Terms, terms_of

_QUERIES_PER_CORE_GATE = 4  # With fewer, the engines are left about as much to do.


class _Pendant(NamedTuple):
    parent: int
    terms: Terms


class PendantTrees:
    def __init__(self, problem: Problem) -> None:
        """The circuit must have no cycles."""
        circuit, evidence, queries = self._problem = problem
        self._nodes = circuit.nodes

        # Choices are ranked as a depth-first walk meets them. Then the parts of a tree have ranges that do not overlap.
        self._ranks: dict[int, int] = {}
        self._lowest: dict[int, int] = {ALWAYS: 0}
        self._highest: dict[int, int] = {ALWAYS: 0}
        self._walk(evidence)
        self._unobserved = len(self._ranks)  # No choice from this rank up is under the evidence.
        self._walk(queries)

        self.core: Problem | None = None  # None if it is too large to be worth having.
        self._pendants: dict[int, _Pendant] = {}
        core, needed = list[Gate](), set(map(abs, queries)) - {ALWAYS}
        for node in filter(needed.__contains__, reversed(self._lowest)):
            if self._nodes[node].kind == LEAF and self._lowest[node] >= self._unobserved:
                continue
            if pendant := self._pendant(node):
                self._pendants[node] = pendant
                needed.update([abs(gate) for term in pendant.terms for gate in term])
            else:
                core += [node, -node]
                if len(core) * _QUERIES_PER_CORE_GATE > len(queries):
                    return
        self.core = Problem(circuit, evidence, core)
        self._needed = list(filter(needed.__contains__, self._lowest))

    def weigh(self, core_weights: list[Element], ring: Ring) -> list[Element]:
        """The weights of the whole problem, from those of the core. Nothing is subtracted, so no digits are lost."""
        assert self.core
        evidence, *weights = core_weights
        if not evidence:
            return [evidence for _ in (ALWAYS, *self._problem.queries)]
        chances = {gate: weight / evidence for gate, weight in zip(self.core.queries, weights, strict=True)}
        chances |= {ALWAYS: 1, NEVER: 0}
        choices = self._problem.circuit.choices
        for node in self._needed:
            if node in self._pendants:
                chances[node], chances[-node] = _chances(self._pendants[node], chances)
            elif node not in chances:
                choice, value = self._nodes[node].inputs
                others = ring(choices[choice])
                chances[node] = others.pop(value)
                chances[-node] = sum(others)
        return [evidence, *(chances[query] * evidence for query in self._problem.queries)]

    def _walk(self, roots: Sequence[Gate]) -> None:
        """Find the range of the ranks under each node, inputs first."""
        check_time()
        nodes, ranks, lowest, highest = self._nodes, self._ranks, self._lowest, self._highest
        pending = sorted(map(abs, roots), reverse=True)
        while pending:
            node = pending.pop()
            if node in lowest:
                continue
            kind, inputs = nodes[node]
            if kind == LEAF:
                lowest[node] = highest[node] = ranks.setdefault(inputs[0], len(ranks))
                continue
            sources = list(map(abs, inputs))
            if missing := [source for source in sources if source not in lowest]:
                pending += [node, *sorted(missing, key=lambda source: (nodes[source].kind != LEAF, source))]
            else:
                lowest[node] = min([lowest[source] for source in sources])
                highest[node] = max([highest[source] for source in sources])

    def _pendant(self, node: int) -> _Pendant | None:
        lowest, highest = self._lowest, self._highest
        if self._nodes[node].kind not in (ALL, ANY):
            return None
        terms = terms_of(self._problem.circuit, node)
        parent, *others = sorted([abs(gate) for term in terms for gate in term], key=lowest.__getitem__)
        reached = max(highest[parent], self._unobserved - 1)
        for other in others:
            if other != parent:
                if lowest[other] <= reached:
                    return None
                reached = highest[other]
        return _Pendant(parent, terms)


def _chances(pendant: _Pendant, chances: dict[Gate, Element]) -> tuple[Element, Element]:
    """The probabilities that a pendant gate holds and that it fails, by cases on its parent."""
    holds = fails = 0
    for case in (pendant.parent, -pendant.parent):
        all_fail = chances[case]
        for term in pendant.terms:
            if -case in term:
                continue
            term_holds, all_fail = all_fail, 0
            for gate in term:
                if gate != case:
                    all_fail += term_holds * chances[-gate]
                    term_holds *= chances[gate]
            holds += term_holds
        fails += all_fail
    return holds, fails
