"""Library predicates as ordinary clauses, added to the programs that call them and do not define them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from pathlib import Path

from plpcf.base.errors import Source, Span
from plpcf.syntax.goals import META, atoms
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.printer import show_name
from plpcf.syntax.terms import Clause, Signature, Struct, subterms
from plpcf.transform.program import Program

Library = dict[Signature, list[Clause]]

# What SWI-Prolog loads unasked, of the libraries that ProbLog has too.
_LISTS = """append delete flatten intersection is_set last max_list member memberchk min_list nextto nth0 numlist
    permutation prefix proper_length reverse same_length select selectchk subset subtract sum_list union"""
_APPLY = "convlist exclude foldl include maplist partition"


def with_library(program: Program, is_cplint: bool) -> Program:
    """The added clauses take the place of a call as their own, so that a fault in them points into the user's text."""
    wanted = {signature: span for signature, span in _mentions(program) if signature not in program.definitions}
    texts = [_text("repairs.pl"), _text("cplint.pl")] if is_cplint else [_text("repairs.pl")]
    library: Library = {}
    # Parsing takes longer than a small model does, and most call none of these.
    if any(f"\n{show_name(name)}(" in text for name, _ in wanted for text in texts):
        library = {signature: clauses for text in texts for signature, clauses in _parsed(text).items()}
    imports = _imports(wanted, program) if is_cplint else []
    added: Library = {}
    while wanted:
        signature, span = wanted.popitem()
        if signature in library and signature not in added:
            added[signature] = [clause._replace(span=span) for clause in library[signature]]
            wanted |= {atom.signature: span for clause in library[signature] for atom in atoms(clause.body, ())}
    if not added and not imports:
        return program
    clauses = [clause for signature in sorted(added) for clause in added[signature]]
    own_names = {name for name, _ in program.definitions}
    program = program.rewritten(program.clauses + clauses, {name for name, _ in added} - own_names)
    program.borrowed = frozenset(added)
    program.directives = imports + program.directives
    return program


def _mentions(program: Program) -> Iterator[tuple[Signature, Span]]:
    """Each predicate that is or may come to be called, and each meta-predicate, with the last clause first."""
    for clause in reversed(program.statements):
        is_question = clause.heads and clause.heads[0].name in program.questions
        goals = [*clause.body, *clause.heads[0].args] if is_question else clause.body
        terms = [term for term in subterms(*goals) if type(term) is Struct]
        others = terms if program.opaque_calls else [term for term in terms if term.signature in META]
        for atom in [*atoms(goals, program.definitions), *others]:
            yield atom.signature, clause.span


def _imports(called: dict[Signature, Span], program: Program) -> list[Clause]:
    """The directives for the libraries that SWI-Prolog would load unasked."""
    used = {name: span for (name, _), span in called.items()}
    imports = []
    for library, names in (("lists", _LISTS), ("apply", _APPLY)):
        span = next((used[name] for name in names.split() if name in used), None)
        if span and not program.imports(library):
            imports.append(importing(library, span))
    return imports


def importing(library: str, span: Span) -> Clause:
    return Clause((), (), (Struct("use_module", (Struct("library", (Struct(library),)),)),), span)


def _text(name: str) -> str:
    """Each clause of these files starts a line."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@functools.cache
def _parsed(text: str) -> Library:
    library: Library = {}
    for clause in parse_clauses(Source("library", text)):
        library.setdefault(clause.heads[0].signature, []).append(clause)
    return library
