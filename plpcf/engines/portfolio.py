"""The choice of engine. Each is tried under a budget, from the cheapest attempt up: see `_Portfolio.trials`."""

from __future__ import annotations

import functools
import math
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from plpcf.base.errors import LimitError, OutOfTime
from plpcf.base.interpreter import without_pyparsing
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit
from plpcf.circuit.lowering import lower, with_sparse_cycles_broken
from plpcf.circuit.simplify import Outcomes, Problem, Reduction, reduction, simplify
from plpcf.engines import budgets
from plpcf.engines.branching import ONE, ZERO, Branching
from plpcf.engines.budgets import BLIND_SHARE, ENTRIES_PER_NODE, MANY_NODES, MODEST_NODES, SETUP_PER_GATE, Effort
from plpcf.engines.compiled import Compiled, as_numbers
from plpcf.engines.forms import BranchingForm, Form, FormPerQuery, Report, TooLarge, Trial, Weighed
from plpcf.engines.rings import Element, Ring, decimals, fractions, numbers

if TYPE_CHECKING:
    from plpcf.engines.bdd.trials import DiagramTrials
    from plpcf.engines.elimination.plan import Plan

_NAMED = ("bdd", "elimination", "sdd", "ddnnf")
_EACH_QUERY = "one query at a time"

# The sizes of circuits, in gates.
_TINY, _SMALL = 200, 1_500
_LARGE = 25_000  # To fail on more than these takes too long, so a part of them is tried first.
_PART_OF_LARGE, _LARGEST_PART = 10, 6_000
_DENSE_CYCLE = 20  # A cycle that is spelt out in more gates than this for each of its own has no small tables.
_FEW_COINS, _FEW_GATES = 14, 150

_MANY_QUERIES_FOR_A_DIAGRAM, _MANY_QUERIES_FOR_TREES = 50, 200
_QUICK_PLAN = 200_000  # Nodes.
_DEAR_TO_REUSE = 50_000  # Nodes of a finished diagram.
_DIAGRAM_NODES_PER_TABLE_NODE = 10
_ENTANGLED_EFFORT = 3_000_000  # A diagram of such counts is either small, as where they hardly differ, or hopeless.


def weigh(
    problem: Problem, options: Options, ring: Ring | None = None, effort: float = math.inf, often: bool = False
) -> list[Element]:
    """The weight of the evidence, then that of each query together with the evidence.

    `effort` is counted in the nodes of a diagram, and past a finite one this raises `TooLarge`. `often` says that many
    such problems are coming, so that the time to load an engine matters less than the time to run it.
    """
    ring = ring or numbers(options)
    return as_numbers(_solve_or_refuse(problem, _Task(options, ring, often=often), effort).weigh(ring), options)


def compile(problem: Problem, options: Options, free: Container[int] = (), effort: float = math.inf) -> Compiled:
    """`free` are the choices whose weights of 0 may be changed later. Past a finite `effort` this raises `TooLarge`."""
    task = _Task(options, free=free)
    form = _solve_or_refuse(problem, task, effort)
    if task.may_choose and isinstance(form, BranchingForm) and form.nodes > _DEAR_TO_REUSE:
        # It will be evaluated many times, so tables of a few entries for each of its nodes are worth a try.
        setup = 2 * SETUP_PER_GATE * len(problem.circuit.cone([*problem.evidence, *problem.queries]))
        with suppress(TooLarge):
            by_tables = task._replace(options=options._replace(engine="elimination"))
            form = _solve_or_refuse(problem, by_tables, setup + form.nodes / _DIAGRAM_NODES_PER_TABLE_NODE)
    return Compiled(problem, form, options)


class _Task(NamedTuple):
    options: Options
    ring: Ring | None = None  # If there is one, nothing is wanted but the weights in it.
    free: Container[int] = ()
    often: bool = False
    unbroken: Problem | None = None  # The problem as it was before its cycles were broken.

    @property
    def may_choose(self) -> bool:
        return self.options.engine not in _NAMED

    @property
    def allows_shortcuts(self) -> bool:
        """Whether any way to the plain numbers will do."""
        return self.may_choose and self.ring in (decimals, fractions)

    @property
    def entries_per_node(self) -> int:
        """Only floats are quicker in a table than in a diagram."""
        return ENTRIES_PER_NODE if self.ring in (None, decimals) else 1


