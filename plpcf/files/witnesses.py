"""The files of `--witness`."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from plpcf.base.errors import Error, Source
from plpcf.files.outputs import whole_file

if TYPE_CHECKING:
    from plpcf.base.figures import Interval

_MAX_NAME = 80


def write_witnesses(intervals: Mapping[str, Interval], folder: str | os.PathLike[str]) -> list[str]:
    """Write NAME.lower.pl and NAME.upper.pl for each sharp interval. Returns the paths."""
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as fault:
        raise Error(f"cannot make the folder {folder}: {fault.strerror}", Source(str(folder), "").whole()) from None
    paths, stems = [], set[str]()
    for name, interval in intervals.items():
        stem = _stem(name, stems)
        stems.add(stem.casefold())
        for end, write in zip(("lower", "upper"), interval.witnesses or (), strict=False):
            if write:
                paths.append(os.path.join(folder, f"{stem}.{end}.pl"))
                with whole_file(paths[-1]) as file:
                    file.write(write())
    return paths


def _stem(name: str, taken: set[str]) -> str:
    """A file name that is safe, and differs from those taken even where letter case does not count."""
    unquoted = re.sub(r"(?<![\w')])'([^']*)'", r"\1", name)
    spelt = unquoted.replace("'", "_prime").replace("\\+", "not_")
    stem = re.sub(r"\W+", "_", spelt, flags=re.ASCII).strip("_")[:_MAX_NAME] or "answer"
    candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(each for each in candidates if each.casefold() not in taken)
