"""Cut a circuit down to what one question needs, using what the evidence settles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plpcf.circuit.gates import ALL, ALWAYS, LEAF, NEVER, Circuit, Gate


class Problem(NamedTuple):
    """The engines' task: the weight of all the evidence, and that of each query together with the evidence."""

    circuit: Circuit
    evidence: list[Gate]
    queries: list[Gate]


def simplify(problem: Problem, propagate: bool = True) -> Problem:
    """An equivalent problem in a circuit of its own, with no impossible values.

    With `propagate`, a gate that the evidence forces is constant for its users, and its definition becomes evidence.
    """
    source, result = problem.circuit, Circuit()
    forced = _forced(source, problem.evidence) if propagate else {}
    chosen = {
        source.nodes[node][1][0]: node
        for node, value in forced.items()
        if value == ALWAYS and source.nodes[node][0] == LEAF
    }
    gates, evidence = {ALWAYS: ALWAYS, NEVER: NEVER}, []
    possible: dict[int, list[int]] = {}
    for node in source.cone([*problem.evidence, *problem.queries]):
        kind, inputs = source.nodes[node]
        if kind != LEAF:
            gate = result.combine(kind, [gates[gate] for gate in inputs])
        elif chosen.get(inputs[0], node) != node:
            gate = NEVER
        else:
            choice, value = inputs
            weights = source.choices[choice]
            values = possible.get(choice) or possible.setdefault(
                choice, [at for at, weight in enumerate(weights) if weight]
            )
            if not weights[value] or len(values) == 1:
                gate = ALWAYS if weights[value] else NEVER
            else:
                kept = weights if len(values) == len(weights) else tuple([weights[at] for at in values])
                gate = result.leaf(result.choice(kept, choice, source.origins[choice]), values.index(value))
        if node in forced:
            evidence.append(gate * forced[node])
            gate = forced[node]
        gates[node], gates[-node] = gate, -gate
    evidence += [gates[gate] for gate in problem.evidence]
    evidence = [NEVER] if NEVER in evidence else [gate for gate in dict.fromkeys(evidence) if gate != ALWAYS]
    return Problem(result, evidence, [gates[gate] for gate in problem.queries])


def _forced(circuit: Circuit, evidence: Sequence[Gate]) -> dict[int, Gate]:
    forced: dict[int, Gate] = {ALWAYS: ALWAYS}
    pending = list(evidence)
    while pending:
        gate = pending.pop()
        if abs(gate) not in forced:
            sign = forced[abs(gate)] = ALWAYS if gate > 0 else NEVER
            kind, inputs = circuit.nodes[abs(gate)]
            if kind != LEAF and (kind == ALL) == (gate > 0):
                pending += [sign * each for each in inputs]
    del forced[ALWAYS]
    return forced
