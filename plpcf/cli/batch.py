"""`plpcf batch`: where the questions run, and how the replies are written."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import re
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from fractions import Fraction
from typing import IO

from plpcf.analyses.batch import Reply
from plpcf.analyses.batch.questions import QuestionTable
from plpcf.analyses.batch.replies import carried
from plpcf.analyses.results import flat_names, json_of
from plpcf.base import progress
from plpcf.base.figures import text_of
from plpcf.files.outputs import whole_file
from plpcf.model import Model

_SPECIAL = re.compile(r'[",;\t\r\n]')
_FORMULA = re.compile(r"[=@]|[-+](?!\d+([.,]\d+)?([eE][-+]?\d+)?$)")  # A signed number is none.


def run_batch(model: Model, arguments: argparse.Namespace, stdout: IO[str]) -> int:
    table = QuestionTable(arguments.files[-1], model.options)
    replies = model.batch(table)
    if not arguments.verbose:
        progress.listener.set(None)  # The bar counts questions, so nobody needs the stages of each.
    failures, first_failure = 0, None
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(whole_file(arguments.output)) if arguments.output else stdout
        answered: Iterable[Reply] = stack.enter_context(contextlib.closing(replies))
        figures = flat_names("value", model.figure_type, has_confidence=bool(model.options.confidence))
        write = _json_writer(file) if arguments.json else _csv_writer(file, table.columns, figures)
        if sys.stderr.isatty() and not arguments.verbose:
            answered = stack.enter_context(contextlib.closing(_with_bar(answered, len(table), file.isatty())))
        for position, reply in enumerate(answered):
            write(reply)
            file.flush()
            if reply.error:
                failures, first_failure = failures + 1, first_failure or (position, reply.error)
    if first_failure:
        position, error = first_failure
        span = next(itertools.islice(table.records(), position, None)).span
        print(f"{span}: {failures} of {len(table)} questions failed; the first is here:\n{error}", file=sys.stderr)
    return int(bool(failures))


def _with_bar(answered: Iterable[Reply], total: int, shares_terminal: bool) -> Generator[Reply, None, None]:
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # Its own is a semaphore of the system, which no worker needs.
    with tqdm(total=total, unit=" questions", leave=False, file=sys.stderr) as bar:
        for reply in answered:
            with tqdm.external_write_mode() if shares_terminal else contextlib.nullcontext():
                yield reply
            bar.update()


def _json_writer(file: IO[str]) -> Callable[[Reply], object]:
    return lambda reply: file.write(json_of(reply.to_dict(), None) + "\n")


def _csv_writer(file: IO[str], columns: list[str], figures: list[str]) -> Callable[[Reply], None]:
    """One row for each reply. Several answers share their cells, with `;` between them as in the question."""
    file.write(_line(map(_as_text, [*carried(columns), "answer", *figures, "error"])))

    def write(reply: Reply) -> None:
        records = reply.to_records()
        names, *values = ("; ".join(_cell(each.get(name)) for each in records) for name in ["answer", *figures])
        texts = [_as_text(cell) for cell in (*reply.question.values(), names)]
        file.write(_line([*texts, *values, _as_text(records[0]["error"] or "")]))

    return write


def _line(cells: Iterable[str]) -> str:
    """Unlike the csv module, this quotes `;` and tabs too, at which some spreadsheets also split."""
    return ",".join('"' + cell.replace('"', '""') + '"' if _SPECIAL.search(cell) else cell for cell in cells) + "\n"


def _cell(value: object) -> str:
    """A figure at full precision."""
    if value is None:
        return ""
    return text_of(value) if isinstance(value, Fraction) else str(value)


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
