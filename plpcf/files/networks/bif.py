"""The Bayesian Interchange Format, version 0.15."""

from __future__ import annotations

import re
from collections.abc import Callable, Container

from lark import Token, Tree

from plpcf.base.errors import Error, Source, Span
from plpcf.files.networks.draft import Draft, DraftRow, DraftTable, DraftVariable, Word, WordList
from plpcf.files.networks.grammars import STRING, branches, leaves, parse, span_of, word_at

OPENINGS = ("network", "variable", "probability")

_REFUSED = {"continuous": "a continuous variable"}
_PIECE = re.compile(rf'(?P<comment>//.*|/\*[\s\S]*?\*/)|{STRING}|[,|]|(?:[^\s,|"/]|/(?![/*]))+')


def read(source: Source) -> Draft:
    blocks = parse(source, "bif.lark", _REFUSED)
    variables = [_variable(block, source) for block in blocks if block.data == "variable"]
    names = {variable.name.text for variable in variables}
    return Draft(variables, [_table(block, source, names) for block in blocks if block.data == "probability"])


def _variable(block: Tree[Token], source: Source) -> DraftVariable:
    title = _pieces(span_of(leaves(block)[0], source))
    states: list[Word] = []
    for entry in branches(block):
        keyword, count, listed = (span_of(token, source) for token in leaves(entry))
        if states:
            raise Error("this variable already has a type", keyword)
        size = int(word_at(count).text)
        states = _counted(_inside(listed), size)
        if len(states) != size:
            hint = "put a state that has a comma in double quotes"
            raise Error(f"this count does not fit the list of states, which has {len(states)}", count, hint)
    return DraftVariable(_joined(title), states)


def _table(block: Tree[Token], source: Source, variables: Container[str]) -> DraftTable:
    heading = span_of(leaves(block)[0], source)
    family = [piece._replace(text=",") if piece.text == "|" else piece for piece in _inside(heading)]
    names = _names(family, lambda words: all(word.text in variables for word in words))
    if not names:
        raise Error("this block names no variable", heading)
    table = DraftTable(names[0], names[1:], is_by_state=True)
    for entry in branches(block):
        opening, listed = (span_of(token, source) for token in leaves(entry))
        numbers = WordList([piece for piece in _pieces(listed) if piece.text != ","], opening)
        if entry.data == "row":
            table.rows.append(DraftRow(_counted(_inside(opening), len(table.parents)), numbers))
        elif entry.data == "table" and not table.listed:
            table.listed = numbers
        elif entry.data == "default" and not table.default:
            table.default = numbers
        else:
            raise Error(f"this block already has a {entry.data}", opening)
    return table


def _pieces(span: Span) -> list[Word]:
    """The words, strings, commas and bars of some text, as they are written."""
    source, start, end = span
    matches = _PIECE.finditer(source.text, start, end)
    return [Word(found[0], Span(source, *found.span())) for found in matches if not found["comment"]]


def _inside(brackets: Span) -> list[Word]:
    return _pieces(brackets._replace(start=brackets.start + 1, end=brackets.end - 1))


def _counted(pieces: list[Word], count: int) -> list[Word]:
    return _names(pieces, lambda words: len(words) == count)


def _names(pieces: list[Word], fits: Callable[[list[Word]], bool]) -> list[Word]:
    """The first reading of a list that fits; if none does, the likeliest.

    The format lets commas be left out, but bnlearn and pgmpy write `very low` and `(0.0, 5.0]` without quotes.
    """
    by_brackets = _between_commas(pieces, keeps_brackets=True)
    if fits(by_brackets):
        return by_brackets
    by_spaces = [word_at(piece.span) for piece in pieces if piece.text != ","]
    has_commas = len(by_spaces) < len(pieces)
    readings = (_between_commas(pieces, keeps_brackets=False), by_spaces)
    return next(filter(fits, readings), by_brackets if has_commas else by_spaces)


def _between_commas(pieces: list[Word], keeps_brackets: bool) -> list[Word]:
    groups: list[list[Word]] = [[]]
    depth = 0
    for piece in pieces:
        if piece.text == "," and depth <= 0:
            groups.append([])
            depth = 0
            continue
        groups[-1].append(piece)
        if keeps_brackets and not piece.text.startswith('"'):
            depth += sum(map(piece.text.count, "([")) - sum(map(piece.text.count, ")]"))
    return [_joined(group) for group in groups if group]


def _joined(pieces: list[Word]) -> Word:
    return word_at(pieces[0].span._replace(end=pieces[-1].span.end))
