"""The format of the UAI competitions, and Credici's variant of it for structural causal models."""

from __future__ import annotations

import re

from plpcf.base.errors import Error, Source, Span
from plpcf.files.networks.draft import Draft, DraftTable, DraftVariable, Word, WordList, refuse_agrum, unsupported

_REFUSED = {"MARKOV": "a Markov network, which has no causal order,", "H": "a credal network", "V": "a credal network"}
OPENINGS = ("BAYES", "CAUSAL", *_REFUSED)

_COMMENT_OR_WORD = re.compile(r"#.*|([^\s#]+)")
_AGRUM = re.compile(r"^\d[\d ]*\d   # \S", re.MULTILINE)  # It names each table's variable in a comment.


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._words = [
            Word(each[1], Span(source, *each.span())) for each in _COMMENT_OR_WORD.finditer(source.text) if each[1]
        ]
        self._next = 0

    def take(self, count: int, what: str) -> list[Word]:
        self._next += count
        if self._next > len(self._words):
            raise Error(f"expected {what}, but the file ends", self._source.end())
        return self._words[self._next - count : self._next]

    def counted(self, what: str) -> WordList:
        """A count, and that many words."""
        (count,) = self.take(1, what)
        return WordList(self.take(_whole(count), what), count.span)

    def require_end(self) -> None:
        if self._next < len(self._words):
            raise Error("the file goes on after its last table", self._words[self._next].span)


def read(source: Source) -> Draft:
    """Variable 3 is named v3, and its states are 0, 1 and so on."""
    reader = _Reader(source)
    (kind,) = reader.take(1, "BAYES")
    if kind.text not in ("BAYES", "CAUSAL"):
        raise unsupported(_REFUSED.get(kind.text.partition("-")[0], kind.text), kind.span)
    sizes = reader.counted("the number of states of each variable").words
    (count,) = reader.take(1, "the number of tables")
    tables = [_table(reader.counted("the variables of a table")) for _ in range(_whole(count))]
    if kind.text == "CAUSAL":  # Credici lists the numbers by variable, and UAI in the order of the tables.
        tables.sort(key=lambda table: int(table.child.text[1:]))
    for table in tables:
        numbers = reader.counted(f"the table of {table.child.text}")
        if kind.text == "CAUSAL" and not numbers.words:
            hint = "state its distribution, or write the model with mechanism and data to get bounds"
            raise unsupported(f"{table.child.text}, whose table is left open,", numbers.span, hint)
        if kind.text == "CAUSAL" and table.parents:
            table.outcomes = numbers
        else:
            table.listed = numbers
    reader.require_end()
    draft = Draft([_variable(position, size) for position, size in enumerate(sizes)], tables)
    if sign := _AGRUM.search(source.text):
        refuse_agrum(draft, Span(source, *sign.span()))
    return draft


def _variable(position: int, size: Word) -> DraftVariable:
    if _whole(size) > len(size.span.source.text):
        raise Error("the file is too short to hold a table for so many states", size.span)
    return DraftVariable(
        Word(f"v{position}", size.span), [Word(str(state), size.span) for state in range(_whole(size))]
    )


def _table(scope: WordList) -> DraftTable:
    if not scope.words:
        raise Error("this table has no variable", scope.span)
    *parents, child = (Word(f"v{_whole(word)}", word.span) for word in scope.words)
    return DraftTable(child, parents)


def _whole(word: Word) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", word.text):
        raise Error(f"expected a whole number, but found {word.text[:30]!r}", word.span)
    return int(word.text)
