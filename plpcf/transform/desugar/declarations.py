"""Setting the questions and the declarations apart from the clauses of the model."""

from __future__ import annotations

from plpcf.base.errors import Error, Source, Span
from plpcf.syntax.goals import atoms
from plpcf.syntax.modules import signature_of
from plpcf.syntax.printer import key, show_signature
from plpcf.syntax.terms import (
    AND,
    FALSE,
    NOT,
    Clause,
    Goal,
    Signature,
    Struct,
    Term,
    Var,
    is_ground,
    is_primed,
    links,
    list_items,
    make_list,
)
from plpcf.transform.program import ANALYSIS_FACTS, DECLARATIONS, QUESTIONS, Program, atom_of

_MAY_BE_QUESTIONS = {NOT, *(name for name, _ in QUESTIONS)}
_MAX_DYNAMIC_ARITY = 1000


def program_of(clauses: list[Clause], sources: list[Source]) -> Program:
    program = Program(list(dict.fromkeys(sources + [clause.span.source for clause in clauses])))
    for clause in clauses:
        heads = clause.heads
        if not heads:
            _add_directive(program, clause)
        elif len(heads) == 1 and heads[0].name not in _MAY_BE_QUESTIONS:  # Nearly all, and quickly.
            program.clauses.append(clause)
        elif questions := [atom for atom in map(atom_of, heads) if atom.signature in QUESTIONS]:
            _add_question(program, clause, questions[0])
        else:
            program.clauses.append(clause)
    return program


def with_called_questions(program: Program) -> Program:
    """A body may call `query` and `evidence`, as in ProbLog, but not `do`."""
    rules = program.question_rules
    calls = program.calls_to(program.questions)
    calls += [(rule, atom) for rule in rules if rule.body for atom in atoms(rule.body, program.definitions)]
    for clause, atom in calls:
        if atom.name == "do" and atom.signature in QUESTIONS:
            raise _reserved(atom.signature, "cannot be called in a body", clause.span)
    called = QUESTIONS.intersection(atom.signature for _, atom in calls)
    if not called:
        return program
    return program.rewritten(program.clauses + [rule for rule in rules if rule.heads[0].signature in called])


def _add_question(program: Program, clause: Clause, question: Struct) -> None:
    if clause.weights or question != clause.heads[0] or question.world:
        raise _reserved(question.signature, "cannot have a probability, a negation or a prime", clause.span)
    program.questions[question.name].append(clause)


def _reserved(signature: Signature, fault: str, span: Span) -> Error:
    hint = "if it is a predicate of your model, give it another name"
    return Error(f"{show_signature(signature)} is reserved, and {fault}", span.at(signature[0]), hint)


def _add_directive(program: Program, clause: Clause) -> None:
    goal, span = clause.body[0], clause.span
    declarations = [part for part in clause.body if type(part) is Struct and part.name in DECLARATIONS]
    if len(declarations) == len(clause.body):
        for declaration in declarations:
            _declare(program, declaration, span)
    elif type(goal) is not Struct or len(clause.body) > 1:
        program.directives.append(clause)
    elif goal.signature in QUESTIONS or goal.signature in ANALYSIS_FACTS:
        raise Error(f"{goal.name} is a fact, not a directive", span, f"write {key(goal)}. without the :-")
    elif goal.name == "dynamic":
        items = [item for argument in goal.args for item in list_items(argument) or links(AND, argument)]
        program.clauses += [_never_holds(signature_of(item, span), span) for item in items]
    else:
        program.directives.append(clause)


def _never_holds(signature: Signature, span: Span) -> Clause:
    name, arity = signature
    args = tuple(Var(f"_#{position}") for position in range(min(arity, _MAX_DYNAMIC_ARITY)))
    return Clause.rule(Struct(name, args), (FALSE,), span)


def _declare(program: Program, declaration: Struct, span: Span) -> None:
    word, args, _ = declaration
    if len(args) not in DECLARATIONS[word]:
        forms = " or ".join(show_signature((word, arity)) for arity in DECLARATIONS[word])
        raise Error(f"the declaration is {forms}, not {show_signature(declaration.signature)}", span)
    program.declarations[word].append(Goal(declaration, span))
    if word == "values":
        _declare_values(program, args[0], args[1], span)


def _declare_values(program: Program, name: Term, listed: Term, span: Span) -> None:
    values = list_items(listed)
    if type(name) is not Struct or not values or not is_ground(make_list((name, *values))) or is_primed(name, listed):
        raise Error("values needs a ground name and a list", span, "write :- values(weather, [sun, rain]).")
    if len(set(values)) < len(values):
        raise Error(f"a value of {key(name)} is listed twice", span)
    if program.values.setdefault(name, values) != values:
        raise Error(f"{key(name)} already has other values", span)
