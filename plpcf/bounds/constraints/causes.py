"""Separate hidden causes: `confounded` lists that overlap.

Their mechanisms are one block, which by itself would let any of them be related. But mechanisms that share no hidden
cause are independent. Where the chance of one side is known, that is a linear condition. Such conditions are the
steps of the identification algorithm (Tian and Pearl 2002; Shpitser and Pearl 2006), so what it identifies comes out
as a point. They are not all that independence implies, so any other interval is an outer one, until a model of the
graph itself is found at each end.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.conditions import merged
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.forms import Block, Event, Form, add, chance_of, constant_form, scaled
from plpcf.bounds.unknowns.formulas import draw
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.circuit.weights import Row
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import Mechanism

_MAX_EVENTS = 20_000  # Past these, independences go unused, which can only widen an outer interval.
_MAX_RESPONSES = 256  # Of the mechanisms whose independence is imposed in full.


def members_of(block: Block, mechanisms: Mapping[Struct, Mechanism]) -> list[Mechanism]:
    return [mechanisms[member] for member in mechanisms[block].group] if isinstance(block, Struct) else []


def has_separate_causes(block: Block, mechanisms: Mapping[Struct, Mechanism]) -> bool:
    return not _share_a_cause(members_of(block, mechanisms))


def districts(members: Sequence[Mechanism]) -> list[list[Mechanism]]:
    """The sets of these mechanisms that hidden causes link, with no help from any others."""
    linked = merged({member.variable, *member.causes} for member in members)
    found = [[member for member in members if member.variable in each] for each in linked]
    return sorted(found, key=lambda district: members.index(district[0]))


def add_independences(space: ModelSpace, occurred: Collection[Event] = ()) -> None:
    """Each condition may settle more probabilities, which then give more conditions.

    The events that `occurred` in a selected sample are possible, though their probabilities are unknown.
    """
    for block in [block for block in space.linear if has_separate_causes(block, space.mechanisms)]:
        members = members_of(block, space.mechanisms)
        pending = list(itertools.islice(_independent_events(members), _MAX_EVENTS))
        while space.conditions(block).are_all_kept and not space.empty_blocks():
            forms = {events: _linear_form(space, block, events) for events in pending}
            pending = [events for events, form in forms.items() if form is None]
            new = [form for form in forms.values() if form and space.conditions(block).constant(form) != 0]
            if not new and occurred:
                new = [form for events in pending for form in _from_conditionals(space, block, events, occurred)]
            if not new:
                break
            space.constrain([_independence(members, form) for form in new])


def spaces_of_the_graph(space: ModelSpace, block: Block, forms: Sequence[Form], near: Point) -> Iterator[ModelSpace]:
    """Smaller spaces, in which the block is truly made of its separate causes, as far as the forms can tell.

    The mechanisms that have every hidden cause may depend on the others in any way. It is enough that the others fall
    into independent districts with one cause each. That is linear, once all districts but one are held as at `near`.
    """
    members = members_of(block, space.mechanisms)
    polytopes = space.region(block, forms).polytopes()
    rows = [slot for polytope in polytopes for slot in polytope.places if isinstance(slot, Row)]
    members = [member for member in members if any(row.variable == member.variable for row in rows)]
    if _share_a_cause(members):
        yield space
        return
    shared = {cause for one, other in itertools.combinations(members, 2) for cause in one.causes & other.causes}
    apart = districts([member for member in members if not (shared and shared <= member.causes)])
    rows_of = [[row for row in rows if any(row.variable == each.variable for each in own)] for own in apart]
    if not all(map(_share_a_cause, apart)) or math.prod(row.size for own in rows_of for row in own) > _MAX_RESPONSES:
        return
    for free in reversed(rows_of):
        conditions = []
        for held in itertools.product(*(_responses(own) for own in rows_of if own is not free)):
            chance = math.prod(map(near.probability, held))
            for response in _responses(free):
                conditions.append(add(chance_of(response.union(*held)), scaled(chance_of(response), -chance)))
        smaller = space.copy()
        smaller.constrain([*space.couplings, *(_independence(members, form) for form in conditions if form)])
        yield smaller


def _share_a_cause(members: Sequence[Mechanism]) -> bool:
    return len(members) < 2 or bool(frozenset.intersection(*(member.causes for member in members)))


def _independent_events(members: list[Mechanism]) -> Iterator[tuple[Event, ...]]:
    """For each subset of several districts, and each setting of it and its parents: what each district does."""
    for size in range(2, len(members)):
        for subset in itertools.combinations(members, size):
            apart = districts(subset)
            if len(apart) == 1:
                continue
            sizes = {variable: count for member in subset for variable, count in member.sizes.items()}
            for values in itertools.product(*map(range, sizes.values())):
                setting = dict(zip(sizes, values, strict=True))
                yield tuple(event_of(district, setting) for district in apart)


def event_of(members: Iterable[Mechanism], setting: Mapping[Struct, int]) -> Event:
    """That each mechanism answers its parents' values in the setting with its own value there."""
    return frozenset((row_at(member, setting), setting[member.variable]) for member in members)


def row_at(mechanism: Mechanism, setting: Mapping[Struct, int]) -> Row:
    number = 0
    for parent in mechanism.parents:
        number = number * mechanism.sizes[parent] + setting[parent]
    return Row(mechanism.group[0], mechanism.variable, number, mechanism.sizes[mechanism.variable])


def _linear_form(space: ModelSpace, block: Block, events: tuple[Event, ...]) -> Form | None:
    """The joint chance of independent events, less the product of their own. None unless that is linear."""
    check_time()
    chances = [space.conditions(block).constant(chance_of(event)) for event in events]
    unknown = [event for event, chance in zip(events, chances, strict=True) if chance is None]
    if len(unknown) > 1:
        return None
    product = math.prod(chance for chance in chances if chance is not None)
    return add(chance_of(frozenset().union(*events)), scaled(chance_of(frozenset().union(*unknown)), -product))


def _from_conditionals(
    space: ModelSpace, block: Block, events: tuple[Event, ...], occurred: Collection[Event]
) -> Iterator[Form]:
    """If an event has a known chance given others of which it is independent, that is its own chance."""
    conditions = space.conditions(block)
    joint = chance_of(frozenset().union(*events))
    for event in events:
        check_time()
        others = frozenset().union(*(each for each in events if each is not event))
        if any(map(others.issubset, occurred)) and conditions.constant(chance_of(event)) is None:
            inside = conditions.region([joint]).interior
            chance = inside.value(joint) / (inside.probability(others) or 1)
            if conditions.constant(add(joint, scaled(chance_of(others), -chance))) == 0:
                yield add(chance_of(event), constant_form(-chance))


def _independence(members: Sequence[Mechanism], form: Form) -> Constraint:
    names = ", ".join(key(member.variable) for member in members)
    statement = Statement(f"the dependence between the separate hidden causes of {names}", members[0].span)
    return Constraint(draw(members[0].group[0], form), Relation.EQUAL, Fraction(0), statement)


def _responses(rows: Sequence[Row]) -> list[Event]:
    every = itertools.product(*(range(row.size) for row in rows))
    return [frozenset(zip(rows, values, strict=True)) for values in every]
