"""Splitting up the grammar's PLAIN_CLAUSES token, whose syntax lark has already checked."""

from __future__ import annotations

import functools
import re
from decimal import Decimal

from plpcf.base.errors import Source, Span
from plpcf.syntax.terms import Clause, Real, Struct, Term, negation

_CLAUSE = re.compile(r"(\S.*?)(?::-(.*?))?\.(?=\s|$)")
_LITERAL = re.compile(r"(?:\\\+ ?)?[a-z]\w*(?:\([^)]*\))?")


class PlainReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        # Equal terms are built once, which saves memory, and time whenever they are compared.
        self._literal = functools.cache(self._new_literal)
        self._number = functools.cache(_number)

    def read(self, text: str, offset: int) -> list[Clause]:
        literal, clauses = self._literal, []
        for found in _CLAUSE.finditer(text):
            left, right = found.groups()
            if ";" in left:
                numbers, atoms = zip(*[option.strip().split("::") for option in left.split(";")], strict=True)
                weights, heads = tuple(map(self._number, numbers)), tuple(map(literal, atoms))
            else:
                number, _, atom = left.rstrip().rpartition("::")
                weights, heads = (self._number(number),) if number else (), (literal(atom),)
            body = tuple(map(literal, _LITERAL.findall(right))) if right else ()
            span = Span(self._source, offset + found.start(), offset + found.end())
            clauses.append(Clause(heads, weights, body, span))
        return clauses

    def _new_literal(self, text: str) -> Struct:
        if text[0] == "\\":
            return negation(self._literal(text[2:].lstrip()))
        name, _, inside = text.partition("(")
        if "(" in inside or "\\" in inside:
            return Struct(name, (self._literal(inside[:-1]),))
        words = inside[:-1].replace(" ", "").split(",") if inside else ()
        return Struct(name, tuple([int(word) if word[0] <= "9" else self._literal(word) for word in words]))


def _number(text: str) -> Term:
    return int(text) if text.isdigit() else Real(Decimal(text))
