"""The choice of engine. Each is tried under a budget, from the cheapest attempt up.

Budgets are counted in the nodes of a diagram, of which about three million are made in a second. So whether a model is
answered does not depend on the machine, or on what else it is doing.
"""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, TypeVar

from plpcf.base.errors import LimitError, OutOfTime
from plpcf.base.interpreter import without_pyparsing
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.circuit.lowering import lower
from plpcf.circuit.simplify import Problem, Reduction, reduction
from plpcf.engines.bdd.attempts import Attempt, Progress, Stalled, both_orders, capacity, growing
from plpcf.engines.branching import ONE, ZERO, Branching
from plpcf.engines.forms import BranchingForm, Form, Report, TooLarge
from plpcf.engines.shapes import cannot_grow, early_part, has_wide_gate

Result = TypeVar("Result")

_NAMED = ("bdd", "elimination", "sdd", "ddnnf")
_APART = "one query at a time"

_SMALL_CIRCUIT = 1_500  # Gates.
_QUICK_NODES = 50_000  # These take less time than NumPy takes to load.
_MODEST_NODES = 1_000_000
_MANY_NODES = 6_000_000
_NODES_PER_GATE = 600  # Enough for reachability, where it suits a diagram at all.
_BLIND_SHARE = 5  # Up to this part of the memory, a diagram is tried unless it is far from fitting.
_CLOSE_BEHIND = 0.9  # An order that built fewer gates than this, next to the other order, gets no such try.
_WELL_BEGUN, _NEARLY_BUILT = 0.25, 0.75  # Shares of the gates.
_WORTH_A_RETRY = 1.2  # Times the nodes that did not suffice.

# What other work costs, in nodes.
_ENTRIES_PER_NODE = 50
_SETUP_PER_GATE = 40  # To order a diagram's choices, or to plan an elimination.
_NODES_PER_LOWERED_GATE = 10

_DENSE_CYCLE = 20  # A cycle that is spelt out in more gates than this for each of its own has no small tables.
_LARGE_CIRCUIT = 25_000  # Gates. To fail on more than these takes too long, so a part of them is tried first.
_PART_OF_LARGE, _LARGEST_PART = 10, 6_000


class Trial(Generic[Result]):
    def __init__(self, engine: str, run: Callable[[Report], Result]) -> None:
        self.engine, self.run = engine, run


class Job(ABC, Generic[Result]):
    """What is wanted of a problem."""

    suits_problog = False

    def __init__(self, options: Options, free: Container[int] = ()) -> None:
        self.options, self.free = options, free
        self.may_choose = options.engine not in _NAMED

    @abstractmethod
    def finish(self, form: Form) -> Result: ...

    @abstractmethod
    def join(self, parts: Mapping[Gate, Result], queries: list[Gate]) -> Result:
        """The result for all the queries, from that for each."""

    def shortcuts(self, simple: Problem, effort: float) -> Iterator[Trial[Result]]:
        """Ways to the result that pass through no form of the whole problem."""
        return iter(())

    def solve(self, problem: Problem, effort: float) -> Result:
        with stage("simplify") as report:
            simple = reduction(problem, free=self.free)
            circuit, evidence, queries = simple.problem
            report(f"{len(circuit.nodes) - 2} gates, {len(circuit.choices)} choices")
        if NEVER in evidence or not circuit.choices:
            roots = [ZERO if NEVER in (*evidence, query) else ONE for query in (ALWAYS, *queries)]
            return self.finish(BranchingForm(problem.circuit, Branching(), roots))
        reasons = {}
        for trial in _Portfolio(self, problem, simple, effort).trials():
            with stage(f"engine {trial.engine}") as report:
                try:
                    return trial.run(report)
                except TooLarge as reason:
                    reasons[trial.engine] = str(reason)
                    report(f"gave up: {reason}")
        raise TooLarge(reasons.get(_APART) or "; ".join(reasons.values()) or "the circuit is too large")


class _Probe(Job[None]):
    """Only whether a problem can be compiled."""

    def finish(self, form: Form) -> None:
        return None

    def join(self, parts: Mapping[Gate, None], queries: list[Gate]) -> None:
        return None


