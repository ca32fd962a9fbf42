"""The predicates of library(lists) on ground lists, each in one pass. They are relations as in `syntax.builtins`.

As clauses they would be quadratic, since each tail of the list would have a table of its own.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from plpcf.base.errors import LimitError
from plpcf.syntax.arithmetic import evaluate
from plpcf.syntax.builtins import RELATIONS as BUILTINS
from plpcf.syntax.builtins import Relation, Solution
from plpcf.syntax.numbers import as_term
from plpcf.syntax.terms import LIST, Signature, Term, Var, chain, is_ground, links, list_items, make_list
from plpcf.syntax.unify import subsumes

Items = tuple[Term, ...]

_MAX_NUMBERS = 10**6


class Predicate(NamedTuple):
    relation: Relation
    needs: tuple[tuple[int, ...], ...]  # Sets of arguments which, once ground, make every solution ground.


def _member(item: Term, listed: Term) -> Iterator[Solution]:
    items = links(LIST, listed)[:-1]
    if is_ground(item):
        return itertools.repeat((item, listed), items.count(item))
    return ((each, listed) for each in items)


def _memberchk(item: Term, listed: Term) -> Iterable[Solution]:
    return itertools.islice((found for found in _member(item, listed) if subsumes(item, found[0])), 1)


def _append(front: Term, back: Term, whole: Term) -> Iterator[Solution]:
    start, end = list_items(front), list_items(back)
    if is_ground(front) and is_ground(back):
        if start is not None:
            yield front, back, chain(LIST, (*start, back))
        return
    *items, tail = links(LIST, whole)
    cuts: Iterable[int] = range(len(items) + 1)
    if start is not None or end is not None:
        cuts = [len(start) if start is not None else len(items) - len(end or ())]
    for cut in cuts:
        if 0 <= cut <= len(items):
            yield make_list(items[:cut]), chain(LIST, (*items[cut:], tail)), whole


def _nth(first: int, index: Term, listed: Term, _: Term) -> Iterator[Solution]:
    items = links(LIST, listed)
    for _, _, number in BUILTINS["between", 3](first, first + len(items) - 2, index):
        assert type(number) is int
        yield number, listed, items[number - first]


def _select(item: Term, listed: Term, _: Term) -> Iterator[Solution]:
    items = links(LIST, listed)
    for position, each in enumerate(items[:-1]):
        if type(item) is Var or subsumes(item, each):
            yield each, listed, chain(LIST, items[:position] + items[position + 1 :])


def _numlist(low: Term, high: Term, _: Term) -> Iterator[Solution]:
    between = BUILTINS["between", 3](low, high, Var("_"))
    numbers = [number for _, _, number in itertools.islice(between, _MAX_NUMBERS + 1)]
    if len(numbers) > _MAX_NUMBERS:
        raise LimitError(f"numlist would make a list of more than the limit of {_MAX_NUMBERS:,} numbers")
    if numbers:
        yield low, high, make_list(numbers)


def _of_lists(count: int, results: Callable[..., Iterable[Solution]]) -> Predicate:
    """A relation whose first arguments are proper lists, and whose others are computed from their items."""

    def relation(*args: Term) -> Iterable[Solution]:
        lists = [list_items(listed) for listed in args[:count]]
        return () if None in lists else ((*args[:count], *result) for result in results(*lists))

    return Predicate(relation, (tuple(range(count)),))


def _sum(items: Items) -> list[Solution]:
    return [(as_term(sum(map(evaluate, items))),)]


def _extreme(pick: Callable[..., Term], items: Items) -> list[Solution]:
    """Of equal numbers, such as 1 and 1.0, ProbLog's library keeps the last."""
    return [(pick(reversed(items), key=evaluate),)] if items else []


def _joined(lists: Items) -> list[Solution]:
    parts = [list_items(listed) for listed in lists]
    return [] if None in parts else [(make_list(item for part in parts for item in part or ()),)]


def _outside(items: Items, others: Items) -> Items:
    return tuple(itertools.filterfalse(set(others).__contains__, items))


def _delete(listed: Term, unwanted: Term, _: Term) -> list[Solution]:
    items = list_items(listed)
    return [] if items is None else [(listed, unwanted, make_list(_outside(items, (unwanted,))))]


def _nextto(_: Term, __: Term, listed: Term) -> Iterator[Solution]:
    return ((*pair, listed) for pair in itertools.pairwise(links(LIST, listed)[:-1]))


PREDICATES: dict[Signature, Predicate] = {
    ("member", 2): Predicate(_member, ((1,),)),
    ("memberchk", 2): Predicate(_memberchk, ((1,),)),
    ("append", 3): Predicate(_append, ((0, 1), (2,))),
    ("nth0", 3): Predicate(functools.partial(_nth, 0), ((1,),)),
    ("nth1", 3): Predicate(functools.partial(_nth, 1), ((1,),)),
    ("select", 3): Predicate(_select, ((1,),)),
    ("selectchk", 3): Predicate(lambda *args: itertools.islice(_select(*args), 1), ((1,),)),
    ("numlist", 3): Predicate(_numlist, ((0, 1),)),
    ("delete", 3): Predicate(_delete, ((0, 1),)),
    ("nextto", 3): Predicate(_nextto, ((2,),)),
    ("append", 2): _of_lists(1, _joined),
    ("last", 2): _of_lists(1, lambda items: [items[-1:]] if items else []),
    ("reverse", 2): _of_lists(1, lambda items: [(make_list(reversed(items)),)]),
    ("proper_length", 2): _of_lists(1, lambda items: [(len(items),)]),
    ("permutation", 2): _of_lists(1, lambda items: ((make_list(order),) for order in itertools.permutations(items))),
    ("sum_list", 2): _of_lists(1, _sum),
    ("max_list", 2): _of_lists(1, functools.partial(_extreme, max)),
    ("min_list", 2): _of_lists(1, functools.partial(_extreme, min)),
    ("list_to_set", 2): _of_lists(1, lambda items: [(make_list(dict.fromkeys(items)),)]),
    ("is_set", 1): _of_lists(1, lambda items: [()] if len(set(items)) == len(items) else []),
    ("subset", 2): _of_lists(2, lambda some, others: [] if _outside(some, others) else [()]),
    ("subtract", 3): _of_lists(2, lambda some, others: [(make_list(_outside(some, others)),)]),
    ("union", 3): _of_lists(2, lambda some, others: [(make_list(_outside(some, others) + others),)]),
    ("intersection", 3): _of_lists(2, lambda some, others: [(make_list(_outside(some, _outside(some, others))),)]),
}
