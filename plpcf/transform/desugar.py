"""From the clauses as written to a program: questions and declarations set apart, other notations spelt out."""

from __future__ import annotations

import re

from plpcf.base.errors import Error, Source, Span
from plpcf.syntax.goals import atoms, map_atoms
from plpcf.syntax.modules import signature_of
from plpcf.syntax.printer import key, show_signature
from plpcf.syntax.terms import (
    AND,
    FALSE,
    TRUE,
    Clause,
    Goal,
    Signature,
    Struct,
    Term,
    Var,
    conjunction,
    is_ground,
    is_primed,
    links,
    list_items,
    make_list,
    matches,
    subterms,
)
from plpcf.transform.mechanisms import expand_mechanisms
from plpcf.transform.program import Program, atom_of

_QUESTIONS = {("query", 1), ("evidence", 1), ("evidence", 2), ("do", 1), ("do", 2)}
_DECLARATIONS = {
    "quantity": (2,),
    "values": (2,),
    "mechanism": (2,),
    "confounded": (1,),
    "data": (1, 2),
    "assume": (1,),
    "facts": (2,),
    "parameter": (2,),
    "noise": (2,),
}
_CPLINT_LIBRARIES = {"pita", "mcintyre", "viterbi", "kbest", "cplint_util"}
_WITHOUT_EFFECT = _CPLINT_LIBRARIES | {
    *("mc", "begin_lpad", "end_lpad", "begin_plp", "end_plp", "set_pita", "set_mc", "action"),
    *("if", "endif", "use_rendering", "discontiguous", "table", "style_check"),
}
_CPLINT_DISTRIBUTIONS = {
    *("uniform", "discrete", "finite", "uniform_dens", "gaussian", "dirichlet", "gamma", "beta", "exponential"),
    *("poisson", "binomial", "geometric", "negative_binomial", "multinomial", "pascal", "user"),
}
_CPLINT_OTHER_MEANINGS = [(Struct(name), TRUE) for name in ("single_var", "depth_bound")]
_PRIME_OR_AGGREGATE = re.compile("['′’″‴<]")


def desugar(clauses: list[Clause], sources: list[Source]) -> Program:
    program = Program(list(dict.fromkeys([*sources, *(clause.span.source for clause in clauses)])))
    for clause in clauses:
        if not clause.heads:
            _add_directive(program, clause)
        elif any(atom_of(head).signature in _QUESTIONS for head in clause.heads):
            _add_question(program, clause)
        else:
            program.clauses.append(clause)
    program = _with_variable_annotations(program)
    program = program.rewritten([_spelt_out(clause, program) for clause in program.clauses])
    program = _with_called_questions(expand_mechanisms(program))
    _check_comparisons(program)
    return program


def _add_question(program: Program, clause: Clause) -> None:
    head = next(head for head in map(atom_of, clause.heads) if head.signature in _QUESTIONS)
    if clause.weights or head != clause.heads[0] or head.world:
        raise _reserved(head.signature, "cannot have a probability, a negation or a prime", clause.span)
    program.questions[head.name].append(clause)


def _reserved(signature: Signature, fault: str, span: Span) -> Error:
    hint = "if it is a predicate of your model, give it another name"
    return Error(f"{show_signature(signature)} is reserved, and {fault}", span.at(signature[0]), hint)


def _add_directive(program: Program, clause: Clause) -> None:
    goal, span = clause.body[0], clause.span
    if type(goal) is not Struct or len(clause.body) > 1:
        program.directives.append(clause)
    elif goal.name in _DECLARATIONS:
        if len(goal.args) not in _DECLARATIONS[goal.name]:
            raise Error(f"{goal.name} takes {' or '.join(map(str, _DECLARATIONS[goal.name]))} arguments", span)
        program.declarations[goal.name].append(Goal(goal, span))
        if goal.name == "values":
            _declare_values(program, goal.args[0], goal.args[1], span)
    elif goal.signature in _QUESTIONS:
        raise Error(f"{goal.name} is a fact, not a directive", span, f"write {key(goal)}. without the :-")
    elif goal.name in ("set_pita", "set_mc") and goal.args in _CPLINT_OTHER_MEANINGS:
        raise Error(f"cplint's {key(goal.args[0])} changes what a model means, and plpcf has no such setting", span)
    elif goal.name == "dynamic":
        for item in (item for argument in goal.args for item in list_items(argument) or links(AND, argument)):
            name, arity = signature_of(item, span)
            head = Struct(name, tuple(Var(f"_#{position}") for position in range(min(arity, 1000))))
            program.clauses.append(Clause((head,), (), (FALSE,), span))
    elif goal.name not in _WITHOUT_EFFECT and library_of(clause) not in _CPLINT_LIBRARIES:
        program.directives.append(clause)


def library_of(directive: Clause) -> str | None:
    """The library that a directive loads, if that is all it does."""
    goal = conjunction(directive.body)
    if type(goal) is Struct and goal.name == "use_module" and goal.args and matches(goal.args[0], "library", 1):
        return key(goal.args[0].args[0]).strip("'")
    return None


