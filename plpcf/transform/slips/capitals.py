"""Nobody quotes the names in `BP=LOW` or `lost(BRCA1)`. As variables they would say nothing, or speak of every gene."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import CONTROL, is_comparison, mentions
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Clause, Struct, Term, Var, is_ground, matches, subterms, variables
from plpcf.syntax.unify import Bindings, clause_instance
from plpcf.transform.program import Program
from plpcf.transform.slips.names import Names, names_among, text_of, without_digits
from plpcf.transform.values import ModelValues


def quote_capitals(program: Program) -> Program:
    """Settle the capitals in the heads of rules for targets and observations, before grounding renames them."""
    names = Names(program)

    def quoted(rule: Clause) -> Clause:
        meant = meant_names(rule.heads, variables(*rule.body), names, rule.span) if rule.body else {}
        return clause_instance(rule, meant) if meant else rule

    actions = [rule for word in ("option", "lever") for rule in program.definitions.get((word, 2), ())]
    result = copy.copy(program.with_each(actions, quoted))
    rules = {word: list(map(quoted, program.questions[word])) for word in ("do", "evidence")}
    result.questions = program.questions | rules
    return result


def meant_names(
    terms: Sequence[Term], bound: Collection[Var], names: Names, span: Span, listed: Collection[Var] = ()
) -> Bindings:
    """The name for each variable that spells one.

    A lone variable that only looks like a name is refused, unless its instances are `listed`, for the user to see.
    """
    found: Bindings = {}
    sides = {_bare(part.args[0]) for part in subterms(*terms) if is_comparison(part)}
    for variable, count in mentions(*terms).items():
        if variable in bound or variable in sides or len(variable.name) < 2 or variable.name.startswith("_"):
            continue
        if Struct(variable.name) in names:
            found[variable] = Struct(variable.name)
        elif count == 1 and variable not in listed and _looks_like_a_name(variable.name, names):
            message = f"{variable.name} is a variable, where a name is needed, and would stand for everything"
            hint = f"{names.hint(Struct(variable.name))} To mean everything, write _"
            raise Error(message, span.at(variable.name), hint.strip())
    return found


def with_hyphens_quoted(term: Term, names: Names) -> Term:
    """`IL-6` becomes the model's name of that spelling, unless it may be a pair of the model's names."""
    if type(term) is not Struct or not term.args:
        return term
    if matches(term, "-", 2) and (name := Struct(key(term))) in names:
        parts = list(names_among([term]))
        is_pair = is_ground(term) and parts and all(part in names for part in parts)
        return term if is_pair else name
    return term._replace(args=tuple(with_hyphens_quoted(argument, names) for argument in term.args))


def _looks_like_a_name(text: str, names: Names) -> bool:
    """`Ann` beside ann, and `BRCA2` or `EGFR` beside 'BRCA1'; but not `Gene` or `X1`."""
    if len(without_digits(text)) < 3:
        return any(text_of(name).casefold() == text.casefold() for name in names.near(text))
    if names.near(text):
        return True
    if text.isupper() and any(text_of(name).isupper() for name in names):
        return True
    stem = without_digits(text).casefold()
    return stem != text.casefold() and any(without_digits(text_of(name)).casefold() == stem for name in names)


def with_sides_quoted(goal: Term, context: Term, values: ModelValues, span: Span) -> Term:
    """A side of `=` that is a variable, and that nothing else binds, becomes the model's name of that spelling."""

    def others(term: Term) -> list[Term]:
        if type(term) is Struct and term.name in CONTROL:
            return [other for part in term.args for other in others(part)]
        if is_comparison(term):
            return [side for side in term.args if not _bare(side)]
        return [term]

    def quoted(term: Term) -> Term:
        if type(term) is Struct and term.name in CONTROL:
            return term._replace(args=tuple(map(quoted, term.args)))
        if not is_comparison(term):
            return term
        name, value = term.args
        if (variable := _bare(name)) and variable not in bound:
            if values.is_variable(Struct(variable.name)):
                name = Struct(variable.name, (), name.world if type(name) is Struct else 0)
            elif not any(matches(part, "=", 2) and part.args[1] == variable for part in subterms(goal)):
                raise unquoted(variable, span)
        return term._replace(args=(name, value if value in bound else _value(name, value, values)))

    if type(goal) is not Struct or not (goal.name in CONTROL or is_comparison(goal)):
        return goal
    bound = set[Term](variables(context, *others(goal)))
    return quoted(goal)


def unquoted(variable: Var, span: Span) -> Error:
    hint = f"the model has no name '{variable.name}' here" if variable.name[0].isalpha() else ""
    return Error(f"{key(variable)} is a variable, where a name is needed", span.at(variable.name), hint)


def _bare(side: Term) -> Var | None:
    """The variable that a side is, if any. A primed one is read as a call."""
    side = side.args[0] if matches(side, "call", 1) and side.world else side
    return side if type(side) is Var else None


def _value(name: Term, value: Term, values: ModelValues) -> Term:
    if type(value) is Var:
        spellings = [value.name]
    elif type(value) is Struct and value in (TRUE, FALSE):
        spellings = [value.name, value.name.upper(), value.name.title()]  # Options have put these in lower case.
    else:
        return value
    known = values.listed(name) if type(name) is Struct else ()
    return next((Struct(text) for text in spellings if Struct(text) in known), value)
