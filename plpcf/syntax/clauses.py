"""Reading a term as a clause."""

from __future__ import annotations

from plpcf.base.errors import Error, Span
from plpcf.syntax.arithmetic import FUNCTIONS
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, LIST, NOT, OR, Clause, Real, Struct, Term, Var, links, matches, subterms, unnegated

_ARITHMETIC = frozenset(("+", "-", "*", "/", "^", "**"))


def clause_of(term: Term, span: Span) -> Clause:
    body: tuple[Term, ...] = ()
    if matches(term, ":=", 2):
        raise Error(
            "cplint's distributional clauses, with :=, are not read", span.at(":="), "a rule is written with :-"
        )
    if type(term) is Struct and term.signature in ((":-", 1), ("?-", 1)):
        return Clause((), (), links(AND, term.args[0]), span)
    if type(term) is Struct and term.signature in ((":-", 2), ("<-", 2)):
        body = links(AND, term.args[1])
        term = term.args[0]
    options = links(OR, term)
    try:
        annotated = [_annotated(option, among_others=len(options) > 1) for option in options]
    except Error as error:
        raise error.locate(span) from None
    heads = tuple(_head(head, span) for head, _ in annotated)
    weights = tuple(weight for _, weight in annotated if weight is not None)
    if len(heads) > 1 and len(weights) < len(heads):
        raise Error("each head of a disjunction needs a probability", span, "write it as 0.3::a; 0.7::b.")
    return Clause(heads, weights, body, span)


def _annotated(term: Term, among_others: bool) -> tuple[Term, Term | None]:
    """A head and its probability, in ProbLog's notation or cplint's."""
    if matches(term, "::", 2) or matches(term, "~", 2):
        return term.args[1], term.args[0]
    if matches(term, ":", 2) and _has_one_colon_too_few(term, among_others):
        hint = f"write {key(term.args[0])}::{key(term.args[1])}"
        raise Error("a probability stands before two colons, not one", None, hint)
    if matches(term, ":", 2) and (among_others or _is_numeric(term.args[1])):
        return term.args[0], term.args[1]
    if matches(term, NOT, 1) and matches(term.args[0], ":", 2):  # The colon binds tighter than the negation.
        head, weight = _annotated(term.args[0], among_others)
        return Struct(NOT, (head,)), weight
    return term, None


def _has_one_colon_too_few(term: Struct, among_others: bool) -> bool:
    """`0.2:u`. An integer or a variable before a colon may be one of ProbLog's scopes."""
    before, after = term.args
    may_be_scope = type(before) is int or type(before) is Var
    return (among_others if may_be_scope else _is_numeric(before)) and not _is_numeric(after)


def _is_numeric(term: Term) -> bool:
    """Tells cplint's `a:1/4` from ProbLog's `scope:a`."""
    return isinstance(term, int | Real) or (
        type(term) is Struct
        and term.name in _ARITHMETIC
        and all(type(part) is not Struct or part.signature in FUNCTIONS for part in subterms(term))
    )


def _head(term: Term, span: Span) -> Struct:
    atom = unnegated(term)
    if type(atom) is Struct and atom.name == AND:
        raise Error("a head cannot be a conjunction", span, "end each fact with a full stop; write decimals as 0.5")
    if type(term) is not Struct or type(atom) is not Struct or atom.name in (OR, NOT, LIST, "::", ":-"):
        raise Error("the head of a clause must be an atom, such as rain or edge(a,b)", span)
    return term
