"""Text to clauses: lark finds the structure, and `_Builder` makes terms as it goes."""

from __future__ import annotations

import contextlib
import functools
import itertools
import sys
import threading
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from plpcf.base.errors import Error, LimitError, Source, Span
from plpcf.base.options import Options
from plpcf.syntax import tokens
from plpcf.syntax.clauses import clause_of
from plpcf.syntax.operators import Operand, Symbol, combine
from plpcf.syntax.plain import PlainReader
from plpcf.syntax.terms import (
    AND,
    CHAINS,
    LIST,
    NIL,
    NOT,
    OR,
    Clause,
    Goal,
    String,
    Struct,
    Term,
    Var,
    chain,
)

_TEXTBOOK_SYMBOLS = {"¬": NOT, "∧": AND, "∨": OR}


def parse_clauses(source: Source, max_depth: int = Options().max_depth) -> list[Clause]:
    return _parse(source, "clauses", max_depth)


def parse_goal(source: Source, max_depth: int = Options().max_depth) -> Goal:
    return Goal(_parse(source, "goal", max_depth), source.whole())


def _parse(source: Source, start: str, max_depth: int) -> Any:
    with _lock:
        _builder.begin(source, max_depth)
        try:
            return _lark().parse(source.text, start=start)
        except UnexpectedInput as fault:
            raise _explain(fault, source) from None
        finally:
            _builder.begin(Source("", ""), 0)


@functools.cache
def _lark() -> Lark:
    folder = Path(__file__).parent
    grammar = (folder / "grammar.lark").read_text(encoding="utf-8")
    # The table is cached beside the bytecode, which is as trusted as the code. lark's default is a shared folder.
    with contextlib.suppress(OSError):
        (folder / "__pycache__").mkdir(exist_ok=True)
    cache = str(folder / "__pycache__" / f"grammar.{sys.implementation.cache_tag}.table")
    return Lark(grammar, parser="lalr", start=["clauses", "goal"], transformer=_builder, cache=cache)


