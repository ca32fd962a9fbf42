"""The Bayesian Interchange Format, version 0.15."""

from __future__ import annotations

from collections.abc import Iterator

from plpcf.base.errors import Error, Source, Span
from plpcf.files.networks.draft import Draft, Numbers, Table, Word, unsupported
from plpcf.files.networks.scanner import Scanner

OPENINGS = ("network", "variable", "probability")

_LAYOUT = r"[\s,]+|//.*|/\*[\s\S]*?\*/"  # The format lets commas be left out.
_WORD = r'(?:[^\s,;|(){}\[\]"/]+|/(?![/*]))+'  # Files in use have states such as <5 and Asy/Patch.


def read(source: Source) -> Draft:
    scanner, draft = Scanner(source, _LAYOUT, _WORD), Draft([], [])
    while not scanner.is_at(""):
        keyword = scanner.expect(*OPENINGS)
        if keyword == "variable":
            draft.variables.append(_variable(scanner))
        elif keyword == "probability":
            draft.tables.append(_table(scanner))
        else:
            scanner.words()
            list(_entries(scanner))
    return draft


def _entries(scanner: Scanner, *openings: str) -> Iterator[tuple[str, Span]]:
    """The first token of each entry of a block, properties aside. The caller reads the rest of the entry."""
    scanner.expect("{")
    while True:
        span, opening = scanner.span, scanner.expect(*openings, "property", "}")
        if opening == "}":
            scanner.accept(";")
            return
        if opening == "property":
            scanner.skip_statement()
        else:
            yield opening, span


def _variable(scanner: Scanner) -> tuple[Word, list[Word]]:
    name, states = scanner.name(), list[Word]()
    for _, span in _entries(scanner, "type"):
        if states:
            raise Error("this variable already has a type", span)
        if scanner.is_at("continuous"):
            raise unsupported("a continuous variable", scanner.span)
        scanner.expect("discrete")
        scanner.expect("[")
        count = scanner.name()
        scanner.expect("]")
        scanner.expect("{")
        states = scanner.words()
        scanner.expect("}")
        scanner.accept(";")
        if count.text != str(len(states)):
            hint = "put a state that has a space or a comma in double quotes"
            raise Error(f"this count does not fit the list of states, which has {len(states)}", count.span, hint)
    return name, states


def _table(scanner: Scanner) -> Table:
    scanner.expect("(")
    child = scanner.name()
    scanner.accept("|")
    table = Table(child, scanner.words(), is_by_state=True)
    scanner.expect(")")
    for opening, span in _entries(scanner, "(", "table", "default"):
        if opening == "(":
            setting = scanner.words()
            scanner.expect(")")
            table.rows.append((setting, Numbers(scanner.words(), span)))
        elif opening == "table" and not table.listed:
            table.listed = Numbers(scanner.words(), span)
        elif opening == "default" and not table.default:
            table.default = Numbers(scanner.words(), span)
        else:
            raise Error(f"this block already has a {opening}", span)
        scanner.expect(";")
    return table
