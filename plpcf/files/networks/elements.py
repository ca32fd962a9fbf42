"""XML as a tree of elements that know their places. Tags and the names of attributes are in upper case."""

from __future__ import annotations

import re
from typing import NamedTuple
from xml.parsers import expat

from plpcf.base.errors import Error, Source, Span
from plpcf.files.networks.draft import Word, WordList


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    span: Span
    children: list[Element]
    pieces: list[str]  # Of its text.

    @property
    def word(self) -> Word:
        return Word("".join(self.pieces).strip(), self.span)

    @property
    def words(self) -> WordList:
        return WordList([Word(text, self.span) for text in self.word.text.split()], self.span)

    def all(self, tag: str) -> list[Element]:
        return [child for child in self.children if child.tag == tag]

    def one(self, tag: str) -> Element:
        found = self.all(tag)
        if len(found) != 1:
            message = f"<{self.tag}> needs one <{tag}>, and has {len(found)}"
            raise Error(message, (found[1] if found else self).span)
        return found[0]


def root_of(source: Source) -> Element:
    """The root element. Unlike ElementTree, expat tells where things are; by itself it opens no file or address."""
    parser = expat.ParserCreate()
    line_starts = [0, *(found.end() for found in re.finditer("\n", source.text))]
    open_elements = [Element("", {}, source.whole(), [], [])]

    def here() -> Span:
        position = line_starts[parser.CurrentLineNumber - 1] + parser.CurrentColumnNumber
        return Span(source, position, position + 1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.upper(), {name.upper(): text for name, text in attributes.items()}, here(), [], [])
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
