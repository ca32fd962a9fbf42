"""Nobody quotes the names in `BP=LOW`, and as two variables it would hold always and say nothing."""

from __future__ import annotations

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import CONTROL
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Struct, Term, Var, matches, variables
from plpcf.transform.program import Program, atom_of


def with_names_quoted(goal: Term, context: Term, program: Program, span: Span) -> Term:
    """A side of `=` that is a variable, and that nothing else binds, becomes the model's name of that spelling."""

    def others(term: Term) -> list[Term]:
        if type(term) is Struct and term.name in CONTROL:
            return [other for part in term.args for other in others(part)]
        return [side for side in term.args if not _bare(side)] if matches(term, "=", 2) else [term]

    def quoted(term: Term) -> Term:
        if type(term) is Struct and term.name in CONTROL:
            return term._replace(args=tuple(map(quoted, term.args)))
        if not matches(term, "=", 2):
            return term
        name, value = term.args
        if (variable := _bare(name)) and variable not in bound:
            if not any((variable.name, arity) in program.definitions for arity in (0, 1)):
                raise unquoted(variable, span)
            name = Struct(variable.name, (), name.world if type(name) is Struct else 0)
        return term._replace(args=(name, value if value in bound else _value(name, value, program)))

    bound = set[Term](variables(context, *others(goal)))
    return quoted(goal)


def unquoted(variable: Var, span: Span) -> Error:
    hint = f"the model has no name '{variable.name}' here" * variable.name[0].isalpha()
    return Error(f"{key(variable)} is a variable, where a name is needed", span.at(variable.name), hint)


def _bare(side: Term) -> Var | None:
    """The variable that a side is, if any. A primed one is read as a call."""
    side = side.args[0] if matches(side, "call", 1) and side.world else side
    return side if type(side) is Var else None


def _value(name: Term, value: Term, program: Program) -> Term:
    if type(name) is not Struct or not (type(value) is Var or value in (TRUE, FALSE)):
        return value
    assert type(value) is Var or type(value) is Struct
    # Options have already put TRUE and False in lower case.
    spellings = [value.name] if type(value) is Var else [value.name, value.name.upper(), value.name.title()]
    signature = name.name, len(name.args) + 1
    heads = (atom_of(head) for clause in program.definitions.get(signature, ()) for head in clause.heads)
    known = program.values.get(name.within(0)) or {head.args[-1] for head in heads if head.signature == signature}
    return next((Struct(text) for text in spellings if Struct(text) in known), value)
