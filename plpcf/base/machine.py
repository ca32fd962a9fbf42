"""What the machine can hold: the range of its numbers, and its memory."""

from __future__ import annotations

import contextlib
import math
import os
from pathlib import Path

SMALLEST_FLOAT = 1e-300  # A little further down, floats lose digits and then become 0.
LARGEST_NATIVE = 2**62  # Two integers below this can be added in 64 bits.

_MEGABYTE = 10**6
_SHARE = 0.7  # The rest is for the interpreter, the model and the libraries.
_RESERVED_ADDRESSES = 400 * _MEGABYTE  # Libraries and threads reserve these without using them.
_LEAST = 20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def usable_megabytes() -> float:
    """What the engines may plan to use. Native code that asks for more is aborted, with no error to catch."""
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_bytes()))
    with contextlib.suppress(ImportError):
        import resource

        for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                limits.append(limit - _RESERVED_ADDRESSES)
    return max(_LEAST, min(limits) * _SHARE / _MEGABYTE)
