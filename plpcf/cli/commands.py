"""What each command calls and prints."""

from __future__ import annotations

import argparse
import contextlib
import gc
import os
import sys
from typing import IO, Any

from plpcf import progress
from plpcf.errors import Error, Source
from plpcf.outputs import whole_file


def run(arguments: argparse.Namespace, stage_writer: int | None) -> int:
    """Run a command, and return the exit status."""
    if arguments.command != "batch":
        gc.disable()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    progress.listener.set(_Stages(stage_writer, arguments.verbose))
    stdout = sys.stdout
    try:
        # What a model writes goes to stderr, so that stdout holds only the answers.
        with (
            contextlib.redirect_stdout(sys.stderr),
            progress.time_limit(None if arguments.command == "batch" else arguments.timeout),
        ):
            status = _COMMANDS[arguments.command](arguments, stdout) or 0
        stdout.flush()
        return status
    except BrokenPipeError:
        return 1
    except Error as error:
        print(error.locate(Source(arguments.files[0], "").whole()), file=sys.stderr)
    except Exception as fault:
        if os.environ.get("PLPCF_TRACEBACK"):
            sys.excepthook(type(fault), fault, fault.__traceback__)
        hint = "this is a fault in plpcf; set PLPCF_TRACEBACK=1 to see where"
        print(Error(f"internal error: {fault!r}", Source(arguments.files[0], "").whole(), hint), file=sys.stderr)
    finally:
        sys.stderr.flush()
    return 1


class _Stages:
    """Tells the supervisor which stage is running, and prints each stage's time and size for -v."""

    def __init__(self, writer: int | None, is_verbose: bool) -> None:
        self._writer, self._is_verbose = writer, is_verbose
        self._running: list[str] = []

    def begin(self, stage: str) -> None:
        self._running.append(stage)
        self._tell()

    def end(self, stage: str, seconds: float, size: str) -> None:
        self._running.pop()
        self._tell()
        if self._is_verbose:
            print(
                f"{seconds:8.3f} s  {'  ' * len(self._running)}{stage}{': ' * bool(size)}{size}",
                file=sys.stderr,
                flush=True,
            )

    def _tell(self) -> None:
        if self._writer is not None:
            os.write(self._writer, f"{self._running[-1] if self._running else ''} \n".encode(errors="replace"))


def _load(arguments: argparse.Namespace, files: list[str] | None = None) -> Any:
    from plpcf.model import load

    return load(*(files or arguments.files), **arguments.options._asdict())


def _print(text: str, arguments: argparse.Namespace, stdout: IO[str]) -> None:
    if sys.stderr.isatty():
        sys.stderr.write("\x1b[K")  # The supervisor's line of progress.
        sys.stderr.flush()
    with whole_file(arguments.output) if arguments.output else contextlib.nullcontext(stdout) as file:
        file.write(text.rstrip("\n") + "\n" * bool(text))


def _report(result: Any, arguments: argparse.Namespace, stdout: IO[str]) -> None:
    from plpcf.results import json_of

    if arguments.witness:
        from plpcf.analysis.bounds.witness import write_witnesses

        write_witnesses(result, arguments.witness)
    _print(json_of(result.to_dict()) if arguments.json else str(result), arguments, stdout)


def _print_source(text: str, name: str, arguments: argparse.Namespace, stdout: IO[str]) -> None:
    from plpcf.results import json_of

    _print(json_of({name: text}) if arguments.json else text, arguments, stdout)


def _query(arguments: argparse.Namespace, stdout: IO[str]) -> None:
    answers = _load(arguments).query(*arguments.query, evidence=arguments.evidence, do=arguments.do, every_world=True)
    _report(answers, arguments, stdout)


def _twin(arguments: argparse.Namespace, stdout: IO[str]) -> None:
    text = _load(arguments).twin(*arguments.query, evidence=arguments.evidence, do=arguments.do)
    _print_source(text, "program", arguments, stdout)


def _harm(arguments: argparse.Namespace, stdout: IO[str]) -> None:
    names = ("aversion", "measure", "default", "outcome", "evidence")
    result = _load(arguments).harm(**{name: getattr(arguments, name) for name in names})
    if arguments.plot:
        result.plot(arguments.plot)
    _report(result, arguments, stdout)


def _blame(arguments: argparse.Namespace, stdout: IO[str]) -> None:
    model = _load(arguments)
    result = model.blame(
        arguments.outcome, variables=arguments.variable, causes=arguments.cause, evidence=arguments.evidence
    )
    _report(result, arguments, stdout)


def _graph(arguments: argparse.Namespace, stdout: IO[str]) -> None:
    graph = _load(arguments).graph(*arguments.query, evidence=arguments.evidence, do=arguments.do, by=arguments.by)
    if arguments.output and not arguments.json:
        graph.save(arguments.output)
    else:
        _print_source(graph.dot, "dot", arguments, stdout)


def _import(arguments: argparse.Namespace, stdout: IO[str]) -> None:
    from plpcf.networks import import_network

    text = import_network(arguments.files[0], noise=arguments.noise, **arguments.options._asdict())
    _print_source(text, "program", arguments, stdout)


def _batch(arguments: argparse.Namespace, stdout: IO[str]) -> int:
    from plpcf.cli.batch import run_batch

    return run_batch(_load(arguments, arguments.files[:-1]), arguments, stdout)


_COMMANDS: dict[str, Any] = {
    "query": _query,
    "twin": _twin,
    "harm": _harm,
    "blame": _blame,
    "graph": _graph,
    "import": _import,
    "batch": _batch,
}
