"""Bayesian networks as models: a reader for each format, one checked form, and one writer."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from plpcf.base.errors import Error, Source, Span
from plpcf.base.options import Options
from plpcf.base.progress import stage, time_limit
from plpcf.files.networks import bif, hugin, xmlbif
from plpcf.files.networks.draft import Draft
from plpcf.files.networks.network import checked
from plpcf.files.networks.writer import ASSUMPTIONS, model_text
from plpcf.questions import arguments
from plpcf.syntax import files

_COMMENT_OR_WORD = re.compile(r"(?:%|//).*|/\*[\s\S]*?(?:\*/|\Z)|(\w+|\S)")


def import_network(
    path: str | PathLike[str], *, noise: Literal["independent", "monotone", "unknown"] = "independent", **options: Any
) -> str:
    """The text of a model for a network in BIF, Hugin's NET or XMLBIF. The options are the fields of `Options`.

    Tables do not settle counterfactuals, so `noise` says what is assumed beyond them.
    """
    arguments.require_one_of(noise, "noise", tuple(ASSUMPTIONS))
    settings = Options(**options).checked()
    source = files.read(Path(path), settings)
    try:
        with time_limit(settings.timeout):
            with stage("read") as report:
                variables = checked(_draft(source), settings)
                report(f"{len(variables)} variables")
            with stage("write"):
                return model_text(variables, noise, Path(source.name).name)
    except Error as error:
        raise error.locate(source.whole()) from None


def _draft(source: Source) -> Draft:
    """The first word tells the format. A suffix would not: XMLBIF is often saved as .bif, and a pipe has none."""
    first = next((found for found in _COMMENT_OR_WORD.finditer(source.text) if found[1]), None)
    for reader in (bif, hugin, xmlbif):
        if first and first[1] in reader.OPENINGS:
            return reader.read(source)
    hint = "BIF starts with network, Hugin's NET with net, and XMLBIF with <"
    place = Span(source, *first.span()) if first else source.end()
    raise Error("this is not a Bayesian network in a format that plpcf reads", place, hint)
