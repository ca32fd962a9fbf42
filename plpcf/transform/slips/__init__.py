"""Checks for the slips that would silently turn a model or a question into another.

`names`, `sorts` and `domains` say what the model knows, and also serve the checks of each question.
"""

from __future__ import annotations

from plpcf.base.errors import Error
from plpcf.syntax.printer import show_signature
from plpcf.transform.program import Program, atom_of
from plpcf.transform.slips.idle import refuse_idle_directives
from plpcf.transform.slips.stray import refuse_stray_facts


def refuse_slips(program: Program) -> None:
    refuse_stray_facts(program)
    refuse_idle_directives(program)
    if program.intricate:
        from plpcf.transform.slips.unevaluated import refuse_unevaluated_arithmetic
        from plpcf.transform.slips.unquoted import refuse_unquoted_names

        refuse_unquoted_names(program)
        refuse_unevaluated_arithmetic(program)
        _refuse_mixed_comparisons(program)


def _refuse_mixed_comparisons(program: Program) -> None:
    """A predicate that compares worlds has one value, so none of its clauses may be one that each world would copy."""
    for clause, calls in zip(program.clauses, program.calls, strict=True) if program.with_primes else ():
        mixed = program.with_primes.intersection(atom_of(head).signature for head in clause.heads)
        if mixed and not any(atom.world or atom.signature in program.comparisons for atom in calls):
            message = f"{show_signature(min(mixed))} mixes clauses that compare worlds with this ordinary one"
            raise Error(message, clause.span, "give the ordinary clauses a predicate of their own")
