"""Shared noise between the actual world and one other, as moves from what happened.

The actual world makes its picks as usual. Given the actual row and its value, a further choice says to which value
another row would have moved it, and a policy makes that the what-if world's pick.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from plpcf.base.progress import check_time
from plpcf.syntax.terms import FALSE, Clause, Struct, Term, Var, negation
from plpcf.transform.noise import NO_VALUE, GroundRow, NoiseTables
from plpcf.transform.worlds.interventions import Intervention


class Start(NamedTuple):
    """What the actual world may have done, as far as the evidence says."""

    row: GroundRow
    value: Term


# From a start and another row, to the annotation of each value that the start may move to.
Kernel = Callable[[Start, GroundRow], dict[Term, Term]]


class MovedPicks:
    """The picks of one variable's `targets`: the rows of the worlds that differ from the actual one."""

    def __init__(self, tables: NoiseTables, variable: Struct, targets: Sequence[GroundRow], kernel: Kernel) -> None:
        self._tables, self._variable, self._targets, self._kernel = tables, variable, targets, kernel

    def policies(self, world: int) -> list[Intervention]:
        return [
            Intervention(world, self._atom("pick", row.label, value), self._atom("moved", row.label, value), row.span)
            for row in self._targets
            for value in row.chances
        ]

    def clauses(self, starts: Sequence[Start], is_sure: bool) -> list[Clause]:
        """If `is_sure`, the evidence shows that one of the starts took place."""
        clauses = []
        for case, start in enumerate(starts, 1):
            seen = () if is_sure and len(starts) == 1 else (self._atom("seen", case),)
            if seen:
                holds = self._atom("row", start.row.label, Var("_#others"))
                clauses.append(Clause(seen, (), (holds, *self._picked(start)), start.row.span))
            clauses += self._moves(case, start, seen, "moved")
        # If no actual row left anything to chance, nothing is known of the noise.
        labels = dict.fromkeys(start.row.label for start in starts)
        unseen = [negation(self._atom("row", label, Var(f"_#{at}"))) for at, label in enumerate(labels)]
        defined = {clause.heads[0] for clause in clauses}
        for target in self._targets:
            for value in target.chances:
                moved, picked = (self._atom(part, target.label, value) for part in ("moved", "pick"))
                if not is_sure or moved not in defined:
                    clauses.append(Clause.rule(moved, (FALSE,) if is_sure else (*unseen, picked), target.span))
        return clauses

    def after_pick(self, first: GroundRow) -> Iterator[Clause]:
        """The one other row's pick, from the first row's. With only two rows, that serves any number of worlds."""
        for case, value in enumerate(first.outcomes(), 1):
            start = Start(first, value)
            yield from self._moves(case, start, self._picked(start), "pick")

    def _moves(self, case: int, start: Start, conditions: tuple[Term, ...], result: str) -> Iterator[Clause]:
        for target in self._targets:
            check_time()
            chances = self._kernel(start, target)
            heads = {value: self._atom("move", case, target.label, value) for value in chances}
            if heads:
                yield Clause(tuple(heads.values()), tuple(chances.values()), (), target.span)
            for value, head in heads.items():
                yield Clause.rule(self._atom(result, target.label, value), (*conditions, head), target.span)

    def _picked(self, start: Start) -> tuple[Term, ...]:
        row, value = start
        if value != NO_VALUE:
            return (self._atom("pick", row.label, value),)
        return tuple(negation(self._atom("pick", row.label, each)) for each in row.chances)

    def _atom(self, part: str, *more: Term) -> Struct:
        return self._tables.helper(part, self._variable, *more)
