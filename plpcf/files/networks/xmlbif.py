"""XMLBIF, version 0.3."""

from __future__ import annotations

import re
from typing import NamedTuple
from xml.parsers import expat

from plpcf.base.errors import Error, Source, Span
from plpcf.files.networks.draft import Draft, Numbers, Table, Word, unsupported

OPENINGS = ("<",)


class _Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    span: Span
    children: list[_Element]
    pieces: list[str]  # Of its text.

    @property
    def word(self) -> Word:
        return Word("".join(self.pieces).strip(), self.span)

    def all(self, tag: str) -> list[_Element]:
        return [child for child in self.children if child.tag == tag]

    def one(self, tag: str) -> _Element:
        found = self.all(tag)
        if len(found) != 1:
            message = f"<{self.tag}> needs one <{tag}>, and has {len(found)}"
            raise Error(message, (found[1] if found else self).span)
        return found[0]


def read(source: Source) -> Draft:
    root = _parse(source)
    if root.tag != "BIF":
        raise Error(f"this XML is not XMLBIF: its root is <{root.tag}>, not <BIF>", root.span)
    network = root.one("NETWORK")
    if older := network.all("PROBABILITY"):
        raise Error("this is XMLBIF 0.2, and plpcf reads 0.3", older[0].span, "save the network again, as 0.3 or BIF")
    return Draft(list(map(_variable, network.all("VARIABLE"))), list(map(_table, network.all("DEFINITION"))))


def _variable(element: _Element) -> tuple[Word, list[Word]]:
    kind = element.attributes.get("TYPE", "").lower()
    if kind in ("decision", "utility"):
        raise unsupported(f"a {kind} variable", element.span)
    return element.one("NAME").word, [outcome.word for outcome in element.all("OUTCOME")]


def _table(element: _Element) -> Table:
    text, span = element.one("TABLE").word
    numbers = Numbers([Word(number, span) for number in text.split()], span)
    return Table(element.one("FOR").word, [parent.word for parent in element.all("GIVEN")], numbers)


def _parse(source: Source) -> _Element:
    """The root element. Unlike ElementTree, expat tells where things are; by itself it opens no file or address."""
    parser = expat.ParserCreate()
    line_starts = [0, *(found.end() for found in re.finditer("\n", source.text))]
    open_elements = [_Element("", {}, source.whole(), [], [])]

    def here() -> Span:
        position = line_starts[parser.CurrentLineNumber - 1] + parser.CurrentColumnNumber
        return Span(source, position, position + 1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = _Element(tag.upper(), {name.upper(): text for name, text in attributes.items()}, here(), [], [])
        open_elements[-1].children.append(element)
        open_elements.append(element)

    def refuse_entity(name: str, *_: object) -> None:
        raise Error(f"plpcf does not expand entities such as {name}", here(), "write its text in place")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda text: open_elements[-1].pieces.append(text)
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(source.text, True)
    except expat.ExpatError as fault:
        raise Error(f"this is not well-formed XML: {expat.ErrorString(fault.code)}", here()) from None
    return open_elements[0].children[0]
