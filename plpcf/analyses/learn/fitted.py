"""The program with its fitted values."""

from __future__ import annotations

import decimal
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

from plpcf.analyses.learn.fitting import Fit
from plpcf.syntax.arithmetic import PARAMETER, rational
from plpcf.syntax.terms import FALSE, Clause, Struct, Term, Var, is_ground, matches, negation
from plpcf.transform import Program
from plpcf.transform.annotations import named, number, with_values
from plpcf.transform.parameters import declared_name, parameters_of, with_declared

_DIGITS = 12


def rounded_values(fit: Fit, digits: int = _DIGITS) -> dict[Struct, Term]:
    """The best fit, as decimals. At the edge of what a formula allows, they are rounded towards the inside."""
    values = _rounded(fit, digits, is_inwards=False)
    for site in fit.space.formulas.values():
        weights = [rational(with_values(annotation, values)) for annotation in site]
        if min(weights) < 0 or sum(weights) > 1:
            return _rounded(fit, digits, is_inwards=True)
    return values


def _rounded(fit: Fit, digits: int, is_inwards: bool) -> dict[Struct, Term]:
    """Where a disjunction's probabilities leave nothing over, they still do."""
    values = {}
    for name, (best, *_) in fit.values.items():
        inwards = decimal.ROUND_FLOOR if fit.space.stated[name] < best else decimal.ROUND_CEILING
        context = decimal.Context(prec=digits, rounding=inwards if is_inwards else decimal.ROUND_HALF_EVEN)
        values[name] = Fraction(context.create_decimal(f"{best:.13e}"))
    for names, room, _ in fit.space.choices:
        if values.keys() >= set(names) and len(names) > 1:
            rest = room - sum(values[name] for name in names)
            if rest < len(names) * 10.0**-digits:
                values[max(names, key=values.__getitem__)] += rest
    return {name: number(value) for name, value in values.items()}


def fitted_program(fit: Fit) -> Program:
    """A parameter that the data do not touch keeps a value that means nothing. The measure sees to that."""
    program, values = fit.session.program, rounded_values(fit)
    marked: dict[Struct, Term] = {name: named(name, value) for name, value in values.items()}
    lookup = _Lookup(program, values)
    clauses = [
        lookup.applied(clause._replace(weights=tuple(with_values(weight, marked) for weight in clause.weights)))
        if clause.weights
        else clause
        for clause in program.clauses
    ]
    declared = [
        each._replace(value=values.get(name, each.annotation().args[1])) if each.is_learnt else each
        for name, each in parameters_of(program).items()
        if each.is_named
    ]
    result = with_declared(program.rewritten(clauses + lookup.clauses, lookup.names), declared)
    result.declarations["data"] = []
    return result


class _Lookup:
    """The values of t(_, X) are facts, in which the clause looks up its own once X is bound."""

    def __init__(self, program: Program, values: Mapping[Struct, Term]) -> None:
        self.names = self._value, self._known = program.fresh("learnt_value"), program.fresh("is_learnt")
        self.clauses: list[Clause] = []
        self._instances: dict[Struct, dict[Struct, Term]] = defaultdict(dict)
        for name, value in values.items():
            self._instances[declared_name(name)][name] = value

    def applied(self, clause: Clause) -> Clause:
        weights, body, span = list(clause.weights), list(clause.body), clause.span
        for head, weight in enumerate(clause.weights):
            if matches(weight, PARAMETER, 2) and type(name := weight.args[0]) is Struct and not is_ground(name):
                value = Var(f"_#learnt{head}")
                weights[head] = named(name, value)
                body.append(Struct(self._value, (*name.args, value)))
                known = Struct(self._known, name.args)
                self.clauses += [
                    Clause((Struct(self._value, (*name.args, weight.args[1])),), (), (negation(known),), span),
                    Clause((known,), (), (FALSE,), span),
                ]
                for instance, fitted in self._instances.pop(declared_name(name), {}).items():
                    facts = Struct(self._value, (*instance.args, fitted)), Struct(self._known, instance.args)
                    self.clauses += [Clause((fact,), (), (), span) for fact in facts]
        return clause._replace(weights=tuple(weights), body=tuple(body))
