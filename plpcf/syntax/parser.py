"""Text to clauses. `grammar` reads the whole language, and is loaded once `plain` declines a text."""

from __future__ import annotations

from plpcf.base.errors import Source
from plpcf.base.options import Options
from plpcf.syntax.plain import PlainReader, plain_goal
from plpcf.syntax.terms import Clause, Goal


def parse_clauses(source: Source, max_depth: int = Options().max_depth) -> list[Clause]:
    clauses: list[Clause] = []
    plain, position = PlainReader(source), 0
    while (position := plain.read(position, clauses)) < len(source.text):
        from plpcf.syntax import grammar

        clause = grammar.clause_at(source, position, max_depth)
        if clause is None:
            break
        clauses.append(clause)
        position = clause.span.end
    return clauses


def parse_goal(source: Source, max_depth: int = Options().max_depth) -> Goal:
    term = plain_goal(source.text)
    if term is None:
        from plpcf.syntax import grammar

        term = grammar.goal_of(source, max_depth)
    return Goal(term, source.whole())


def split_at_semicolons(text: str) -> list[str]:
    """The parts between the semicolons that stand outside all brackets and quotes. They are not parsed yet."""
    parts = text.split(";")
    if len(parts) > 1 and None in map(plain_goal, parts):
        from plpcf.syntax import grammar

        parts = grammar.split_at_semicolons(text)
    return [part.strip() for part in parts if part.strip()]
