"""The command line: it parses options, calls `Model`, and prints."""

from __future__ import annotations

import sys
from typing import NoReturn

from plpcf.cli import supervisor, usage


def main() -> NoReturn:
    supervisor.supervise(usage.parse(sys.argv[1:]))
