"""The weight of a gate as a sum over the values of its mechanisms, taken in causal order.

Within one world each mechanism then reads one row, so the formula holds only events that may be identified. A diagram
would branch over whole response functions.
"""

from __future__ import annotations

import graphlib
from collections import defaultdict
from collections.abc import Mapping

from plpcf.base.progress import check_time
from plpcf.bounds.samples.identification import Identification
from plpcf.bounds.unknowns.forms import chance_of
from plpcf.bounds.unknowns.formulas import Value, draw
from plpcf.bounds.unknowns.known import row_of
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate
from plpcf.circuit.weights import Row
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import Mechanism

_MAX_PATHS = 5000


class Paths:
    def __init__(
        self, mechanisms: Mapping[Struct, Mechanism], blocks: tuple[Struct, ...], identification: Identification
    ) -> None:
        """The `blocks` are those for which the identification is needed."""
        self._mechanisms = mechanisms
        self.blocks = blocks
        self._identification = identification
        order = graphlib.TopologicalSorter({name: each.parents for name, each in mechanisms.items()}).static_order()
        self._ranks = {name: rank for rank, name in enumerate(order)}

    def weight(self, circuit: Circuit, gate: Gate) -> Value | None:
        """None unless the gate reads those blocks, only reads mechanisms, and is identified."""
        rows = {choice: row_of(circuit.choices[choice]) for choice in circuit.choices_under([gate])}
        known = {choice: row for choice, row in rows.items() if row}
        if len(known) < len(rows) or not any(row.group in self.blocks for row in known.values()):
            return None
        total: Value = 0
        pending: list[tuple[Gate, dict[Row, int]]] = [(gate, {})]
        for _ in range(_MAX_PATHS):
            check_time()
            if not pending:
                return total
            left, path = pending.pop()
            if left == ALWAYS:
                if (product := self._product(path)) is None:
                    return None
                total += product
            elif left != NEVER:
                choice = min(circuit.choices_under([left]), key=lambda each: self._ranks[known[each].variable])
                row = known[choice]
                if row.group in self.blocks and any(row.variable == each.variable for each in path):
                    return None
                pending += [(_given(circuit, left, choice, value), path | {row: value}) for value in range(row.size)]
        return None

    def _product(self, path: Mapping[Row, int]) -> Value | None:
        by_block: dict[Struct, dict[Row, int]] = defaultdict(dict)
        for row, value in path.items():
            by_block[row.group][row] = value
        product: Value = 1
        for block, own in by_block.items():
            if block in self.blocks and self._identification.chance(frozenset(own.items())) is None:
                return None
            product = draw(block, chance_of(frozenset(own.items())), product)
        return product


def _given(circuit: Circuit, gate: Gate, choice: int, value: int) -> Gate:
    leaves = [circuit.leaf(choice, each) for each in range(len(circuit.choices[choice]))]
    return circuit.fixed([gate], {leaf: ALWAYS if at == value else NEVER for at, leaf in enumerate(leaves)})[gate]
