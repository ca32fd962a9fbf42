"""A checked network: no cycle, and a distribution for every setting of each variable's parents."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeVar

from plpcf.base.errors import Error, LimitError, did_you_mean
from plpcf.base.graphs import components
from plpcf.base.options import Options
from plpcf.base.progress import check_time
from plpcf.files.networks.draft import Draft, DraftTable, Word, WordList
from plpcf.syntax.printer import show_name

Setting = tuple[str, ...]  # A state of each parent.
Entry = TypeVar("Entry")

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][-+]?[0-9]{1,3})?")
# A row's sum may always miss 1 by the first, as sums of floats do, and never by more than the second.
_SMALL_GAP, _LARGEST_GAP = Fraction(1, 1000), Fraction(2, 100)
_BYTES_PER_ATOM = 10  # About the least that an atom takes in the model's text.


class Chances(NamedTuple):
    chances: tuple[Fraction, ...]  # They sum to exactly 1.
    written_sum: Fraction


class NetworkVariable(NamedTuple):
    name: str
    states: list[str]
    parents: list[str]
    rows: dict[Setting, Chances]


def checked(draft: Draft, options: Options) -> list[NetworkVariable]:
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
        NetworkVariable(name, list(states[name]), parents[name], _rows(tables[name], states))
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


def _causal_order(parents: dict[str, list[str]], tables: dict[str, DraftTable]) -> list[str]:
    order = []
    for first, *others in components(parents, parents.__getitem__):
        if others or first in parents[first]:
            members = ", ".join(map(show_name, [first, *others]))
            raise Error(f"the network has a cycle through {members}", tables[first].child.span)
        order.append(first)
    return order


def _rows(table: DraftTable, states: dict[str, dict[str, Word]]) -> dict[Setting, Chances]:
    name, own = show_name(table.child.text), states[table.child.text]
    settings = list(itertools.product(*(states[parent.text] for parent in table.parents)))
    if table.outcomes:
        return dict(zip(settings, _certain_rows(table.outcomes, own, len(settings), name), strict=True))
    if not (table.listed or table.rows or table.default):
        raise Error(f"the table of {name} has no numbers", table.child.span)
    given = dict(zip(settings, _split(table, len(settings), len(own)), strict=False))
    for words, numbers in table.rows:
        if len(words) != len(table.parents):
            raise Error(f"a row of {name} names a state for each of its {len(table.parents)} parents", numbers.span)
        for word, parent in zip(words, table.parents, strict=True):
            _known(word, states[parent.text], f"a state of {show_name(parent.text)}")
        setting = tuple(word.text for word in words)
        if given.setdefault(setting, numbers) is not numbers:
            raise Error(f"{_title(table, setting)} is given twice", numbers.span)
    default = _row(table.default, len(own), f"the default row of {name}") if table.default else None
    rows = {}
    for setting in settings:
        row = _row(given[setting], len(own), _title(table, setting), table.has_weights) if setting in given else default
        if row is None:
            raise Error(f"{_title(table, setting)} is missing", table.child.span)
        rows[setting] = row
    return rows


def _title(table: DraftTable, setting: Setting) -> str:
    pairs = zip(table.parents, setting, strict=True)
    given = ", ".join(f"{show_name(parent.text)}={show_name(state)}" for parent, state in pairs)
    name = show_name(table.child.text)
    return f"the row of {name} given {given}" if given else f"the row of {name}"


def _certain_rows(outcomes: WordList, states: dict[str, Word], count: int, name: str) -> list[Chances]:
    if len(outcomes.words) != count:
        raise Error(f"the table of {name} needs {count} states, and has {len(outcomes.words)}", outcomes.span)
    rows: dict[str, Chances] = {}
    for word in outcomes.words:
        if word.text not in rows:
            _known(word, states, f"a state of {name}")
            rows[word.text] = Chances(tuple(Fraction(state == word.text) for state in states), Fraction(1))
    return [rows[word.text] for word in outcomes.words]


def _split(table: DraftTable, count: int, size: int) -> list[WordList]:
    """The rows of a table that is given as one list."""
    if not table.listed:
        return []
    words = table.listed.words
    _require_length(table.listed, count * size, f"the table of {show_name(table.child.text)}")
    rows = [words[at::count] if table.is_by_state else words[at * size : (at + 1) * size] for at in range(count)]
    return [WordList(row, row[0].span) for row in rows]


def _require_length(numbers: WordList, length: int, title: str) -> None:
    if len(numbers.words) != length:
        is_commas = len(numbers.words) > length and not any("." in word.text for word in numbers.words)
        hint = "write decimals with a point, as in 0.5" if is_commas else ""
        raise Error(f"{title} needs {length} numbers, and has {len(numbers.words)}", numbers.span, hint)


def _row(numbers: WordList, size: int, title: str, are_weights: bool = False) -> Chances:
    check_time()
    _require_length(numbers, size, title)
    written = [_chance(word, are_weights) for word in numbers.words]
    total = sum(written, Fraction(0))
    if total == 1:
        return Chances(tuple(written), total)
    if not total or not (are_weights or _is_rounded(written, abs(total - 1))):
        message = f"{title} sums to {float(total):.10g}, which rounding does not explain"
        raise Error(message, numbers.span, "the chances in a row must sum to 1")
    return Chances(tuple(chance / total for chance in written), total)


def _is_rounded(written: list[Fraction], gap: Fraction) -> bool:
    """Rounding moves each number by less than one unit of the last decimal place that the row uses."""
    denominator = math.lcm(*(chance.denominator for chance in written))
    unit = Fraction(1, next(10**places for places in itertools.count() if 10**places % denominator == 0))
    return gap <= _SMALL_GAP or (gap <= _LARGEST_GAP and gap < len(written) * unit)


def _chance(word: Word, is_weight: bool) -> Fraction:
    chance = Fraction(Decimal(word.text)) if _NUMBER.fullmatch(word.text) else None
    if chance is None or chance < 0 or (chance > 1 + _SMALL_GAP and not is_weight):
        raise Error(f"{word.text[:30]!r} is not a probability", word.span, "write a decimal between 0 and 1, as in 0.5")
    return chance
