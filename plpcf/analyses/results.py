"""What questions return, and how it prints."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from os import PathLike
from typing import Any

from plpcf.base.errors import Error, Source
from plpcf.base.figures import Estimate, Figure, Interval, Number, Provenance, text_of
from plpcf.base.machine import SMALLEST_FLOAT
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.printer import key

UNUSED_DO = "The file's do is not applied here."


class _ExtremeNumber(str):
    """The digits of a number that no float can hold. `json_of` writes it as a number, and `json.dumps` as text."""


def document_of(value: object) -> Any:
    """A result's parts as JSON has them, in types that `json.dumps` takes."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(float(value))
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Interval | Estimate):
        return document_of(value.to_dict())
    if isinstance(value, Mapping):
        return {str(name): document_of(part) for name, part in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [document_of(part) for part in value]
    if isinstance(value, Decimal):
        return _ExtremeNumber(f"{value:.17g}") if value.is_finite() else document_of(float(value))
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return document_of(value.tolist())
    return text_of(value)


def json_of(document: object, indent: str | None = "") -> str:
    """A line for each key, and one for a whole list. With no indent, one line for everything."""
    import json

    def written(part: object, indent: str | None) -> str:
        if type(part) is float and math.isfinite(part):
            return repr(part)
        if isinstance(part, _ExtremeNumber):
            return part
        if isinstance(part, list):
            return f"[{', '.join(written(item, None) for item in part)}]"
        if not isinstance(part, dict) or not part:
            return json.dumps(part)
        inner = None if indent is None else indent + "  "
        items = [f"{quoted(name)}: {written(value, inner)}" for name, value in part.items()]
        if inner is None:
            return "{" + ", ".join(items) + "}"
        return "{\n" + inner + f",\n{inner}".join(items) + f"\n{indent}}}"

    quoted = json.JSONEncoder().encode
    return written(document, indent)


def columns(rows: Sequence[Sequence[object]]) -> str:
    cells = [[text_of(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


class Result:
    """A result prints as its command does, shows as a table in a notebook, and converts for JSON and pandas."""

    provenance = Provenance()

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return document_of({**self.parts(), **self.provenance.document})

    def parts(self) -> Mapping[str, object]:
        """The keys of that document, with their figures as they are."""
        raise NotImplementedError

    def rows(self) -> Sequence[Mapping[str, object]]:
        """The table that is printed. A row's first column names it."""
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
        found = {}
        for row in self.rows():
            label = str(next(iter(row.values())))
            for column, value in row.items():
                if isinstance(value, Interval):
                    found[f"{label} {column}" if len(row) > 2 else label] = value
        return found

    def write_witnesses(self, folder: str | PathLike[str]) -> list[str]:
        """For each end of each sharp interval, write a precise model that attains it. Returns the files' paths."""
        from plpcf.files.witnesses import write_witnesses

        return write_witnesses(self.intervals(), folder)

    def _table(self) -> list[list[object]]:
        if not (rows := self.rows()):
            return []
        header: list[object] = [name.replace("_", " ") for name in rows[0]]
        return [header, *(list(row.values()) for row in rows)]

    def __str__(self) -> str:
        return "\n".join([columns(self._table()), "", *self.notes(), *self.provenance.notes]).strip("\n")

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from html import escape

        def line(cells: Iterable[object], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(text_of(cell))}</{tag}>" for cell in cells) + "</tr>"

        header, *body = self._table() or [[]]
        rows = "".join(line(row, "td") for row in body)
        table = f"<table><thead>{line(header, 'th')}</thead><tbody>{rows}</tbody></table>"
        # The classes keep notebooks from reading a user's $ or \( as mathematics.
        notes = "".join(f"<p>{escape(note)}</p>" for note in (*self.notes(), *self.provenance.notes))
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


def flat_names(name: str, figure_type: type, has_confidence: bool = False) -> list[str]:
    """The columns that a figure takes in a flat table."""
    ends = [f"{name}_lower", f"{name}_upper", f"{name}_kind"]
    if figure_type is Interval:
        return [*ends, f"{name}_confidence_lower", f"{name}_confidence_upper"] if has_confidence else ends
    return [name, *ends] if figure_type is Estimate else [name]


def _flat(name: str, value: object) -> list[tuple[str, object]]:
    cells: list[object] = [value]
    confidence = None
    if isinstance(value, Estimate):
        cells = [value.estimate, value.lower, value.upper, value.kind]
    elif isinstance(value, Interval):
        cells = [value.lower, value.upper, value.kind]
        if confidence := value.confidence:
            cells += [confidence.lower, confidence.upper]
    return list(zip(flat_names(name, type(value), confidence is not None), cells, strict=True))


def _log(number: Number) -> float:
    if number > SMALLEST_FLOAT:
        return math.log(number)
    numerator, denominator = number.as_integer_ratio()
    return math.log(numerator) - math.log(denominator) if numerator > 0 else -math.inf


class Answers(Result, Mapping[str, Figure]):
    """A read-only mapping from each query to its probability, and from each quantity to its value."""

    def __init__(
        self, figures: dict[str, Figure], evidence: Figure, provenance: Provenance = Result.provenance
    ) -> None:
        self._figures = figures
        self.evidence_probability = evidence
        self.provenance = provenance

    @property
    def log_evidence_probability(self) -> float | Interval | Estimate:
        evidence = self.evidence_probability
        if isinstance(evidence, Interval):
            return Interval(_log(evidence.lower), _log(evidence.upper), evidence.kind)
        if isinstance(evidence, Estimate):
            estimate, lower, upper = map(_log, evidence[:3])
            return evidence._replace(estimate=estimate, lower=lower, upper=upper)
        return _log(evidence)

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

    def parts(self) -> dict[str, object]:
        return {
            "answers": self._figures,
            "evidence_probability": self.evidence_probability,
            "log_evidence_probability": self.log_evidence_probability,
        }

    def rows(self) -> list[dict[str, object]]:
        return [{"query": name, "value": figure} for name, figure in self._figures.items()]

    def __str__(self) -> str:
        width = max(map(len, self), default=0)
        lines = [f"{name:>{width}}: {text_of(figure)}" for name, figure in self._figures.items()]
        return "\n".join([*lines, "", *self.provenance.notes]).strip("\n")
