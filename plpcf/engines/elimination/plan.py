"""Everything that variable elimination does before it needs NumPy, after which its cost is known."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

from plpcf.circuit.gates import ALWAYS, Circuit
from plpcf.circuit.simplify import Reduction
from plpcf.engines.branching import ZERO, Branching
from plpcf.engines.elimination.families import groupings, sweep
from plpcf.engines.elimination.schedule import has_room, schedule
from plpcf.engines.elimination.tables import Tables
from plpcf.engines.forms import Form, Report, TooLarge
from plpcf.engines.rooted import Rooted

_BYTES_PER_ROW, _BYTES_PER_TERM = 3000, 100
_ENTRIES_PER_TERM = 150  # As many entries take as long as one product in Python.
_CHEAP = 10**8  # So many entries take about as long as planning again.
_WORTH_A_SWEEP = 10**7
_SWEPT_STATES = 2000
_SWEEP_SHARE = 0.2  # A sweep that fails must cost much less than the tables that it would have saved.
_SWEPT_TERMS_PER_GATE = 50


class Plan:
    def __init__(
        self, original: Circuit, reduce: Callable[[], Reduction], memory: int, max_entries: float, report: Report
    ) -> None:
        """`reduce` gives the problem in plain gates. Whatever is too large is only told when the form is asked for."""
        self._original, self._memory, self._max_entries = original, memory, max_entries
        self._obstacle = ""
        self.entries = math.inf  # In all the tables that elimination makes.
        try:
            simple = reduce()
        except TooLarge as obstacle:
            self._obstacle = str(obstacle)
            return
        self._queries = simple.problem.queries
        max_terms = min(memory / _BYTES_PER_TERM, max_entries / _ENTRIES_PER_TERM)
        for families in groupings(simple.problem):
            self._consider(functools.partial(Tables, simple, families, memory // _BYTES_PER_ROW, max_terms), report)
            if self.entries < _CHEAP:
                break
        if self.entries > _WORTH_A_SWEEP:
            gates = len(simple.problem.circuit.nodes)
            max_terms = min(max_terms, _SWEEP_SHARE * self.entries / _ENTRIES_PER_TERM, _SWEPT_TERMS_PER_GATE * gates)
            first_obstacle = self._obstacle
            self._consider(lambda: Tables(simple, sweep(simple.problem), _SWEPT_STATES, max_terms), report)
            self._obstacle = first_obstacle

    def _consider(self, make_tables: Callable[[], Tables], report: Report) -> None:
        try:
            tables = make_tables()
            order = schedule((table.scope for table in tables.tables), tables.sizes, self._max_entries)
        except TooLarge as obstacle:
            self._obstacle = str(obstacle)
            return
        report(f"{len(tables.tables)} tables, {order.entries:.3g} entries in all")
        if order.entries < self.entries:
            self._tables, self._schedule, self.entries = tables, order, order.entries

    @property
    def fits(self) -> bool:
        return self.entries < math.inf and has_room(self._schedule, len(set(self._queries)), self._memory)

    def form(self, report: Report) -> Form:
        if math.isinf(self.entries):
            raise TooLarge(self._obstacle)
        if 0 in self._tables.sizes:  # The evidence rules out every state of some variable.
            return Rooted(self._original, Branching(), [ZERO for _ in (ALWAYS, *self._queries)])
        if not self.fits:
            raise TooLarge(f"variable elimination needs a table of {self._schedule.largest:.1e} entries")
        from plpcf.engines.elimination.form import Elimination

        report(f"largest table {self._schedule.largest:.0f}")
        return Elimination(self._original, self._tables, self._schedule, self._queries, self._memory)
