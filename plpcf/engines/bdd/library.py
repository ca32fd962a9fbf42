"""The names that plpcf takes from oxidd, imported without running its package's `__init__`.

That only looks up oxidd's version and loads the other kinds of diagram, but it takes a sixth of a small model's time.
"""

from __future__ import annotations

import importlib.util
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["BCDDFunction", "BCDDManager", "BooleanOperator", "DDMemoryError"]


@contextmanager
def _empty_package(name: str) -> Iterator[None]:
    """A later import of the package runs it as usual, and finds the modules that were loaded in here."""
    is_safe = name not in sys.modules and threading.active_count() == 1  # Another thread may want it meanwhile.
    spec = importlib.util.find_spec(name) if is_safe else None
    if spec is None:
        yield
        return
    sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        yield
    finally:
        del sys.modules[name]


with _empty_package("oxidd"):
    from oxidd.bcdd import BCDDFunction, BCDDManager
    from oxidd.util import BooleanOperator, DDMemoryError
