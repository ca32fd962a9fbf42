"""cplint's directives and annotations in ProbLog's terms. What has no such reading is refused by its name."""

from __future__ import annotations

import copy
from collections.abc import Iterator

from plpcf.base.errors import Error, Span
from plpcf.syntax import dialect
from plpcf.syntax.arithmetic import FUNCTIONS, IN_PROLOG
from plpcf.syntax.goals import free_variables
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    AND,
    LIST,
    TRUE,
    Clause,
    Struct,
    Term,
    Var,
    conjunction,
    list_items,
    make_list,
    matches,
    subterms,
    variables,
)
from plpcf.syntax.unify import instance
from plpcf.transform.program import Program

_WITHOUT_EFFECT = dialect.DIRECTIVES | {
    *("set_pita", "set_pitaind", "set_mc", "set_vit", "action", "mcaction", "if", "elif", "else", "endif"),
    *("use_rendering", "discontiguous", "multifile", "table", "style_check"),
}
_LEARNERS = frozenset(("slipcover", "lemur", "liftcover", "phil", "pascal"))
_SHARED_LIBRARIES = frozenset(("lists", "apply"))
_MODULES = frozenset(("user", "prolog", "sandbox", "system"))  # SWI-Prolog's, to which a file may add clauses.
_OTHER_MEANINGS = [(Struct(name), TRUE) for name in ("single_var", "depth_bound")]
_FINITE = frozenset(("uniform", "discrete", "finite"))
_DISTRIBUTIONS = _FINITE | {
    *("uniform_dens", "gaussian", "dirichlet", "gamma", "beta", "exponential", "poisson", "binomial"),
    *("geometric", "negative_binomial", "multinomial", "pascal", "user", "val"),
}


def read_cplint(program: Program, written: list[Clause]) -> Program:
    """`written` are the clauses and the directives, in the order of their files."""
    directives, is_cplint = program.directives, dialect.is_cplint(program.directives)
    if any(matches(directive.body[0], "if", 1) for directive in directives):
        _refuse_conditional_clauses(written)
    cplint_files = {directive.span.source for directive in directives if dialect.is_cplint([directive])}
    program = copy.copy(program)
    program.directives = [each for each in directives if not _is_idle(each, each.span.source in cplint_files)]
    if is_cplint:
        _refuse_distributional_clauses(program.clauses)
    if (":", 2) not in program.definitions or (not is_cplint and _uses_scopes(program)):
        return program
    by_head = "mcintyre" in map(dialect.library_of, directives)
    return program.rewritten([_annotated(each, at, is_cplint, by_head) for at, each in enumerate(program.clauses)])


def _is_idle(directive: Clause, in_cplint_file: bool) -> bool:
    """Whether it only sets up cplint or SWI-Prolog."""
    goal, span = conjunction(directive.body), directive.span
    if type(goal) is not Struct:
        return False
    library = dialect.library_of(directive)
    if library in _LEARNERS:
        raise Error(f"cplint's {library} is not read", span.at(library), "to learn probabilities, write them as t(_)")
    if goal.name == "set_sw" or goal == Struct("prism"):
        raise Error(f"PRISM's {goal.name} is not read", span.at(goal.name), "write each switch as a disjunction")
    if goal.name.startswith("set_") and goal.name in _WITHOUT_EFFECT and goal.args in _OTHER_MEANINGS:
        raise Error(f"cplint's {key(goal.args[0])} changes what a model means, and plpcf has no such setting", span)
    if goal.name == "table" and not all(map(_is_plain_table, goal.args)):
        raise Error("Prolog's tabling with modes, which keeps only some answers, is not read", span)
    # SWI-Prolog's libraries draw charts in most files. A predicate of theirs that a question needs is then unknown.
    is_foreign = in_cplint_file and library is not None and library not in _SHARED_LIBRARIES
    return is_foreign or goal.name in _WITHOUT_EFFECT


def _is_plain_table(declared: Term) -> bool:
    """`path/2`, and not `path(_, min)`."""
    parts = (part for part in subterms(declared) if type(part) is Struct and part.args)
    return all(part.name in (AND, LIST, "/", "//", ":", "as") for part in parts)


