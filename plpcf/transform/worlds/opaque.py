"""Refusing the goals that cannot be given a primed copy, where they might need one."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import SIDE_EFFECTS, atoms, map_atoms
from plpcf.syntax.printer import show_name, show_signature
from plpcf.syntax.terms import LIST, Struct, Term, names_in
from plpcf.transform.program import Program
from plpcf.transform.worlds.descendants import World

_MAKERS_OF_NAMES = frozenset(("string", "db"))
_BINDS_SECOND_ARGUMENT = frozenset(("subquery", "clause", "cut"))


def refuse_opaque_calls(program: Program, worlds: Collection[World], asked: Iterable[Term]) -> None:
    """A call such as `assertz` or `call(Goal)` is refused if it names, or could build, anything that changes."""
    if not program.opaque_calls:
        return
    changed = {name for world in worlds for name, _ in world.predicates()} | {name for name, _ in program.comparisons}
    buildable = _buildable_names(program, asked) & changed if changed else set()
    for clause, call in program.opaque_calls:
        # A copy of a clause would repeat its side effects, even with nothing primed in its body.
        involved = program.atoms_in(clause) if call.name in SIDE_EFFECTS else atoms(clause.body, program.definitions)
        culprits = {atom.name for atom in involved for world in worlds if world.changes(atom)}
        culprits |= names_in([call]) & changed
        if _is_built_at_run_time(call, program):
            culprits |= buildable
        if culprits:
            raise cannot_be_primed(call, min(culprits), clause.span)


def cannot_be_primed(call: Struct, culprit: str, span: Span) -> Error:
    what, hint = show_signature(call.signature), "keep it apart from everything that an intervention changes"
    if call.name == "call":
        what, hint = "a goal built at run time (call/N)", "write the goal out in the clause"
    message = f"{what} cannot be given a primed copy, and may depend on an intervention through {show_name(culprit)}"
    return Error(message, span.at(call.name), hint)


def _is_built_at_run_time(call: Struct, program: Program) -> bool:
    args = call.args[:1] + call.args[2:] if call.name in _BINDS_SECOND_ARGUMENT else call.args
    parts: list[Term] = []
    for term in args:
        parts += term.args if type(term) is Struct and term.name in (":-", LIST) else [term]
    return call.name == ":" or any(atom.name == "call" for atom in atoms(parts, program.definitions))


def _buildable_names(program: Program, asked: Iterable[Term]) -> set[str]:
    """A goal can only be built from names that occur as data, unless a library or Python code makes new ones."""
    loaded = names_in(goal for directive in program.directives for goal in directive.body)
    if loaded & _MAKERS_OF_NAMES or any(name.endswith(".py") for name in loaded):
        return {name for name, _ in program.definitions}
    goals = [*asked, *(goal for clause in program.clauses for goal in (*clause.heads, *clause.body))]
    arguments = [map_atoms(goal, lambda atom: atom._replace(name=""), program.definitions) for goal in goals]
    return loaded | names_in(arguments)
