"""The identification algorithm (Tian and Pearl 2002), for separate hidden causes with too many response functions.

A kernel is the chance that some mechanisms give their values, as an array with an axis for each variable.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.bounds.constraints.causes import districts, event_of, row_at
from plpcf.bounds.samples.columns import GroundArm, GroundColumn
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.unknowns.forms import Block, Event, Form
from plpcf.circuit.weights import Row
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import Mechanism

_MAX_SETTINGS = 100_000
_SAME = 1e-12


class KernelSource:
    """The mechanisms of one block that an arm shows, and the entries whose product is their kernel."""

    def __init__(self, sample: PooledTables, arm: GroundArm, columns: Sequence[GroundColumn]) -> None:
        self.members = [arm.mechanisms[column.variable] for column in columns]
        self.sizes = {name: size for member in self.members for name, size in member.sizes.items()}
        self.axes = {name: axis for axis, name in enumerate(self.sizes)}
        self.table = arm.table
        self._arm = arm
        self._columns = columns
        responses = ((each.response, each.entries.start) for each in sample.families if each.response)
        self._firsts = {(row, frozenset().union(*given)): first for (row, given), first in responses}

    @functools.cached_property
    def entries(self) -> list[Indices]:
        """For each member and setting. It is -1 where no subject shows the member's context."""
        found = []
        for member, column in zip(self.members, self._columns, strict=True):
            blanket = self._arm.context(column).blanket
            read = {name for each in (member, *blanket) for name in each.sizes}
            entries = np.zeros([size if name in read else 1 for name, size in self.sizes.items()], np.intp)
            for codes in np.ndindex(entries.shape):
                setting = dict(zip(self.sizes, codes, strict=True))
                first = self._firsts.get((row_at(member, setting), event_of(blanket, setting)))
                entries[codes] = -1 if first is None else first + setting[member.variable]
            found.append(entries)
        return found

    def summed(self, kernel: Floats, members: Sequence[Mechanism]) -> Floats:
        return kernel.sum(tuple(self.axes[member.variable] for member in members), keepdims=True)

    def factor(self, kernel: Floats, within: Sequence[Mechanism], district: Sequence[Mechanism]) -> Floats:
        """From the kernel of some members, that of one of their districts."""
        if len(district) == len(within):
            return kernel
        places = [place for place, member in enumerate(within) if member in district]
        steps = [self.summed(kernel, within[at + 1 :]) / self.summed(kernel, within[at:]) for at in places]
        return functools.reduce(lambda before, step: np.where(before == 0, 0, before * step), steps)

    def idle(self, district: Sequence[Mechanism]) -> list[Struct]:
        """The variables that should make no difference to the kernel of a district."""
        return [name for name in self.sizes if not any(name in member.sizes for member in district)]

    def mean(self, values: Floats, is_known: Flags, names: Sequence[Struct]) -> Floats:
        """Over the settings of some variables. It is nan where none is known."""
        weights, axes = is_known * self._weights(names), tuple(self.axes[name] for name in names)
        return (weights * np.nan_to_num(values)).sum(axes, keepdims=True) / weights.sum(axes, keepdims=True)

    def _weights(self, names: Sequence[Struct]) -> Floats:
        """How common each setting of some variables is, if they were independent."""
        arm = self._arm
        found = np.ones([1 for _ in self.sizes])
        for column in arm.columns:
            if column.variable in names:
                codes = arm.codes[:, column.position, np.newaxis] == np.arange(len(column.gates))
                shape = [-1 if name == column.variable else 1 for name in self.sizes]
                found = found * (np.array(arm.counts, float) @ codes).reshape(shape)
        return found


def sources_of(sample: PooledTables, blocks: Sequence[Struct]) -> list[KernelSource]:
    found = []
    for arm in (cells.arm for cells in sample.arms):
        for block in blocks:
            columns = [at for at in arm.columns if at.variable in arm.mechanisms[block].group]
            if columns and all(map(arm.is_readable, columns)):
                found.append(KernelSource(sample, arm, columns))
    return [source for source in found if math.prod(source.sizes.values()) <= _MAX_SETTINGS]


