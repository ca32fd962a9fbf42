"""The spelling of single tokens, in both directions."""

from __future__ import annotations

import math
import re
import unicodedata
from decimal import Decimal

from plpcf.base.errors import Error, Span
from plpcf.syntax.terms import Real

_PRIMES = {"'": 1, "′": 1, "’": 1, "″": 2, "‴": 3}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\\": "\\", "'": "'", '"': '"'}
_CODES = _ESCAPES | {"a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "s": " ", "v": "\v", "`": "`"}
_BASES = {"0x": 16, "0o": 8, "0b": 2}
MAX_DIGITS = 4000  # Python refuses to convert much longer integers.
_MAX_EXPONENT_DIGITS = 4


def is_variable(word: str) -> bool:
    return word[0] == "_" or word[0].isupper()


def is_plain(name: str) -> bool:
    """Whether a name needs no quotes."""
    return name[:1].islower() and name.replace("_", "").isalnum()


def split_primes(text: str) -> tuple[str, int]:
    name = text.rstrip("".join(_PRIMES))
    return name, sum(_PRIMES[mark] for mark in text[len(name) :])


def unquote(text: str) -> str:
    """Any backslash but those of `_ESCAPES` and `\\u005c` stands for itself, as in ProbLog."""
    mark = text[0]

    def character(found: re.Match[str]) -> str:
        return chr(int(found["code"], 16)) if found["code"] else _ESCAPES.get(found[0][1], found[0])

    return re.sub(rf"{mark}{mark}|\\u(?P<code>(?![dD][89a-fA-F])[0-9a-fA-F]{{4}})|\\[\s\S]", character, text[1:-1])


def quote(text: str, mark: str = "'") -> str:
    for letter in ("\\", "n", "t", "r", mark):
        text = text.replace(_ESCAPES[letter], "\\" + letter)
    return mark + text + mark


def _character_code(text: str, span: Span | None) -> int:
    """The number that `0'` makes of the text after it."""
    if text[0] != "\\":
        return ord(text[0])
    if text[1:] in _CODES:
        return ord(_CODES[text[1:]])
    if found := re.fullmatch(r"\\(?:[xu]([0-9a-fA-F]+)|([0-7]+))\\?", text):
        return int(found[1], 16) if found[1] else int(found[2], 8)
    raise Error(f"syntax error: {text} is no character", span, "for a backslash write 0'\\\\")


def signed_number(text: str) -> int | Real | None:
    """The number that a text spells, if it spells one."""
    found = re.fullmatch(r"([-+]?)(0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)", text)
    if not found:
        return None
    value = number(found[2], None)
    return negated(value) if found[1] == "-" else value


def negated(value: int | Real) -> int | Real:
    return -value if isinstance(value, int) else Real(value.value.copy_negate())


def number(text: str, span: Span | None) -> int | Real:
    base = _BASES.get(text[:2], 10)
    is_long = len(text) * math.log10(base) > MAX_DIGITS
    if is_long or (base == 10 and re.search(rf"[eE][-+]?\d{{{_MAX_EXPONENT_DIGITS + 1}}}", text)):
        limits = f"{MAX_DIGITS} digits, and {_MAX_EXPONENT_DIGITS} in its exponent"
        raise Error(f"a number is longer than the limit of {limits}", span)
    if text.startswith("0'"):
        return _character_code(text[2:], span)
    return int(text, base) if base != 10 or text.isdigit() else Real(Decimal(text))


def stray(text: str, position: int) -> str:
    """Why no token starts at `position`."""
    character = text[position]
    if text.startswith("/*", position):
        return "this comment is never closed"
    if character in "'\"":
        return "this quote is never closed (a prime follows its name with no space)"
    if character == ".":
        return "a full stop must be followed by a space or the end of the line"
    if character in "‘“”":
        return f"{character} is a typographic quotation mark; type ' or \" in its place"
    if character == "\0":
        return "a null character; if the file is in UTF-16, save it with the encoding UTF-8"
    return f"unexpected character {character!r} ({unicodedata.name(character, 'unnamed').lower()})"
