"""Everything that variable elimination does before it needs NumPy, after which its cost is known."""

from __future__ import annotations

import math
from typing import Any

from plpcf.inference.engines import Report, Ring, TooLarge
from plpcf.inference.engines.families import families
from plpcf.inference.engines.schedule import schedule
from plpcf.inference.engines.tables import Tables
from plpcf.inference.simplify import Problem
from plpcf.options import Options

_BYTES_PER_ROW = 3000


class Plan:
    def __init__(self, problem: Problem, ring: Ring, options: Options, report: Report) -> None:
        self._queries, self._ring, self._memory = problem.queries, ring, options.max_memory * 10**6
        self._obstacle: TooLarge | None = None
        self.entries = math.inf
        try:
            self._tables = Tables(families(problem), ring, self._memory // _BYTES_PER_ROW)
            self._schedule = schedule((table.scope for table in self._tables.tables), self._tables.sizes)
            self.entries = self._schedule.entries
            report(f"{len(self._tables.tables)} tables, {self.entries:.3g} entries in all")
        except TooLarge as obstacle:
            self._obstacle = obstacle

    def weigh(self, report: Report) -> list[Any]:
        if self._obstacle:
            raise self._obstacle
        if 0 in self._tables.sizes:
            return [0] * (1 + len(self._queries))
        from plpcf.inference.engines import elimination

        return elimination.weigh(self._tables, self._schedule, self._queries, self._ring, self._memory, report)
