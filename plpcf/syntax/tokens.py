"""The spelling of single tokens, in both directions."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal

from plpcf.base.errors import Error, Span
from plpcf.syntax.terms import Real, Term

_PRIMES = {"'": 1, "′": 1, "’": 1, "″": 2, "‴": 3}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\\": "\\", "'": "'", '"': '"'}
MAX_DIGITS = 4000  # Python refuses to convert much longer integers.
_MAX_EXPONENT_DIGITS = 4


def is_variable(word: str) -> bool:
    return word[0] == "_" or word[0].isupper()


def is_plain(name: str) -> bool:
    """Whether a name needs no quotes."""
    return bool(re.fullmatch(r"[^\W\d]\w*", name)) and name[0].islower()


def split_primes(text: str) -> tuple[str, int]:
    name = text.rstrip("".join(_PRIMES))
    return name, sum(_PRIMES[mark] for mark in text[len(name) :])


def unquote(text: str) -> str:
    mark = text[0]
    return re.sub(rf"{mark}({mark})|\\([\s\S])", lambda found: found[1] or _ESCAPES.get(found[2], found[0]), text[1:-1])


def quote(text: str, mark: str = "'") -> str:
    for letter in ("\\", "n", "t", "r", mark):
        text = text.replace(_ESCAPES[letter], "\\" + letter)
    return mark + text + mark


def signed_number(text: str) -> Term | None:
    """The number that a text spells, if it spells one."""
    found = re.fullmatch(r"([-+]?)(0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)", text)
    if not found:
        return None
    value = number(found[2], None)
    return negated(value) if found[1] == "-" else value


def negated(value: int | Real) -> int | Real:
    return -value if isinstance(value, int) else Real(value.value.copy_negate())


def number(text: str, span: Span | None) -> int | Real:
    if text.startswith("0'"):
        return ord(unquote(f"'{text[2:]}'")[-1])
    is_hex = text.startswith("0x")
    digits = len(text) * (1.21 if is_hex else 1)
    if digits > MAX_DIGITS or (not is_hex and re.search(rf"[eE][-+]?\d{{{_MAX_EXPONENT_DIGITS + 1}}}", text)):
        limits = f"{MAX_DIGITS} digits, and {_MAX_EXPONENT_DIGITS} in its exponent"
        raise Error(f"a number is longer than the limit of {limits}", span)
    if is_hex:
        return int(text, 16)
    return int(text) if text.isdigit() else Real(Decimal(text))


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
