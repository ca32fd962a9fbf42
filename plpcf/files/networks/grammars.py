"""Parsing BIF and NET with lark, and explaining what it rejects."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from pathlib import Path

from lark import Lark, Token, Tree
from lark.exceptions import UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from plpcf.base.errors import Error, Source, Span
from plpcf.base.progress import check_time
from plpcf.files.networks.draft import Word, unsupported

STRING = r'"(?:[^"\\]|\\[\s\S])*"'
_QUOTE_OR_COMMENT = re.compile(rf"{STRING}|%.*|//.*|/\*[\s\S]*?\*/|(?P<open>\"|/\*)")
_NEXT_WORD = re.compile(r"\w{1,30}|\S")
_DESCRIBED = {
    **dict.fromkeys(("WORD", "STRING", "TITLE"), "a name"),
    **{"FAMILY": "'(' and a variable", "STATES": "the states in braces", "SETTING": "'('"},
    **{"NUMBERS": "numbers", "COUNT": "the number of states"},
}


def parse(source: Source, grammar: str, refused: Mapping[str, str]) -> list[Tree[Token]]:
    """The blocks of a file. `refused` describes what each keyword starts that the grammar leaves out."""
    try:
        return branches(_lark(grammar).parse(source.text))
    except UnexpectedInput as fault:
        raise _explained(fault, source, _lark(grammar), refused) from None


def branches(tree: Tree[Token]) -> list[Tree[Token]]:
    return [child for child in tree.children if isinstance(child, Tree)]


def leaves(tree: Tree[Token]) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token)]


def span_of(token: Token, source: Source) -> Span:
    assert token.start_pos is not None
    return Span(source, token.start_pos, token.start_pos + len(token))


def word_at(span: Span) -> Word:
    text = span.source.text[span.start : span.end]
    is_quoted = text.startswith('"') and re.fullmatch(STRING, text)
    return Word(re.sub(r'\\(["\\])', r"\1", text[1:-1]) if is_quoted else text, span)


@functools.cache
def _lark(grammar: str) -> Lark:
    def on_time(token: Token) -> Token:
        check_time()
        return token

    text = Path(__file__).with_name(grammar).read_text(encoding="utf-8")
    return Lark(text, parser="lalr", lexer_callbacks={"SEMICOLON": on_time, "RPAR": on_time})


def _explained(fault: UnexpectedInput, source: Source, parser: Lark, refused: Mapping[str, str]) -> Error:
    is_at_end = isinstance(fault, UnexpectedToken) and fault.token.type == "$END"
    found = None if is_at_end else _NEXT_WORD.search(source.text, fault.pos_in_stream or 0)
    span = Span(source, *found.span()) if found else source.end()
    if found and found[0] in refused:
        return unsupported(refused[found[0]], span)
    hint = ""
    # One missing quote turns the rest of the file inside out, so the fault shows far from its cause.
    for piece in _QUOTE_OR_COMMENT.finditer(source.text):
        place = Span(source, piece.start(), piece.start() + 1)
        if piece["open"]:
            opened = "comment" if piece[0] == "/*" else "quote"
            return Error(f"this {opened} is never closed", place, hint)
        if not hint and piece[0].startswith('"') and "\n" in piece[0]:
            hint = f"the string at {place} runs past its line; is it closed?"
    assert isinstance(fault, UnexpectedToken | UnexpectedCharacters)
    names = fault.expected if isinstance(fault, UnexpectedToken) else fault.allowed
    patterns = {terminal.name: terminal.pattern for terminal in parser.terminals}
    keywords = {name: repr(pattern.value) for name, pattern in patterns.items() if pattern.type == "str"}
    described = keywords | _DESCRIBED
    wanted = " or ".join(sorted({described[name] for name in names if name in described}))
    return Error(f"expected {wanted}, but {f'found {found[0]!r}' if found else 'the file ends'}", span, hint)
