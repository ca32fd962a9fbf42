"""A checked network: no cycle, and a distribution for every setting of each variable's parents."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeVar

from plpcf.base.errors import Error, LimitError, Span, did_you_mean
from plpcf.base.graphs import components
from plpcf.base.options import Options
from plpcf.base.progress import check_time
from plpcf.files.networks.draft import Draft, Numbers, Table, Word
from plpcf.syntax.printer import show_name

Setting = tuple[str, ...]  # A state of each parent.
Entry = TypeVar("Entry")

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][-+]?[0-9]{1,3})?")
# A row's sum may always miss 1 by the first, as sums of floats do, and never by more than the second.
_SMALL_GAP, _LARGEST_GAP = Fraction(1, 1000), Fraction(2, 100)
_BYTES_PER_ATOM = 10  # About the least that an atom takes in the model's text.


class Row(NamedTuple):
    chances: tuple[Fraction, ...]  # They sum to exactly 1.
    written_sum: Fraction


class Variable(NamedTuple):
    name: str
    states: list[str]
    parents: list[str]
    rows: dict[Setting, Row]


def checked(draft: Draft, options: Options) -> list[Variable]:
    """The variables, each after its parents and otherwise in the file's order."""
    if not draft.variables:
        raise Error("this network has no variables")
    names = _distinct((name for name, _ in draft.variables), "the variable {} is declared twice")
    states = {name.text: _states(name, words) for name, words in draft.variables}
    _distinct((table.child for table in draft.tables), "{} already has a table")
    tables = {table.child.text: table for table in draft.tables}
    atoms = 0
    for table in draft.tables:
        own, *sizes = (len(_known(word, states, "a variable")) for word in (table.child, *table.parents))
        _distinct(table.parents, "the parent {} is listed twice")
        atoms += math.prod(sizes) * (own + len(sizes))  # One default row can stand for any number of rows.
        if atoms * _BYTES_PER_ATOM > options.max_file_size * 10**6:
            message = f"with this table, the model would be larger than the limit of {options.max_file_size} MB"
            raise LimitError.passed(message, "max_file_size", table.child.span)
    for name in names.values():
        if name.text not in tables:
            raise Error(f"{show_name(name.text)} has no table", name.span)
    parents = {name: [parent.text for parent in tables[name].parents] for name in names}
    return [
        Variable(name, list(states[name]), parents[name], _rows(tables[name], states))
        for name in _causal_order(parents, tables)
    ]


def _distinct(words: Iterable[Word], complaint: str) -> dict[str, Word]:
    found: dict[str, Word] = {}
    for word in words:
        if not word.text or "\0" in word.text:
            raise Error("a name cannot be empty, or hold a null character", word.span)
        if found.setdefault(word.text, word) is not word:
            raise Error(complaint.format(show_name(word.text)), word.span)
    return found


def _states(name: Word, words: list[Word]) -> dict[str, Word]:
    if not words:
        raise Error(f"{show_name(name.text)} has no states", name.span)
    return _distinct(words, "the state {} is listed twice")


def _known(word: Word, known: Mapping[str, Entry], role: str) -> Entry:
    if word.text not in known:
        hint = did_you_mean(word.text.lower(), {name.lower(): show_name(name) for name in known})
        raise Error(f"{show_name(word.text)} is not {role}", word.span, hint)
    return known[word.text]


def _causal_order(parents: dict[str, list[str]], tables: dict[str, Table]) -> list[str]:
    order = []
    for first, *others in components(parents, parents.__getitem__):
        if others or first in parents[first]:
            members = ", ".join(map(show_name, [first, *others]))
            raise Error(f"the network has a cycle through {members}", tables[first].child.span)
        order.append(first)
    return order


def _rows(table: Table, states: dict[str, dict[str, Word]]) -> dict[Setting, Row]:
    name, size = show_name(table.child.text), len(states[table.child.text])
    settings = list(itertools.product(*(states[parent.text] for parent in table.parents)))

    def title(setting: Setting) -> str:
        given = (
            f"{show_name(word.text)}={show_name(state)}" for word, state in zip(table.parents, setting, strict=True)
        )
        return name + " given " * bool(setting) + ", ".join(given)

    if not (table.listed or table.rows or table.default):
        raise Error(f"the table of {name} has no numbers", table.child.span)
    given = dict(zip(settings, _split(table, len(settings), size), strict=False))
    for words, numbers in table.rows:
        if len(words) != len(table.parents):
            raise Error(f"a row of {name} names a state for each of its {len(table.parents)} parents", numbers.span)
        for word, parent in zip(words, table.parents, strict=True):
            _known(word, states[parent.text], f"a state of {show_name(parent.text)}")
        setting = tuple(word.text for word in words)
        if given.setdefault(setting, numbers) is not numbers:
            raise Error(f"the row of {title(setting)} is given twice", numbers.span)
    default = _row(table.default, size, f"the default row of {name}") if table.default else None
    rows = {}
    for setting in settings:
        row = _row(given[setting], size, f"the row of {title(setting)}") if setting in given else default
        if row is None:
            raise Error(f"the row of {title(setting)} is missing", table.child.span)
        rows[setting] = row
    return rows


def _split(table: Table, count: int, size: int) -> list[Numbers]:
    """The rows of a table that is given as one list."""
    if not table.listed:
        return []
    words = table.listed.words
    _require_length(table.listed, count * size, f"the table of {show_name(table.child.text)}")
    rows = [words[at::count] if table.is_by_state else words[at * size : (at + 1) * size] for at in range(count)]
    return [Numbers(row, row[0].span) for row in rows]


def _require_length(numbers: Numbers, length: int, title: str) -> None:
    if len(numbers.words) != length:
        is_commas = len(numbers.words) > length and not any("." in word.text for word in numbers.words)
        hint = "write decimals with a point, as in 0.5" * is_commas
        raise Error(f"{title} needs {length} numbers, and has {len(numbers.words)}", numbers.span, hint)


def _row(numbers: Numbers, size: int, title: str) -> Row:
    check_time()
    _require_length(numbers, size, title)
    written = [_chance(*word) for word in numbers.words]
    total = sum(written, Fraction(0))
    if total == 1:
        return Row(tuple(written), total)
    # Rounding moves each number by less than one unit of the last decimal place that the row uses.
    denominator = math.lcm(*(chance.denominator for chance in written))
    unit = Fraction(1, next(10**places for places in itertools.count() if 10**places % denominator == 0))
    gap = abs(total - 1)
    if gap > _SMALL_GAP and (gap > _LARGEST_GAP or gap >= size * unit):
        message = f"{title} sums to {float(total):.10g}, which rounding does not explain"
        raise Error(message, numbers.span, "the chances in a row must sum to 1")
    return Row(tuple(chance / total for chance in written), total)


def _chance(text: str, span: Span) -> Fraction:
    chance = Fraction(Decimal(text)) if _NUMBER.fullmatch(text) else None
    if chance is None or not 0 <= chance <= 1 + _SMALL_GAP:
        raise Error(f"{text[:30]!r} is not a probability", span, "write a decimal between 0 and 1, as in 0.5")
    return chance
