"""Taking a problem with several long counts apart, since the work of weighing them together is their product."""

from __future__ import annotations

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TypeAlias

from plpcf.circuit.gates import ALL, ANY, LEAF, Gate
from plpcf.circuit.simplify import Problem, simplify
from plpcf.engines.counting import Count, outermost
from plpcf.engines.rings import Element

Solve: TypeAlias = Callable[[Problem], list[Element]]  # As `engines.weigh`.

_MANY_TERMS = 100


def way_apart(problem: Problem) -> Callable[[Solve], list[Element]] | None:
    """How to weigh the problem from parts that have fewer long counts, if it has such parts."""
    counts = _long_counts(problem)
    if len(counts) < 2:
        return None
    circuit, evidence, queries = problem
    is_independent = set(circuit.choices_under(evidence)).isdisjoint(circuit.choices_under(queries))
    if is_independent and all(map(_long_counts, _independent_parts(problem))):
        return functools.partial(_independently, problem)
    if len(groups := _groups(problem, counts)) > 1:
        return functools.partial(_by_groups, problem, groups)
    cases = [simplify(Problem(circuit, [*evidence, gate], queries)) for gate in _common_cause(problem)]
    if any(len(_long_counts(case)) < len(counts) for case in cases):
        return functools.partial(_by_cases, cases)
    return None


def is_entangled(problem: Problem) -> bool:
    """Whether two long counts read many of the same choices, so that a diagram has to follow both totals at once."""
    wide = [count for count in _long_counts(problem) if count.ceiling > _MANY_TERMS]
    under = [set(problem.circuit.choices_under(count.amounts)) for count in wide]
    return any(len(one & other) > _MANY_TERMS for one, other in itertools.combinations(under, 2))


def _independently(problem: Problem, solve: Solve) -> list[Element]:
    (total,), weights = map(solve, _independent_parts(problem))
    return [total * weight for weight in weights]


def _by_groups(problem: Problem, groups: list[list[Gate]], solve: Solve) -> list[Element]:
    weights: dict[Gate, Element] = {}
    for queries in groups:
        total, *found = solve(problem._replace(queries=queries))
        weights.update(zip(queries, found, strict=True))
    return [total, *map(weights.__getitem__, problem.queries)]


def _by_cases(cases: list[Problem], solve: Solve) -> list[Element]:
    return [one + other for one, other in zip(*map(solve, cases), strict=True)]


def _independent_parts(problem: Problem) -> list[Problem]:
    return [problem._replace(queries=[]), problem._replace(evidence=[])]


def _long_counts(problem: Problem) -> list[Count]:
    return [count for count in outermost(problem) if len(count.amounts) > _MANY_TERMS]


def _groups(problem: Problem, counts: list[Count]) -> list[list[Gate]]:
    """The queries, by the counts that they read besides the evidence's."""
    circuit = problem.circuit
    observed = set(circuit.cone(problem.evidence))
    under: dict[int, frozenset[int]] = defaultdict(frozenset)
    for number, count in enumerate(counts):
        if observed.isdisjoint(map(abs, count.bounds)):
            under.update(dict.fromkeys(map(abs, count.bounds), frozenset([number])))
    for node in circuit.cone(problem.queries):
        kind, inputs = circuit.nodes[node]
        if kind != LEAF:
            under[node] = under[node].union(*(under[abs(gate)] for gate in inputs))
    # A query joins any group that reads all its counts anyway.
    groups: dict[frozenset[int], list[Gate]] = {}
    for query in sorted(set(problem.queries), key=lambda query: (-len(under[abs(query)]), query)):
        own = under[abs(query)]
        groups.setdefault(next(filter(own.issubset, groups), own), []).append(query)
    return list(groups.values())


def _common_cause(problem: Problem) -> list[Gate]:
    """A gate that many others read, and its negation. In one of these cases, two worlds may count the same gates."""
    circuit = problem.circuit
    nodes = map(circuit.nodes.__getitem__, circuit.cone([*problem.evidence, *problem.queries]))
    uses = Counter(abs(gate) for kind, inputs in nodes if kind in (ALL, ANY) for gate in inputs)
    for node, count in uses.most_common(1):
        if count > _MANY_TERMS and node not in circuit.cycles:  # Evidence makes no gate of a cycle constant.
            return [node, -node]
    return []
