"""Lines that were meant as questions or declarations, and would do nothing as the facts that they are."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from plpcf.base.errors import Error
from plpcf.syntax.goals import atoms
from plpcf.syntax.printer import key, show_signature
from plpcf.syntax.terms import String, Struct, Term, list_items, subterms
from plpcf.transform.capitals import is_comparison
from plpcf.transform.names import is_slip, text_of
from plpcf.transform.program import Program

# The facts that harm and search read, each with the position of its goal.
_DECISIONS = {("utility", 2): 0, ("lever", 2): 0, ("option", 2): 1, ("default_option", 1): None}
_SYNONYMS = {
    **dict.fromkeys(("observe", "observed", "observation", "obs", "evid"), "evidence"),
    **dict.fromkeys(("intervene", "intervention", "doo", "od"), "do"),
    "queries": "query",
}


def _is_list(term: Term) -> bool:
    return list_items(term) is not None


def _is_table(term: Term) -> bool:
    return isinstance(term, Struct | String) and text_of(term).lower().endswith((".csv", ".tsv", ".txt"))


def _has_figure(term: Term) -> bool:
    return any(type(part) is Struct and part.name in ("prob", "expect") and part.args for part in subterms(term))


def _is_noise(term: Term) -> bool:
    return key(term) in ("independent", "monotone", "gumbel")


# For each declaration: the position of an argument, and what gives it away.
_DECLARATIONS: dict[tuple[str, int], tuple[int, Callable[[Term], bool]]] = {
    ("values", 2): (1, _is_list),
    ("mechanism", 2): (1, _is_list),
    ("confounded", 1): (0, _is_list),
    ("monotone", 2): (1, lambda term: type(term) is Struct),
    ("data", 1): (0, _is_table),
    ("data", 2): (0, _is_table),
    ("facts", 2): (1, _is_table),
    ("assume", 1): (0, _has_figure),
    ("quantity", 2): (1, _has_figure),
    ("noise", 2): (1, _is_noise),
}


def refuse_stray_facts(program: Program) -> None:
    """A predicate that anything mentions is the model's own, whatever it looks like."""
    faults = dict(_suspects(program))
    if not faults:
        return
    rules = [rule for rules in program.questions.values() for rule in rules]
    mentions = [part for clause in program.clauses for head in clause.heads for part in head.args]
    mentions += [goal for clause in (*program.clauses, *program.directives, *rules) for goal in clause.body]
    mentions += [part for rule in rules for part in rule.heads[0].args]
    mentions += [part for goals in program.declarations.values() for goal in goals for part in _arguments(goal.term)]
    mentioned = {term.name for term in subterms(*mentions) if type(term) is Struct}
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
        if hint := _as_declaration(head) or _as_question(head, program) or _as_decision(head, program):
            message = f"nothing uses {show_signature((name, arity))}, so this line would do nothing"
            yield name, Error(message, clauses[0].span.at(name), hint)


def _as_declaration(head: Struct) -> str | None:
    if head.signature not in _DECLARATIONS:
        return None
    position, is_telling = _DECLARATIONS[head.signature]
    return f"a declaration starts with :-, as in :- {key(head)}." if is_telling(head.args[position]) else None


def _as_question(head: Struct, program: Program) -> str | None:
    near = next((word for word in ("evidence", "query") if is_slip(head.name, word)), _SYNONYMS.get(head.name))
    if not (near or head.name == "do") or not _is_goal(head.args[0], program):
        return None
    if head.name in program.questions:
        return f"{head.name} takes one goal; put several in parentheses"
    return f"did you mean {near}?"


def _as_decision(head: Struct, program: Program) -> str | None:
    for (word, arity), goal_at in _DECISIONS.items():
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
        if type(name) is Struct and is_comparison(atom) and (name.name, len(name.args) + 1) in program.definitions:
            return True
    return False