def _solve_or_refuse(problem: Problem, task: _Task, effort: float) -> Form:
    broken = with_sparse_cycles_broken(problem)
    if broken != problem:
        task = task._replace(unbroken=problem)
    try:
        return _solve_with_trees(broken, task, effort)
    except TooLarge as reason:
        if effort < math.inf:
            raise
        message = f"the model is too hard for an exact answer within {task.options.max_memory} MB: {reason}"
        advice = "sample the answer with --estimate (estimate=True in Python), or"
        raise LimitError.passed(message, "max_memory", cause=advice) from None


def _solve_with_trees(problem: Problem, task: _Task, effort: float) -> Form:
    """Where most of very many queries are on trees, the engines get only the rest."""
    has_many_queries = len(problem.queries) >= _MANY_QUERIES_FOR_TREES
    if task.ring and task.allows_shortcuts and has_many_queries and not problem.circuit.cycles:
        from plpcf.engines.trees import PendantTrees

        with stage("find trees") as report:
            trees = PendantTrees(problem)
            report(f"{len(trees.core.queries)} queries left" if trees.core else "too few")
        if trees.core:
            core = as_numbers(_solve(trees.core, task, effort).weigh(task.ring), task.options)
            return Weighed(trees.weigh(core, task.ring))
    return _solve(problem, task, effort)


def _solve(problem: Problem, task: _Task, effort: float) -> Form:
    """The result of the first trial that stays within its budget."""
    with stage("simplify") as report:
        simple = reduction(problem, free=task.free)
        circuit, evidence, queries = simple.problem
        report(f"{len(circuit.nodes) - 2} gates, {len(circuit.choices)} choices")
    if NEVER in evidence or not circuit.choices:
        roots = [ZERO if NEVER in (*evidence, query) else ONE for query in (ALWAYS, *queries)]
        return BranchingForm(problem.circuit, Branching(), roots)
    reasons = {}
    for engine, run in _Portfolio(problem, simple, task, Effort(effort)).trials():
        if task.options.engine == "elimination" and engine == "bdd":
            continue
        with stage(f"engine {engine}") as report:
            try:
                form = run(report)
                return Weighed(form.weigh(task.ring)) if task.ring else form  # Weighing may run out of room too.
            except TooLarge as reason:
                reasons[engine] = str(reason)
                report(f"gave up: {reason}")
    raise TooLarge(reasons.get(_EACH_QUERY) or "; ".join(reasons.values()) or "the circuit is too large")


