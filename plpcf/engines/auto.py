"""The two ways to ask the engines: weigh a problem once, or compile it."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator, Mapping

from plpcf.base.errors import LimitError
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import Gate
from plpcf.circuit.lowering import with_sparse_cycles_broken
from plpcf.circuit.simplify import Problem, simplify
from plpcf.engines.compiled import Compiled, weights_of
from plpcf.engines.forms import Form, FormPerQuery, Report, TooLarge
from plpcf.engines.portfolio import Job, Result, Trial, as_too_large
from plpcf.engines.rings import Element, Ring, decimals, fractions, numbers

_MANY_QUERIES = 200
_QUERIES_PER_CORE_GATE = 4  # With fewer, cutting off the twigs leaves the engines about as much to do.
_ENTANGLED_EFFORT = 3_000_000  # A diagram of such counts is either small, as where they hardly differ, or hopeless.


def weigh(
    problem: Problem, options: Options, ring: Ring | None = None, effort: float = math.inf, often: bool = False
) -> list[Element]:
    """The weight of the evidence, then that of each query together with the evidence.

    `effort` is counted in the nodes of a diagram, and past a finite one this raises `TooLarge`. `often` says that many
    such problems are coming, so that ProbLog's compiler would take longer to set up than ours take to answer.
    """
    job = _Weighing(options, ring or numbers(options), often)
    problem = with_sparse_cycles_broken(problem)
    if job.allows_shortcuts and len(problem.queries) >= _MANY_QUERIES and not problem.circuit.cycles:
        from plpcf.engines.trees import Twigs

        with stage("find twigs") as report:
            twigs = Twigs(problem)
            report(f"{len(twigs.core.queries)} queries left")
        if len(twigs.core.queries) * _QUERIES_PER_CORE_GATE <= len(problem.queries):
            return twigs.weigh(_solve(job, twigs.core, effort), job.ring)
    return _solve(job, problem, effort)


def compile(problem: Problem, options: Options, free: Container[int] = (), effort: float = math.inf) -> Compiled:
    """`free` are the choices whose weights of 0 may be changed later. Past a finite `effort` this raises `TooLarge`."""
    form = _solve(_Compiling(options, free), with_sparse_cycles_broken(problem), effort)
    return Compiled(problem, form, options)


def _solve(job: Job[Result], problem: Problem, effort: float) -> Result:
    try:
        return job.solve(problem, effort)
    except TooLarge as reason:
        if effort < math.inf:
            raise
        message = f"the model is too hard for an exact answer within {job.options.max_memory} MB: {reason}"
        advice = "sample the answer with --estimate (estimate=True in Python), or"
        raise LimitError.passed(message, "max_memory", cause=advice) from None


class _Weighing(Job[list[Element]]):
    def __init__(self, options: Options, ring: Ring, often: bool) -> None:
        super().__init__(options)
        self.ring = ring
        self.allows_shortcuts = self.may_choose and ring in (decimals, fractions)
        self.suits_problog = self.allows_shortcuts and not often

    def finish(self, form: Form) -> list[Element]:
        return weights_of(form, self.options, self.ring)

    def join(self, parts: Mapping[Gate, list[Element]], queries: list[Gate]) -> list[Element]:
        return [parts[queries[0]][0], *(parts[query][1] for query in queries)]

    def shortcuts(self, simple: Problem, effort: float) -> Iterator[Trial[list[Element]]]:
        if not (self.allows_shortcuts and simple.circuit.thresholds):
            return
        from plpcf.engines import counting
        from plpcf.engines.counting import parting

        def weigh_part(part: Problem, ring: Ring) -> list[Element]:
            return weigh(part, self.options, ring, effort, often=True)

        def by_counting(report: Report) -> list[Element]:
            from plpcf.engines.counting import weighing

            own = simplify(simple)  # A copy, since it gets more choices.
            with as_too_large():
                return weighing.weigh(own, counting.large_counts(own, effort), self.ring, weigh_part)

        too_many = TooLarge("the counts have too many combinations of totals")
        if way := parting.way_apart(simple):
            yield Trial("counting apart", lambda _: way(lambda part: self.solve(part, effort / 2)))
            raise too_many  # The whole is harder than any part.
        if counting.large_counts(simple, effort):
            yield Trial("counting", by_counting)
        if effort > _ENTANGLED_EFFORT and parting.is_entangled(simple):
            yield Trial("diagram of counts", lambda _: self.solve(simple, _ENTANGLED_EFFORT))
            raise too_many


class _Compiling(Job[Form]):
    def finish(self, form: Form) -> Form:
        return form

    def join(self, parts: Mapping[Gate, Form], queries: list[Gate]) -> Form:
        return FormPerQuery(parts, queries)
