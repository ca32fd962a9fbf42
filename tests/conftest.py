import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture
def cli(tmp_path):
    """Runs the command line in the test's own folder, and checks the exit status."""

    def run(*words, status=0, **more):
        command = [sys.executable, "-m", "plpcf", *map(str, words)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **{"cwd": tmp_path, **more})
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr and "internal error" not in done.stderr
        return done

    return run
