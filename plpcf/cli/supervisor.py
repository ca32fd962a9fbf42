"""Runs a command in a worker process, so that a time limit or Ctrl-C can end it at once, even inside native code."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import select
import shutil
import signal
import sys
import time
from typing import NoReturn

from plpcf.base.errors import Error, Source
from plpcf.base.progress import out_of_time
from plpcf.files.outputs import check_output, draft_of
from plpcf.workers.lifeline import tie_group

_GRACE = 0.3  # Seconds for the worker to notice the time limit itself, and give outer bounds.
_QUIET = 2.0  # Seconds before progress shows.
_INTERRUPTED = 130


def supervise(arguments: argparse.Namespace) -> NoReturn:
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    outputs = [path for path in (arguments.output, vars(arguments).get("plot")) if path]
    try:
        for path in outputs:
            check_output(path, arguments.files)
    except Error as error:
        sys.exit(str(error))
    if not hasattr(os, "fork"):
        _work(arguments, None)
    scratch = _scratch_folder() if arguments.options.engine == "ddnnf" else None
    (stages, stage_writer), (lifeline, lifeline_holder) = os.pipe(), os.pipe()
    worker = os.fork()
    if not worker:
        os.close(stages)
        os.close(lifeline_holder)
        os.setsid()
        tie_group(lifeline, os.getpid())
        _work(arguments, stage_writer)
    os.close(stage_writer)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    status, is_late = None, False
    try:
        is_late = not _watch(stages, worker, arguments)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # A second Ctrl-C must not stop the tidying.
        signal.signal(number, signal.SIG_IGN)
    for kill in (os.killpg, os.kill) if status or is_late else ():
        with contextlib.suppress(ProcessLookupError, PermissionError):
            kill(worker, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
    if code:
        with contextlib.suppress(OSError):
            os.killpg(worker, signal.SIGKILL)  # What a worker that crashed had started.
        for path in outputs:
            with contextlib.suppress(OSError):
                os.remove(draft_of(path, worker))
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    if code < 0 and not status:
        crash = Error(
            f"the solver was ended by signal {-code}",
            None,
            "if memory ran out, lower --max-memory or try another engine",
        )
        fault = out_of_time(arguments.timeout) if is_late else crash
        print(fault.locate(Source(arguments.files[0], "").whole()), file=sys.stderr, flush=True)
    os._exit(status or (code if code >= 0 else 1))


def _scratch_folder() -> str:
    """ProbLog's d-DNNF compiler works with temporary files, which it leaves if it is killed."""
    import tempfile

    tempfile.tempdir = tempfile.mkdtemp(prefix="plpcf-")
    return tempfile.tempdir


def _work(arguments: argparse.Namespace, stage_writer: int | None) -> NoReturn:
    from plpcf.cli.commands import run

    status = run(arguments, stage_writer)
    if stage_writer is not None:
        os.write(stage_writer, b"\n")
    os._exit(status)  # Freeing a large model one object at a time would take seconds.


def _watch(stages: int, worker: int, arguments: argparse.Namespace) -> bool:
    """Show progress on a terminal until the worker is done. False if its time ran out first."""
    is_batch = arguments.command == "batch"
    start, limit = time.monotonic(), math.inf if is_batch else (arguments.timeout or math.inf) + _GRACE
    can_show, stage, is_showing = sys.stderr.isatty() and not arguments.verbose and not is_batch, "", False
    try:
        while (elapsed := time.monotonic() - start) < limit:
            if can_show and stage and elapsed > _QUIET:
                print(f"\r{stage[:60]} ... {elapsed:.0f} s\x1b[K\r", end="", file=sys.stderr, flush=True)
                is_showing = True
            if select.select([stages], [], [], min(0.25, limit - elapsed))[0]:
                lines = os.read(stages, 1 << 16).decode(errors="replace").splitlines()
                if not lines or not lines[-1]:
                    return True
                stage = lines[-1].strip()
            elif os.waitid(os.P_PID, worker, os.WEXITED | os.WNOHANG | os.WNOWAIT) if hasattr(os, "waitid") else False:
                return True
        return False
    finally:
        if is_showing:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
