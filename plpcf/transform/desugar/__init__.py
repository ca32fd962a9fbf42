"""From the clauses as written to a program: questions and declarations set apart, other notations spelt out."""

from __future__ import annotations

from collections.abc import Container

from plpcf.base.errors import Error, Source, Span
from plpcf.syntax import dialect
from plpcf.syntax.goals import CUT, atoms, has_conditionals, is_flat, map_atoms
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
    conjunction,
    is_ground,
    is_primed,
    links,
    list_items,
    make_list,
    matches,
    subterms,
)
from plpcf.transform.desugar.assignments import read_assignments
from plpcf.transform.desugar.library import with_library
from plpcf.transform.program import Program, atom_of
from plpcf.transform.slips.capitals import quote_capitals
from plpcf.transform.slips.idle import refuse_idle_directives, refuse_idle_heads
from plpcf.transform.slips.stray import refuse_stray_facts
from plpcf.transform.slips.unevaluated import refuse_unevaluated_arithmetic

_QUESTIONS = {("query", 1), ("evidence", 1), ("evidence", 2), ("do", 1), ("do", 2)}
_ANALYSES_FACTS = {("option", 2), ("utility", 2), ("lever", 2)}
_MAY_BE_QUESTIONS = {NOT, *(name for name, _ in _QUESTIONS)}
_DECLARATIONS = {
    "quantity": (2,),
    "values": (2,),
    "mechanism": (2,),
    "confounded": (1,),
    "monotone": (2,),
    "data": (1, 2),
    "assume": (1,),
    "facts": (2,),
    "parameter": (2,),
    "noise": (2,),
}


def desugar(clauses: list[Clause], sources: list[Source]) -> Program:
    """A pass that few models need is imported late, since loading it takes longer than answering a small model."""
    directives = [clause for clause in clauses if not clause.heads]
    is_cplint = dialect.is_cplint(directives)
    if directives:
        from plpcf.transform.desugar.cplint import without_cplint_directives

        clauses = without_cplint_directives(clauses)
    program = _sorted_out(clauses, sources)
    if is_cplint:
        from plpcf.transform.desugar.cplint import refuse_distributional_clauses

        refuse_distributional_clauses(program.clauses)
    if (":", 2) in program.definitions and (is_cplint or not _uses_scopes(program)):
        from plpcf.transform.desugar.cplint import with_annotations

        program = program.rewritten(with_annotations(program.clauses, directives))
    if any(name in program.called_names for name, _ in dialect.COLLECTORS):
        from plpcf.transform.desugar.collectors import without_collectors

        program = without_collectors(program, is_cplint)
    program = with_library(program, is_cplint)
    refuse_idle_heads(program)
    if any(program.declarations[word] for word in ("mechanism", "confounded", "monotone")):
        from plpcf.transform.parameters.mechanisms import expand_mechanisms

        program = expand_mechanisms(program)
    program = read_assignments(quote_capitals(program))
    program = _with_called_questions(_spelt_out(program))
    refuse_stray_facts(program)
    refuse_idle_directives(program, _DECLARATIONS)
    refuse_unevaluated_arithmetic(program)
    _check_comparisons(program)
    return program


