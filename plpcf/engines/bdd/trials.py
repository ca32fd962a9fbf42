"""Which orders to try for a problem's diagram, and with how many nodes. Each attempt learns from the earlier ones."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from plpcf.circuit.gates import Circuit
from plpcf.circuit.simplify import Reduction
from plpcf.engines.bdd.attempts import Attempt, Progress, Stalled, growing
from plpcf.engines.bdd.order import Order, depth_first_order, eager_order, past_added_choices, with_groups_together
from plpcf.engines.budgets import BLIND_SHARE, MODEST_NODES, QUICK_NODES, SETUP_PER_GATE, Effort
from plpcf.engines.forms import Form, Report, Trial

_NODES_PER_GATE = 600  # Enough for reachability, where it suits a diagram at all.
_CLOSE_BEHIND = 0.9  # An order that built fewer gates than this, next to the best order, gets no last try.
_WELL_BEGUN, _NEARLY_BUILT = 0.25, 0.75  # Shares of the gates.
_WORTH_A_RETRY = 1.2  # Times the nodes that did not suffice.


class DiagramTrials:
    def __init__(self, original: Circuit, simple: Reduction, capacity: int, effort: Effort, is_plain: bool) -> None:
        """`capacity` is the nodes that fit in memory. `is_plain` says that there are no markers and no switches."""
        self._original, self._simple = original, simple
        self._capacity, self._effort = capacity, effort
        self._size = len(simple.problem.circuit.nodes)
        self._orders: list[Order] = [eager_order if is_plain else past_added_choices, depth_first_order]
        self._last_tries = 2  # So many orders may get all the memory.
        self._stalls: dict[Order, list[Progress]] = defaultdict(list)

    def best_order(self, max_nodes: int) -> Iterator[Trial]:
        return self._trials(Attempt(max_nodes, self._orders[0]))

    def each_order(self, max_nodes: int, blind_nodes: int | None = None) -> Iterator[Trial]:
        return self._trials(*(Attempt(max_nodes, order, blind_nodes or max_nodes) for order in self._orders))

    def growing(self, max_nodes: int) -> Iterator[Trial]:
        return self._trials(*growing(max_nodes, self._orders))

    def race(self, choices: Sequence[int]) -> Iterator[Trial]:
        """Try an order of the original circuit's choices both ways, and the best so far. The furthest then leads."""
        rival = self._orders[0]
        both_ways = self._following(choices), self._following(choices[::-1])
        yield from self._trials(*(Attempt(QUICK_NODES, order) for order in (*both_ways, rival)))
        given = max(both_ways, key=self._share_built)
        if self._share_built(given) < self._share_built(rival):
            self._orders.append(given)
            return
        self._orders, self._last_tries = [given, rival], 1
        yield from self.best_order(MODEST_NODES)

    def for_reachability(self) -> Iterator[Trial]:
        """Room for all the nodes takes a tenth of a second to set up, so it is made only once a part of it is full."""
        order, part = self._orders[0], self._capacity // BLIND_SHARE
        nodes = min(max(QUICK_NODES, _NODES_PER_GATE * self._size), part)
        yield from self._trials(Attempt(nodes, order, blind_nodes=MODEST_NODES))
        if self._failed_nodes(order) == part:
            yield from self._trials(Attempt(self._capacity, order, blind_nodes=part))

    def if_promising(self) -> Iterator[Trial]:
        """All the memory takes many seconds to fill, so it goes only to a diagram that has got far or is on course."""
        circuit, limit = self._simple.problem.circuit, self._capacity
        shares = {order: self._share_built(order) for order in self._orders if not self._is_stuck(order)}
        ranking = sorted(shares, key=shares.__getitem__, reverse=True)
        for rank, order in enumerate(ranking[: self._last_tries]):
            share = shares[order]
            if rank == 0 and share >= _NEARLY_BUILT and not (circuit.cycles or circuit.thresholds):
                yield from self._trials(Attempt(limit, order))
            elif share >= max(_CLOSE_BEHIND * max(shares.values()), MODEST_NODES / limit):
                blind_nodes = limit // BLIND_SHARE if share >= _WELL_BEGUN else MODEST_NODES
                yield from self._trials(Attempt(limit, order, blind_nodes))

    def _following(self, choices: Sequence[int]) -> Order:
        own = {source.choice: number for number, source in enumerate(self._simple.sources)}
        return lambda circuit, roots: with_groups_together(circuit, [own[choice] for choice in choices])

    def _trials(self, *attempts: Attempt) -> Iterator[Trial]:
        for attempt in attempts:
            budget = int(min(attempt.max_nodes, self._capacity, self._effort.left - SETUP_PER_GATE * self._size))
            if budget > _WORTH_A_RETRY * self._failed_nodes(attempt.order):
                yield Trial("bdd", functools.partial(self._compile, attempt._replace(max_nodes=budget)))

    def _compile(self, attempt: Attempt, report: Report) -> Form:
        from plpcf.engines.bdd.compiler import compile_diagram

        try:
            return compile_diagram(self._original, self._simple, attempt, self._capacity, report)
        except Stalled as stalled:
            self._stalls[attempt.order].append(stalled.progress)
            self._effort.left -= stalled.progress.nodes + SETUP_PER_GATE * self._size
            raise

    def _failed_nodes(self, order: Order) -> int:
        return max((stall.nodes for stall in self._stalls[order]), default=0)

    def _share_built(self, order: Order) -> float:
        circuit, evidence, queries = self._simple.problem
        stalls = self._stalls[order]
        return stalls[-1].gates / len(circuit.cone([*evidence, *queries])) if stalls else 0

    def _is_stuck(self, order: Order) -> bool:
        """Whether there was no attempt, or the last built no more gates than the one before, as within a cycle."""
        stalls = self._stalls[order]
        return not stalls or (len(stalls) > 1 and stalls[-1].gates <= stalls[-2].gates)
