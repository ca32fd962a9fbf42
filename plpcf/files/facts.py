"""`:- facts(Name, File).` makes one fact of each row of a table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from plpcf.base.errors import Error, Source, did_you_mean
from plpcf.base.options import Options
from plpcf.files.reports import TableReport
from plpcf.syntax import files
from plpcf.syntax.terms import Clause, Struct, matches


class WithFacts(NamedTuple):
    clauses: list[Clause]
    reports: list[TableReport]


def with_facts(clauses: list[Clause], options: Options) -> WithFacts:
    """The clauses, with the facts of each table after its declaration."""
    _check_names(options.tables or (), clauses)
    found = WithFacts([], [])
    for clause in clauses:
        found.clauses.append(clause)
        if not clause.heads and len(clause.body) == 1 and matches(clause.body[0], "facts", 2):
            from plpcf.files.fact_rows import read_facts

            facts, report = read_facts(clause.body[0], clause.span, options, clauses)
            found.clauses.extend(facts)
            found.reports.append(report)
    return found


def _check_names(given: Iterable[str], clauses: list[Clause]) -> None:
    """A frame under a misspelt name would be passed over in favour of the file."""
    declared = {}
    for clause in (clause for clause in clauses if not clause.heads):
        goal = clause.body[0]
        if type(goal) is Struct and goal.signature in (("facts", 2), ("data", 1), ("data", 2)):
            name = files.file_name(goal.args[1] if goal.name == "facts" else goal.args[0], clause.span)
            declared[name] = name
    for name in given:
        if name not in declared:
            hint = did_you_mean(str(name), declared) or f"the model names {', '.join(declared) or 'no table'}"
            raise Error(f"no facts or data names the table {name}", Source("<tables>", str(name)).whole(), hint)
