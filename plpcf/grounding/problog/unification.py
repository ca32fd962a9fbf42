"""Entering a clause and returning from a call, in place of ProbLog's own code for these.

ProbLog loses bindings when a variable occurs twice: the call `q(X,X)` leaves Y unbound in `q(1,Y) :- ...`.
Its terms are kept. A clause's variables are 0, 1, ..., a running one is a negative number, and None is any term.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import TypeAlias

from problog.engine import UnknownClause, UnknownClauseInternal
from problog.engine_stack import StackBasedEngine, Transformations
from problog.eval_nodes import complete
from problog.logic import Term

from plpcf.base.errors import Error
from plpcf.grounding.problog.convert import Call, ProblogTerm, to_problog
from plpcf.syntax import terms as ours

Arguments: TypeAlias = tuple[ProblogTerm, ...]
Context: TypeAlias = list[ProblogTerm]
Message: TypeAlias = tuple[str, Call, tuple, dict]  # ProbLog's action, its receiver, its values and its keywords.

_new_variables = itertools.count(-1, -1)


class Bindings(dict[int, ProblogTerm]):
    """What each variable is bound to."""

    def unify(self, pairs: Iterable[tuple[ProblogTerm, ProblogTerm]]) -> bool:
        pending = list(pairs)[::-1]
        while pending:
            left, right = pending.pop()
            while type(left) is int and left in self:
                left = self[left]
            while type(right) is int and right in self:
                right = self[right]
            if left is right or left is None or right is None:
                continue
            if type(right) is int:
                self._bind(right, left)
            elif type(left) is int:
                self._bind(left, right)
            elif _same_functor(left, right):
                pending += zip(left.args[::-1], right.args[::-1], strict=True)
            else:
                return False
        return True

    def _bind(self, variable: int, value: ProblogTerm) -> None:
        if type(value) is int and value == variable:
            return
        pending, seen = [value], set()
        while pending:
            term = pending.pop()
            if type(term) is int and term not in seen:
                if term == variable:
                    raise Error("a variable would be bound to a term that contains it")
                seen.add(term)
                pending.append(self.get(term))
            elif isinstance(term, Term) and not term.is_ground():
                pending += term.args
        self[variable] = value

    def applied(self, terms: Iterable[ProblogTerm]) -> list[ProblogTerm]:
        return _substituted(terms, _Values(self))


class _Values(dict[int, ProblogTerm]):
    """The final value of each variable. A clause's variable that is still unbound becomes a running one."""

    def __init__(self, bindings: Bindings) -> None:
        self._bindings = bindings

    def __missing__(self, variable: int) -> ProblogTerm:
        if variable in self._bindings:
            (self[variable],) = _substituted([self._bindings[variable]], self)
        else:
            self[variable] = variable if variable < 0 else next(_new_variables)
        return self[variable]


class Renaming(dict[object, int]):
    """A new running variable for each old one."""

    def __missing__(self, variable: object) -> int:
        new = next(_new_variables)
        return new if variable is None else self.setdefault(variable, new)


class Running:
    """Takes terms back into a running call. `from_problog` has named the call's variables after their numbers."""

    def __init__(self) -> None:
        self._new = Renaming()

    def term(self, term: ours.Term) -> ProblogTerm:
        return to_problog(term, self._variable)

    def _variable(self, variable: ours.Var) -> int:
        number = variable.name.removeprefix("_#")
        return int(number) if number[0] == "-" else self._new[variable]


def renamed(terms: Iterable[ProblogTerm]) -> list[ProblogTerm]:
    """A copy with new variables."""
    return _substituted(terms, Renaming())


def unified(args: Arguments, position: int, value: ProblogTerm) -> list[Arguments]:
    """A builtin's solution, in which one argument is `value`, if it can be."""
    bindings = Bindings()
    return [tuple(bindings.applied(args))] if bindings.unify([(args[position], value)]) else []


def _substituted(terms: Iterable[ProblogTerm], values: Context | _Values | Renaming) -> list[ProblogTerm]:
    return [values[term] if type(term) is int else _instance(term, values) for term in terms]


