"""From text to the program that questions are asked of."""

from __future__ import annotations

from plpcf.base.errors import Source
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.syntax import files
from plpcf.transform import Program, desugar


def read_program(sources: list[Source], options: Options) -> Program:
    with stage("read") as report:
        clauses = files.gather(sources, options)
        report(f"{len(clauses)} clauses")
        program = desugar(clauses, sources)
    return program
