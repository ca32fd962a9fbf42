"""From a file to a draft. The content tells the format: XMLBIF is often saved as .bif, and a pipe has no suffix."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path
from typing import TextIO

from plpcf.base.errors import Error, Source, Span
from plpcf.base.options import Options
from plpcf.files.networks import bif, elements, hugin, uai, xdsl, xmlbif
from plpcf.files.networks.draft import Draft
from plpcf.syntax import files

_GZIP = b"\x1f\x8b"
_DECLARED = re.compile(rb"<\?xml[^>]*\sencoding\s*=\s*[\"']([A-Za-z][\w.-]*)")
_COMMENT_OR_WORD = re.compile(r"(?:%|//|#).*|/\*[\s\S]*?(?:\*/|\Z)|(\w+|\S)")


def read_source(path: Path, options: Options) -> Source:
    try:
        return files.read(path, options, as_text=_as_text)
    except (EOFError, zlib.error, LookupError) as fault:
        raise Error(f"cannot read {path}: {fault}", Source(str(path), "").whole()) from None


def draft_of(source: Source) -> Draft:
    first = next((found for found in _COMMENT_OR_WORD.finditer(source.text) if found[1]), None)
    if first and first[1] == "<":
        return _from_xml(elements.root_of(source))
    for reader in (bif, hugin, uai):
        if first and first[1] in reader.OPENINGS:
            return reader.read(source)
    hint = "BIF starts with network, Hugin's NET with net, UAI with BAYES or CAUSAL, and XMLBIF and XDSL with <"
    place = Span(source, *first.span()) if first else source.end()
    raise Error("this is not a Bayesian network in a format that plpcf reads", place, hint)


def _from_xml(root: elements.Element) -> Draft:
    if root.tag == "BIF":
        return xmlbif.read(root)
    if root.tag == "SMILE":
        return xdsl.read(root)
    raise Error(f"this XML is neither XMLBIF nor XDSL: its root is <{root.tag.lower()}>", root.span)


def _as_text(file: io.BufferedReader) -> TextIO:
    """The file, unpacked as it is read, so that the limit on its size is one on the text."""
    plain = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
    return io.TextIOWrapper(plain, encoding=_encoding(plain.peek(200)))


def _encoding(start: bytes) -> str:
    """As XML has it: that of the byte order mark, or else the declared one, or else UTF-8."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    declared = found[1].decode() if (found := _DECLARED.match(start)) else "utf-8"
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return "utf-8-sig" if codecs.lookup(declared).name in ("utf-8", "ascii", "utf-16") else declared