class _Portfolio(Generic[Result]):
    def __init__(self, job: Job[Result], whole: Problem, simple: Reduction, effort: float) -> None:
        self._job, self._options = job, job.options
        self._whole, self._simple = whole, simple
        self._size = len(simple.problem.circuit.nodes)
        self._effort = effort  # What is left of it.
        self._stalls: dict[bool, list[Progress]] = defaultdict(list)  # For the eager order, and for the other.

    def trials(self) -> Iterator[Trial[Result]]:
        """What to try next, given that everything before has failed."""
        engine, (circuit, _, queries) = self._options.engine, self._simple.problem
        if engine in ("sdd", "ddnnf"):
            yield self._stock(engine)
            return
        if self._job.suits_problog and cannot_grow(circuit):
            yield self._stock("sdd")
        yield from self._job.shortcuts(self._simple.problem, self._effort)
        if self._size * _SETUP_PER_GATE > self._effort:
            return
        is_wide = has_wide_gate(circuit)
        if self._job.may_choose and self._size > _LARGE_CIRCUIT:
            self._require_hope(is_wide)

        if self._job.may_choose and len(circuit.cycles) > _LARGE_CIRCUIT:
            # They were too dense to spell out, they show no progress to go by, and each attempt takes many seconds.
            yield from self._diagrams(Attempt(capacity(self._options) // _BLIND_SHARE, is_eager=True))
            return
        if circuit.cycles or circuit.thresholds:
            yield from self._diagrams(*growing(_MANY_NODES))
        elif is_wide:
            yield from self._wide_diagrams()
        elif self._size < _SMALL_CIRCUIT:
            # Cycles that were spelt out make dense tables, for which planning alone takes seconds.
            nodes = _MODEST_NODES if self._whole.circuit.cycles else _QUICK_NODES
            yield from self._diagrams(Attempt(nodes, is_eager=True))
        if engine != "bdd":
            yield from self._elimination()
        yield from self._diagrams(*both_orders(_MODEST_NODES))
        if len(set(queries)) > 1:
            yield Trial(_APART, self._apart)
        else:
            yield from self._last_diagrams()

    def _require_hope(self, is_wide: bool) -> None:
        """Where a small part of a circuit defeats both engines, so will the whole."""
        size = min(self._size // _PART_OF_LARGE, _LARGEST_PART)
        effort = min(self._effort, capacity(self._options) / _BLIND_SHARE * 2)
        # Each engine gets a part of the circuit that it would be given.
        probes = [("elimination", self._whole), ("bdd", self._simple.problem)]
        reasons = []
        with stage("try a part"):
            for engine, problem in reversed(probes) if is_wide else probes:
                try:
                    return _Probe(self._options._replace(engine=engine)).solve(early_part(problem, size), effort)
                except TooLarge as reason:
                    reasons.append(str(reason))
        raise TooLarge("; ".join(reasons))

    def _stock(self, name: str) -> Trial[Result]:
        with without_pyparsing():
            from plpcf.engines.problog_compilers import ProblogForm

        return Trial(
            name, lambda report: self._job.finish(ProblogForm(self._plain(propagate=True).problem, name, report))
        )

    def _wide_diagrams(self) -> Iterator[Trial[Result]]:
        """Room for all the nodes takes a tenth of a second to set up, so it is made only once a part of it is full."""
        part = capacity(self._options) // _BLIND_SHARE
        nodes = min(max(_QUICK_NODES, _NODES_PER_GATE * self._size), part)
        yield from self._diagrams(Attempt(nodes, is_eager=True, blind_nodes=_MODEST_NODES))
        if any(stall.nodes == part for stall in self._stalls[True]):
            yield from self._diagrams(Attempt(capacity(self._options), is_eager=True, blind_nodes=part))

    def _last_diagrams(self) -> Iterator[Trial[Result]]:
        """All the memory takes many seconds to fill, so it goes only to a diagram that has got far or is on course."""
        limit = capacity(self._options)
        if not self._job.may_choose:
            yield from self._diagrams(*both_orders(limit // _BLIND_SHARE), *both_orders(limit))
            return
        circuit, evidence, queries = self._simple.problem
        gates = len(circuit.cone([*evidence, *queries]))
        shares = {
            is_eager: stalls[-1].gates / gates for is_eager, stalls in self._stalls.items() if not _is_stuck(stalls)
        }
        for rank, is_eager in enumerate(sorted(shares, key=shares.__getitem__, reverse=True)):
            share = shares[is_eager]
            if rank == 0 and share >= _NEARLY_BUILT and not (circuit.cycles or circuit.thresholds):
                yield from self._diagrams(Attempt(limit, is_eager))
            elif share >= max(_CLOSE_BEHIND * max(shares.values()), _MODEST_NODES / limit):
                blind_nodes = limit // _BLIND_SHARE if share >= _WELL_BEGUN else _MODEST_NODES
                yield from self._diagrams(Attempt(limit, is_eager, blind_nodes))

    def _diagrams(self, *attempts: Attempt) -> Iterator[Trial[Result]]:
        if self._options.engine == "elimination":
            return
        setup = _SETUP_PER_GATE * self._size
        for attempt in attempts:
            budget = int(min(attempt.max_nodes, capacity(self._options), self._effort - setup))
            failed = max((stall.nodes for stall in self._stalls[attempt.is_eager]), default=0)
            if budget > _WORTH_A_RETRY * failed:
                yield Trial("bdd", functools.partial(self._diagram, attempt._replace(max_nodes=budget)))

    def _diagram(self, attempt: Attempt, report: Report) -> Result:
        from plpcf.engines.bdd.compiler import compile_diagram

        try:
            form = compile_diagram(self._whole.circuit, self._simple, attempt, capacity(self._options), report)
        except Stalled as stalled:
            self._stalls[attempt.is_eager].append(stalled.stall)
            self._effort -= stalled.stall.nodes + _SETUP_PER_GATE * self._size
            raise
        return self._job.finish(form)

    def _elimination(self) -> Iterator[Trial[Result]]:
        from plpcf.engines.elimination.plan import Plan

        self._effort -= _SETUP_PER_GATE * self._size
        if self._effort < 0:
            return
        with stage("plan") as report:
            # Constants would hide which atoms are the values of one variable, and the tables take evidence in anyway.
            plain = functools.partial(self._plain, propagate=False)
            memory, max_entries = self._options.max_memory * 10**6, self._effort * _ENTRIES_PER_NODE
            plan = Plan(self._whole.circuit, plain, memory, max_entries, report)
        if plan.entries > _MANY_NODES * _ENTRIES_PER_NODE and math.isinf(self._effort):
            yield from self._diagrams(Attempt(_MODEST_NODES, is_eager=True))
        with stage("improve the plan") as report:
            plan.improve(report)
        nodes = plan.entries / _ENTRIES_PER_NODE
        if nodes > _MODEST_NODES and plan.fits and math.isinf(self._effort):
            yield from self._diagrams(*both_orders(int(nodes / 2), blind_nodes=_MODEST_NODES))
        yield Trial("elimination", lambda report: self._job.finish(plan.form(report)))

    def _plain(self, propagate: bool) -> Reduction:
        """The problem with no cycles and no counts."""
        max_gates = int(min(self._options.max_ground, self._effort / _NODES_PER_LOWERED_GATE))
        if self._job.may_choose:  # To plan for more would take longer than a refusal may.
            max_gates = min(max_gates, self._size + capacity(self._options) // (2 * _SETUP_PER_GATE))
            if not self._whole.circuit.thresholds:
                max_gates = min(max_gates, max(_LARGE_CIRCUIT, _DENSE_CYCLE * len(self._whole.circuit.cycles)))
        with as_too_large():
            return reduction(lower(self._whole, max_gates), propagate, self._job.free)

    def _apart(self, report: Report) -> Result:
        """The latest gate goes first. It is likely the hardest, and if it fails the others need not be tried."""
        circuit, evidence, queries = self._whole
        distinct = sorted(set(queries), key=abs, reverse=True)
        share = self._effort / len(distinct)
        parts = {query: self._job.solve(Problem(circuit, evidence, [query]), share) for query in distinct}
        return self._job.join(parts, queries)


def _is_stuck(stalls: list[Progress]) -> bool:
    """Whether there was no attempt, or the last built no more gates than the one before, as within a cycle."""
    return not stalls or (len(stalls) > 1 and stalls[-1].gates <= stalls[-2].gates)


@contextmanager
def as_too_large() -> Iterator[None]:
    """A limit that one way to the answer passes does not rule out the others."""
    try:
        yield
    except OutOfTime:
        raise
    except LimitError as error:
        raise TooLarge(error.message) from None
