"""Bayesian networks as models: a reader for each format, one checked form, and one writer."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any, Literal

from plpcf.base.errors import Error, Source
from plpcf.base.options import Options
from plpcf.base.progress import stage, time_limit
from plpcf.files.networks.network import checked
from plpcf.files.networks.reading import draft_of, read_source
from plpcf.files.networks.writer import ASSUMPTIONS, model_text


def import_network(
    path: str | PathLike[str],
    *,
    noise: Literal["independent", "monotone", "gumbel", "unknown"] = "independent",
    **options: Any,
) -> str:
    """The text of a model for a network in BIF, NET, XMLBIF, XDSL or UAI. The options are the fields of `Options`.

    Tables do not settle counterfactuals, so `noise` says what is assumed beyond them.
    """
    if noise not in ASSUMPTIONS:
        raise Error(f"noise must be one of {', '.join(ASSUMPTIONS)}", Source("<noise>", str(noise)).whole())
    settings = Options(**options).checked()
    source = read_source(Path(path), settings)
    try:
        with time_limit(settings.timeout):
            with stage("read") as report:
                variables = checked(draft_of(source), settings)
                report(f"{len(variables)} variables")
            with stage("write"):
                return model_text(variables, noise, Path(source.name).name)
    except Error as error:
        raise error.locate(source.whole()) from None
