"""All of a model's tables, and the constraints that a fit to them comes to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from plpcf.base.progress import check_time
from plpcf.bounds.samples.arms import GroundArm
from plpcf.bounds.samples.families import Cells, EntryFamily, Families
from plpcf.bounds.samples.likelihood import CountedRows, EntryLikelihood
from plpcf.bounds.samples.worst_cases import worst_cases
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.formulas import Formula, Value
from plpcf.files.data import Dataset
from plpcf.questions.pipeline import Session
from plpcf.questions.resampling import resampled
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import Mechanism

_UNSEEN_RATE = 0.5  # Jeffreys's prior, as the mean number of subjects that a resample adds to an outcome never seen.


class PooledTables:
    def __init__(self, session: Session, mechanisms: Mapping[Struct, Mechanism], tables: Sequence[Dataset]) -> None:
        found = Families(mechanisms)
        self.arms = [
            found.cells_of(GroundArm(session, mechanisms, table, arm)) for table in tables for arm in table.arms
        ]
        self._mechanisms = mechanisms
        self.families = found.families
        self.values = found.values
        self.blanking = found.blanking
        self.loose = found.loose
        labels = np.repeat(np.arange(len(self.families)), [len(family.entries) for family in self.families])
        # Shares tell nothing of a sample's size. They weigh as much as the largest table that does.
        largest = max((sum(cells.counts) for cells in self.arms if cells.arm.table.has_counts), default=1)
        tallies = []
        for cells in self.arms:
            weight = 1 if cells.arm.table.has_counts else Fraction(largest, sum(cells.counts))
            tallies.append(CountedRows(cells.counts * weight, cells.rows, cells.entries))
        self.likelihood = EntryLikelihood(tallies, labels)

    def resample(self, random: np.random.Generator, is_possible: np.ndarray) -> EntryLikelihood:
        """An outcome that was never seen would otherwise be impossible in every resample, with no doubt at all."""
        original = self.likelihood
        tallies = [
            at._replace(counts=resampled(at.counts.astype(float), random).astype(int)) for at in original.tallies
        ]
        seen = original.seen_counts
        is_unseen = (seen == 0) & (original.totals(seen) > 0) & is_possible
        return EntryLikelihood(tallies, original.families, random.poisson(_UNSEEN_RATE * is_unseen))

    def constraints(self, likelihood: EntryLikelihood, chances: Sequence[Fraction]) -> list[Constraint]:
        """What all models have in common that fit as well as one whose entries have these probabilities."""
        is_pinned = likelihood.seen_counts > 0
        found: list[Constraint] = []
        for family in self.families:
            seen = [entry for entry in family.entries if is_pinned[entry]]
            if seen and (len(seen) + 1 >= len(family.entries) or sum(chances[entry] for entry in seen) == 1):
                is_pinned[family.entries] = True
            if not family.is_loose:
                found += self._of_family(family, chances, is_pinned)
        for cells, tally in zip(self.arms, likelihood.tallies, strict=True):
            if not tally.is_complete:
                found += self._of_blank_rows(cells, tally, chances, is_pinned)
            elif len(cells.steps[-1]) > 1:
                found += worst_cases(cells, tally.counts > 0, chances, self._mechanisms)
        return found

    def _of_family(
        self, family: EntryFamily, chances: Sequence[Fraction], is_pinned: np.ndarray
    ) -> Iterator[Constraint]:
        pinned = [entry for entry in family.entries if is_pinned[entry]]
        if pinned and family.floors:
            for value, outcomes in family.floors:
                least = sum((chances[family.entries[outcome]] for outcome in outcomes), Fraction(0))
                if len(outcomes) < len(family.entries) and least:
                    yield Constraint(value, Relation.AT_LEAST, least, family.statement)
            return
        if len(pinned) == len(family.entries) and all(self.values[entry] for entry in pinned):
            pinned.pop()  # It follows from the others.
        for entry in pinned:
            yield Constraint(self.values[entry], Relation.EQUAL, chances[entry], family.statement)

    def _of_blank_rows(
        self, cells: Cells, tally: CountedRows, chances: Sequence[Fraction], is_pinned: np.ndarray
    ) -> Iterator[Constraint]:
        """An entry that only blanks stand for is not settled by itself. The probabilities of those rows are."""
        table = cells.arm.table
        statement = Statement("the share of a row with blanks", table.span, table.name)
        mixed = [chances[at] if is_pinned[at] else value for at, value in enumerate(self.values)]
        is_open = ~is_pinned[cells.entries].all(axis=1) & (tally.counts[cells.rows] > 0)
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
        family = self.families[self.likelihood.families[cells[0][0]]]
        if len(rests) == len(family.entries) and len(set(rests.values())) == 1:
            return rests[family.entries[0]]
        return sum((values[entry] * rest for entry, rest in rests.items()), Fraction(0))
