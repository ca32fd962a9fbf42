"""Reading BIF and NET, which are both blocks of words, strings and punctuation."""

from __future__ import annotations

import re

from plpcf.base.errors import Error, Source, Span
from plpcf.base.progress import check_time
from plpcf.files.networks.draft import Word

_STRING = r'"(?:[^"\\]|\\[\s\S])*"'
_STATEMENT = re.compile(rf'(?:[^;"]|{_STRING})*;')
_SHOWN = 30  # Characters of an unexpected word.


class Scanner:
    def __init__(self, source: Source, layout: str, word: str) -> None:
        """`layout` and `word` are patterns. Any character that starts neither, nor a string, is a mark."""
        self._source = source
        self._layout = re.compile(f"(?:{layout})*")
        self._token = re.compile(rf"(?P<string>{_STRING})|(?P<word>{word})|(?P<mark>[\s\S]?)")
        self._long_string: Span | None = None
        self._move_to(0)

    @property
    def span(self) -> Span:
        """The place of the next token."""
        return self._source.end() if self.is_at("") else Span(self._source, *self._next.span())

    def is_at(self, *texts: str) -> bool:
        """Whether the next token is one of these. The end of the file is the empty one."""
        return self._next[0] in texts

    def accept(self, *texts: str) -> str | None:
        text = self._next[0]
        if text not in texts:
            return None
        self._move_to(self._next.end())
        return text

    def expect(self, *texts: str) -> str:
        check_time()
        text = self.accept(*texts)
        if text is None:
            raise self._unexpected(" or ".join(map(repr, texts)))
        return text

    def name(self) -> Word:
        if self._next.lastgroup == "mark":
            raise self._unexpected("a name")
        text, span = self._next[0], self.span
        if "\n" in text:
            self._long_string = self._long_string or span
        self._move_to(self._next.end())
        return Word(re.sub(r'\\(["\\])', r"\1", text[1:-1]) if text[0] == '"' else text, span)

    def words(self) -> list[Word]:
        """The words and strings up to the next mark."""
        found = []
        while self._next.lastgroup != "mark":
            found.append(self.name())
        return found

    def skip_statement(self) -> None:
        """Pass over free text, up to and including a semicolon."""
        statement = _STATEMENT.match(self._source.text, self._next.start())
        if not statement:
            raise Error("this statement never ends", self.span, "close its quotes, and end it with a semicolon")
        self._move_to(statement.end())

    def _move_to(self, position: int) -> None:
        layout = self._layout.match(self._source.text, position)
        token = layout and self._token.match(self._source.text, layout.end())
        assert token
        self._next = token

    def _unexpected(self, wanted: str) -> Error:
        text = self._next[0]
        # One missing quote turns the rest of the file inside out, so the fault shows far from its cause.
        hint = f"the string at {self._long_string} runs past its line; is it closed?" if self._long_string else ""
        if text == '"' or self._source.text.startswith("/*", self._next.start()):
            return Error(f"this {'comment' if text == '/' else 'quote'} is never closed", self.span, hint)
        found = f"found {text[:_SHOWN]!r}" if text else "the file ends"
        return Error(f"expected {wanted}, but {found}", self.span, hint)