def _refuse_conditional_clauses(clauses: list[Clause]) -> None:
    opened: list[Span] = []
    for clause in clauses:
        if clause.heads and opened:
            raise Error("Prolog's conditional compilation is not read around clauses", opened[-1], "keep one branch")
        if not clause.heads and matches(clause.body[0], "if", 1):
            opened.append(clause.span)
        elif not clause.heads and clause.body[0] == Struct("endif") and opened:
            opened.pop()


def _uses_scopes(program: Program) -> bool:
    """cplint's `a:P` looks like ProbLog's `scope:Goal`. It is an annotation unless a goal has that form too."""
    goals: list[Term] = [atom for _, atom in program.calls_to([":"])]
    if program.opaque_calls:  # Data may come to be called.
        goals = [goal for clause in program.clauses for goal in clause.body]
    goals += [rule.heads[0] for rule in program.question_rules]
    return any(matches(term, ":", 2) for term in subterms(*goals))


def _annotated(clause: Clause, number: int, is_cplint: bool, by_head: bool) -> Clause:
    """Read a head `Atom:Annotation` as cplint does."""
    if clause.weights or not matches(clause.heads[0], ":", 2):
        return clause
    head, annotation = clause.heads[0].args
    if type(head) is not Struct:
        return clause
    if type(annotation) is Var:
        return clause._replace(heads=(head,), weights=(annotation,))
    if type(annotation) is not Struct:
        return clause
    if annotation.signature in FUNCTIONS:
        weight = Struct(IN_PROLOG, (annotation,)) if is_cplint else annotation
        return clause._replace(heads=(head,), weights=(weight,))
    if annotation.name in _DISTRIBUTIONS:
        return _drawn(clause._replace(heads=(head,)), annotation, number, by_head)
    if is_cplint and head.name not in _MODULES:
        raise _not_read(annotation, clause.span)
    return clause


def _drawn(clause: Clause, annotation: Struct, number: int, by_head: bool) -> Clause:
    """MCINTYRE draws once for each head (`by_head`), and PITA once for each binding of the clause."""
    (head,) = clause.heads
    if annotation.name not in _FINITE or len(annotation.args) != 2 or type(annotation.args[0]) is not Var:
        raise _not_read(annotation, clause.span)
    drawn, listed = annotation.args[0], annotation.args[1]
    own = [variable for variable in variables(head, listed) if variable != drawn]
    in_body = [variable for variable in free_variables(*clause.body) if variable not in own]
    if drawn in in_body or drawn not in variables(head):
        message = f"the variable of {annotation.name} must stand in the head, and not in the body"
        raise Error(message, clause.span.at(annotation.name))
    items = list_items(listed)
    if items and not (by_head and in_body) and (annotation.name == "uniform" or Var not in map(type, items)):
        values, weights = zip(*_options(annotation.name, items, clause.span), strict=True)
        return clause._replace(heads=tuple(instance(head, {drawn: value}) for value in values), weights=weights)
    name = "cplint.uniform" if annotation.name == "uniform" else "cplint.discrete"
    draw = Struct(name, (make_list([number, *own] if by_head else [number, *own, *in_body]), listed, drawn))
    return clause._replace(heads=(head,), body=(*clause.body, draw))


def _options(distribution: str, items: tuple[Term, ...], span: Span) -> Iterator[tuple[Term, Term]]:
    """Each value, with its probability."""
    for item in items:
        if distribution == "uniform":
            yield item, Struct("/", (1, len(items)))
        elif matches(item, ":", 2):
            yield item.args[0], item.args[1]
        else:
            raise Error(f"{distribution} takes a list of Value:Probability, not {key(item)}", span.at(distribution))


def _refuse_distributional_clauses(clauses: list[Clause]) -> None:
    """`x ~ gaussian(0,1).` would be read as an atom `gaussian(0,1)` whose probability is x."""
    for clause in clauses:
        head = clause.heads[0]
        if head.name in _DISTRIBUTIONS and head.args and clause.weights and _is_no_number(clause.weights[0]):
            raise Error(f"cplint's distributional clauses, such as this {head.name}, are not read", clause.span)


def _is_no_number(term: Term) -> bool:
    return type(term) is Struct and term.signature not in FUNCTIONS and term.name not in ("t", LIST, IN_PROLOG)


def _not_read(distribution: Struct, span: Span) -> Error:
    hint = "of its distributions, uniform(X, List) and discrete(X, [Value:Probability, ...]) are read"
    return Error(f"cplint's {distribution.name} is not read", span.at(distribution.name), hint)
