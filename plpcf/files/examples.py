"""ProbLog's files of examples: facts of evidence, with a line of dashes between one example and the next."""

from __future__ import annotations

import bisect
import itertools
import re

from plpcf.base.errors import Error, Source
from plpcf.base.options import Options
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Clause, Goal, Struct, negation

_SEPARATOR = re.compile(r"^([ \t]*)---", re.MULTILINE)
_UNOBSERVED = Struct("none")


def read_examples(source: Source, options: Options) -> list[list[Goal]]:
    """The literals of each example."""
    borders = [found.start() for found in _SEPARATOR.finditer(source.text)]
    commented = Source(source.name, _SEPARATOR.sub(r"\1%--", source.text), source.folder)
    clauses = parse_clauses(commented, options.max_depth)
    examples = itertools.groupby(clauses, lambda clause: bisect.bisect(borders, clause.span.start))
    found = [[goal for clause in example if (goal := _literal(clause))] for _, example in examples]
    if not any(found):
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
