"""What questions return, and how it prints."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import Any

from plpcf.base.errors import Error, Source
from plpcf.base.figures import SMALLEST_FLOAT, Figure, Interval, plain, text_of
from plpcf.files.witnesses import write_witnesses
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.printer import key

UNUSED_DO = "The file's do is not applied here."


def document_of(value: Any) -> Any:
    """A result's parts as JSON has them."""
    if isinstance(value, Interval):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {name: document_of(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [document_of(part) for part in value]
    return text_of(value) if isinstance(value, Fraction) else value


def json_of(document: Any, indent: str | None = "") -> str:
    """Like json.dumps, but it writes Decimals as numbers, and infinities as the strings that JSON needs."""
    import json

    if isinstance(document, dict) and document:
        inner = None if indent is None else indent + "  "
        items = [f"{json.dumps(name)}: {json_of(value, inner)}" for name, value in document.items()]
        return (
            "{"
            + (", ".join(items) if inner is None else f"\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}")
            + "}"
        )
    if isinstance(document, list):
        return f"[{', '.join(json_of(item, None) for item in document)}]"
    if isinstance(document, Decimal):
        return f"{document:.17g}"
    return json.dumps(str(document) if isinstance(document, float) and math.isinf(document) else document)


def columns(rows: Sequence[Sequence[Any]]) -> str:
    cells = [[text_of(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


class Result:
    """A result prints as its command does, shows as a table in a notebook, and converts for JSON and pandas."""

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        raise NotImplementedError

    def rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def notes(self) -> list[str]:
        return []

    def __getitem__(self, part: str) -> Any:
        return self.to_dict()[part]

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dictionary for each row, for `pandas.DataFrame`. An interval takes several columns."""
        return [dict(pair for name, value in row.items() for pair in _flat(name, value)) for row in self.rows()]

    def intervals(self) -> dict[str, Interval]:
        """Each interval, under its row's name and, if the row has several figures, its column's."""
        return {
            " ".join([next(iter(row.values())), *[name] * (len(row) > 2)]): value
            for row in self.rows()
            for name, value in row.items()
            if isinstance(value, Interval)
        }

    def write_witnesses(self, folder: str | PathLike[str]) -> list[str]:
        """For each end of each sharp interval, write a precise model that attains it. Returns the files' paths."""
        return write_witnesses(self.intervals(), folder)

    def _table(self) -> list[list[Any]]:
        rows = self.rows()
        return [[name.replace("_", " ") for name in rows[0]], *(list(row.values()) for row in rows)] if rows else []

    def __str__(self) -> str:
        return "\n".join([columns(self._table()), "", *self.notes()]).strip("\n")

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from html import escape

        def line(cells: Iterable[Any], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(text_of(cell))}</{tag}>" for cell in cells) + "</tr>"

        header, *body = self._table() or [[]]
        rows = "".join(line(row, "td") for row in body)
        table = f"<table><thead>{line(header, 'th')}</thead><tbody>{rows}</tbody></table>"
        # The classes keep notebooks from reading a user's $ or \( as mathematics.
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes())
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


def _flat(name: str, value: Any) -> list[tuple[str, Any]]:
    if not isinstance(value, Interval):
        return [(name, value)]
    return [(f"{name}_{part}", getattr(value, part)) for part in ("lower", "upper", "kind")]


class Answers(Result, Mapping[str, Figure]):
    """A read-only mapping from each query to its probability, and from each quantity to its value."""

    def __init__(self, figures: dict[str, Figure], evidence: Any) -> None:
        self._figures = figures
        self._evidence = evidence

    @property
    def evidence_probability(self) -> Figure:
        return plain(self._evidence)

    @property
    def log_evidence_probability(self) -> float | Interval:
        evidence = self._evidence
        if isinstance(evidence, Interval):
            lower, upper = (math.log(end) if end > 0 else -math.inf for end in evidence[:2])
            return Interval(lower, upper, evidence.kind)
        numerator, denominator = evidence.as_integer_ratio()
        return math.log(evidence) if evidence > SMALLEST_FLOAT else math.log(numerator) - math.log(denominator)

    def __getitem__(self, goal: object) -> Figure:
        """Any spelling of a key will do, and so will a ProbLog term."""
        if goal in self._figures:
            return self._figures[goal]
        try:
            return self._figures[key(parse_goal(Source("<key>", str(goal))).term)]
        except (Error, KeyError):
            raise KeyError(goal) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def to_dict(self) -> dict[str, Any]:
        names = ("evidence_probability", "log_evidence_probability")
        return document_of({"answers": self._figures, **{name: getattr(self, name) for name in names}})

    def rows(self) -> list[dict[str, Any]]:
        return [{"query": name, "value": figure} for name, figure in self._figures.items()]

    def __str__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{name:>{width}}: {text_of(figure)}" for name, figure in self._figures.items())
