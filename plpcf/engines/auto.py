"""The choice of engine. Each is tried under a budget, from the cheapest attempt up.

Budgets are counted in the nodes of a diagram, of which about three million are made in a second. So whether a model is
answered does not depend on the machine, or on what else it is doing.
"""

from __future__ import annotations

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from plpcf.base.errors import LimitError, OutOfTime
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.circuit.lowering import lower, with_sparse_cycles_broken
from plpcf.circuit.simplify import Problem, Reduction, reduction, simplify
from plpcf.engines import counting
from plpcf.engines.apart import Apart
from plpcf.engines.branching import ONE, ZERO, Branching
from plpcf.engines.compiled import Compiled, weights_of
from plpcf.engines.forms import Form, Report, TooLarge
from plpcf.engines.retries import Attempt, both_orders, growing
from plpcf.engines.rings import Element, Ring, decimals, fractions, numbers
from plpcf.engines.rooted import Rooted
from plpcf.engines.shapes import has_wide_gate

Result = TypeVar("Result")

_SMALL_CIRCUIT, _QUICK_NODES = 1_500, 50_000  # This many take less time than NumPy takes to load.
_NODES_PER_GATE, _FIRST_NODES, _MODEST_NODES = 600, 6_000_000, 1_000_000
_ENTRIES_PER_NODE = 50
_SETUP_PER_GATE = 40  # What it costs to order a diagram's choices, or to plan an elimination.
# ProbLog's compiler has no budget, so it gets only problems that cannot grow: no diagram over n coins has more than
# about 2**n / n nodes.
_FEW_COINS, _FEW_GATES = 14, 150
_NODES_PER_LOWERED_GATE = 10
_NAMED = ("bdd", "elimination", "sdd", "ddnnf")  # Any other setting leaves the choice to us.
_ADVICE = "sample the answer with --estimate (estimate=True in Python), or"


def weigh(
    problem: Problem, options: Options, ring: Ring | None = None, effort: float = math.inf, often: bool = False
) -> list[Element]:
    """The weight of the evidence, then that of each query together with the evidence.

    Past a finite `effort` this raises `TooLarge`. `often` says that many such problems are coming, so that ProbLog's
    compiler would take longer to set up than ours take to answer.
    """
    return _Weighing(options, ring or numbers(options), often).solve(with_sparse_cycles_broken(problem), effort)


def compile(problem: Problem, options: Options, free: Container[int] = (), effort: float = math.inf) -> Compiled:
    """`free` are the choices whose weights of 0 may be changed later. Past a finite `effort` this raises `TooLarge`."""
    form = _Compiling(options, free).solve(with_sparse_cycles_broken(problem), effort)
    return Compiled(problem, form, options)


class _Job(ABC, Generic[Result]):
    """What is wanted of a problem."""

    def __init__(self, options: Options, free: Container[int] = (), is_single: bool = False) -> None:
        self.options, self.free, self.is_single = options, free, is_single

    @abstractmethod
    def finish(self, form: Form) -> Result: ...

    @abstractmethod
    def join(self, parts: Mapping[Gate, Result], queries: list[Gate]) -> Result:
        """The result for all the queries, from that for each."""

    def shortcuts(self, simple: Problem, effort: float) -> Iterator[_Trial]:
        """Ways to the result that pass through no form of the whole problem."""
        return iter(())

    def solve(self, problem: Problem, effort: float) -> Result:
        with stage("simplify") as report:
            simple = reduction(problem, free=self.free)
            circuit, evidence, queries = simple.problem
            report(f"{len(circuit.nodes) - 2} gates, {len(circuit.choices)} choices")
        if NEVER in evidence or not circuit.choices:
            roots = [ZERO if NEVER in (*evidence, query) else ONE for query in (ALWAYS, *queries)]
            return self.finish(Rooted(problem.circuit, Branching(), roots))
        reasons = {}
        portfolio = _Portfolio(self, problem, simple, effort)
        for name, attempt in itertools.chain(self.shortcuts(simple.problem, effort), portfolio.trials()):
            with stage(f"engine {name}") as report:
                try:
                    return attempt(report)
                except TooLarge as reason:
                    reasons[name] = str(reason)
                    report(f"gave up: {reason}")
        why = "; ".join(reasons.values())
        if effort < math.inf:
            raise TooLarge(why)
        message = f"the model is too hard for an exact answer within {self.options.max_memory} MB: {why}"
        raise LimitError.passed(message, "max_memory", cause=_ADVICE)


@contextmanager
def _as_too_large() -> Iterator[None]:
    """A limit that one way to the answer passes does not rule out the others."""
    try:
        yield
    except OutOfTime:
        raise
    except LimitError as error:
        raise TooLarge(error.message) from None


