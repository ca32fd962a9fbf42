"""The whole language: lark finds the structure that grammar.lark describes, and `_Builder` makes terms as it goes."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken, v_args
from lark.parsers.lalr_interactive_parser import InteractiveParser

from plpcf.base.errors import Error, LimitError, Source, Span
from plpcf.syntax import tokens
from plpcf.syntax.clauses import clause_of
from plpcf.syntax.operators import Operand, Symbol, combine
from plpcf.syntax.terms import AND, CHAINS, LIST, NIL, NOT, OR, Clause, String, Struct, Term, Var, chain

_TEXTBOOK_SYMBOLS = {"¬": NOT, "∧": AND, "∨": OR}
_CLOSERS = {"CLOSE": ")", "CLOSE_LIST": "]", "CLOSE_BRACE": "}"}
_NESTING = dict.fromkeys(("FUNCTOR", "OPEN", "OPEN_LIST", "OPEN_BRACE"), 1) | dict.fromkeys(_CLOSERS, -1)
_PERCENT = re.compile(" *%")
_NO_SOURCE = Source("", "")


def clause_at(source: Source, position: int, max_depth: int) -> Clause | None:
    """The first clause from a position on. None if only layout is left."""
    with _parsing(source, "next_clause", max_depth) as parser:
        assert parser.lexer_thread.state
        parser.lexer_thread.state.line_ctr.char_pos = position
        for token in _tokens(parser):
            parser.feed_token(token)
            if token.type == "END":
                break
        return cast("Clause | None", parser.feed_eof())


def goal_of(source: Source, max_depth: int) -> Term:
    with _parsing(source, "goal", max_depth) as parser:
        for token in _tokens(parser):
            _refuse_percentage(token, source)
            parser.feed_token(token)
        return cast(Term, parser.feed_eof())


def _refuse_percentage(token: Token, source: Source) -> None:
    """In `rate=0.5%` the sign would start a comment, and leave a number a hundred times too large."""
    start, end = _start(token), _start(token) + len(token)
    if token[0].isdigit() and _PERCENT.match(source.text, end):
        raise Error(f"{token}% is not a number", Span(source, start, end), f"write {token}/100")


def split_at_semicolons(text: str) -> list[str]:
    cuts, depth = [-1], 0
    with contextlib.suppress(UnexpectedInput):  # The last part then has the fault, which parsing it will explain.
        for token in _tokens(_lark().parse_interactive(text, "goal")):
            depth += _NESTING.get(token.type, 0)
            if token == ";" and not depth:
                cuts.append(_start(token))
    return [text[start + 1 : end] for start, end in itertools.pairwise([*cuts, len(text)])]


def _tokens(parser: InteractiveParser) -> Iterator[Token]:
    return parser.lexer_thread.lex(parser.parser_state)


@contextlib.contextmanager
def _parsing(source: Source, start: str, max_depth: int) -> Iterator[InteractiveParser]:
    """A parser to be fed with tokens. All of them share one builder, so they take turns."""
    with _lock:
        _builder.begin(source, max_depth)
        parser = _lark().parse_interactive(source.text, start)
        try:
            yield parser
        except UnexpectedInput as fault:
            raise _explain(fault, parser.accepts(), source) from None
        finally:
            _builder.begin(_NO_SOURCE, 0)


@functools.cache
def _lark() -> Lark:
    folder = Path(__file__).parent
    grammar = (folder / "grammar.lark").read_text(encoding="utf-8")
    # The table is cached beside the bytecode, which is as trusted as the code. lark's default is a shared folder.
    with contextlib.suppress(OSError):
        (folder / "__pycache__").mkdir(exist_ok=True)
    cache = str(folder / "__pycache__" / f"grammar.{sys.implementation.cache_tag}.table")
    return Lark(grammar, parser="lalr", lexer="basic", start=["next_clause", "goal"], transformer=_builder, cache=cache)


@v_args(inline=True)
class _Builder(Transformer[Token, object]):
    """One method for each rule of the grammar, which gets the rule's parts as its arguments."""

    def begin(self, source: Source, max_depth: int) -> None:
        self.source = source
        self.max_depth = max_depth
        self.anonymous = itertools.count(1)

    def next_clause(self, clause: Clause | None = None) -> Clause | None:
        return clause

    def clause(self, written: Operand, end: Token) -> Clause:
        span = Span(self.source, written.start, _start(end) + 1)
        return clause_of(self._shallow(written.term, span), span)

    def marked(self, mark: Token, written: Operand, end: Token) -> Clause:
        """cplint's `map_query` only says which choices its MAP inference reports."""
        if mark.startswith("abducible"):
            hint = "give the fact a probability, or try its values with do"
            raise Error("cplint's abducible is not read", self._span(mark), hint)
        return self.clause(written, end)

    def goal(self, written: Operand, *_: Token) -> Term:
        return self._shallow(written.term, self.source.whole())

    def term(self, *parts: Token | Operand) -> Operand:
        items = [self._item(part) if isinstance(part, Token) else part for part in parts]
        if len(items) == 1 and type(items[0]) is Operand:
            return items[0]
        return Operand(combine(items, self.source), items[0].start)

    def declaration(self, word: Token, subject: Operand) -> Operand:
        return Operand(Struct(":-", (Struct(word[2:].strip(), (subject.term,)),)), _start(word))

    def compound(self, functor: Token, *parts: Token | Operand) -> Operand:
        args = _terms(parts)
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
        return Operand(self._primed(term, cast(Token, parts[-1])), _start(functor))

    def group(self, opening: Token, inner: Operand, closing: Token) -> Operand:
        return Operand(self._primed(inner.term, closing), _start(opening), group=closing == ")")

    def brackets(self, opening: Token, *parts: Token | Operand) -> Operand:
        has_tail = len(parts) > 2 and parts[-3] == "|"
        items = _terms(parts)
        return Operand(chain(LIST, items if has_tail else [*items, NIL]), _start(opening))

    def braces(self, opening: Token, *parts: Token | Operand) -> Operand:
        """Data only. cplint's examples have dicts and constraints in clauses that no question needs."""
        tag = [Struct(opening[:-1])] if len(opening) > 1 else []
        return Operand(Struct("{}", (*tag, *_terms(parts))), _start(opening))

    def _item(self, token: Token) -> Operand | Symbol:
        text, start = token.value, _start(token)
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
        return Span(self.source, _start(token), token.end_pos or 0)


def _start(token: Token) -> int:
    return token.start_pos or 0


def _terms(parts: Sequence[Token | Operand]) -> tuple[Term, ...]:
    return tuple([part.term for part in parts if type(part) is Operand])


def _explain(fault: UnexpectedInput, accepted: set[str], source: Source) -> Error:
    """Say in the user's words what lark did not expect."""
    start = fault.pos_in_stream or 0
    span = Span(source, start, start + 1)
    if isinstance(fault, UnexpectedCharacters):
        return Error(f"syntax error: {tokens.stray(source.text, start)}", span)
    assert isinstance(fault, UnexpectedToken)
    closers = [closer for kind, closer in _CLOSERS.items() if kind in accepted]
    hint = f"is a `{closers[0]}` missing?" if closers else ""
    if fault.token.type == "$END":
        if not hint and "END" in accepted:
            hint = "end it with a full stop"
        return Error("syntax error: the text ends too early", source.end(), hint)
    return Error(f"syntax error: unexpected `{fault.token.value.split()[0][:40]}`", span, hint)


_builder = _Builder()
_lock = threading.Lock()
