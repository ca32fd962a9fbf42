from plpcf.syntax.terms import Term
from plpcf.transform.program import Program


def is_plain(goal: Term, program: Program) -> bool:
    return program.is_plain(goal)
