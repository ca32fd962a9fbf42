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
from plpcf.bounds.unknowns.formulas import Extended, Extent
from plpcf.bounds.unknowns.pairs import Marginal, Pair, stated_marginal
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
        self._marginal = functools.cache(self._new_marginal)
        self._constant = functools.cache(self._new_constant)

    def region(self, forms: Iterable[Form] = ()) -> Region:
        """The block's whole region, with parts large enough for the forms."""
        return self._region(slot_sets(forms))

    def constant(self, form: Form) -> Fraction | None:
        """The form's value, if it can be shown to be the same at every point."""
        scale, shape = shape_of(form)
        value = self._constant(shape)
        return None if value is None else scale * value

    def lowest(self, form: Form) -> Extended:
        """A bound below the form. It is attained, unless that takes a large linear program."""
        total: Extended = form.get(CERTAIN, Fraction(0))
        for piece in self._cheap_pieces(form):
            extent = pair.extent() if (pair := self._pair(piece)) else None
            total += extent.low if extent else self._nearby(slot_sets([piece])).lowest(piece)[0]
        return total

    def outer_range(self, low: Form, high: Form) -> Extent:
        """Bounds below one form and above another."""
        return Extent(self.lowest(low), -self.lowest(scaled(high, -1)))

    def _new_constant(self, shape: Shape) -> Fraction | None:
        form = dict(shape)
        total = form.get(CERTAIN, Fraction(0))
        for piece in self._cheap_pieces(form):
            if pair := self._pair(piece):
                value = None if pair.interactions else pair.settled
            else:
                try:
                    value = self._nearby(slot_sets([piece])).constant(piece)
                except TooManyResponses:
                    return None
            if value is None:
                return None
            total += value
        return total

    def _cheap_pieces(self, form: Form) -> Iterator[Form]:
        """A form, but for its constant, as a sum. Events that bear on each other stay together if that is cheap."""
        pieces: dict[Slots, Form] = defaultdict(dict)
        for event, weight in form.items():
            if event:
                pieces[slots_of(event)][event] = weight
        if len(pieces) < 2:
            yield from pieces.values()
            return
        tied = {self._tied[slot] for slots in pieces for slot in slots if slot in self._tied}
        for linked in merged([*pieces, *tied]):
            own = [piece for slots, piece in pieces.items() if slots <= linked]
            is_kept = self.are_all_kept or self._within(linked) <= self._kept
            if is_kept and (linked in tied or _responses(linked) <= min(_CHEAP_COLUMNS, self._limit)):
                yield {event: weight for piece in own for event, weight in piece.items()}
            else:
                yield from own

    def _pair(self, piece: Form) -> Pair | None:
        slots = {slot for event in piece for slot, _ in event}
        if len(slots) > 2:
            return None
        marginals = {slot: marginal for slot in slots if (marginal := self._marginal(slot))}
        return Pair(piece, marginals) if len(marginals) == len(slots) else None

    def _new_marginal(self, slot: Slot) -> Marginal | None:
        alone = frozenset([slot])
        return stated_marginal(slot, self._by_slots[alone]) if self._tied.get(slot) == alone else None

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
        reached = read.union(*chosen)
        chosen |= {slots for slot in reached for slots in self._touching[slot] if slots <= reached}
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
        return frozenset(slots for slot in tied for slots in self._touching.get(slot, ()))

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