def _instance(term: ProblogTerm, values: Context | _Values | Renaming) -> ProblogTerm:
    """ProbLog's `apply` copies the ground parts too, which makes a walk down a list quadratic."""
    if isinstance(term, Term) and term._cache_is_ground and term.probability is None:
        return term
    spine = []
    while type(term) is Term and term.args and not term._cache_is_ground and term.probability is None:
        spine.append(term)
        term = term.args[-1]
    if isinstance(term, Term):
        term = term.apply(values)
    elif isinstance(term, list):  # The heads of an annotated disjunction.
        term = _substituted(term, values)
    else:
        term = values[term]
    for outer in reversed(spine):
        term = Term(outer.functor, *_substituted(outer.args[:-1], values), term)
        term._cache_is_ground = all(isinstance(part, Term) and part.is_ground() for part in term.args)
    return term


def _same_functor(left: ProblogTerm, right: ProblogTerm) -> bool:
    if type(left.functor) is str and type(right.functor) is str:
        return left.signature == right.signature  # It has no quotes, which libraries add at will.
    return type(left.functor) is type(right.functor) and left.functor == right.functor and left.arity == right.arity


class UnifyingEngine(StackBasedEngine):
    """A context holds the value of each variable of the running clause, or the arguments of the running call."""

    def create_context(self, content: Iterable[ProblogTerm], *_: Call, **__: Call) -> Context:
        """ProbLog's carries a state, which no working builtin sets."""
        return list(content)

    def spend_on(self, values: Context, copies: int) -> None:
        """Pay for terms that are about to be copied this many times."""
        raise NotImplementedError

    def eval(self, node_id: int, **call: Call) -> list[Message]:
        """ProbLog's own spends a fifth of the search on options that we never set."""
        if node_id < 0:
            return self.eval_builtin(node_id=node_id, node=self.get_builtin(node_id), **call)
        node = call["database"].get_node(node_id)
        if (evaluate := self.node_types.get(type(node).__name__)) is not None:
            return evaluate(node_id=node_id, node=node, **call)
        return super().eval(node_id, **call)  # An unknown predicate.

    def eval_call(
        self, node_id: int | None, node: Call, context: Context, transform: Call = None, **call: Call
    ) -> list[Message]:
        args = _substituted(node.args, context)
        unbound = [position for position, value in enumerate(args) if type(value) is int or not value.is_ground()]

        def returned(answer: Context) -> Context | None:
            if not unbound:
                return context
            self.spend_on(context, copies=1)
            bindings, found = Bindings(), renamed([answer[position] for position in unbound])
            fits = bindings.unify(zip([args[position] for position in unbound], found, strict=True))
            return bindings.applied(context) if fits else None

        origin = call["call_origin"] = f"{node.functor}/{len(args)}", node.location
        try:
            return self.eval(node.defnode, context=args, transform=_after(returned, transform), **call)
        except UnknownClauseInternal:
            raise UnknownClause(origin[0], location=None) from None

    def call_intern(self, query: ProblogTerm, parent_context: Context | None = None, **call: Call) -> list[Message]:
        """What `call/N` runs. ProbLog's own takes a negation apart, and only gets one level of it right."""
        if query.functor == "not" and query.arity == 1:
            query = Term("\\+", *query.args)
        node = call["database"].find(query)
        node = call["database"].get_builtin(query.signature) if node is None else node
        if node is None:
            raise UnknownClause(query.signature, location=None)
        goal = Term(query.functor, *range(query.arity))
        goal.defnode = node
        return self.eval_call(None, goal, context=list(query.args), **call)

    def eval_clause(
        self, node_id: int, node: Call, context: Context, transform: Call = None, **call: Call
    ) -> list[Message]:
        bindings = Bindings()
        if not bindings.unify(zip(context, node.args, strict=True)):
            return [complete(call["parent"], call.get("identifier"))]
        call["current_clause"], head = node_id, functools.partial(_substituted, node.args)
        values = bindings.applied(range(node.varcount))
        return self.eval(node.child, context=values, transform=_after(head, transform), **call)


def _after(first: Callable[[Context], Context | None], transform: Call) -> Call:
    transform = Transformations() if transform is None else transform
    transform.addFunction(first)
    return transform