class _Portfolio:
    """Each engine is imported only when its turn comes, since loading is most of a small model's time."""

    def __init__(self, whole: Problem, simple: Reduction, task: _Task, effort: Effort) -> None:
        self._whole, self._simple, self._task, self._effort = whole, simple, task, effort
        self._options = task.options
        self._circuit = simple.problem.circuit
        self._size = len(self._circuit.nodes)
        self._capacity = budgets.capacity(task.options)

    def trials(self) -> Iterator[Trial]:
        """What to try next, given that everything before has failed."""
        task, engine = self._task, self._options.engine
        if engine in ("sdd", "ddnnf"):
            yield self._problog(engine)
            return
        if task.allows_shortcuts and not task.often and _cannot_grow(self._circuit):
            yield self._problog("sdd")
        if task.allows_shortcuts and self._circuit.thresholds:
            yield from self._counting()
        if self._size * SETUP_PER_GATE > self._effort.left:
            return
        if task.may_choose and self._size > _LARGE:
            self._require_hope()
        if task.may_choose and len(self._circuit.cycles) > _LARGE:
            # They were too dense to spell out, they show no progress to go by, and each attempt takes many seconds.
            yield from self._diagrams.best_order(self._capacity // BLIND_SHARE)
            return

        yield from self._by_shape()
        if engine != "bdd":
            yield from self._elimination()
        yield from self._diagrams.each_order(MODEST_NODES)
        if len(set(self._simple.problem.queries)) > 1:
            yield Trial(_EACH_QUERY, self._each_query)
        elif task.may_choose:
            yield from self._diagrams.if_promising()
        else:
            yield from self._diagrams.each_order(self._capacity // BLIND_SHARE)
            yield from self._diagrams.each_order(self._capacity)

    def _by_shape(self) -> Iterator[Trial]:
        """What often succeeds in less time than a full plan of elimination takes."""
        from plpcf.engines.shapes import is_like_a_network

        task = self._task
        if self._size < _TINY:
            yield from self._diagrams.best_order(budgets.TINY_NODES)
        if task.unbroken:
            from plpcf.engines.bdd.frontier import frontier_order

            if order := frontier_order(task.unbroken, {source.choice for source in self._simple.sources}):
                yield from self._diagrams.race(order)
        if self._circuit.cycles or self._circuit.thresholds:
            yield from self._diagrams.growing(MANY_NODES)
            return
        # A diagram joins each query to the evidence, while elimination finds them all in one way back.
        has_many_queries = len(set(self._simple.problem.queries)) >= _MANY_QUERIES_FOR_A_DIAGRAM
        is_wide, is_small = self._is_like_reachability, self._size < _SMALL
        suits_tables = has_many_queries if is_wide else is_small and not task.unbroken
        if suits_tables and task.allows_shortcuts and is_like_a_network(self._circuit):
            plan = self._plan(_QUICK_PLAN * task.entries_per_node)
            if plan.fits:
                yield Trial("elimination", plan.form)
        if is_wide:
            yield from self._diagrams.for_reachability()
        elif is_small:
            # Cycles that were spelt out make dense tables, for which planning alone takes seconds.
            yield from self._diagrams.best_order(MODEST_NODES if task.unbroken else budgets.QUICK_NODES)

    def _problog(self, compiler: str) -> Trial:
        with without_pyparsing():
            from plpcf.engines.problog_compilers import ProblogForm

        def run(report: Report) -> Form:
            is_plain = not (self._circuit.cycles or self._circuit.thresholds)
            return ProblogForm((self._simple if is_plain else self._plain(propagate=True)).problem, compiler, report)

        return Trial(compiler, run)

    def _counting(self) -> Iterator[Trial]:
        from plpcf.engines import counting
        from plpcf.engines.counting import parting

        simple, ring, effort = self._simple.problem, self._task.ring or decimals, self._effort.left
        task = self._task._replace(unbroken=None)  # Its choices have other numbers than those of the parts.

        def weigh_marked(marked: Problem, with_markers: Ring) -> list[Element]:
            return weigh(marked, self._options, with_markers, effort)

        def by_histogram(report: Report) -> Form:
            from plpcf.engines.counting import weighing

            own = simplify(simple)  # A copy, since it gets more choices.
            with _as_too_large():
                return Weighed(weighing.weigh(own, counting.large_counts(own, effort), ring, weigh_marked))

        def weigh_part(part: Problem) -> list[Element]:
            return _solve(part, task, effort / 2).weigh(ring)

        too_many = TooLarge("the counts have too many combinations of totals")
        if from_parts := parting.way_apart(simple):
            yield Trial("counting apart", lambda _: Weighed(from_parts(weigh_part)))
            raise too_many  # The whole is harder than any part.
        if counting.large_counts(simple, effort):
            yield Trial("counting", by_histogram)
        if effort > _ENTANGLED_EFFORT and parting.is_entangled(simple):
            yield Trial("diagram of counts", lambda _: _solve(simple, task, _ENTANGLED_EFFORT))
            raise too_many

    def _require_hope(self) -> None:
        """Where a small part of a circuit defeats both engines, so will the whole."""
        from plpcf.engines.shapes import early_part

        size = min(self._size // _PART_OF_LARGE, _LARGEST_PART)
        effort = min(self._effort.left, self._capacity / BLIND_SHARE * 2)
        # Each engine gets a part of the circuit that it would be given.
        probes = [("elimination", self._whole), ("bdd", self._simple.problem)]
        reasons = []
        with stage("try a part"):
            for engine, problem in reversed(probes) if self._is_like_reachability else probes:
                try:
                    _solve(early_part(problem, size), _Task(self._options._replace(engine=engine)), effort)
                    return
                except TooLarge as reason:
                    reasons.append(str(reason))
        raise TooLarge("; ".join(reasons))

    def _elimination(self) -> Iterator[Trial]:
        """Before large tables, a diagram gets a part of the time that they would take."""
        if self._effort.left < SETUP_PER_GATE * self._size:
            return
        plan = self._plan(math.inf)
        is_unlimited = math.isinf(self._effort.left)
        if is_unlimited and plan.entries > MANY_NODES * ENTRIES_PER_NODE:
            yield from self._diagrams.best_order(MODEST_NODES)
        plan.improve()
        nodes = plan.entries / self._task.entries_per_node
        if is_unlimited and nodes > MODEST_NODES and plan.fits:
            yield from self._diagrams.each_order(int(nodes / 2), blind_nodes=MODEST_NODES)
        yield Trial("elimination", plan.form)

    def _plan(self, max_entries: float) -> Plan:
        from plpcf.engines.elimination.plan import Plan

        self._effort.left -= SETUP_PER_GATE * self._size
        max_entries = min(max_entries, self._effort.left * ENTRIES_PER_NODE)
        # Constants would hide which atoms are the values of one variable, and the tables take evidence in anyway.
        plain = functools.partial(self._plain, propagate=False)
        return Plan(self._whole.circuit, plain, self._options.max_memory * 10**6, max_entries)

    def _plain(self, propagate: bool) -> Reduction:
        """The problem with no cycles and no counts."""
        max_gates = int(min(self._options.max_ground, self._effort.left / budgets.NODES_PER_LOWERED_GATE))
        if self._task.may_choose:  # To plan for more would take longer than a refusal may.
            max_gates = min(max_gates, self._size + self._capacity // (2 * SETUP_PER_GATE))
            if not self._whole.circuit.thresholds:
                max_gates = min(max_gates, max(_LARGE, _DENSE_CYCLE * len(self._whole.circuit.cycles)))
        with _as_too_large():
            lowered = lower(self._whole, max_gates)
        choices = lowered.circuit.choices
        if not propagate and len(lowered.circuit.nodes) < 2 * self._size and all(map(all, choices)):
            # With no weight of 0 to take out, and little that the question does not need, a copy would only cost time.
            return Reduction(lowered, [Outcomes(choice, tuple(range(len(own)))) for choice, own in enumerate(choices)])
        return reduction(lowered, propagate, self._task.free)

    def _each_query(self, report: Report) -> Form:
        """The latest gate goes first. It is likely the hardest, and if it fails the others need not be tried."""
        circuit, evidence, queries = self._whole
        distinct = sorted(set(queries), key=abs, reverse=True)
        share = self._effort.left / len(distinct)
        forms = {query: _solve(Problem(circuit, evidence, [query]), self._task, share) for query in distinct}
        return FormPerQuery(forms, queries)

    @functools.cached_property
    def _diagrams(self) -> DiagramTrials:
        from plpcf.engines.bdd.trials import DiagramTrials

        is_plain = self._task.ring in (decimals, fractions)
        return DiagramTrials(self._whole.circuit, self._simple, self._capacity, self._effort, is_plain)

    @functools.cached_property
    def _is_like_reachability(self) -> bool:
        from plpcf.engines.shapes import has_wide_gate

        return has_wide_gate(self._circuit)


def _cannot_grow(circuit: Circuit) -> bool:
    """Whether even a compiler with no budget is safe. No diagram over n coins has more than about 2**n / n nodes."""
    if len(circuit.nodes) > _FEW_GATES or circuit.cycles or circuit.thresholds:
        return False
    return sum(len(weights) - 1 for weights in circuit.choices) <= _FEW_COINS


@contextmanager
def _as_too_large() -> Iterator[None]:
    """A limit that one way to the answer passes does not rule out the others."""
    try:
        yield
    except OutOfTime:
        raise
    except LimitError as error:
        raise TooLarge(error.message) from None
