"""All of a model's tables, and the constraints that a fit to them comes to."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from plpcf.base.arrays import Flags
from plpcf.base.progress import check_time
from plpcf.bounds.samples.columns import GroundArm
from plpcf.bounds.samples.families import Cells, EntryFamily, Families, Response
from plpcf.bounds.samples.frequencies import Frequencies
from plpcf.bounds.samples.worst_cases import worst_cases
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.forms import Event, Rational, chance_of
from plpcf.bounds.unknowns.formulas import Formula, Value, draw
from plpcf.fitting import bootstrap
from plpcf.fitting.simplices import Simplices
from plpcf.fitting.tally import RowFactors
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import Mechanism

_RESAMPLED_UNIT = 16  # A resample's weights are whole multiples of one part in so many, which keeps fractions short.


class PooledTables:
    def __init__(self, mechanisms: Mapping[Struct, Mechanism], arms: Sequence[GroundArm]) -> None:
        found = Families(mechanisms)
        self.arms = list(map(found.cells_of, arms))
        self.families = found.families
        self.values = found.values
        self.blanking = found.blanking
        self.loose = found.loose
        # Shares tell nothing of a sample's size. They weigh as much as the largest table that does.
        largest = max((sum(arm.counts) for arm in arms if arm.table.has_counts), default=1)
        factors: list[RowFactors] = []
        counts: list[Rational] = []
        for arm, cells in zip(arms, self.arms, strict=True):
            factors.append(RowFactors(len(counts) + np.arange(len(arm.counts)), cells.rows, cells.entries))
            if arm.table.has_counts:
                counts += map(int, arm.counts)
            else:
                weight = Fraction(largest, sum(arm.counts))
                counts += [count * weight for count in arm.counts]
        families = Simplices([len(family.entries) for family in self.families])
        self.observed = Frequencies(families, factors, np.array(counts, object))

    def resample(self, is_possible: Flags, seed: int, number: int) -> Frequencies:
        """A family that no subject reads gains none, so that it stays unknown."""
        observed = self.observed
        may_gain = is_possible & (observed.families.sums(observed.seen) > 0)
        rows, extra = bootstrap.resample(observed.tally.counts.rows, may_gain, seed, number)
        counts = [max(1, round(_RESAMPLED_UNIT * weight)) for weight in rows.tolist()]
        whole_extra = (_RESAMPLED_UNIT * extra).round().astype(np.intp)
        return Frequencies(observed.families, observed.arms, np.array(counts, object), whole_extra)

    def family_of(self, entry: int) -> EntryFamily:
        return self.families[self.observed.families.owners[entry]]

    def pinned(self, frequencies: Frequencies, chances: Sequence[Fraction]) -> Flags:
        """The entries that are the same in all models that fit as well as one with these probabilities."""
        is_pinned = frequencies.seen > 0
        for family in self.families:
            seen = [entry for entry in family.entries if is_pinned[entry]]
            if seen and (len(seen) + 1 >= len(family.entries) or sum(chances[entry] for entry in seen) == 1):
                is_pinned[family.entries] = True
        return is_pinned

    def constraints(self, frequencies: Frequencies, chances: Sequence[Fraction], is_pinned: Flags) -> list[Constraint]:
        """What all those models have in common."""
        found = self.of_families(chances, is_pinned)
        hidden = []
        for cells, factors in zip(self.arms, frequencies.arms, strict=True):
            if not factors.is_plain:
                found += self._of_blank_rows(cells, chances, is_pinned)
            elif self.family_of(cells.entries[0, -1]).is_loose:
                hidden.append((cells, frequencies.counts[factors.rows]))
            elif len(cells.steps[-1]) > 1:
                shares = np.array(chances, object)[cells.entries].prod(axis=1)
                if shares.sum() == 1:  # These follow from the exact constraints, and spare a search much work.
                    found += worst_cases([(cells, shares)], (), {})
        if not hidden:
            return found
        settled = {each.response.row for each in self.families if each.response and is_pinned[each.entries[0]]}
        return [*found, *worst_cases(hidden, settled, self._known_events(chances, is_pinned))]

    def of_families(self, chances: Sequence[Fraction], is_pinned: Flags) -> list[Constraint]:
        found: list[Constraint] = []
        known = self._known_events(chances, is_pinned)
        for family in self.families:
            pinned = [entry for entry in family.entries if is_pinned[entry]]
            if family.is_loose or not pinned:
                continue
            if family.floors:
                found += _floors(family, chances)
                continue
            if len(pinned) == len(family.entries) and all(self.values[entry] for entry in pinned):
                pinned.pop()  # It follows from the others.
            for entry in pinned:
                value, target = self.values[entry], chances[entry]
                if (response := family.response) and response.given and all(map(known.__contains__, response.given)):
                    event = response.event(entry - family.entries.start)
                    value, target = draw(response.row.group, chance_of(event)), target * _joint(response, known)
                found.append(Constraint(value, Relation.EQUAL, target, family.statement))
        return found

    def _known_events(self, chances: Sequence[Fraction], is_pinned: Flags) -> dict[Event, Fraction]:
        """What confounded mechanisms do together, where the product of their families settles it.

        A constraint on such an event needs no division. The fitted numbers then stay out of the matrix of a linear
        program, which keeps it quick.
        """
        known: dict[Event, Fraction] = {}
        for family in self.families:
            if (response := family.response) and all(map(known.__contains__, response.given)):
                for value, entry in enumerate(family.entries):
                    if is_pinned[entry]:
                        known[response.event(value)] = _joint(response, known) * chances[entry]
        return known

    def _of_blank_rows(self, cells: Cells, chances: Sequence[Fraction], is_pinned: Flags) -> Iterator[Constraint]:
        """An entry that only blanks stand for is not settled by itself. The probabilities of those rows are."""
        table = cells.arm.table
        statement = Statement("the share of a row with blanks", table.span, table.name)
        mixed = [chances[at] if is_pinned[at] else value for at, value in enumerate(self.values)]
        is_open = ~is_pinned[cells.entries].all(axis=1)
        for row in sorted(set(cells.rows[is_open].tolist())):
            check_time()
            entries = cells.entries[np.searchsorted(cells.rows, row) : np.searchsorted(cells.rows, row + 1)].tolist()
            value, target = self._sum_over(entries, mixed), self._sum_over(entries, chances)
            if isinstance(value, Formula) and isinstance(target, Fraction):
                yield Constraint(value, Relation.EQUAL, target, statement)

    def _sum_over(self, cells: list[list[int]], values: Sequence[Value]) -> Value:
        """The sum of the products of the cells' entries. A family that makes no difference sums to 1."""
        if not cells[0]:
            return Fraction(1)
        branches: dict[int, list[list[int]]] = {}
        for first, *rest in cells:
            branches.setdefault(first, []).append(rest)
        rests = {entry: self._sum_over(own, values) for entry, own in branches.items()}
        family = self.family_of(cells[0][0])
        if len(rests) == len(family.entries) and len(set(rests.values())) == 1:
            return rests[family.entries[0]]
        return sum((values[entry] * rest for entry, rest in rests.items()), Fraction(0))


def _joint(response: Response, known: Mapping[Event, Fraction]) -> Fraction:
    """The chance of all that is given, whose parts are independent."""
    return math.prod((known[event] for event in response.given), start=Fraction(1))


def _floors(family: EntryFamily, chances: Sequence[Fraction]) -> Iterator[Constraint]:
    for value, outcomes in family.floors:
        least = sum((chances[family.entries[outcome]] for outcome in outcomes), Fraction(0))
        if len(outcomes) < len(family.entries) and least:
            yield Constraint(value, Relation.AT_LEAST, least, family.statement)
