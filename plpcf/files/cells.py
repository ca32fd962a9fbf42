"""What the cells of a table spell: numbers and names, as people and spreadsheets write them."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Generic, TypeVar

from plpcf.base.errors import Error
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Term

Spelt = TypeVar("Spelt", bound=Term)

BLANKS = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"))
_INTEGER = re.compile(r"[-+]?\d{1,60}", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(?=[.,]?\d)\d{0,60}(?:(?P<mark>[.,])\d{0,60})?(?:[eE][-+]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?P<mark>[,.'’\s])[0-9]{3}(\1[0-9]{3}){0,9}((?!\1)[.,][0-9]{1,60})?")


class NumberReader:
    """The numbers of one column. `1.200` is a fraction only if something shows that the point is a decimal one."""

    def __init__(self, cells: Iterable[str], decimal_marks: str = "") -> None:
        plain = (_DECIMAL.fullmatch(cell) for cell in cells if not _GROUPED.fullmatch(cell))
        self._decimal_marks = {*decimal_marks, *(found["mark"] for found in plain if found)}

    def read(self, cell: str) -> int | Decimal | None:
        """None if the cell is no number."""
        text = cell.replace("\N{MINUS SIGN}", "-")
        if _INTEGER.fullmatch(text):
            return int(text)
        grouped = _GROUPED.fullmatch(text)
        if not _DECIMAL.fullmatch(text):
            return self._ungrouped(text.replace(grouped["mark"], "")) if grouped else None
        if grouped and grouped["mark"] not in self._decimal_marks:
            hint = f"write {text.replace(grouped['mark'], '')} for thousands, or {text}0 for a fraction"
            raise Error(f"{cell} could be a fraction or thousands", None, hint)
        return Decimal(text.replace(",", "."))

    @staticmethod
    def _ungrouped(text: str) -> int | Decimal:
        return int(text) if _INTEGER.fullmatch(text) else Decimal(text.replace(",", "."))


class Spellings(Generic[Spelt]):
    """Terms, found by their text in any letter case, with or without quotes."""

    def __init__(self, terms: Iterable[Spelt]) -> None:
        self._exact = {_bare(key(term)): term for term in terms}
        self._folded: dict[str, list[Spelt]] = defaultdict(list)
        for text, term in self._exact.items():
            self._folded[text.casefold()].append(term)

    def has(self, cell: str) -> bool:
        return _bare(cell).casefold() in self._folded

    def find(self, cell: str) -> Spelt | None:
        text = _bare(cell)
        matches = [self._exact[text]] if text in self._exact else self._folded.get(text.casefold(), [])
        if len(matches) > 1:
            raise Error(f"{cell} could be {' or '.join(map(key, matches))}", None, "match the model's letter case")
        return matches[0] if matches else None


def _bare(cell: str) -> str:
    """Spreadsheets write 1 as 1.0 or 1,0."""
    text = re.sub(r"[\s'\"]", "", unicodedata.normalize("NFC", cell))
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)
