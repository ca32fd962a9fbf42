"""Refusing the lines that would do nothing. Each was meant to do something, so ignoring it changes the question."""

from __future__ import annotations

from plpcf.base.errors import Error
from plpcf.syntax.goals import OPAQUE, atoms
from plpcf.syntax.operators import INFIX, PREFIX
from plpcf.syntax.printer import key, show, show_signature
from plpcf.syntax.terms import LIST, Clause, Signature, Struct, Term, conjunction, matches, names_in, negation
from plpcf.transform.program import CONSTANT_GOALS, DECLARATIONS, Program
from plpcf.transform.slips.names import is_slip

_EFFECTS = OPAQUE | {LIST, "write", "writeln", "writenl", "nl", "debugprint", "error", "nocache", "unknown"}
_SYMBOLS = frozenset(name for name in (*INFIX, *PREFIX, "{}") if not name.isalpha())
_MEANT = {
    "->": "write the rule as head :- body.",
    "=>": "write a rule as head :- body.; cplint's utilities are written utility(Goal, Amount).",
    "|": "write a choice as 0.3::a; 0.7::b.",
    "-": "write a negated head as \\+a",
    "{}": "write a choice as 0.5::a.",
    "=": "write a probability as 0.3::a., and a value as name(value).",
}


def refuse_idle_directives(program: Program) -> None:
    """`:- a, b.` is a constraint in ASP and `?- a.` a query in Prolog. Here either would be run, and then forgotten."""
    may_call_python = any(name.endswith(".py") for each in program.directives for name in names_in(each.body))
    for directive in program.directives:
        reached = program.needed_by(directive.body)
        if any(name in _EFFECTS and (name, arity) not in program.definitions for name, arity in reached):
            continue
        others = [each for each in reached if each not in program.definitions and not _is_builtin(each)]
        for name, arity in () if may_call_python else others:
            if meant := next((word for word in DECLARATIONS if is_slip(name, word)), None):
                message = f"unknown predicate {show_signature((name, arity))}"
                raise Error(message, directive.span.at(name), f"did you mean the declaration {meant}?")
        # A directive that calls nothing of the model's is left to fail as an unknown predicate.
        if others and (may_call_python or reached.isdisjoint(program.definitions)):
            continue
        raise _constraint("directive", directive)


def _constraint(kind: str, clause: Clause) -> Error:
    hint = f"to rule it out, write evidence({show(negation(conjunction(clause.body)))}).; to ask about it, use query"
    return Error(f"this {kind} does nothing: plpcf has no constraints", clause.span, hint)


def _is_builtin(signature: Signature) -> bool:
    from plpcf.syntax.builtins import RELATIONS, TESTS

    return signature in TESTS or signature in RELATIONS or any(signature == goal.signature for goal in CONSTANT_GOALS)


def refuse_idle_heads(program: Program) -> None:
    """A head such as `a -> b` or `rate:a` defines an operator, which is only of use if something calls it."""
    for name in ("false", "fail"):
        for clause in program.definitions.get((name, 0), ()):
            raise _constraint("clause", clause)
    suspects = [signature for signature in program.definitions if signature[0] in _SYMBOLS]
    if not suspects:
        return
    called = {atom.signature for atom in atoms(_goals(program), program.definitions)}
    for signature in suspects:
        for clause in program.definitions[signature]:
            if signature[0] == "->" or not (signature in called or program.opaque_calls):
                _refuse_head(clause, program)


def _goals(program: Program) -> list[Term]:
    asked = [argument for rule in program.question_rules for argument in rule.heads[0].args]
    return asked + [goal for clause in program.statements for goal in clause.body]


def _refuse_head(clause: Clause, program: Program) -> None:
    head = clause.heads[0]
    if matches(head, ":", 2):
        before, after = head.args
        parameters = [goal.term.args[0] for goal in program.declarations["parameter"] if type(goal.term) is Struct]
        if type(before) is Struct and before.name not in ("t", "?", LIST) and {before, after}.isdisjoint(parameters):
            return  # A scope, which the command line may ask about.
        weight, atom = (after, before) if after in parameters else (before, after)
        raise Error("a probability stands before two colons, not one", clause.span, f"write {key(weight)}::{key(atom)}")
    if head.name == "-->":
        raise Error("Prolog's grammar rules, with -->, are not read", clause.span)
    fault = "is built in" if head.name == "->" else "nothing calls"
    message = f"this clause does nothing: it defines `{head.name}`, which {fault}"
    raise Error(message, clause.span, _MEANT.get(head.name, ""))
