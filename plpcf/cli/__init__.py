"""The command line: it parses options, calls `Model`, and prints."""

from __future__ import annotations

import os
import sys
from typing import NoReturn

from plpcf.cli import supervisor, usage


def main() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Nothing here uses BLAS, whose threads slow NumPy's import.
    supervisor.supervise(usage.parse(sys.argv[1:]))
