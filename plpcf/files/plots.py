"""Making and saving plots, with matplotlib."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from plpcf.base.errors import Error, Source
from plpcf.files.outputs import optional, whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure() -> Figure:
    return optional("matplotlib.figure", "plot").Figure(figsize=(6.4, 4), layout="constrained")


def save_figure(figure: Figure, path: str | PathLike[str]) -> None:
    kind = Path(path).suffix[1:].lower()
    if kind not in figure.canvas.get_supported_filetypes():
        hint = "end its name in .svg, .png or .pdf"
        raise Error(f"cannot draw a plot as {path}", Source(str(path), "").whole(), hint)
    with whole_file(path, "wb") as file:
        figure.savefig(file, format=kind)
