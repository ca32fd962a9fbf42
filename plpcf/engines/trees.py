"""Very many marginals of a circuit that is mostly a tree.

A twig is a gate with one input, its stem, that may be anything. Its other inputs are independent of the stem, of the
evidence and of each other. So its probability follows from theirs in a few products, and the engines need only weigh
the core, on which the twigs grow.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALL, ALWAYS, ANY, LEAF, NEVER, Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines.rings import Element, Ring
from plpcf.engines.terms import Terms, terms_of


class _Twig(NamedTuple):
    stem: int
    terms: Terms


class Twigs:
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

        self._twigs: dict[int, _Twig] = {}
        core, needed = list[Gate](), set(map(abs, queries)) - {ALWAYS}
        for node in filter(needed.__contains__, reversed(self._lowest)):
            if self._nodes[node].kind == LEAF and self._lowest[node] >= self._unobserved:
                continue
            if twig := self._twig(node):
                self._twigs[node] = twig
                needed.update([abs(gate) for term in twig.terms for gate in term])
            else:
                core += [node, -node]
        self.core = Problem(circuit, evidence, core)
        self._needed = list(filter(needed.__contains__, self._lowest))

    def weigh(self, core_weights: list[Element], ring: Ring) -> list[Element]:
        """The weights of the whole problem, from those of the core. Nothing is subtracted, so no digits are lost."""
        evidence, *weights = core_weights
        if not evidence:
            return [evidence for _ in (ALWAYS, *self._problem.queries)]
        chances = {gate: weight / evidence for gate, weight in zip(self.core.queries, weights, strict=True)}
        chances |= {ALWAYS: 1, NEVER: 0}
        choices = self._problem.circuit.choices
        for node in self._needed:
            if node in self._twigs:
                chances[node], chances[-node] = _chances(self._twigs[node], chances)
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

    def _twig(self, node: int) -> _Twig | None:
        lowest, highest = self._lowest, self._highest
        if self._nodes[node].kind not in (ALL, ANY):
            return None
        terms = terms_of(self._problem.circuit, node)
        stem, *others = sorted([abs(gate) for term in terms for gate in term], key=lowest.__getitem__)
        reached = max(highest[stem], self._unobserved - 1)
        for other in others:
            if other != stem:
                if lowest[other] <= reached:
                    return None
                reached = highest[other]
        return _Twig(stem, terms)


def _chances(twig: _Twig, chances: dict[Gate, Element]) -> tuple[Element, Element]:
    """The probabilities that a twig holds and that it fails, by cases on its stem."""
    holds = fails = 0
    for case in (twig.stem, -twig.stem):
        all_fail = chances[case]
        for term in twig.terms:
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
