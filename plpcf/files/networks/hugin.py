"""Hugin's NET language, for plain discrete networks."""

from __future__ import annotations

from plpcf.base.errors import Error, Source
from plpcf.files.networks.draft import Draft, Numbers, Table, Word, unsupported
from plpcf.files.networks.scanner import Scanner

_UNSUPPORTED = {
    "continuous": "a continuous node",
    "decision": "a decision node",
    "utility": "a utility node",
    "function": "a function node",
    "class": "an object-oriented network",
}
OPENINGS = ("net", "node", "potential", "discrete", *_UNSUPPORTED)

_LAYOUT = r"[\s,]+|%.*"
_WORD = r'[^\s,;|(){}="%]+'


def read(source: Source) -> Draft:
    scanner, draft = Scanner(source, _LAYOUT, _WORD), Draft([], [])
    while not scanner.is_at(""):
        scanner.accept("discrete")
        span = scanner.span
        if kind := scanner.accept(*_UNSUPPORTED):
            raise unsupported(_UNSUPPORTED[kind], span)
        keyword = scanner.expect("net", "node", "potential")
        if keyword == "node":
            name, states = scanner.name(), _attribute(scanner, "states")
            draft.variables.append((name, states.words if states else []))
        elif keyword == "potential":
            draft.tables.append(_table(scanner))
        else:
            _attribute(scanner, None)
    return draft


def _table(scanner: Scanner) -> Table:
    scanner.expect("(")
    child = scanner.name()
    if others := scanner.words():
        raise unsupported("a joint table of several nodes", others[0].span)
    parents = scanner.words() if scanner.accept("|") else []
    scanner.expect(")")
    return Table(child, parents, _attribute(scanner, "data"))


def _attribute(scanner: Scanner, wanted: str | None) -> Numbers | None:
    """Read a block of attributes, and return the items of the wanted one."""
    found = None
    scanner.expect("{")
    while not scanner.accept("}"):
        name = scanner.name()
        scanner.expect("=")
        items = _items(scanner, is_list=name.text == wanted)
        if name.text == wanted:
            if found:
                raise Error(f"this block already has {wanted}", name.span)
            found = Numbers(items, name.span)
    return found


def _items(scanner: Scanner, is_list: bool) -> list[Word]:
    """The words of a value, however its parentheses nest. A value that is no list may be an expression."""
    items, depth = [], 0
    while True:
        items += scanner.words()
        mark = scanner.expect("(", ")" if depth else ";", *(() if is_list or not depth else ("=", "|")))
        if mark == ";":
            return items
        depth += (mark == "(") - (mark == ")")
