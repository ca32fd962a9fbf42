"""Places in a user's text, and the errors that point to them."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

_QUOTED_WIDTH = 160


class Source:
    """A file, or a piece of text such as an option's value."""

    def __init__(self, name: str, text: str, folder: Path = Path()) -> None:
        self.name = name
        self.text = unicodedata.normalize("NFC", text)  # An accent can be saved in two ways, which look alike.
        self.folder = folder  # Where the files that it names are looked for.

    def whole(self) -> Span:
        return Span(self, 0, len(self.text))

    def end(self) -> Span:
        """The place after the last character that shows, for faults of omission."""
        return Span(self, len(self.text.rstrip()), len(self.text))


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    def at(self, name: str) -> Span:
        """The first mention of `name` in this span, outside comments; the whole span if there is none."""
        mention = re.compile(rf"%.*|/\*[\s\S]*?\*/|(?<!\w)({re.escape(name)})(?!\w)")
        found = (match for match in mention.finditer(self.source.text, self.start, self.end) if match[1])
        return next((Span(self.source, *match.span()) for match in found), self)

    def quote(self) -> str:
        """The source line, cut to a readable width, above a caret."""
        text = self.source.text
        first = max(self.start - self.column + 1, self.start - _QUOTED_WIDTH // 2)
        line = text[first : first + _QUOTED_WIDTH].split("\n")[0]
        shown = "".join(character if character.isprintable() else " " for character in line)
        return f"  {shown.rstrip()}\n  {' ' * (self.start - first)}^"

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


class Error(Exception):
    """A fault in a model or a question. `span` has its `source.name`, `line` and `column`."""

    def __init__(self, message: str, span: Span | None = None, hint: str = "") -> None:
        super().__init__(message, span, hint)
        self.message = message
        self.span = span
        self.hint = hint

    def locate(self, span: Span | None) -> Error:
        """Give the error a place, unless it already has one."""
        self.span = self.span or span
        return self

    def __str__(self) -> str:
        lines = [f"{self.span}: {self.message}" if self.span else self.message]
        if self.span and self.span.source.text:
            lines.append(self.span.quote())
        if self.hint:
            lines.append(f"hint: {self.hint}")
        return "\n".join(lines)


class LimitError(Error):
    """The job is larger than a limit allows."""

    @classmethod
    def passed(cls, what: str, option: str, span: Span | None = None, cause: str = "") -> LimitError:
        flag = f"--{option.replace('_', '-')}"
        return cls(what, span, f"{cause} raise the limit with {flag} ({option}= in Python)".strip())


class OutOfTime(LimitError):
    """The time limit has passed, so no other method should be tried."""


def did_you_mean(name: str, known: dict[str, str]) -> str:
    """A hint that gives the description of the known name nearest to `name`, if any is near."""
    import difflib

    return "".join(f"did you mean {known[near]}?" for near in difflib.get_close_matches(name, known, n=1))
