"""Terms and clauses as text that reads back as the same terms and clauses."""

from __future__ import annotations

import functools

from plpcf.syntax import tokens
from plpcf.syntax.operators import ARGUMENT_PRIORITY, INFIX, PREFIX, Operator
from plpcf.syntax.terms import AND, CHAINS, LIST, NIL, NOT, Clause, Real, Signature, String, Struct, Term, Var

_TOP = 1200
_SPACED = 600  # For people, operators of higher priority than this stand between spaces.
_WEIGHT_PRIORITY = INFIX["::"].right
# The text must mean the same to ProbLog, which lacks some operators and reads 2^3*2 as 2^(3*2).
_OPERATORS = {name: operator for name, operator in INFIX.items() if name not in ("*->", ":=", "\\=@=")}
_OPERATORS["^"] = Operator(401, left=199, right=199)


def key(term: Term) -> str:
    """The compact spelling that names an answer."""
    return _show(term, _TOP, "")


def show(term: Term) -> str:
    return _show(term, _TOP, " ")


def show_signature(signature: Signature) -> str:
    return f"{show_name(signature[0])}/{signature[1]}"


def show_clause(clause: Clause) -> str:
    heads = [_show(head, _WEIGHT_PRIORITY, " ") for head in clause.heads]
    if clause.weights:
        weights = [_show(weight, _WEIGHT_PRIORITY, "") for weight in clause.weights]
        heads = [_glue(weight, "::", head) for weight, head in zip(weights, heads, strict=True)]
    body = ", ".join(_show(goal, ARGUMENT_PRIORITY, " ") for goal in clause.body)
    return f"{'; '.join(heads)} :- {body}.".lstrip() if body else f"{'; '.join(heads)}."


@functools.lru_cache(maxsize=4096)
def show_name(name: str) -> str:
    is_bare = name in ("[]", "!", "?") or (tokens.is_plain(name) and name not in INFIX and name not in PREFIX)
    return name if is_bare else tokens.quote(name)


def _show(term: Term, allowed: int, gap: str) -> str:
    if type(term) is Var:
        return "_" if term.name.startswith("_#") else term.name
    if type(term) is String:
        return tokens.quote(term.text, '"')
    if type(term) is not Struct:
        text = _show_real(term) if type(term) is Real else str(term)
        return f"({text})" if text[0] == "-" and allowed < PREFIX["-"].priority else text
    text, priority = _show_struct(term, gap)
    return f"({text})" if priority > allowed else text


def _show_real(real: Real) -> str:
    text = str(real.value).lower()
    return text if "." in text or "e" in text else text + ".0"


def _show_struct(term: Struct, gap: str) -> tuple[str, int]:
    name, args, primes = term.name, term.args, "'" * term.world
    is_binary = len(args) == 2 or (len(args) > 2 and name in CHAINS)
    if name == "P" and (text := _show_formula(term, gap)):
        return text, 0
    if name == LIST and is_binary:
        tail = "" if args[-1] == NIL else "|" + _show(args[-1], ARGUMENT_PRIORITY, gap)
        return f"[{_show_arguments(args[:-1], gap)}{tail}]", 0
    if name == NOT and len(args) == 1 and not primes:
        return _glue(NOT, _show(args[0], PREFIX[NOT].right, gap)), PREFIX[NOT].priority
    if name in _OPERATORS and is_binary and not primes:
        operator = _OPERATORS[name]
        space = " " if name.isalpha() else gap if operator.priority > _SPACED else ""
        joint = AND + gap if name == AND else space + name + space
        parts = [part for argument in args[:-1] for part in (_show(argument, operator.left or 0, gap), joint)]
        return _glue(*parts, _show(args[-1], operator.right, gap)), operator.priority
    shown, arguments = show_name(name), f"({_show_arguments(args, gap)})" if args else ""
    if tokens.is_plain(shown):
        return shown + primes + arguments, 0
    shown = tokens.quote(name) if args else shown
    return (f"({shown}{arguments}){primes}" if primes else shown + arguments), 0


def _show_formula(term: Struct, gap: str) -> str:
    """`P(a | b, c)`, with no parentheses around the argument that holds the bar."""
    if not term.args or term.world:
        return ""
    is_barred = [type(argument) is Struct and argument.signature == ("|", 2) for argument in term.args]
    limits = [_TOP if barred else ARGUMENT_PRIORITY for barred in is_barred]
    parts = [
        f"{gap}|{gap}".join(_show(side, ARGUMENT_PRIORITY, gap) for side in argument.args)
        if type(argument) is Struct and limit == _TOP
        else _show(argument, limit, gap)
        for argument, limit in zip(term.args, limits, strict=True)
    ]
    return f"P({(AND + gap).join(parts)})"


def _show_arguments(args: tuple[Term, ...], gap: str) -> str:
    return ",".join([_show(argument, ARGUMENT_PRIORITY, gap) for argument in args])


def _glue(*parts: str) -> str:
    """Join pieces of text, with a space where two symbols could be read as another one."""
    glued = [parts[0]]
    for part in parts[1:]:
        glued.append(" " + part if glued[-1][-1] + part[0] in _RUN_TOGETHER else part)
    return "".join(glued)


_RUN_TOGETHER = {name[at : at + 2] for name in (*INFIX, *PREFIX, "/*") if not name.isalpha() for at in range(3)}
