"""The tables that `data` names, as frequencies."""

from __future__ import annotations

from collections.abc import Collection

from plpcf.base.errors import Error
from plpcf.base.options import Options
from plpcf.files import data
from plpcf.files.data import Dataset as Frequencies
from plpcf.files.data import Setting as Setting
from plpcf.syntax.terms import Struct
from plpcf.transform import Program


def read_data(program: Program, mechanisms: Collection[Struct], options: Options) -> list[Frequencies]:
    datasets = data.read_data(program, options)
    for dataset in datasets:
        dataset.require_missing()
        if dataset.blank or dataset.given:
            raise Error("bounds need a table of all subjects, with no blank cells", dataset.span)
    return datasets