def _declare_values(program: Program, name: Term, listed: Term, span: Span) -> None:
    values = list_items(listed)
    if type(name) is not Struct or not values or not is_ground(make_list((name, *values))) or is_primed(name, listed):
        raise Error("values needs a ground name and a list", span, "write :- values(weather, [sun, rain]).")
    if len(set(values)) < len(values):
        raise Error(f"a value of {key(name)} is listed twice", span)
    if program.values.setdefault(name, values) != values:
        raise Error(f"{key(name)} already has other values", span)


def _with_variable_annotations(program: Program) -> Program:
    """cplint's `a:P` looks like ProbLog's `scope:Goal`. It is an annotation unless the program uses scopes."""

    def is_annotated(clause: Clause) -> bool:
        return not clause.weights and matches(clause.heads[0], ":", 2) and type(clause.heads[0].args[1]) is Var

    def annotated(clause: Clause) -> Clause:
        head, weight = clause.heads[0].args
        return clause._replace(heads=(head,), weights=(weight,)) if type(head) is Struct else clause

    if (":", 2) not in program.definitions:
        return program
    questions = [clause for clauses in program.questions.values() for clause in clauses]
    goals = [goal for clause in program.clauses for goal in clause.body]
    if not program.opaque_calls:  # Otherwise data may come to be called.
        goals = [atom for atom in atoms(goals, program.definitions) if atom.name == ":"]
    if any(matches(term, ":", 2) for term in subterms(*goals, *(clause.heads[0] for clause in questions))):
        return program
    for clause in program.definitions[":", 2]:
        annotation = clause.heads[0].args[1] if matches(clause.heads[0], ":", 2) else None
        if type(annotation) is Struct and annotation.name in _CPLINT_DISTRIBUTIONS:
            hint = "write a finite distribution as a disjunction, as in g(a):0.5 ; g(b):0.5."
            raise Error(f"cplint's {annotation.name} is not read", clause.span.at(annotation.name), hint)
    return program.rewritten([annotated(clause) if is_annotated(clause) else clause for clause in program.clauses])


def _spelt_out(clause: Clause, program: Program) -> Clause:
    """Check where the primes stand and move them to atoms, and turn an aggregate in the head into a goal."""
    source, start, end = clause.span
    if not _PRIME_OR_AGGREGATE.search(source.text, start, end):
        return clause
    for head in map(atom_of, clause.heads):
        if head.world:
            hint = f"to set it in that world, use do/2: do({key(head)}, Goal)."
            raise Error("the head of a clause cannot have a prime", clause.span.at(head.name), hint)
    body = tuple(map_atoms(goal, lambda atom: atom, program.definitions) for goal in clause.body)
    for atom in (*clause.heads, *atoms(body, program.definitions)):
        if atom.name != "option" and is_primed(*atom.args):
            hint = "a prime belongs on a goal, not on one of its arguments"
            raise Error(f"{key(atom)} has a prime on data", clause.span.at(atom.name), hint)
    heads = tuple(clause.heads)
    if len(heads) == 1 and (aggregated := _aggregated(heads[0], body)):
        heads, body = (aggregated[0],), (aggregated[1],)
    return clause._replace(heads=heads, body=body)


def _aggregated(head: Struct, body: tuple[Term, ...]) -> tuple[Struct, Struct] | None:
    """`p(Group, avg<X>) :- Body` calls `aggregate/5`."""
    if matches(head, ":", 2) and type(head.args[1]) is Struct and (inner := _aggregated(head.args[1], body)):
        return Struct(":", (head.args[0], inner[0])), inner[1]
    if not head.args or not matches(head.args[-1], "<>", 2):
        return None
    group, result = make_list(head.args[:-1]), Var("_#result")
    call = Struct("aggregate", (*head.args[-1].args, group, conjunction(body), Struct(AND, (group, result))))
    return Struct(head.name, (*head.args[:-1], result)), call


def _with_called_questions(program: Program) -> Program:
    """A body may call `query` and `evidence`, as in ProbLog, but not `do`."""
    questions = [clause for clauses in program.questions.values() for clause in clauses]
    calls = [*program.calls, *(atoms(clause.body, program.definitions) for clause in questions)]
    called = set()
    for clause, callees in zip([*program.clauses, *questions], calls, strict=True):
        for atom in callees:
            if atom.name in program.questions and atom.signature in _QUESTIONS:
                if atom.name == "do":
                    raise _reserved(atom.signature, "cannot be called in a body", clause.span)
                called.add(atom.signature)
    added = [clause for clause in questions if clause.heads[0].signature in called]
    return program.rewritten(program.clauses + added) if added else program


def _check_comparisons(program: Program) -> None:
    """A predicate that compares worlds has one value, so none of its clauses may be one that each world would copy."""
    if not program.comparisons:
        return
    pairs = list(zip(program.clauses, program.calls, strict=True))
    primed = {atom_of(head).signature for clause, calls in pairs if is_primed(*calls) for head in clause.heads}
    for clause, calls in pairs:
        mixed = primed.intersection(atom_of(head).signature for head in clause.heads)
        if mixed and not any(atom.world or atom.signature in program.comparisons for atom in calls):
            message = f"{show_signature(min(mixed))} mixes clauses that compare worlds with this ordinary one"
            raise Error(message, clause.span, "give the ordinary clauses a predicate of their own")
