"""ProbLog's files of examples: facts of evidence, with a line of dashes between one example and the next."""

from __future__ import annotations

import bisect
import itertools
import re
from collections import defaultdict

from plpcf.base.errors import Error, Source, Span
from plpcf.base.options import Options
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Clause, Goal, Struct, negation

# A separator, a plain fact, or text in which neither can stand.
_PIECE = re.compile(
    r"""^[ \t]*(?P<separator>---.*)|(?<!\S)(?P<fact>evidence\([\w ,()\\+]*\)\.)(?!\S)"""
    r"""|%.*|/\*[\s\S]*?\*/|'(?:[^'\\\n]|\\.)*'""",
    re.MULTILINE,
)
_UNOBSERVED = Struct("none")


def read_examples(source: Source, options: Options) -> list[list[Goal]]:
    """The literals of each example. A file repeats a few facts many times, so only the first of each is parsed."""
    borders: list[int] = []
    places: dict[str, list[Span]] = defaultdict(list)

    def blanked(piece: re.Match[str]) -> str:
        if piece["separator"]:
            borders.append(piece.start())
        elif piece["fact"]:
            places[piece[0]].append(Span(source, *piece.span()))
        is_skipped = piece["separator"] or (piece["fact"] and len(places[piece[0]]) > 1)
        return " " * len(piece[0]) if is_skipped else piece[0]

    literals = []
    for clause in parse_clauses(Source(source.name, _PIECE.sub(blanked, source.text)), options.max_depth):
        span = clause.span._replace(source=source)
        if literal := _literal(clause._replace(span=span)):
            spans = places.get(source.text[span.start : span.end], [])
            literals += [Goal(literal.term, each) for each in (spans if spans[:1] == [span] else [span])]
    literals.sort(key=lambda literal: literal.span.start)
    examples = itertools.groupby(literals, lambda literal: bisect.bisect(borders, literal.span.start))
    found = [list(example) for _, example in examples]
    if not found:
        raise Error("this file has no examples", source.end(), "write them as in evidence(rain, true).")
    return found


def _literal(clause: Clause) -> Goal | None:
    heads, weights, body, span = clause
    if not heads or weights or body or heads[0].signature not in (("evidence", 1), ("evidence", 2), ("observe", 1)):
        hint = "every file after the first holds examples; a model can consult its other files"
        raise Error("an example can only hold facts such as evidence(rain, true).", span, hint)
    term, value = (*heads[0].args, TRUE)[:2]
    if value not in (TRUE, FALSE, _UNOBSERVED):
        raise Error(f"evidence is true or false, not {key(value)}", span.at(key(value)))
    return None if value == _UNOBSERVED else Goal(term if value == TRUE else negation(term), span)
