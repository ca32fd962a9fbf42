"""Terms and clauses as text that reads back as the same terms and clauses."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from plpcf.syntax import tokens
from plpcf.syntax.operators import ARGUMENT_PRIORITY, INFIX, PREFIX, Operator
from plpcf.syntax.terms import AND, CHAINS, LIST, NIL, NOT, Clause, Real, Signature, String, Struct, Term, Var, matches

PARAMETER = "$parameter"  # '$parameter'(Name, Value) is Value.
IN_PROLOG = "$prolog"  # '$prolog'(Expression) has Prolog's meaning where ProbLog's is another.

_TOP = 1200
_SPACED = 600  # For people, operators of higher priority than this stand between spaces.
_WEIGHT_PRIORITY = INFIX["::"].right
_RUN_TOGETHER = {name[at : at + 2] for name in (*INFIX, *PREFIX, "/*") if not name.isalpha() for at in range(3)}


def show_name(name: str) -> str:
    is_bare = name in ("[]", "!", "?") or (tokens.is_plain(name) and name not in INFIX and name not in PREFIX)
    return name if is_bare else tokens.quote(name)


def _problog_name(name: str) -> str:
    """ProbLog knows only letters that have a case."""
    return _problog_quote(name, "'") if not name.isascii() or name.endswith("\\") else show_name(name)


def _problog_quote(text: str, mark: str) -> str:
    """ProbLog takes any quote after a backslash to be escaped, even if that backslash is itself."""
    if text.endswith("\\"):
        return tokens.quote(text[:-1], mark)[:-1] + "\\u005c" + mark
    return tokens.quote(text, mark)


class _Style(NamedTuple):
    gap: str
    operators: Mapping[str, Operator] = INFIX
    name: Callable[[str], str] = show_name
    quote: Callable[[str, str], str] = tokens.quote


_COMPACT, _READABLE = _Style(""), _Style(" ")
# ProbLog lacks some operators, and gives others another priority: it reads 2^3*2 as 2^(3*2). Those get parentheses.
_SHARED = {name: operator for name, operator in INFIX.items() if name not in ("*->", ":=", "\\=@=", "~")}
_SHARED |= {"^": Operator(600, 199, 199), "|": Operator(1105, 1099, 1099), "::": Operator(1001, 949, 949)}
_PROBLOG = _Style(" ", _SHARED, _problog_name, _problog_quote)


def key(term: Term) -> str:
    """The compact spelling that names an answer."""
    return _show(term, _TOP, _COMPACT)


def show(term: Term) -> str:
    return _show(term, _TOP, _READABLE)


def show_signature(signature: Signature) -> str:
    return f"{show_name(signature[0])}/{signature[1]}"


def show_clause(clause: Clause) -> str:
    return _show_clause(clause, _READABLE)


def show_for_problog(clause: Clause) -> str:
    """Text that ProbLog's own parser reads as we do."""
    return _show_clause(clause, _PROBLOG)


def _show_clause(clause: Clause, style: _Style) -> str:
    heads = [_show(head, _WEIGHT_PRIORITY, style) for head in clause.heads]
    if clause.weights:
        compact = style._replace(gap="")
        weights = [_show(weight, _WEIGHT_PRIORITY, compact) for weight in clause.weights]
        heads = [_glue(weight, "::", head) for weight, head in zip(weights, heads, strict=True)]
    body = ", ".join(_show(goal, ARGUMENT_PRIORITY, style) for goal in clause.body)
    return f"{'; '.join(heads)} :- {body}.".lstrip() if body else f"{'; '.join(heads)}."


def _show(term: Term, allowed: int, style: _Style) -> str:
    """In parentheses, if the term's priority is above the allowed one."""
    if type(term) is Var:
        return "_" if term.name.startswith("_#") else term.name
    if type(term) is String:
        return style.quote(term.text, '"')
    if type(term) is not Struct:
        text = _show_real(term) if type(term) is Real else str(term)
        return f"({text})" if text[0] == "-" and allowed < PREFIX["-"].priority else text
    if term.name in (PARAMETER, IN_PROLOG) and term.args:  # No user wrote these.
        return _show(term.args[-1], allowed, style)
    text, priority = _show_struct(term, style)
    return f"({text})" if priority > allowed else text


def _show_real(real: Real) -> str:
    text = str(real.value).lower()
    return text if "." in text or "e" in text else text + ".0"


def _show_struct(term: Struct, style: _Style) -> tuple[str, int]:
    """The text, and its priority."""
    name, args, world = term
    is_binary = len(args) == 2 or (len(args) > 2 and name in CHAINS)
    if name == "P" and args and not world and style is not _PROBLOG:
        return _show_formula(args, style), 0
    if name == LIST and is_binary:
        tail = "" if args[-1] == NIL else "|" + _show(args[-1], ARGUMENT_PRIORITY, style)
        return f"[{_show_arguments(args[:-1], style)}{tail}]", 0
    if name == NOT and len(args) == 1 and not world:
        return _glue(NOT, _show(args[0], PREFIX[NOT].right, style)), PREFIX[NOT].priority
    if name in style.operators and is_binary and not world:
        return _show_operation(name, args, style), style.operators[name].priority
    shown, primes = style.name(name), "'" * world
    arguments = f"({_show_arguments(args, style)})" if args else ""
    if tokens.is_plain(shown):
        return shown + primes + arguments, 0
    text = style.quote(name, "'") + arguments if args else shown
    return (f"({text}){primes}" if primes else text), 0


def _show_operation(name: str, args: tuple[Term, ...], style: _Style) -> str:
    operator = style.operators[name]
    if name == AND:
        joint = AND + style.gap
    elif name.isalpha():
        joint = f" {name} "
    else:
        joint = style.gap + name + style.gap if operator.priority > _SPACED else name
    parts = [part for argument in args[:-1] for part in (_show(argument, operator.left or 0, style), joint)]
    return _glue(*parts, _show(args[-1], operator.right, style))


def _show_formula(args: tuple[Term, ...], style: _Style) -> str:
    """`P(a | b, c)`, with no parentheses around the argument that holds the bar."""

    def shown(argument: Term) -> str:
        sides = argument.args if matches(argument, "|", 2) else (argument,)
        return f"{style.gap}|{style.gap}".join(_show(side, ARGUMENT_PRIORITY, style) for side in sides)

    return f"P({(AND + style.gap).join(map(shown, args))})"


def _show_arguments(args: tuple[Term, ...], style: _Style) -> str:
    return ",".join([_show(argument, ARGUMENT_PRIORITY, style) for argument in args])


def _glue(*parts: str) -> str:
    """Join pieces of text, with a space where two symbols could be read as another one."""
    glued = [parts[0]]
    for part in parts[1:]:
        glued.append(" " + part if glued[-1][-1] + part[0] in _RUN_TOGETHER else part)
    return "".join(glued)
