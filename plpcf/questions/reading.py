"""From text to the program that questions are asked of."""

from __future__ import annotations

from typing import NamedTuple

from plpcf.base.errors import Source
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.files.facts import with_facts
from plpcf.files.reports import TableReport
from plpcf.syntax import files
from plpcf.syntax.terms import Struct
from plpcf.transform import Program, desugar


class Reading(NamedTuple):
    program: Program
    tables: list[TableReport]  # How its tables of facts were read.


def read_program(sources: list[Source], options: Options) -> Reading:
    with stage("read") as report:
        clauses, tables = with_facts(files.gather(sources, options), options)
        report(f"{len(clauses)} clauses")
        program = desugar(clauses, sources)
        if options.parameters or program.declarations["parameter"] or _has_symbolic_weight(program):
            from plpcf.transform.parameters import with_parameters
            from plpcf.transform.parameters.decisions import with_decisions

            program = with_parameters(with_decisions(program), options.parameters)
        if tables:
            from plpcf.files.joins import check_joins

            check_joins(program, tables)
    return Reading(program, tables)


def _has_symbolic_weight(program: Program) -> bool:
    """Such as a decision's `?` or a learnt `t(_)`."""
    return any(type(weight) is Struct for clause in program.clauses for weight in clause.weights)
