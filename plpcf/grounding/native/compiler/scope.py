"""Unification, done while a clause is compiled.

Every answer is ground, so at each goal it is known exactly which variables are bound. One that has a value is a local
variable of the rule's function. Any other is unbound or stands for a term, and needs no code.
"""

from __future__ import annotations

from plpcf.grounding.native.compiler.code import Code, as_tuple
from plpcf.grounding.native.procedures import Unsupported
from plpcf.grounding.native.values import Functor, Store, is_chain
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct, Term, Var, is_ground, variables
from plpcf.syntax.unify import Bindings, argument_pairs, substitute


class Failure(Exception):
    """The clause can have no proof, whatever its inputs."""


class Scope:
    def __init__(self, code: Code, store: Store) -> None:
        self._code, self._store = code, store
        self._locals: dict[Var, str] = {}
        self._aliases: Bindings = {}

    def resolved(self, term: Term) -> Term:
        """The term in variables that either have a value or are unbound."""
        return substitute(term, self._aliases) if self._aliases else term

    def is_bound(self, variable: Var) -> bool:
        return variable in self._locals

    def bound(self, *terms: Term) -> list[Var]:
        return [variable for variable in variables(*terms) if variable in self._locals]

    def unbound(self, *terms: Term) -> list[Var]:
        return [variable for variable in variables(*terms) if variable not in self._locals]

    def bind(self, variable: Var) -> str:
        """A local variable for its value, which the next line must set."""
        name = self._locals[variable] = self._code.local()
        return name

    def value(self, term: Term) -> str:
        """A name for the value of a resolved term, which must be ground by now."""
        if type(term) is Var:
            if term not in self._locals:
                raise Unsupported(f"{key(term)} may stay unbound", self._code.span)
            return self._locals[term]
        if type(term) is not Struct or is_ground(term):
            return self._code.constant(self._store.value(term))
        parts = as_tuple([self.value(argument) for argument in term.args])
        return self._code.assign(f"build({self._code.constant(Functor.of(term))}, {parts})")

    def unify(self, left: Term, right: Term) -> None:
        left, right = self.resolved(left), self.resolved(right)
        if left == right:
            return
        if type(right) is Var and (type(left) is not Var or left in self._locals):
            left, right = right, left
        if type(left) is Var and left in self._locals:
            self.match(right, self._locals[left])
        elif type(left) is Var:
            self._alias(left, right)
        elif (pairs := argument_pairs(left, right)) is None:
            raise Failure
        else:
            for pair in pairs:
                self.unify(*pair)

    def match(self, term: Term, name: str) -> None:
        """Unify a resolved term with the value of a local variable."""
        code = self._code
        if type(term) is Var and term not in self._locals:
            self._locals[term] = name
        elif type(term) is not Struct or is_ground(term):
            code.skip_if(f"{name} != {self.value(term)}")
        elif is_chain(term):
            for item in term.args[:-1]:
                first, name = self._parts(Functor.of(term), name)
                self.match(item, first)
            self.match(term.args[-1], name)
        else:
            for argument, part in zip(term.args, self._parts(Functor.of(term), name), strict=True):
                self.match(argument, part)

    def _parts(self, functor: Functor, name: str) -> list[str]:
        code = self._code
        code.skip_if(f"type({name}) is not Compound or {name}.functor != {code.constant(functor)}")
        parts = [code.local() for _ in range(functor.arity)]
        code.write(f"{as_tuple(parts)} = {name}.args")
        return parts

    def _alias(self, variable: Var, term: Term) -> None:
        if variable in variables(term):
            raise Unsupported(f"{key(variable)} is unified with a term that contains it", self._code.span)
        self._aliases = {other: substitute(value, {variable: term}) for other, value in self._aliases.items()}
        self._aliases[variable] = term
