"""Named and learnt parameters, written into the annotations that use them.

:- parameter(rate, 0.3).
rate/2::ill.                    '$parameter'(rate, 0.3)/2::ill.
t(_, X)::coughs(X).             '$parameter'('$learnt'(1, 0, X), 0.5)::coughs(X).
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeGuard

from plpcf.base.errors import Error, Source, Span, did_you_mean
from plpcf.syntax.arithmetic import FUNCTIONS, rational
from plpcf.syntax.goals import ARITHMETIC, EQUALITIES
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    Clause,
    Goal,
    Struct,
    Term,
    Var,
    is_ground,
    is_number,
    is_primed,
    list_items,
    subterms,
    variables,
)
from plpcf.transform.annotations import named, number, parameters_in, with_values
from plpcf.transform.parameters.intervals import Range, with_tied_intervals
from plpcf.transform.program import Program

LEARNT = "$learnt"  # '$learnt'(Clause, Head, X, ...) names the parameter of an annotation t(_, X, ...).
_UNFITTED = Fraction(1, 1000)  # Stands for a named parameter until it is fitted. So small a value suits any clause.


class Parameter(NamedTuple):
    name: Struct
    value: Term  # A number, an interval, or t(Start).
    span: Span

    @property
    def is_learnt(self) -> bool:
        return is_learnt(self.value)

    @property
    def is_named(self) -> bool:
        return self.name.name != LEARNT

    @property
    def interval(self) -> tuple[Term, ...] | None:
        return list_items(self.value)

    @property
    def start(self) -> Fraction | None:
        """Where learning begins, if the model says."""
        assert is_learnt(self.value)
        return None if type(self.value.args[0]) is Var else rational(self.value.args[0])

    def annotation(self) -> Struct:
        """What stands for a named parameter in an annotation."""
        if self.is_learnt:
            return named(self.name, number(self.start or _UNFITTED))
        return named(self.name, self.interval[0] if self.interval else self.value)

    def declaration(self) -> Goal:
        return Goal(Struct("parameter", (self.name, self.value)), self.span)


def is_learnt(annotation: Term) -> TypeGuard[Struct]:
    return type(annotation) is Struct and annotation.name == "t" and bool(annotation.args)


def declared_name(name: Struct) -> Struct:
    """The name that all the instances of a t(_, X) have in common."""
    return Struct(LEARNT, name.args[:2]) if name.name == LEARNT else name


def parameters_of(program: Program) -> dict[Struct, Parameter]:
    """Those that are declared and, once `with_parameters` has run, one for each annotation t(...)."""
    found: dict[Struct, Parameter] = {}
    for term, span in program.declarations["parameter"]:
        assert type(term) is Struct
        name, value = term.args
        if type(name) is not Struct or (name.name != LEARNT and not is_ground(name)) or is_primed(name):
            raise Error("a parameter needs a ground name, with no prime", span, "write :- parameter(rate, 0.3).")
        if name in found:
            raise Error(f"the parameter {key(name)} is declared twice", span, f"the other is at {found[name].span}")
        found[name] = Parameter(name, value, span)
    return found


def with_parameters(program: Program, settings: Mapping[str, object] | None) -> Program:
    """`settings` are other values for named parameters, as numbers or as text."""
    declared = parameters_of(program)
    annotations = (weight for clause in program.clauses for weight in clause.weights if type(weight) is Struct)
    if not (declared or settings or any(map(is_learnt, _operands(*annotations)))):
        return program
    changed = [_as_set(name, value, declared) for name, value in (settings or {}).items()]
    for parameter in (*declared.values(), *changed):
        _check(parameter)
    declared |= {name: declared[name]._replace(value=value) for name, value, _ in changed}
    if declared:
        _refuse_in_bodies(program, declared)
        _refuse_misspelt(program, declared)
    clauses, unnamed = [], dict[Struct, Parameter]()
    numbers: dict[Span, int] = {}  # The copies that a pass has made of one clause share their parameters.
    for clause in program.clauses:
        _refuse_misplaced_learnt(clause)
        weights = tuple(with_names(weight, declared) for weight in clause.weights)
        clause = clause._replace(weights=weights)
        if any(map(is_learnt, weights)):
            clause = _with_learnt(clause, numbers.setdefault(clause.span, len(numbers) + 1), unnamed)
        clauses.append(clause)
    result = with_declared(program.rewritten(clauses), [*declared.values(), *unnamed.values()])
    for parameter in changed:
        require_used(parameter.name, result, parameter.span)
    if any(each.is_learnt for each in parameters_of(program).values()) and not has_learnt(result):
        result.declarations["data"] = []  # All that they were to fit has been set.
    ranges = {name: Range(name, each.interval, each.span) for name, each in declared.items() if each.interval}
    return with_tied_intervals(result, ranges)


def with_declared(program: Program, parameters: list[Parameter]) -> Program:
    result = program.rewritten(program.clauses)
    result.declarations = program.declarations.copy()
    result.declarations["parameter"] = [parameter.declaration() for parameter in parameters]
    return result


def with_names_restored(program: Program, clauses: list[Clause]) -> list[Clause]:
    """For printing: the program's clauses, in which each interval now has a number, with their declarations."""
    declared = parameters_of(program)
    shares = {clause.span: clause.weights[0] for clause in clauses if clause.weights}
    declarations = list(program.declarations["noise"])
    for parameter in declared.values():
        if parameter.interval:  # See intervals.py.
            low, high = map(rational, parameter.interval)
            parameter = parameter._replace(value=number(low + rational(shares[parameter.span]) * (high - low)))
        declarations.append(parameter.declaration())
    names: dict[Struct, Term] = {name: name for name in declared}
    return [
        *(Clause((), (), (term,), span) for term, span in declarations),
        *(each._replace(weights=tuple(with_values(weight, names) for weight in each.weights)) for each in clauses),
    ]


