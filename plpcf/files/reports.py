"""How a table was read, as `-v` and the JSON say it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from plpcf.syntax.printer import show_signature
from plpcf.syntax.terms import Signature


class TableReport(NamedTuple):
    name: str
    rows: int
    columns: Sequence[str]
    facts: Signature | None = None  # The predicate, for a table of facts.
    is_header_assumed: bool = False  # Nothing in a table of names shows that its first row is a header.
    # The fields below are for data.
    skipped: Sequence[str] = ()
    count_column: str | None = None  # It holds counts or shares. None if each row is one subject.
    subjects: int | None = None  # None for shares.
    imposed: Sequence[str] = ()
    rows_with_blanks: int = 0
    missing: str | None = None
    given: str | None = None

    def to_dict(self) -> dict[str, object]:
        if self.facts:
            return {"name": self.name, "rows": self.rows, "columns": self.columns, "facts": show_signature(self.facts)}
        return {field: value for field, value in self._asdict().items() if field not in ("facts", "is_header_assumed")}

    def summary(self) -> str:
        parts = [f"{self.rows:,} rows of {', '.join(self.columns)}", self._meaning()]
        if self.imposed:
            parts.append(f"an experiment set {', '.join(self.imposed)}")
        if self.given:
            parts.append(f"given {self.given}")
        if self.rows_with_blanks:
            parts.append(f"{self.rows_with_blanks:,} with blanks")
        if self.skipped:
            parts.append(f"skipped {', '.join(self.skipped)}")
        return "; ".join(parts)

    def _meaning(self) -> str:
        if self.facts:
            return f"each a fact of {show_signature(self.facts)}"
        if self.count_column is None:
            return "each one subject"
        if self.subjects is None:
            return f"shares in the column {self.count_column}"
        return f"{self.subjects:,} subjects, counted in the column {self.count_column}"


def tables_document(reports: Iterable[TableReport]) -> dict[str, object]:
    """The part of a result's JSON that says how its tables were read."""
    tables = [report.to_dict() for report in reports]
    return {"tables": tables} if tables else {}
