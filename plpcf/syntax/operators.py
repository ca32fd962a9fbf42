"""The operator table, and the step that turns a row of operands and operators into a term."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, Source, Span
from plpcf.syntax.terms import AND, CHAINS, NOT, OR, Real, Struct, Term, chain, links
from plpcf.syntax.tokens import negated


class Operator(NamedTuple):
    """`left` and `right` are the highest priorities that its operands may have; a prefix operator has no left."""

    priority: int
    left: int | None
    right: int


def _table(*rows: tuple[int, str, str]) -> dict[str, Operator]:
    """In Prolog's notation: f is the operator, y an operand of at most its priority, and x one of a lower priority."""
    table: dict[str, Operator] = {}
    for priority, kind, names in rows:
        highest = {"x": priority - 1, "y": priority}
        table |= dict.fromkeys(names.split(), Operator(priority, highest.get(kind[0]), highest[kind[-1]]))
    return table


INFIX = _table(
    (1200, "xfx", ":- <- --> :="),
    (1105, "xfy", "|"),
    (1100, "xfy", ";"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ", &"),
    (950, "xfx", ":: ~"),
    (700, "xfx", r"= \= == \== =@= \=@= =.. is as < > =< >= =:= =\= @< @> @=< @>= ~= ~== ~=/= ~< ~> ~=< ~>="),
    (700, "yfx", "=>"),
    (600, "xfy", ":"),
    (500, "yfx", r"+ - /\ \/ xor # ><"),
    (400, "yfx", "* / // << >> mod rem div rdiv"),
    (200, "xfx", "**"),
    (200, "xfy", "^"),
)
PREFIX = _table(
    (1200, "fx", ":- ?-"),
    (900, "fy", r"\+ not"),
    (900, "fx", "~"),
    (200, "fy", r"- + \ \\ ~="),
)
ARGUMENT_PRIORITY = 999
_BRACKETED = 0


class Operand(NamedTuple):
    term: Term
    start: int
    group: bool = False  # It stands in parentheses of its own.


class Symbol(NamedTuple):
    """An operator, whose role (infix, prefix, atom or functor) is not yet known."""

    name: str
    start: int


def combine(items: Sequence[Operand | Symbol], source: Source) -> Term:
    """Apply the operators by priority. This is the shunting-yard algorithm, so a long row needs no recursion."""
    operands: list[tuple[Term, int]] = []
    waiting: list[tuple[Symbol, Operator]] = []

    def fault(message: str, item: Operand | Symbol, hint: str = "") -> Error:
        return Error(f"syntax error: {message}", Span(source, item.start, item.start + 1), hint)

    def apply() -> None:
        symbol, operator = waiting.pop()
        if operator.left is None:
            operands.append((_prefixed(symbol.name, operands.pop()[0]), operator.priority))
            return
        count = 2
        while symbol.name in CHAINS and waiting and waiting[-1][0].name == symbol.name:
            waiting.pop()
            count += 1
        terms = [term for term, _ in operands[-count:]]
        joined = chain(symbol.name, terms) if symbol.name in CHAINS else Struct(symbol.name, tuple(terms))
        operands[-count:] = [(joined, operator.priority)]

    position, operand_is_due = 0, True
    while position < len(items):
        item = items[position]
        position += 1
        if operand_is_due:
            if type(item) is Operand:
                operands.append((item.term, _BRACKETED))
            else:
                assert type(item) is Symbol
                following = items[position : position + 2]
                if (joined := _joined(item, following)) is not None:
                    operands.append((joined, _BRACKETED))
                    position += 1
                elif item.name in PREFIX and _starts_operand(following):
                    waiting.append((item, PREFIX[item.name]))
                    continue
                elif item.name in (AND, OR, "|", ":-", "<-", "::") and len(items) > 1:
                    raise fault(f"a term is missing before `{item.name}`", item)
                else:
                    operands.append((Struct(item.name), _BRACKETED))
            operand_is_due = False
        elif type(item) is Symbol and (operator := INFIX.get(item.name)):
            while waiting and waiting[-1][1].right < operator.priority:
                if waiting[-1][1].priority > (operator.left or 0):
                    hint = "is a full stop missing before this clause?" if operator.priority == 1200 else ""
                    raise fault(f"`{item.name}` cannot follow `{waiting[-1][0].name}` without parentheses", item, hint)
                apply()
            waiting.append((item, operator))
            operand_is_due = True
        else:
            raise fault("an operator is missing before this", item, _missing_operator(source.text, item.start))
    if operand_is_due:
        raise fault(f"a term is missing after `{waiting[-1][0].name}`", waiting[-1][0])
    while waiting:
        apply()
    return operands[0][0]


def _missing_operator(text: str, position: int) -> str:
    """The hint. Two comparisons of other languages fall apart into several tokens."""
    if text.startswith("!=", position):
        return "for != write \\="
    if text[:position].rstrip().endswith("<="):
        return "for <= write =<"
    return "is a full stop or a comma missing before it?"


def _joined(symbol: Symbol, following: Sequence[Operand | Symbol]) -> Term | None:
    """The term that a symbol makes with an operand that touches it, as in `mod(7,2)` and `-1`."""
    after = following[0] if following else None
    if type(after) is not Operand or after.start != symbol.start + len(symbol.name):
        return None
    if after.group and symbol.name not in (NOT, "not", ":-", "?-", AND):
        args = links(AND, after.term)
        return chain(symbol.name, args) if symbol.name in CHAINS else Struct(symbol.name, args)
    return _prefixed("-", after.term) if symbol.name == "-" and isinstance(after.term, int | Real) else None


def _starts_operand(following: Sequence[Operand | Symbol]) -> bool:
    if not following or type(following[0]) is not Symbol:
        return bool(following)
    return following[0].name in PREFIX or _joined(following[0], following[1:]) is not None


def _prefixed(name: str, term: Term) -> Term:
    if name == "-" and isinstance(term, int | Real):
        return negated(term)
    return Struct(NOT if name == "not" else name, (term,))