def has_learnt(program: Program) -> bool:
    return any(parameter.is_learnt for parameter in parameters_of(program).values())


def with_names(expression: Term, declared: Mapping[Struct, Parameter]) -> Term:
    """The expression with each name of a parameter marked as one."""
    if type(expression) is not Struct or is_learnt(expression):
        return expression
    if expression in declared:
        return declared[expression].annotation()
    return expression._replace(args=tuple(with_names(part, declared) for part in expression.args))


def find_parameter(name: Goal, declared: Mapping[Struct, Parameter]) -> Parameter:
    if type(name.term) is Struct and name.term in declared:
        return declared[name.term]
    known = {key(each.name): key(each.name) for each in declared.values() if each.is_named}
    hint = did_you_mean(key(name.term), known) or "declare one as in :- parameter(rate, 0.3)., and write rate::ill."
    raise Error(f"the model has no parameter {key(name.term)}", name.span, hint)


def require_used(name: Struct, program: Program, span: Span, actions: Iterable[Term] = ()) -> None:
    """Refuse to change a parameter that neither an annotation nor an intervention would follow."""
    in_actions = name in subterms(*actions, *(rule.heads[0] for rule in program.questions["do"]))
    if not in_actions and not any(name in parameters_in(*clause.weights) for clause in program.clauses):
        raise unused(name, span)


def unused(name: Struct, span: Span) -> Error:
    hint = f"write it before a head, as in {key(name)}::ill."
    return Error(f"no annotation uses the parameter {key(name)}, so its value changes nothing", span, hint)


def _as_set(name: str, value: object, declared: Mapping[Struct, Parameter]) -> Parameter:
    parameter = find_parameter(parse_goal(Source("<set>", str(name))), declared)
    text = f"[{', '.join(map(str, value))}]" if isinstance(value, list | tuple) else str(value)
    return Parameter(parameter.name, *parse_goal(Source("<set>", text)))


def _check(parameter: Parameter) -> None:
    name, value, span = parameter
    if not parameter.is_named:
        raise Error(f"{key(name)} is reserved", span)
    if name.signature in FUNCTIONS or is_learnt(name) or list_items(name) is not None:
        raise Error(f"{key(name)} already has a meaning in an annotation", span, "give the parameter another name")
    try:
        if is_learnt(value):
            _check_learnt(value, is_named=True)
        elif (ends := parameter.interval) is None:
            rational(value)
        elif len(ends) != 2 or rational(ends[0]) > rational(ends[1]):
            raise Error(f"{key(value)} is not an interval")
    except Error as error:
        hint = "a parameter's value is a number, an interval such as [0.2,0.8], or t(0.3) if it is to be learnt"
        raise Error(error.message, span, hint) from None


