"""Measure a whole process under limits on time and memory, and leave nothing of it behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

LAUNCHER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launch.py"))]
SHORT = 2.0  # Seconds, below which start-up and noise dominate.
REPEATS = 3
POLL = 0.5  # Seconds between looks at memory.


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Run:
    status: Literal["done", "error", "stopped", "out of memory"]
    seconds: float
    megabytes: float = 0
    output: str = ""
    complaint: str = ""


def measure(command: list[str], limits: Limits) -> Run:
    """Run a command, and if it is short, take the best of a few tries."""
    runs = [run(command, limits)]
    while len(runs) < REPEATS and runs[-1].seconds < SHORT and runs[-1].status in ("done", "stopped"):
        runs.append(run(command, limits))
    return min(runs, key=lambda each: (each.status != "done", each.seconds))


def run(command: list[str], limits: Limits) -> Run:
    """Run a command once, in a folder of its own. The program's path must be absolute."""
    with TemporaryDirectory(prefix="plpcf-run-") as folder:
        report, out, err = (Path(folder, name) for name in ("report", "out", "err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                [*LAUNCHER, str(report), *command],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=os.environ | {"TMPDIR": folder},
                start_new_session=True,
            )
        try:
            if cut_short := watch(process, limits):
                return cut_short
        finally:
            # The peers start compilers of their own, and do not heed SIGTERM while inside C code.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        code, seconds, megabytes = map(float, report.read_text().split()) if report.exists() else (1, 0, 0)
        output, errors = out.read_text(errors="replace"), err.read_text(errors="replace")
        return Run("error" if code else "done", seconds, megabytes, output, errors)


def watch(process: subprocess.Popen[bytes], limits: Limits) -> Run | None:
    """Wait for the process to end, or say which limit it passed.

    Memory is polled because a limit on address space would also count what is reserved and never touched.
    """
    start = time.perf_counter()
    while (left := start + limits.seconds - time.perf_counter()) > 0:
        with suppress(subprocess.TimeoutExpired):
            process.wait(min(left, POLL))
            return None
        if (megabytes := resident(process.pid)) > limits.megabytes:
            return Run("out of memory", time.perf_counter() - start, megabytes)
    return Run("stopped", limits.seconds)


def resident(group: int) -> float:
    """The megabytes that a process group holds now."""
    listing = subprocess.run(["ps", "-o", "rss=", "-g", str(group)], capture_output=True, text=True)
    return sum(map(int, listing.stdout.split())) / 2**10
