"""Systems of monotone equations over gates, as the nodes of a cycle are. Their meaning is the least fixed point."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from plpcf.circuit.nodes import ALL, ALWAYS, ANY, NEVER, Gate, Kind, neutral


class Equation(NamedTuple):
    """An unknown is ALL or ANY of some unknowns and one gate."""

    kind: Kind
    unknowns: list[int]
    gate: Gate


def constants(equations: Mapping[int, Equation]) -> dict[int, Gate]:
    """The unknowns that hold even if no uncertain gate does, and those that fail even if all do."""
    has_fact = any(gate == ALWAYS and (kind == ANY or not unknowns) for kind, unknowns, gate in equations.values())
    certain = derivable(equations, lambda gate: gate == ALWAYS) if has_fact else []
    possible = set(derivable(equations))
    return {unknown: NEVER for unknown in equations if unknown not in possible} | dict.fromkeys(certain, ALWAYS)


def derivable(
    equations: Mapping[int, Equation], holds: Callable[[Gate], bool] = lambda gate: gate != NEVER
) -> list[int]:
    """The unknowns that follow from the gates that hold, or by default may, in the order of their shortest proofs.

    This takes linear time, by counting what each equation still lacks (Dowling and Gallier 1984).
    """
    users = defaultdict(list)
    lacking = {}
    for unknown, (kind, unknowns, gate) in equations.items():
        needed = len(unknowns) + 1 if kind == ALL else 1
        lacking[unknown] = needed - holds(gate)
        for used in unknowns:
            users[used].append(unknown)
    proved = [unknown for unknown, count in lacking.items() if not count]
    for unknown in proved:
        for user in users[unknown]:
            lacking[user] -= 1
            if not lacking[user]:
                proved.append(user)
    return proved


def aliases(equations: Mapping[int, Equation]) -> dict[int, int]:
    """Each unknown that only repeats another, with the first that does not. No cycle may be all repetitions."""
    repeats = {
        unknown: unknowns[0]
        for unknown, (kind, unknowns, gate) in equations.items()
        if len(unknowns) == 1 and gate == neutral(kind)
    }
    for start in repeats:
        chain = [start]
        while chain[-1] in repeats:
            chain.append(repeats[chain[-1]])
        for unknown in chain[:-1]:
            repeats[unknown] = chain[-1]
    return repeats