class _Weighing(_Job[list[Element]]):
    def __init__(self, options: Options, ring: Ring, often: bool) -> None:
        super().__init__(options, is_single=not often and ring is numbers(options))
        self._ring = ring

    def finish(self, form: Form) -> list[Element]:
        return weights_of(form, self.options, self._ring)

    def join(self, parts: Mapping[Gate, list[Element]], queries: list[Gate]) -> list[Element]:
        return [parts[queries[0]][0], *(parts[query][1] for query in queries)]

    def shortcuts(self, simple: Problem, effort: float) -> Iterator[_Trial]:
        if self.options.engine in _NAMED or self._ring not in (decimals, fractions):
            return
        if counting.large_counts(simple, effort):
            from plpcf.engines.counting import weighing

            def weigh_part(part: Problem, ring: Ring) -> list[Element]:
                return weigh(part, self.options, ring, effort, often=True)

            def by_counting(report: Report) -> list[Element]:
                own = simplify(simple)  # A copy, since it gets more choices.
                with _as_too_large():
                    return weighing.weigh(own, counting.large_counts(own), self._ring, weigh_part)

            yield _Trial("counting", by_counting)


class _Compiling(_Job[Form]):
    def finish(self, form: Form) -> Form:
        return form

    def join(self, parts: Mapping[Gate, Form], queries: list[Gate]) -> Form:
        return Apart(parts, queries)


class _Trial(NamedTuple):
    engine: str
    run: Callable[[Report], Element]


class _Portfolio:
    def __init__(self, job: _Job, whole: Problem, simple: Reduction, effort: float) -> None:
        self._job, self._options = job, job.options
        self._whole, self._simple = whole, simple
        self._size = len(simple.problem.circuit.nodes)
        self._effort = effort  # What is left of it.
        self._tried = {True: 0, False: 0}  # The largest budget so far, for the eager order and for the other.

    def trials(self) -> Iterator[_Trial]:
        """What to try next, given that everything before has failed."""
        engine, circuit = self._options.engine, self._simple.problem.circuit
        if engine in ("sdd", "ddnnf"):
            yield self._stock(engine)
            return
        if engine == "auto" and self._job.is_single and self._is_small():
            yield self._stock("sdd")
        if circuit.cycles or circuit.thresholds:
            yield from self._diagram(*growing(_FIRST_NODES))
        elif has_wide_gate(circuit):
            yield from self._diagram(Attempt(min(max(_QUICK_NODES, _NODES_PER_GATE * self._size), _FIRST_NODES), True))
        elif self._size < _SMALL_CIRCUIT:
            yield from self._diagram(Attempt(_QUICK_NODES, is_eager=True))
        if engine != "bdd":
            yield from self._elimination()
        yield from self._diagram(*both_orders(_MODEST_NODES))
        if len(set(self._simple.problem.queries)) > 1:
            yield _Trial("one query at a time", self._apart)
        else:
            yield from self._diagram(*both_orders(_FIRST_NODES), *both_orders(2**31))

    def _is_small(self) -> bool:
        circuit = self._simple.problem.circuit
        if self._size > _FEW_GATES or circuit.cycles or circuit.thresholds:
            return False
        return sum(len(weights) - 1 for weights in circuit.choices) <= _FEW_COINS

    def _trial(self, engine: str, make: Callable[[Report], Form]) -> _Trial:
        return _Trial(engine, lambda report: self._job.finish(make(report)))

    def _plain(self, propagate: bool) -> Reduction:
        """The problem with no cycles and no counts."""
        max_gates = int(min(self._options.max_ground, self._effort / _NODES_PER_LOWERED_GATE))
        with _as_too_large():
            return reduction(lower(self._whole, max_gates), propagate, self._job.free)

    def _stock(self, name: str) -> _Trial:
        from plpcf.engines.stock import Stock

        return self._trial(name, lambda report: Stock(self._plain(propagate=True).problem, name, report))

    def _diagram(self, *attempts: Attempt) -> Iterator[_Trial]:
        if self._options.engine == "elimination":
            return
        from plpcf.engines.bdd import compile_diagram
        from plpcf.engines.diagram import capacity

        for wanted, is_eager in attempts:
            budget = int(min(wanted, capacity(self._options), self._effort))
            if budget > self._tried[is_eager]:
                self._tried[is_eager] = budget
                self._effort -= budget + _SETUP_PER_GATE * self._size
                attempt = Attempt(budget, is_eager)
                yield self._trial("bdd", functools.partial(compile_diagram, self._whole.circuit, self._simple, attempt))

    def _elimination(self) -> Iterator[_Trial]:
        from plpcf.engines.elimination.plan import Plan

        self._effort -= _SETUP_PER_GATE * self._size
        if self._effort < 0:
            return
        with stage("plan") as report:
            # Constants would hide which atoms are the values of one variable, and the tables take evidence in anyway.
            plain = functools.partial(self._plain, propagate=False)
            plan = Plan(self._whole.circuit, plain, self._options.max_memory * 10**6, report)
        nodes = plan.entries / _ENTRIES_PER_NODE
        if _MODEST_NODES < nodes < self._effort:
            yield from self._diagram(*both_orders(int(nodes / 2)))
        yield self._trial("elimination", functools.partial(plan.form, self._effort * _ENTRIES_PER_NODE))

    def _apart(self, report: Report) -> Element:
        """Each query alone needs only its own ancestors."""
        circuit, evidence, queries = self._whole
        distinct = dict.fromkeys(queries)
        share = self._effort / len(distinct)
        parts = {query: self._job.solve(Problem(circuit, evidence, [query]), share) for query in distinct}
        return self._job.join(parts, queries)
