"""`plpcf batch`: where the questions run, and how the replies are written."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import re
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from fractions import Fraction
from typing import IO, TYPE_CHECKING, Any

from plpcf.analyses.batch import Reply, replies
from plpcf.analyses.batch.questions import QuestionTable
from plpcf.analyses.batch.replies import carried, prepare
from plpcf.analyses.results import json_of
from plpcf.base import progress
from plpcf.base.errors import Error, Source
from plpcf.base.figures import text_of
from plpcf.files.outputs import optional, whole_file
from plpcf.model import Model

if TYPE_CHECKING:
    from concurrent.futures import Executor

_SPECIAL = re.compile(r'[",;\t\r\n]')
_FORMULA = re.compile(r"[=@]|[-+](?!\d+([.,]\d+)?([eE][-+]?\d+)?$)")  # A signed number is none.


def run_batch(model: Model, arguments: argparse.Namespace, stdout: IO[str]) -> int:
    table = QuestionTable(arguments.files[-1], model.options)
    has_intervals = prepare(model)
    if not arguments.verbose:
        progress.listener.set(None)  # The bar counts questions, so nobody needs the stages of each.
    failures, first_failure = 0, None
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(whole_file(arguments.output)) if arguments.output else stdout
        executor, jobs = (
            stack.enter_context(_cluster(arguments.scheduler)) if arguments.scheduler else (None, arguments.jobs)
        )
        answered: Iterable[Reply] = stack.enter_context(contextlib.closing(replies(model, table, jobs, executor)))
        write = _json_writer(file) if arguments.json else _csv_writer(file, table.columns, has_intervals)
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


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """A Dask cluster as an executor, and how many questions it takes at once."""
    import logging

    distributed = optional("distributed", "dask")
    logging.disable(logging.ERROR)  # Dask logs tracebacks of faults that it also raises, or recovers from.
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as fault:
        hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        raise Error(f"cannot reach the scheduler: {fault}", Source("<scheduler>", address).whole(), hint) from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            print(f"{address} has no workers yet; waiting for one", file=sys.stderr, flush=True)
        yield client.get_executor(pure=False), max(threads, 1)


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


def _csv_writer(file: IO[str], columns: list[str], has_intervals: bool) -> Callable[[Reply], None]:
    """One row for each reply. Several answers share their cells, with `;` between them as in the question."""
    figures = ["value_lower", "value_upper", "value_kind"] if has_intervals else ["value"]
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


def _cell(value: Any) -> str:
    """A figure at full precision."""
    return "" if value is None else text_of(value) if isinstance(value, Fraction) else str(value)


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
