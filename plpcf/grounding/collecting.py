"""What `once` and `findall` give, in either grounder, where the proofs that they look at are uncertain."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate
from plpcf.grounding.budget import STEP, Budget

Item = TypeVar("Item", bound=Hashable)

_STEPS_PER_LIST = 5  # Each has several gates.


def firsts(circuit: Circuit, proofs: Sequence[tuple[Item, Gate]]) -> list[tuple[Item, Gate]]:
    """The answer of each proof, with the gate that says that this proof holds and none before it does."""
    found, none_before = [], ALWAYS
    for answer, gate in proofs:
        if (is_first := circuit.both(none_before, gate)) != NEVER:
            found.append((answer, is_first))
        if (none_before := circuit.both(none_before, -gate)) == NEVER:
            break
    return found


def sublists(
    circuit: Circuit,
    budget: Budget,
    items: Sequence[tuple[Item, Gate]],
    empty: Item,
    prepend: Callable[[Item, Item], Item],
) -> list[tuple[Item, Gate]]:
    """Each list of the items that hold, with its gate. They are built from the end, to share their tails."""
    to_come = Counter(abs(gate) for _, gate in items)
    # Beside each list stand the gates that it has taken to be true, and that an earlier item shares.
    states: dict[tuple[Item, frozenset[Gate]], Gate] = {(empty, frozenset()): ALWAYS}
    for item, gate in reversed(items):
        to_come[abs(gate)] -= 1
        is_shared = to_come[abs(gate)] > 0
        grown = defaultdict(list)
        for (tail, taken), condition in states.items():
            for holds in (gate, -gate):
                if holds == NEVER or -holds in taken:
                    continue
                listed = tail
                if holds == gate:
                    budget.spend(_STEPS_PER_LIST * STEP)
                    listed = prepend(item, tail)
                kept = taken | {holds} if is_shared else taken - {holds}
                grown[listed, kept].append(condition if holds in taken else circuit.both(holds, condition))
        states = {state: circuit.any(conditions) for state, conditions in grown.items()}
    return [(listed, gate) for (listed, _), gate in states.items() if gate != NEVER]
