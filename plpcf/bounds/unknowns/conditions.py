"""The linear conditions on one block, and the regions that they leave for the forms that a question reads."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import TypeVar

from plpcf.base.errors import LimitError
from plpcf.bounds.unknowns.forms import (
    CERTAIN,
    Block,
    Condition,
    Form,
    Shape,
    Slot,
    Slots,
    add,
    constant_form,
    form_of,
    scaled,
    shape_of,
    size_of,
    slot_sets,
    slots_of,
)
from plpcf.bounds.unknowns.formulas import Extent
from plpcf.bounds.unknowns.polytope import Polytope
from plpcf.bounds.unknowns.region import Factor, Region
from plpcf.circuit.weights import Intervals, Row
from plpcf.syntax.printer import key

Item = TypeVar("Item", bound=Hashable)

_ROWS_AT_THE_LIMIT = 6  # A column counts once for each so many conditions.
_CHEAP_COLUMNS = 256
_CACHED_REGIONS = 32


class TooManyResponses(LimitError):
    """A polytope would pass the limit. Outer bounds can do without it."""


class Conditions:
    def __init__(self, block: Block, conditions: Sequence[Condition], limit: int) -> None:
        self._limit = limit
        self._by_slots: dict[Slots, list[Condition]] = defaultdict(list)
        for condition in [*_of_intervals(block), *conditions]:
            self._by_slots[frozenset().union(*slot_sets([condition.form]))].append(condition)
        self._events = {slots: slot_sets(each.form for each in found) for slots, found in self._by_slots.items()}
        self._touching: dict[Slot, list[Slots]] = defaultdict(list)
        for slots in self._by_slots:
            for slot in slots:
                self._touching[slot].append(slots)
        self._tied = {slot: tied for tied in merged(self._by_slots) for slot in tied}
        # Conditions that by themselves tie too many rows together are set aside, which leaves outer bounds.
        self._kept = frozenset(
            slots
            for tied in set(self._tied.values())
            if self._cost(self._within(tied), frozenset()) <= limit
            for slots in self._within(tied)
        )
        self.are_all_kept = len(self._kept) == len(self._by_slots)
        self._polytope = functools.cache(self._new_polytope)
        self._region = functools.lru_cache(_CACHED_REGIONS)(functools.partial(self._new_region, self._kept))
        self._nearby = functools.cache(self._new_nearby)
        self._constant = functools.cache(self._new_constant)

    def region(self, forms: Iterable[Form] = ()) -> Region:
        """The block's whole region, with parts large enough for the forms."""
        return self._region(slot_sets(forms))

    def constant(self, form: Form) -> Fraction | None:
        """The form's value, if it can be shown to be the same at every point."""
        scale, shape = shape_of(form)
        value = self._constant(shape)
        return None if value is None else scale * value

    def outer_range(self, low: Form, high: Form) -> Extent:
        """Bounds below one form and above another. They are attained unless that takes a large linear program."""
        least = sum((region.lowest(piece)[0] for region, piece in self._cheap_pieces(low)), Fraction(0))
        most = sum((region.highest(piece) for region, piece in self._cheap_pieces(high)), Fraction(0))
        return Extent(least, most)

    def _new_constant(self, shape: Shape) -> Fraction | None:
        form = dict(shape)
        total = Fraction(0)
        try:
            for region, piece in self._cheap_pieces(form):
                if (value := region.constant(piece)) is None:
                    return None
                total += value
        except TooManyResponses:
            return None
        return total

    def _cheap_pieces(self, form: Form) -> Iterator[tuple[Region, Form]]:
        """A form as a sum. Its events stay together unless that would tie many more rows than the conditions do."""
        events = slot_sets([form])
        tied = [self._tied.get(slot, frozenset([slot])) for slots in events for slot in slots]
        largest = max(map(_responses, merged([*events, *tied])), default=0)
        if self.are_all_kept and largest <= max([min(_CHEAP_COLUMNS, self._limit), *map(_responses, tied)]):
            yield self._nearby(events), form
            return
        pieces: dict[Slots, Form] = defaultdict(dict)
        for event, weight in form.items():
            pieces[slots_of(event)][event] = weight
        for piece in pieces.values():
            yield self._nearby(slot_sets([piece])), piece

    def _new_nearby(self, events: frozenset[Slots]) -> Region:
        """A region with only the conditions that reach the events, or as many of the nearest as are cheap."""
        read = frozenset().union(*events)
        reaching = frozenset(slots for slot in read & self._tied.keys() for slots in self._within(self._tied[slot]))
        if reaching <= self._kept and self._cost(reaching, events) <= self._limit:
            return self._new_region(reaching, events)
        chosen: frozenset[Slots] = frozenset()
        touching = dict.fromkeys(slots for slot in sorted(read, key=_rank) for slots in self._touching[slot])
        for slots in sorted(touching, key=lambda slots: len(slots - read)):
            if slots <= read or self._cost(chosen | {slots}, events) <= min(_CHEAP_COLUMNS, self._limit):
                chosen |= {slots}
        region = self._new_region(chosen, events)
        # Conditions that were set aside have not been checked against each other.
        return self._new_region(frozenset(), events) if any(each.is_empty for each in region.polytopes()) else region

    def _new_region(self, chosen: frozenset[Slots], events: frozenset[Slots]) -> Region:
        def polytope(factor: Factor) -> Polytope:
            own = (slots for part in factor for slot in part for slots in self._touching[slot] if slots in chosen)
            return self._polytope(factor, tuple(dict.fromkeys(own)))

        parts = [tuple(sorted(slots, key=_rank)) for slots in self._parts(chosen, events)]
        part_of = {slot: part for part in parts for slot in part}
        ties = [*({part} for part in parts), *({part_of[slot] for slot in slots} for slots in chosen)]
        factors = [tuple(sorted(tied, key=lambda part: _rank(part[0]))) for tied in merged(ties)]
        return Region(sorted(factors, key=lambda factor: _rank(factor[0][0])), polytope)

    def _new_polytope(self, factor: Factor, chosen: tuple[Slots, ...]) -> Polytope:
        conditions = [condition for slots in chosen for condition in self._by_slots[slots]]
        size = sum(map(_responses, factor))
        names = dict.fromkeys(key(slot.variable) for part in factor for slot in part if isinstance(slot, Row))
        if names and _weighted(size, len(conditions)) > self._limit:
            count = f"{size:,}" if size < 10**12 else f"10^{math.log10(size):.0f}"
            message = f"this needs {count} response functions of {', '.join(names)}, under {len(conditions)} conditions"
            raise TooManyResponses.passed(message, "max_responses", None, "use fewer parents or values, or")
        return Polytope(factor, conditions)

    def _within(self, tied: Slots) -> frozenset[Slots]:
        return frozenset(slots for slot in tied for slots in self._touching[slot])

    def _parts(self, chosen: frozenset[Slots], events: frozenset[Slots]) -> set[Slots]:
        return merged(events.union(*(self._events[slots] for slots in chosen)))

    def _cost(self, chosen: frozenset[Slots], events: frozenset[Slots]) -> int:
        parts = [part for part in self._parts(chosen, events) if isinstance(next(iter(part)), Row)]
        return _weighted(sum(map(_responses, parts)), sum(len(self._by_slots[slots]) for slots in chosen))


