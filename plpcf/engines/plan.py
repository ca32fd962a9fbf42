"""Everything that variable elimination does before it needs NumPy, after which its cost is known."""

from __future__ import annotations

import math
from typing import Any

from plpcf.base.options import Options
from plpcf.circuit.simplify import Problem
from plpcf.engines import Report, Ring, TooLarge
from plpcf.engines.families import groupings
from plpcf.engines.schedule import schedule
from plpcf.engines.tables import Tables

_BYTES_PER_ROW = 3000
_CHEAP = 10**8  # So many entries take about as long as planning again.


class Plan:
    def __init__(self, problem: Problem, ring: Ring, options: Options, report: Report) -> None:
        self._queries, self._ring, self._memory = problem.queries, ring, options.max_memory * 10**6
        self._obstacle = ""
        self.entries = math.inf
        for network in groupings(problem):
            try:
                tables = Tables(network, ring, self._memory // _BYTES_PER_ROW)
                steps = schedule((table.scope for table in tables.tables), tables.sizes)
            except TooLarge as obstacle:
                self._obstacle = str(obstacle)
                continue
            report(f"{len(tables.tables)} tables, {steps.entries:.3g} entries in all")
            if steps.entries < self.entries:
                self._tables, self._schedule, self.entries = tables, steps, steps.entries
            if self.entries < _CHEAP:
                break

    def weigh(self, report: Report) -> list[Any]:
        if math.isinf(self.entries):
            raise TooLarge(self._obstacle)
        if 0 in self._tables.sizes:
            return [0] * (1 + len(self._queries))
        from plpcf.engines import elimination

        return elimination.weigh(self._tables, self._schedule, self._queries, self._ring, self._memory, report)
