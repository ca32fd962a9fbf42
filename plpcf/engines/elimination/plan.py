"""Everything that variable elimination does before it needs NumPy, after which its cost is known."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, Circuit
from plpcf.circuit.simplify import Reduction
from plpcf.engines.branching import ZERO, Branching
from plpcf.engines.elimination.families import groupings, sweep
from plpcf.engines.elimination.schedule import Scheduler, has_room
from plpcf.engines.elimination.tables import Tables
from plpcf.engines.forms import BranchingForm, Form, Report, TooLarge

_BYTES_PER_ROW, _BYTES_PER_TERM = 3000, 100
_ENTRIES_PER_TERM = 150  # As many entries take as long as one product in Python.
_CHEAP = 10**8  # So many entries take about as long as planning again.
_WORTH_A_SWEEP = 10**7
_SWEPT_STATES = 2000
_SWEEP_SHARE = 0.2  # A sweep that fails must cost much less than the tables that it would have saved.
_SWEPT_TERMS_PER_GATE = 50
_FIRST_TRIES, _MOST_TRIES = 3, 32  # Of an order.


class _Candidate(NamedTuple):
    tables: Tables
    scheduler: Scheduler


def _entries(candidate: _Candidate) -> float:
    return candidate.scheduler.best.entries


class Plan:
    def __init__(self, original: Circuit, reduce: Callable[[], Reduction], memory: int, max_entries: float) -> None:
        """`reduce` gives the problem in plain gates. Whatever is too large is only told when the form is asked for."""
        self._original, self._memory, self._max_entries = original, memory, max_entries
        self._obstacle = ""
        self._candidates: list[_Candidate] = []
        with stage("plan") as report:
            try:
                simple = reduce()
            except TooLarge as obstacle:
                self._obstacle = str(obstacle)
            else:
                self._search(simple, report)

    def _search(self, simple: Reduction, report: Report) -> None:
        memory, max_entries = self._memory, self._max_entries
        self._queries = simple.problem.queries
        max_terms = min(memory / _BYTES_PER_TERM, max_entries / _ENTRIES_PER_TERM)
        for families in groupings(simple.problem):
            self._consider(functools.partial(Tables, simple, families, memory // _BYTES_PER_ROW, max_terms), report)
            if self.entries < _CHEAP:
                break
        if min(self.entries, max_entries) > _WORTH_A_SWEEP:
            gates = len(simple.problem.circuit.nodes)
            max_terms = min(max_terms, _SWEEP_SHARE * self.entries / _ENTRIES_PER_TERM, _SWEPT_TERMS_PER_GATE * gates)
            first_obstacle = self._obstacle
            self._consider(lambda: Tables(simple, sweep(simple.problem), _SWEPT_STATES, max_terms), report)
            self._obstacle = first_obstacle

    def _consider(self, make_tables: Callable[[], Tables], report: Report) -> None:
        try:
            tables = make_tables()
        except TooLarge as obstacle:
            self._obstacle = str(obstacle)
            return
        scheduler = Scheduler((table.scope for table in tables.tables), tables.sizes, self._max_entries)
        scheduler.search(_FIRST_TRIES)
        self._obstacle = f"variable elimination needs tables of more than {scheduler.limit:.0e} entries"
        self._candidates.append(_Candidate(tables, scheduler))
        report(f"{len(tables.tables)} tables, {scheduler.best.entries:.3g} entries in all")

    def improve(self) -> None:
        """Search on for an order, which may take seconds."""
        with stage("improve the plan") as report:
            for candidate in sorted(self._candidates, key=_entries):
                if _entries(candidate) == self.entries or self.entries > _CHEAP:
                    candidate.scheduler.search(_MOST_TRIES)
            report(f"{self.entries:.3g} entries in all")

    @property
    def entries(self) -> float:
        """In all the tables that elimination makes."""
        return min(map(_entries, self._candidates), default=math.inf)

    @property
    def _best(self) -> _Candidate:
        return min(self._candidates, key=_entries)

    @property
    def fits(self) -> bool:
        return self.entries < math.inf and has_room(self._best.scheduler.best, len(set(self._queries)), self._memory)

    def form(self, report: Report) -> Form:
        if math.isinf(self.entries):
            raise TooLarge(self._obstacle)
        tables, order = self._best.tables, self._best.scheduler.best
        if tables.is_impossible:
            return BranchingForm(self._original, Branching(), [ZERO for _ in (ALWAYS, *self._queries)])
        if not self.fits:
            raise TooLarge(f"variable elimination needs a table of {order.largest:.1e} entries")
        from plpcf.engines.elimination.form import Elimination

        report(f"largest table {order.largest:.0f}")
        return Elimination(self._original, tables, order, self._queries, self._memory)