def _sorted_out(clauses: list[Clause], sources: list[Source]) -> Program:
    program = Program(list(dict.fromkeys([*sources, *(clause.span.source for clause in clauses)])))
    for clause in clauses:
        if not clause.heads:
            _add_directive(program, clause)
        elif len(clause.heads) == 1 and clause.heads[0].name not in _MAY_BE_QUESTIONS:  # Nearly all, and quickly.
            program.clauses.append(clause)
        elif any(atom_of(head).signature in _QUESTIONS for head in clause.heads):
            _add_question(program, clause)
        else:
            program.clauses.append(clause)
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
    if len(clause.body) > 1 and all(type(part) is Struct and part.name in _DECLARATIONS for part in clause.body):
        for part in clause.body:
            _add_directive(program, clause._replace(body=(part,)))
    elif type(goal) is not Struct or len(clause.body) > 1:
        program.directives.append(clause)
    elif goal.name in _DECLARATIONS:
        if len(goal.args) not in _DECLARATIONS[goal.name]:
            forms = " or ".join(show_signature((goal.name, arity)) for arity in _DECLARATIONS[goal.name])
            raise Error(f"the declaration is {forms}, not {show_signature(goal.signature)}", span)
        program.declarations[goal.name].append(Goal(goal, span))
        if goal.name == "values":
            _declare_values(program, goal.args[0], goal.args[1], span)
    elif goal.signature in _QUESTIONS or goal.signature in _ANALYSES_FACTS:
        raise Error(f"{goal.name} is a fact, not a directive", span, f"write {key(goal)}. without the :-")
    elif goal.name == "dynamic":
        for item in (item for argument in goal.args for item in list_items(argument) or links(AND, argument)):
            name, arity = signature_of(item, span)
            head = Struct(name, tuple(Var(f"_#{position}") for position in range(min(arity, 1000))))
            program.clauses.append(Clause((head,), (), (FALSE,), span))
    else:
        program.directives.append(clause)


def _declare_values(program: Program, name: Term, listed: Term, span: Span) -> None:
    values = list_items(listed)
    if type(name) is not Struct or not values or not is_ground(make_list((name, *values))) or is_primed(name, listed):
        raise Error("values needs a ground name and a list", span, "write :- values(weather, [sun, rain]).")
    if len(set(values)) < len(values):
        raise Error(f"a value of {key(name)} is listed twice", span)
    if program.values.setdefault(name, values) != values:
        raise Error(f"{key(name)} already has other values", span)


def _uses_scopes(program: Program) -> bool:
    """cplint's `a:P` looks like ProbLog's `scope:Goal`. It is an annotation unless a goal has that form too."""
    questions = [clause for clauses in program.questions.values() for clause in clauses]
    goals = [goal for clause in program.clauses for goal in clause.body]
    if not program.opaque_calls:  # Otherwise data may come to be called.
        goals = [atom for atom in atoms(goals, program.definitions) if atom.name == ":"]
    return any(matches(term, ":", 2) for term in subterms(*goals, *(clause.heads[0] for clause in questions)))


def _spelt_out(program: Program) -> Program:
    """The program with no cut, if-then-else or aggregate head, and with primes on atoms only."""
    defined, clauses = program.definitions, program.clauses
    program.directives = [_unconditional(clause, defined) for clause in program.directives]
    for name, questions in program.questions.items():
        program.questions[name] = [_unconditional(clause, defined) for clause in questions]
    # Large models are mostly flat, and repeat their atoms.
    goals = {goal for clause in clauses for goal in clause.heads + clause.body}
    involved = {goal for goal in goals if not is_flat(goal)}
    if not involved:
        return program
    if any(CUT in subterms(goal) for goal in involved):
        from plpcf.transform.desugar.cuts import without_cuts

        clauses = without_cuts(clauses)
        involved = {goal for clause in clauses for goal in clause.heads + clause.body if not is_flat(goal)}

    def spelt_out(clause: Clause) -> Clause:
        if involved.isdisjoint(clause.heads + clause.body):
            return clause
        return _with_primes_and_aggregates(_unconditional(clause, defined), program)

    return program.rewritten([spelt_out(clause) for clause in clauses])


def _unconditional(clause: Clause, defined: Container[Signature]) -> Clause:
    if not has_conditionals(*clause.body):
        return clause
    from plpcf.transform.desugar.conditionals import without_conditionals

    return without_conditionals(clause, defined)


def _with_primes_and_aggregates(clause: Clause, program: Program) -> Clause:
    """Check where the primes stand and move them to atoms, and turn an aggregate in the head into a goal."""
    for head in map(atom_of, clause.heads):
        if head.world:
            hint = f"to set it in that world, use do/2: do({key(head)}, Goal)."
            raise Error("the head of a clause cannot have a prime", clause.span.at(head.name), hint)
    body = tuple(map_atoms(goal, lambda atom: atom, program.definitions) for goal in clause.body)
    for atom in (*clause.heads, *atoms(body, program.definitions)):
        if atom.name not in ("option", "lever") and is_primed(*atom.args):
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
