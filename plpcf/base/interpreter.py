"""Settings of the whole interpreter that a call borrows, and gives back to the program that embeds plpcf."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_FRAMES_PER_LEVEL = 10  # What the deepest recursion over terms takes for one level of nesting.
_MOST_FRAMES = 10**8
_PROBLOGS_LIMIT = 10_000  # Importing ProbLog sets this, and the host's own use of it may need as much.

_lock = threading.Lock()
_borrowers = 0  # The calls that are running, in any thread.
_hosts_limit = 0  # As the first of them found it.
_had_problog = False


@contextmanager
def deep_recursion(max_depth: int) -> Iterator[None]:
    """Raise the recursion limit for terms of this depth, until the last thread that needs it is done."""
    global _borrowers, _hosts_limit, _had_problog
    with _lock:
        if not _borrowers:
            _hosts_limit, _had_problog = sys.getrecursionlimit(), "problog" in sys.modules
        needed = int(min(_FRAMES_PER_LEVEL * max_depth, _MOST_FRAMES))
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _hosts_limit, needed))
        _borrowers += 1
    try:
        yield
    finally:
        with _lock:
            _borrowers -= 1
            if not _borrowers:
                has_imported = "problog" in sys.modules and not _had_problog
                sys.setrecursionlimit(max(_hosts_limit, _PROBLOGS_LIMIT) if has_imported else _hosts_limit)


@contextmanager
def paused_collector() -> Iterator[None]:
    """The passes make millions of tuples and few cycles, so collecting garbage meanwhile would only cost time."""
    with _lock:
        was_collecting = gc.isenabled()
        gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            with _lock:
                gc.enable()


@contextmanager
def without_pyparsing() -> Iterator[None]:
    """For importing ProbLog, which spends two thirds of that time on loading pyparsing, only to note its version."""
    if "pyparsing" in sys.modules or threading.active_count() > 1:  # Another thread may want it meanwhile.
        yield
        return
    sys.modules["pyparsing"] = None  # type: ignore[assignment]  # Python's way to make an import fail.
    try:
        yield
    finally:
        del sys.modules["pyparsing"]
