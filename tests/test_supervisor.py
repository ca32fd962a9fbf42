"""A time limit or a signal ends a run wherever it is, and leaves no process and no file."""

import os
import random
import select
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="the supervisor needs fork")

# Stands for native code: it says that it has begun, starts a process, and never looks at the clock.
STUCK = """
import subprocess, sys, time
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
print("begun", flush=True)
time.sleep(600)
"""


@pytest.fixture
def start(tmp_path):
    """Starts a run. Its pipes close only when all of its processes have ended."""
    (tmp_path / "temporary").mkdir()
    (tmp_path / "stuck.py").write_text(STUCK)
    (tmp_path / "stuck.pl").write_text(":- use_module('stuck.py').")
    rng = random.Random(0)
    facts = [f"0.5::x{number}." for number in range(200)]
    rules = ["a :- x{}, \\+x{}, x{}.".format(*rng.sample(range(200), 3)) for _ in range(600)]
    (tmp_path / "hard.pl").write_text("\n".join([*facts, *rules, "query(a)."]))
    before, runs = set(tmp_path.rglob("*")), []

    def run(*words, **more):
        command = [sys.executable, "-B", "-m", "plpcf", "--allow-python", "-o", "out.txt", *words]
        settings = {"stderr": subprocess.PIPE, "env": {**os.environ, "TMPDIR": str(tmp_path / "temporary")}, **more}
        runs.append(subprocess.Popen(command, cwd=tmp_path, text=True, **settings))
        return runs[-1]

    yield run
    for process in runs:
        process.kill()
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("words", [["stuck.pl"], *(["hard.pl", "-k", engine] for engine in ("bdd", "sdd", "ddnnf"))])
def test_time_limit(start, words):
    process = start(*words, "-t", "1")
    assert "no answer within the time limit of 1 s" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_signals(start, name):
    number = getattr(signal, name)
    process = start("stuck.pl", "-k", "ddnnf", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    assert process.stderr.readline() == "begun\n"
    process.send_signal(number)
    assert (process.communicate(timeout=60)[1], process.returncode) == ("", 130)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a process on SIGIO")
def test_the_worker_dies_with_the_supervisor(start):
    process = start("stuck.pl")
    assert process.stderr.readline() == "begun\n"
    process.kill()
    assert process.communicate(timeout=60)[1] == ""


def test_a_run_under_nohup_goes_on(start):
    process = start("stuck.pl", "-t", "2", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process.stderr.readline()
    process.send_signal(signal.SIGHUP)
    assert process.wait(timeout=60) == 1


def test_a_crash_is_reported(start, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK.replace("\ntime.sleep(600)", "\nimport os; os.kill(os.getpid(), 9)"))
    assert "the solver was ended by signal 9" in start("stuck.pl").communicate(timeout=60)[1]


def test_progress_shows_only_on_a_terminal(start):
    screen, terminal = os.openpty()
    piped, watched, shown = start("stuck.pl", "-t", "2.5"), start("stuck.pl", stderr=terminal), b""
    while b"prepare ... " not in shown:
        assert select.select([screen], [], [], 60)[0]
        shown += os.read(screen, 1000)
    watched.terminate()
    watched.wait(timeout=60)
    assert b"... 0 s" not in shown and b"... 1 s" not in shown
    assert "..." not in piped.communicate(timeout=60)[1]
    os.close(screen)
    os.close(terminal)
