"""Cut a circuit down to what one question needs, using what the evidence settles."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from plpcf.circuit.gates import ALL, ALWAYS, ANY, AT_LEAST, LEAF, NEVER, Circuit, Gate


class Problem(NamedTuple):
    """The engines' task: the weight of all the evidence, and that of each query together with the evidence."""

    circuit: Circuit
    evidence: list[Gate]
    queries: list[Gate]


class Outcomes(NamedTuple):
    """Some of the values of one choice."""

    choice: int
    values: tuple[int, ...]


class Reduction(NamedTuple):
    problem: Problem
    sources: list[Outcomes]  # For each of its choices, the choice and the values that it stands for.


def simplify(problem: Problem, propagate: bool = True) -> Problem:
    return reduction(problem, propagate).problem


def reduction(problem: Problem, propagate: bool = True, free: Container[int] = ()) -> Reduction:
    """An equivalent problem in a circuit of its own, in which only the `free` choices have impossible values.

    With `propagate`, a gate that the evidence forces is constant for its users, and its definition becomes evidence.
    """
    source, result = problem.circuit, Circuit()
    forced = forced_by(source, problem.evidence) if propagate else {}
    leaves = _Leaves(source, result, forced, free)
    gates, evidence = {ALWAYS: ALWAYS, NEVER: NEVER}, []
    copies: dict[int, Gate] = {}  # Of the last cycle or threshold. Within a cycle, nothing is taken to be constant.
    nodes, cycles, copy_of = source.nodes, source.cycles, gates.__getitem__
    for node in source.cone([*problem.evidence, *problem.queries]):
        kind, inputs = nodes[node]
        if kind is LEAF:
            gate = leaves.copy(*inputs)
        elif kind is not AT_LEAST and node not in cycles:
            gate = result.combine(kind, map(copy_of, inputs))
        else:
            if node not in copies:
                copies = result.copy(source, cycles.get(node, (node,)), gates)
            gate = copies[node]
        if node in forced:
            evidence.append(gate * forced[node])
            gate = forced[node]
        gates[node] = gate
        gates[-node] = -gate
    evidence += [gates[gate] for gate in problem.evidence]
    evidence = [NEVER] if NEVER in evidence else [gate for gate in dict.fromkeys(evidence) if gate != ALWAYS]
    return Reduction(Problem(result, evidence, [gates[gate] for gate in problem.queries]), leaves.sources)


class _Leaves:
    """Copies leaves to another circuit, without the values that cannot be."""

    def __init__(self, source: Circuit, result: Circuit, forced: dict[int, Gate], free: Container[int]) -> None:
        self._source, self._result, self._free = source, result, free
        self._copies: dict[int, int] = {}
        self.sources: list[Outcomes] = []
        self._observed: dict[int, int] = {}  # The value of each choice that the evidence names.
        for node, truth in forced.items():
            kind, inputs = source.nodes[node]
            if kind == LEAF and truth == ALWAYS:
                self._observed[inputs[0]] = inputs[1]

    def copy(self, choice: int, value: int) -> Gate:
        if choice in self._observed and self._observed[choice] != value:
            return NEVER
        copy = self._copies.get(choice)
        if copy is None:
            weights = self._source.choices[choice]
            possible = tuple([at for at, weight in enumerate(weights) if weight or choice in self._free])
            if len(possible) == 1:
                return ALWAYS if value in possible else NEVER
            if len(possible) < len(weights):
                weights = tuple([weights[at] for at in possible])
            copy = self._copies[choice] = self._result.choice(weights, None, self._source.origins[choice])
            self.sources.append(Outcomes(choice, possible))
        else:
            possible = self.sources[copy].values
        return self._result.leaf(copy, possible.index(value)) if value in possible else NEVER


def forced_by(circuit: Circuit, evidence: Sequence[Gate]) -> dict[int, Gate]:
    """The nodes that the evidence settles, each with ALWAYS or NEVER."""
    forced: dict[int, Gate] = {ALWAYS: ALWAYS}
    pending = list(evidence)
    while pending:
        gate = pending.pop()
        if abs(gate) not in forced:
            sign = forced[abs(gate)] = ALWAYS if gate > 0 else NEVER
            kind, inputs = circuit.nodes[abs(gate)]
            if kind == (ALL if gate > 0 else ANY) and abs(gate) not in circuit.cycles:
                pending += [sign * each for each in inputs]
    del forced[ALWAYS]
    return forced