def _check_learnt(annotation: Struct, is_named: bool) -> None:
    start, *arguments = annotation.args
    if is_named and arguments:
        raise Error(f"a named parameter is one number, so {key(annotation)} cannot have variables")
    if type(start) is not Var and not (0 <= rational(start) <= 1 or is_named):
        raise Error(f"the starting value {key(start)} is not between 0 and 1")


def _refuse_misplaced_learnt(clause: Clause) -> None:
    for weight in clause.weights:
        if not is_learnt(weight):
            if any(map(is_learnt, _operands(weight))):
                hint = "name it with :- parameter(rate, t(_))., and write the name here"
                raise Error("t(...) must be a whole annotation, and not a part of one", clause.span, hint)
        elif type(start := weight.args[0]) is Var and start in variables(*clause.heads, *clause.body):
            name = key(start)
            hint = f"write t(_) for one probability, or t(_,{name}) for one with each {name}"
            raise Error(f"a starting value is a number or _, and {name} is a variable of the clause", clause.span, hint)


def _refuse_in_bodies(program: Program, declared: Mapping[Struct, Parameter]) -> None:
    """A body is grounded once, so what it computes could follow neither a soft intervention nor a sweep."""
    for clause, goal in program.calls_to(ARITHMETIC.union(EQUALITIES)):
        if goal.name in ARITHMETIC or any(map(is_number, goal.args)):
            for name in _operands(*goal.args):
                if name in declared:
                    hint = f"write the expression before the head, as in {key(name)}*K::ill(X) :- risk(X, K)."
                    message = f"the parameter {key(name)} can be used in annotations, but not in a body"
                    raise Error(message, clause.span.at(name.name), hint)


def _refuse_misspelt(program: Program, declared: Mapping[Struct, Parameter]) -> None:
    known = {key(name): f"the parameter {key(name)}" for name in declared}
    for clause in program.clauses:
        for name in _operands(*clause.weights):
            if not is_ground(name) and any(name.signature == each.signature for each in declared):
                hint = "write a clause for each of the parameters"
                raise Error(f"{key(name)} must be ground to name a parameter", clause.span.at(name.name), hint)
            if name not in declared and not is_learnt(name) and (hint := did_you_mean(key(name), known)):
                raise Error(f"the model has no parameter {key(name)}", clause.span.at(name.name), hint)


def _operands(*expressions: Term) -> list[Struct]:
    """The parts of arithmetic expressions that are neither numbers nor functions."""
    found = []
    for term in expressions:
        if type(term) is Struct:
            found += _operands(*term.args) if term.signature in FUNCTIONS else [term]
    return found


def _with_learnt(clause: Clause, position: int, unnamed: dict[Struct, Parameter]) -> Clause:
    """Name each t(...) of a clause, and add it to `unnamed`. Until they are fitted, they share what is left evenly."""
    learnt = {head: weight for head, weight in enumerate(clause.weights) if is_learnt(weight)}
    if len({annotation.args[1:] for annotation in learnt.values()}) > 1:
        raise Error("each t(...) of a disjunction needs the same variables", clause.span, "write t(_,X) for every head")
    others = [weight for weight in clause.weights if not is_learnt(weight)]
    if not all(is_number(part) or _is_function(part) for part in subterms(*others)):
        hint = "name them all, as in :- parameter(rate, t(0.3))."
        raise Error("beside t(...), the other probabilities of a disjunction must be plain numbers", clause.span, hint)
    weights = list(clause.weights)
    try:
        share = (1 - sum(map(rational, others))) / Fraction(len(learnt) + 1)
        if share <= 0:
            raise Error("the other heads of this disjunction leave no probability to learn")
        for head, annotation in learnt.items():
            _check_learnt(annotation, is_named=False)
            name = Struct(LEARNT, (position, head, *annotation.args[1:]))
            unnamed[name] = Parameter(name, annotation, clause.span)
            weights[head] = named(name, number(share))
    except Error as error:
        raise error.locate(clause.span) from None
    return clause._replace(weights=tuple(weights))


def _is_function(term: Term) -> bool:
    return type(term) is Struct and term.signature in FUNCTIONS
