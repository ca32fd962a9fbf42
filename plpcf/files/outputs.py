"""Writing files so that a failed run never leaves half of one."""

from __future__ import annotations

import contextlib
import importlib
import os
import shutil
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import IO, Any

from plpcf.base.errors import Error, Source


def draft_of(path: str | os.PathLike[str], process: int) -> str:
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name[:50]}.{process}.part")


def check_output(path: str | os.PathLike[str], inputs: Iterable[str] = ()) -> None:
    """Refuse a place that cannot or must not be written, before any work is spent on what would go there."""
    if os.path.isdir(path) or str(path).endswith(os.sep):
        raise _cannot_write(path, "it is a folder")
    if _is_stream(path):
        return
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        raise _cannot_write(path, "its folder does not exist")
    if not all(os.access(place, os.W_OK) for place in (folder, path) if os.path.exists(place)):
        raise _cannot_write(path, "permission denied")
    if os.path.exists(path) and any(os.path.samefile(path, other) for other in inputs if os.path.exists(other)):
        raise _cannot_write(path, "it is also an input, which would be lost")


@contextlib.contextmanager
def whole_file(path: str | os.PathLike[str], mode: str = "w") -> Iterator[IO[Any]]:
    """A file that appears at `path` only when it is complete. A device or a pipe is written to directly."""
    check_output(path)
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    draft = draft_of(path, os.getpid())
    try:
        if _is_stream(path):
            with open(path, mode.replace("w", "a"), **text) as file:
                yield file
            return
        with open(draft, mode, **text) as file:
            if os.path.exists(path):
                shutil.copymode(path, draft)
            yield file
        os.replace(draft, os.path.realpath(path))
    except OSError as fault:
        raise _cannot_write(path, fault.strerror) from None
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)


def _is_stream(path: str | os.PathLike[str]) -> bool:
    """/dev/stdout is one even where it leads to a file, which the shell may be appending to."""
    names_descriptor = os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return names_descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _cannot_write(path: str | os.PathLike[str], reason: str | None) -> Error:
    return Error(f"cannot write {path}: {reason}", Source(str(path), "").whole())


def optional(module: str, extra: str) -> ModuleType:
    """Import a package that one of our extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        hint = f'in plpcf\'s folder, run: pip install ".[{extra}]"'
        message = f"this needs {module.split('.')[0]}, from the extra plpcf[{extra}]"
        raise Error(message, Source(f"<{extra}>", "").whole(), hint) from None