class Identification:
    """What follows from one fit. The entries that it does not settle are filled in twice, to see what they change."""

    def __init__(
        self,
        mechanisms: Mapping[Struct, Mechanism],
        sources: Sequence[KernelSource],
        chances: Sequence[Fraction],
        is_pinned: Flags,
    ) -> None:
        self._mechanisms = mechanisms
        self._sources = sources
        self._chances = np.append(np.where(is_pinned, np.array(chances, float), np.nan), np.nan)
        self._kernel = functools.cache(self._new_kernel)

    def value(self, _: Block, form: Form) -> Fraction | None:
        """None unless each event of the form is identified."""
        total = Fraction(0)
        for event, weight in form.items():
            if (chance := self.chance(event)) is None:
                return None
            total += weight * Fraction(chance)
        return total

    def chance(self, event: Event) -> float | None:
        """It must read one row of each of some mechanisms. Districts are independent."""
        rows = {row.variable: (row, value) for row, value in event if isinstance(row, Row)}
        if len(rows) < len(event):
            return None
        chances = [self._of_district(own, rows) for own in districts([self._mechanisms[name] for name in rows])]
        return None if any(map(math.isnan, chances)) else math.prod(chances)

    def _of_district(self, members: list[Mechanism], rows: Mapping[Struct, tuple[Row, int]]) -> float:
        """From the first source that settles it. Otherwise it is nan."""
        names, setting = frozenset(member.variable for member in members), _setting(members, rows)
        for source in self._sources:
            if setting and names.issubset(member.variable for member in source.members):
                cell = tuple(setting.get(name, 0) for name in source.sizes)
                if not math.isnan(chance := float(self._kernel(source, names)[cell])):
                    return chance
        return math.nan

    def _new_kernel(self, source: KernelSource, names: frozenset[Struct]) -> Floats:
        """That of a district. It is nan where it is unknown.

        In a sample, it may vary by chance with variables that should make no difference. They are averaged out.
        """
        wanted = [member for member in source.members if member.variable in names]
        shape = list(source.sizes.values())
        with np.errstate(all="ignore"):
            bystanders = self._bystanders(source, names)
            one, other = (_identified(source, wanted, self._filled(source, bystanders, seed)) for seed in range(2))
            own = tuple(source.axes[name] for name in names)
            is_known = np.broadcast_to((abs(one - other) < _SAME).all(axis=own, keepdims=True), shape)
            return np.broadcast_to(source.mean(one, is_known, source.idle(wanted)), shape)

    def _bystanders(self, source: KernelSource, names: frozenset[Struct]) -> list[Struct]:
        """The source's variables that are surely no ancestors of these."""
        while names <= self._mechanisms.keys():
            more = names.union(*(self._mechanisms[name].parents for name in names))
            if more == names:
                return [name for name in source.sizes if name not in names]
            names = more
        return []

    def _filled(self, source: KernelSource, bystanders: list[Struct], seed: int) -> Floats:
        """The source's own kernel, with random distributions where the fit settles none.

        The formula has no need of the bystanders, so a gap that is only due to them gets the mean over their values.
        """
        random = np.random.default_rng(seed)
        kernel = np.ones(list(source.sizes.values()))
        for member, entries in zip(source.members, source.entries, strict=True):
            chances, axis = self._chances[entries], source.axes[member.variable]
            is_open = np.isnan(chances).any(axis, keepdims=True)
            if member.variable in bystanders:
                chances = np.where(is_open, 1 / chances.shape[axis], chances)
            else:
                read = [name for name in bystanders if chances.shape[source.axes[name]] > 1]
                chances = np.where(is_open, source.mean(chances, ~is_open, read), chances)
            anything = random.random(entries.shape)
            is_open = np.isnan(chances).any(axis, keepdims=True)
            kernel *= np.where(is_open, anything / anything.sum(axis, keepdims=True), chances)
        return kernel


def _identified(source: KernelSource, wanted: list[Mechanism], kernel: Floats) -> Floats:
    """In turn, sum out what is no ancestor of a district, and divide out what no hidden cause links to it."""
    within = source.members
    while len(within) > len(wanted):
        ancestors = list(wanted)
        for member in reversed(within):
            if member not in ancestors and any(member.variable in child.parents for child in ancestors):
                ancestors.append(member)
        kernel = source.summed(kernel, [member for member in within if member not in ancestors])
        ancestors = [member for member in within if member in ancestors]
        district = next(each for each in districts(ancestors) if wanted[0] in each)
        if len(district) == len(within):
            return kernel * np.nan
        within, kernel = district, source.factor(kernel, ancestors, district)
    return kernel


def _setting(members: Sequence[Mechanism], rows: Mapping[Struct, tuple[Row, int]]) -> dict[Struct, int] | None:
    """The values of the members and their parents. None if the rows disagree on them."""
    setting = {member.variable: rows[member.variable][1] for member in members}
    for member in members:
        number = rows[member.variable][0].number
        for parent in reversed(member.parents):
            number, value = divmod(number, member.sizes[parent])
            if setting.setdefault(parent, value) != value:
                return None
    return setting
