"""Running a command, and printing its result or its error."""

from __future__ import annotations

import argparse
import contextlib
import gc
import os
import sys
from collections.abc import Iterator
from typing import IO

from plpcf.base import progress
from plpcf.base.errors import Error, Source
from plpcf.base.options import Options
from plpcf.cli.asking import Product, ask
from plpcf.files.outputs import whole_file


def run(arguments: argparse.Namespace, stage_writer: int | None) -> int:
    """Run a command, and return the exit status."""
    if arguments.command != "batch":
        gc.disable()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    progress.listener.set(Stages(stage_writer, arguments.verbose))
    stdout = sys.stdout
    start = Source(arguments.files[0], "").whole()
    try:
        # What a model writes goes to stderr, so that stdout holds only the answers.
        with (
            contextlib.redirect_stdout(sys.stderr),
            progress.time_limit(None if arguments.command == "batch" else arguments.timeout),
        ):
            status = _run(arguments, stdout)
        stdout.flush()
        return status
    except BrokenPipeError:
        return 1
    except OSError as fault:  # Such as a full disk under stdout.
        print(Error(f"the system failed: {fault}", start), file=sys.stderr)
    except Error as error:
        print(error.locate(start), file=sys.stderr)
    except Exception as fault:
        if os.environ.get("PLPCF_TRACEBACK"):
            sys.excepthook(type(fault), fault, fault.__traceback__)
        hint = "this is a fault in plpcf; set PLPCF_TRACEBACK=1 to see where"
        print(Error(f"internal error: {fault!r}", start, hint), file=sys.stderr)
    finally:
        sys.stderr.flush()
    return 1


class Stages:
    """Tells the supervisor which stage is running, and prints each stage's time and size for -v."""

    def __init__(self, writer: int | None, is_verbose: bool) -> None:
        self._writer, self._is_verbose = writer, is_verbose
        self._running: list[str] = []

    def begin(self, stage: str) -> None:
        self._running.append(stage)
        self._tell()

    def update(self, state: str) -> None:
        self._tell(f": {state}")

    def end(self, stage: str, seconds: float, size: str) -> None:
        self._running.pop()
        self._tell()
        if self._is_verbose:
            indent = "  " * len(self._running)
            remark = f": {size}" if size else ""
            print(f"{seconds:8.3f} s  {indent}{stage}{remark}", file=sys.stderr, flush=True)

    def _tell(self, remark: str = "") -> None:
        if self._writer is not None:
            line = self._running[-1] + remark if self._running else ""
            shown = "".join(filter(str.isprintable, line[:200]))
            os.write(self._writer, f"{shown} \n".encode(errors="replace"))


def _run(arguments: argparse.Namespace, stdout: IO[str]) -> int:
    options = arguments.options._asdict()
    if arguments.command == "import":
        from plpcf.files.networks import import_network

        show(import_network(arguments.files[0], noise=arguments.noise, **options), arguments, stdout)
        return 0
    from plpcf.model import load

    with options_in_force(arguments) as given:
        model = load(*arguments.models, **given._asdict())
        if arguments.command == "batch":
            from plpcf.cli.batch import run_batch

            return run_batch(model, arguments, stdout)
        show(ask(model, arguments), arguments, stdout)
    return 0


@contextlib.contextmanager
def options_in_force(arguments: argparse.Namespace) -> Iterator[Options]:
    """The model's options, with the executor of --scheduler."""
    if not vars(arguments).get("scheduler"):
        yield arguments.options
        return
    from plpcf.workers.cluster import connected

    with connected(arguments.scheduler) as cluster:
        yield arguments.options._replace(executor=cluster.executor, jobs=cluster.threads)


def show(product: Product, arguments: argparse.Namespace, stdout: IO[str]) -> None:
    """Print a result or a program, or write it to the file of -o."""
    from plpcf.analyses.results import json_of

    if product is None:
        return
    if arguments.json:
        text = json_of({"program": product} if isinstance(product, str) else product.to_dict())
    else:
        text = str(product)
    if sys.stderr.isatty():
        sys.stderr.write("\x1b[K")  # The supervisor's line of progress.
        sys.stderr.flush()
    with whole_file(arguments.output) if arguments.output else contextlib.nullcontext(stdout) as file:
        if text:
            file.write(text.rstrip("\n") + "\n")