class _Builder(Transformer[Token, Any]):
    """One method for each rule of the grammar."""

    def begin(self, source: Source, max_depth: int) -> None:
        self.source = source
        self.max_depth = max_depth
        self.anonymous = itertools.count(1)
        self.plain = PlainReader(source)

    def clauses(self, children: list[Clause | Token]) -> list[Clause]:
        return [
            clause
            for child in children
            for clause in (self.plain.read(child, child.start_pos or 0) if isinstance(child, Token) else [child])
        ]

    def clause(self, children: list[Any]) -> Clause:
        (term, start, _), end = children
        span = Span(self.source, start, end.start_pos + 1)
        self.anonymous = itertools.count(1)
        return clause_of(self._shallow(term, span), span)

    def marked(self, children: list[Any]) -> Clause:
        """cplint's `map_query` only says which choices its MAP inference reports."""
        if children[0].startswith("abducible"):
            hint = "give the fact a probability, or try its values with do"
            raise Error("cplint's abducible is not read", self._span(children[0]), hint)
        return self.clause(children[1:])

    def goal(self, children: list[Any]) -> Term:
        return self._shallow(children[0].term, self.source.whole())

    def term(self, children: list[Token | Operand]) -> Operand:
        items = [self._item(child) if isinstance(child, Token) else child for child in children]
        if len(items) == 1 and type(items[0]) is Operand:
            return items[0]
        return Operand(combine(items, self.source), items[0].start)

    def declaration(self, children: list[Any]) -> Operand:
        word, subject = children
        return Operand(Struct(":-", (Struct(word[2:].strip(), (subject.term,)),)), word.start_pos)

    def compound(self, children: list[Any]) -> Operand:
        functor, args = children[0], tuple(child.term for child in children[1::2])
        if functor[0] == "'":
            name, world = tokens.unquote(functor[:-1]), 0
            if name[:1] == "$" and name[1:2].islower():
                raise Error(f"{functor[:-1]} is reserved, as is any such name after a $", self._span(functor))
        else:
            name, world = tokens.split_primes(functor[:-1])
            if tokens.is_variable(name) and name != "P":
                raise Error(f"syntax error: the variable {name} cannot take arguments", self._span(functor))
        name = LIST if name == "." and len(args) == 2 else name
        term = chain(name, args) if name in CHAINS and len(args) > 1 else Struct(name, args, world)
        return Operand(self._primed(term, children[-1]), functor.start_pos)

    def group(self, children: list[Any]) -> Operand:
        opening, inner, closing = children
        return Operand(self._primed(inner.term, closing), opening.start_pos, group=closing == ")")

    def list(self, children: Any) -> Operand:
        items = [child.term for child in children[1:-1:2]]
        has_tail = len(children) > 3 and children[-3] == "|"
        return Operand(chain(LIST, items if has_tail else [*items, NIL]), children[0].start_pos)

    def braces(self, children: Any) -> Operand:
        """Data only. cplint's examples have dicts and constraints in clauses that no question needs."""
        opening, *inner, _ = children
        tag = [Struct(opening[:-1])] if len(opening) > 1 else []
        return Operand(Struct("{}", (*tag, *(child.term for child in inner))), opening.start_pos)

    def _item(self, token: Token) -> Operand | Symbol:
        text, start = token.value, token.start_pos or 0
        match token.type:
            case "NAME" | "VARIABLE":
                name, world = tokens.split_primes(text)
                if not tokens.is_variable(name):
                    return Operand(Struct(name, (), world), start)
                # Each `_` gets a name of its own, because ProbLog can mistake two of them for one.
                variable = Var(f"_#{next(self.anonymous)}" if name == "_" else name)
                return Operand(self._primed(variable, token), start)
            case "NUMBER":
                return Operand(tokens.number(text, self._span(token)), start)
            case "QUOTED":
                return Operand(Struct(tokens.unquote(text)), start)
            case "STRING":
                return Operand(String(tokens.unquote(text)), start)
            case "AGGREGATE":
                function, name = text[:-1].split("<")
                return Operand(Struct("<>", (Struct(function), Var(name))), start)
        return Symbol(_TEXTBOOK_SYMBOLS.get(text, text), start)

    def _primed(self, term: Term, token: Token) -> Term:
        """Apply the primes at the end of `token`. A variable or a compound goal is primed as `call'(Goal)`."""
        world = tokens.split_primes(token.value)[1]
        if not world:
            return term
        if type(term) is Var or (type(term) is Struct and term.name in (AND, OR, NOT, "=")):
            return Struct("call", (term,), world)
        if type(term) is not Struct or term.name == LIST or term.world:
            raise Error("syntax error: a prime belongs after a name or after its arguments", self._span(token))
        return term.within(world)

    def _shallow(self, term: Term, span: Span) -> Term:
        depth, level = 0, [term]
        while level:
            depth += 1
            level = [argument for term in level if type(term) is Struct for argument in term.args]
        if depth > self.max_depth:
            raise LimitError.passed(f"a term is nested deeper than the limit of {self.max_depth}", "max_depth", span)
        return term

    def _span(self, token: Token) -> Span:
        return Span(self.source, token.start_pos or 0, token.end_pos or 0)


def _explain(fault: UnexpectedInput, source: Source) -> Error:
    """Say in the user's words what lark did not expect."""
    start = fault.pos_in_stream or 0
    span = Span(source, start, start + 1)
    if isinstance(fault, UnexpectedCharacters):
        return Error(f"syntax error: {tokens.stray(source.text, start)}", span)
    assert isinstance(fault, UnexpectedToken)
    closers = [
        closer for kind, closer in (("CLOSE", ")"), ("CLOSE_LIST", "]"), ("CLOSE_BRACE", "}")) if kind in fault.accepts
    ]
    hint = f"is a `{closers[0]}` missing?" if closers else ""
    if fault.token.type == "$END":
        if not hint and "END" in fault.accepts:
            hint = "end it with a full stop"
        return Error("syntax error: the text ends too early", source.end(), hint)
    return Error(f"syntax error: unexpected `{fault.token.value.split()[0][:40]}`", span, hint)


_builder = _Builder()
_lock = threading.Lock()
