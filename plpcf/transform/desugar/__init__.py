"""From the clauses as written to a program: questions and declarations set apart, other notations spelt out.

A pass is imported only for a program that has its notation, since loading is most of a small model's time.
"""

from __future__ import annotations

from plpcf.base.errors import Source
from plpcf.syntax import dialect
from plpcf.syntax.terms import Clause
from plpcf.transform.desugar.assignments import read_assignments
from plpcf.transform.desugar.bodies import with_plain_bodies
from plpcf.transform.desugar.declarations import program_of, with_called_questions
from plpcf.transform.program import Program
from plpcf.transform.slips import refuse_slips
from plpcf.transform.slips.capitals import quote_capitals
from plpcf.transform.slips.idle import refuse_idle_heads


def desugar(clauses: list[Clause], sources: list[Source]) -> Program:
    program = _in_problogs_dialect(program_of(clauses, sources), clauses)
    refuse_idle_heads(program)
    if any(program.declarations[word] for word in ("mechanism", "confounded", "monotone")):
        from plpcf.transform.parameters.mechanisms import expand_mechanisms

        program = expand_mechanisms(program)
    program = quote_capitals(program)
    program = read_assignments(program)
    program = with_plain_bodies(program)
    program = with_called_questions(program)
    refuse_slips(program)
    return program


def _in_problogs_dialect(program: Program, written: list[Clause]) -> Program:
    """Without what only cplint and SWI-Prolog have."""
    is_cplint = dialect.is_cplint(program.directives)
    if program.directives or (":", 2) in program.definitions:
        from plpcf.transform.desugar.cplint import read_cplint

        program = read_cplint(program, written)
    if program.calls_to(name for name, _ in dialect.COLLECTORS):
        from plpcf.transform.desugar.collectors import without_collectors

        program = without_collectors(program, is_cplint)
    if is_cplint or program.imports("lists"):
        from plpcf.transform.desugar.library import with_library

        program = with_library(program, is_cplint)
    return program