def merged(sets: Iterable[Iterable[Item]]) -> set[frozenset[Item]]:
    """Unite the sets that overlap."""
    union_of: dict[Item, frozenset[Item]] = {}
    for items in map(frozenset, sets):
        if items and not items <= union_of.get(next(iter(items)), frozenset()):
            union = items.union(*(union_of.get(item, ()) for item in items))
            union_of.update(dict.fromkeys(union, union))
    return set(union_of.values())


def _responses(slots: Iterable[Slot]) -> int:
    return math.prod(map(size_of, slots))


def _weighted(columns: int, conditions: int) -> int:
    return columns * max(1, conditions // _ROWS_AT_THE_LIMIT)


@functools.lru_cache(maxsize=1 << 14)
def _rank(slot: Slot) -> tuple[str, int]:
    return (key(slot.variable), slot.number) if isinstance(slot, Row) else ("", 0)


def _of_intervals(block: Block) -> Iterator[Condition]:
    """The bounds on each value of a disjunction. Two values need none: see `weighing.forms_of_values`."""
    if not isinstance(block, Intervals) or len(block.ranges) == 2:
        return
    for value, (low, high) in enumerate(block.ranges):
        if low > 0:
            yield Condition(add(form_of(block, value), constant_form(-low)), is_equality=False)
        if high < 1:
            yield Condition(scaled(form_of(block, value), -1) | {CERTAIN: high}, is_equality=False)
