"""Lines that were meant as questions or declarations, and would do nothing as the facts that they are."""

from __future__ import annotations

from collections.abc import Iterator

from plpcf.base.errors import Error
from plpcf.syntax.goals import atoms, is_comparison
from plpcf.syntax.printer import key, show_signature
from plpcf.syntax.terms import Struct, Term, list_items, names_in, subterms
from plpcf.transform.program import DECLARATIONS, Program
from plpcf.transform.slips.names import Name, is_slip, text_of
from plpcf.transform.values import valued_signature

# The facts that harm and search read, each with the position of its goal.
_GOAL_POSITIONS = {("utility", 2): 0, ("lever", 2): 0, ("option", 2): 1, ("default_option", 1): None}
_SYNONYMS = {
    **dict.fromkeys(("observe", "observed", "observation", "obs", "evid", "given"), "evidence"),
    **dict.fromkeys(("intervene", "intervention", "doo", "od"), "do"),
    "queries": "query",
}
_MISSPELT_DECLARATIONS = {"monotonic": "monotone", "confounders": "confounded", "fact": "facts", "param": "parameter"}
_TABLES = (".csv", ".tsv", ".txt", ".xlsx")


def refuse_stray_facts(program: Program) -> None:
    """A predicate that anything mentions is the model's own, whatever it looks like."""
    faults = dict(_suspects(program))
    if not faults:
        return
    terms = [goal for clause in program.statements for goal in clause.body]
    terms += [argument for clause in program.statements for head in clause.heads for argument in head.args]
    terms += [part for goals in program.declarations.values() for goal in goals for part in _arguments(goal.term)]
    mentioned = names_in(terms)
    for name, fault in faults.items():
        if name not in mentioned:
            raise fault


def _arguments(term: Term) -> tuple[Term, ...]:
    return term.args if type(term) is Struct else ()


def _suspects(program: Program) -> Iterator[tuple[str, Error]]:
    for (name, arity), clauses in program.definitions.items():
        head = clauses[0].heads[0]
        if not 1 <= arity <= 3 or head.signature != (name, arity) or clauses[0].weights:
            continue
        as_declaration = None if clauses[0].body else _as_declaration(head, program)
        if hint := as_declaration or _as_question(head, program) or _as_analysis_fact(head, program):
            message = f"nothing uses {show_signature((name, arity))}, so this line would do nothing"
            yield name, Error(message, clauses[0].span.at(name), hint)


def _as_declaration(head: Struct, program: Program) -> str | None:
    word = _MISSPELT_DECLARATIONS.get(head.name, head.name)
    if word == "parameter":
        is_meant = any(head.args[0] in subterms(*clause.weights) for clause in program.clauses)
    elif word in ("data", "facts"):
        is_meant = any(isinstance(part, Name) and text_of(part).lower().endswith(_TABLES) for part in head.args)
    elif word == "mechanism" and len(head.args) == 2 and list_items(head.args[1]) is not None:
        is_meant = True  # Only the declaration would have defined its variable.
    else:
        is_meant = word in DECLARATIONS and any(_is_about_model(part, program) for part in head.args)
    return f"a declaration starts with :-, as in :- {key(head._replace(name=word))}." if is_meant else None


def _is_about_model(term: Term, program: Program) -> bool:
    """Whether it holds a figure, or one of the model's variables."""
    return any(
        (part.name in ("prob", "expect") and part.args)
        or part.signature in program.definitions
        or valued_signature(part) in program.definitions
        for part in subterms(term)
        if type(part) is Struct
    )


def _as_question(head: Struct, program: Program) -> str | None:
    near = next((word for word in ("evidence", "query") if is_slip(head.name, word)), _SYNONYMS.get(head.name))
    if not (near or head.name == "do") or not _is_goal(head.args[0], program):
        return None
    if head.name in program.questions:
        return f"{head.name} takes one goal; put several in parentheses"
    return f"did you mean {near}?"


def _as_analysis_fact(head: Struct, program: Program) -> str | None:
    for (word, arity), goal_at in _GOAL_POSITIONS.items():
        if head.name == word and len(head.args) != arity and any(_is_goal(part, program) for part in head.args):
            return f"{word} takes {arity} arguments"
        if len(head.args) != arity or head.name == word or not is_slip(head.name, word):
            continue
        if goal_at is None:
            is_meant = ("option", 2) in program.definitions
        else:  # If the right word is nowhere, the command that needs it says so.
            is_meant = (word, arity) in program.definitions and _is_goal(head.args[goal_at], program)
        if is_meant:
            return f"did you mean {word}?"
    return None


def _is_goal(term: Term, program: Program) -> bool:
    """Whether it speaks of the model's own predicates."""
    for atom in atoms(list_items(term) or [term], program.definitions):
        name = atom.args[0] if is_comparison(atom) else atom
        if type(name) is Struct and name.signature in program.definitions:
            return True
        if type(name) is Struct and is_comparison(atom) and valued_signature(name) in program.definitions:
            return True
    return False
