"""Our terms as ProbLog's, and back."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from problog import logic

from plpcf.base.errors import Error
from plpcf.syntax import tokens
from plpcf.syntax.numbers import as_term
from plpcf.syntax.terms import AND, CHAINS, LIST, NOT, OR, Clause, Real, String, Struct, Term, Var, chain

# ProbLog has no type annotations, so these names say what its objects are.
ProblogTerm: TypeAlias = Any  # A `logic.Term`, or a variable: an integer or None.
Database: TypeAlias = Any  # A `ClauseDB`.
Call: TypeAlias = Any  # A part of the state of a call, which ProbLog passes on by keyword.

# ProbLog drops the apostrophes from a name, so `dead'` would be `dead`. This mark and the world's number stand in.
_WORLD_MARK = "\0"
_UNQUOTED = {AND: ",", OR: ";", NOT: "\\+", LIST: ".", "[]": "[]"}


class _Real(logic.Constant):
    """A float that remembers our number. ProbLog's own is rounded to 15 decimals whenever it is built or copied."""

    def __init__(self, real: Real) -> None:
        super().__init__(0)
        self.functor = float(real.value)
        self.real = real

    def with_args(self, *_: ProblogTerm, p: ProblogTerm = None) -> _Real:
        return self


def _written(variable: Var) -> ProblogTerm:
    return logic.Var(variable.name)


def to_problog(term: Term, to_variable: Callable[[Var], ProblogTerm] = _written) -> ProblogTerm:
    if type(term) is int:
        return logic.Constant(term)
    if type(term) is Var:
        return to_variable(term)
    if type(term) is Real:
        return _Real(term)
    if type(term) is String:
        return logic.Constant(f'"{term.text}"')
    assert type(term) is Struct
    functor, args = _functor(term.name, term.world), [to_problog(argument, to_variable) for argument in term.args]
    if term.signature == ("::", 2) and type(term.args[1]) is Struct:
        return args[1].with_probability(args[0])
    if term.name in CHAINS and len(args) > 2:
        return functools.reduce(lambda tail, item: logic.Term(functor, item, tail), reversed(args))
    return logic.Term(functor, *args)


def to_body(goals: Sequence[Term], connective: type = logic.And) -> ProblogTerm:
    """Goals joined in a balanced tree, because ProbLog compiles a body by recursion."""
    if len(goals) > 1:
        return connective(to_body(goals[: len(goals) // 2], connective), to_body(goals[len(goals) // 2 :], connective))
    goal = goals[0] if goals else Struct("true")
    if type(goal) is not Struct:
        return logic.Term("call", to_problog(goal))
    if goal.name in (AND, OR) and len(goal.args) > 1:
        return to_body(goal.args, logic.And if goal.name == AND else logic.Or)
    return logic.Not("\\+", to_body(goal.args)) if goal.signature == (NOT, 1) else to_problog(goal)


def to_clauses(clause: Clause) -> list[ProblogTerm]:
    """One ProbLog clause for each head."""
    heads = [to_problog(head) for head in clause.heads]
    if clause.weights:
        heads = [head.with_probability(to_problog(weight)) for head, weight in zip(heads, clause.weights, strict=True)]
    return [logic.Clause(head, to_body(clause.body)) if clause.body else head for head in heads]


def to_statement(term: ProblogTerm) -> ProblogTerm:
    """What `assertz` adds. ProbLog tells a rule by its class, and would store a plain `:-` term as a fact."""
    rule = from_problog(term)
    head, *body = rule.args if type(rule) is Struct and rule.signature in ((":-", 2), ("<-", 2)) else (rule,)
    if type(head) is not Struct or head.name in (AND, OR, NOT):
        raise Error("assertz takes a fact or a rule with one positive head")
    return logic.Clause(to_problog(head), to_body(body)) if body else term


def from_problog(term: ProblogTerm, unquoted: Callable[[str], str] | None = None) -> Term:
    """`unquoted` reads the names and strings of a term that ProbLog has parsed, rather than `to_problog` made."""
    if term is None or type(term) is int:
        return Var(f"_#{term}")
    functor = term.functor
    if isinstance(term, logic.Var):
        return Var(functor)
    if type(term) is _Real:
        return term.real
    if isinstance(functor, float):
        return Real(Decimal(repr(functor))) if math.isfinite(functor) else as_term(functor)
    if isinstance(functor, int):
        return int(functor)
    if not isinstance(functor, str):
        functor = str(functor)
    if functor[:1] == '"' and not term.args:
        return String(unquoted(functor) if unquoted else functor[1:-1])
    name, world = (unquoted(functor), 0) if unquoted else from_functor(functor)
    if name in (".", AND, OR) and len(term.args) == 2:
        items = []
        while isinstance(term, logic.Term) and term.functor == functor and term.arity == 2:
            items.append(from_problog(term.args[0], unquoted))
            term = term.args[1]
        return chain(LIST if name == "." else name, [*items, from_problog(term, unquoted)])
    if any(isinstance(argument, list) for argument in term.args):
        raise Error("an annotated disjunction cannot be used as a term; write it as text")
    args = tuple([from_problog(argument, unquoted) for argument in term.args])
    plain = Struct(NOT if isinstance(term, logic.Not) else name, args, world)
    return plain if term.probability is None else Struct("::", (from_problog(term.probability), plain))


@functools.lru_cache(maxsize=4096)
def _functor(name: str, world: int) -> str:
    """Spelt as ProbLog's parser spells it in the libraries: in quotes unless it is a plain word."""
    functor = _UNQUOTED.get(name) or (name if tokens.is_plain(name) else "'" + name.replace("'", "\1") + "'")
    return f"{functor}{_WORLD_MARK}{world}" if world else functor


def from_functor(functor: str) -> tuple[str, int]:
    name, mark, world = functor.rpartition(_WORLD_MARK)
    if not (mark and world.isdigit()):
        name, world = functor, "0"
    return name.strip("'").replace("\1", "'"), int(world)


def respelt(term: ProblogTerm) -> ProblogTerm:
    """An atom or a float as `to_problog` would make it; any other term as it is."""
    is_atom = type(term) is logic.Term and not term.args and type(term.functor) is str and term.functor[:1] != '"'
    is_float = type(term) is logic.Constant and term.is_float()
    return to_problog(from_problog(term)) if is_atom or is_float else term


class TermSize(NamedTuple):
    size: int
    depth: int  # A list's tail is no deeper than the list.
    new: int  # How much of it was never measured before.


def measure(term: ProblogTerm) -> TermSize:
    if not isinstance(term, logic.Term):
        return TermSize(1, 1, 0)
    if not term.args:
        extra = len(term.functor) >> 4 if type(term.functor) is str else 0
        return TermSize(1 + extra, 1, extra)
    spine = []
    while isinstance(term, logic.Term) and term.args and "_measure" not in vars(term):
        spine.append(term)
        term = term.args[-1]
    size, depth, new = vars(term)["_measure"] if isinstance(term, logic.Term) and term.args else measure(term)
    for term in reversed(spine):
        parts = [measure(argument) for argument in term.args[:-1]]
        size += 1 + sum(part.size for part in parts)
        new += term.arity + sum(part.new for part in parts)
        depth = max([depth + (term.functor not in (".", ",", ";")), *(part.depth + 1 for part in parts)])
        term._measure = TermSize(size, depth, 0)
        # ProbLog would find this out anew for each tail of a list.
        term._cache_is_ground = all(isinstance(part, logic.Term) and part.is_ground() for part in term.args)
    return TermSize(size, depth, new)
