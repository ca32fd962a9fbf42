"""Writing files so that a failed run never leaves half of one."""

from __future__ import annotations

import contextlib
import importlib
import os
from collections.abc import Iterator
from types import ModuleType
from typing import IO, Any

from plpcf.errors import Error, Source


def draft_of(path: str | os.PathLike[str], process: int) -> str:
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name}.{process}.part")


@contextlib.contextmanager
def whole_file(path: str | os.PathLike[str], mode: str = "w") -> Iterator[IO[Any]]:
    """A file that appears at `path` only when it is complete. A device or a pipe is written to directly."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    draft = path if is_special else draft_of(path, os.getpid())
    try:
        with open(draft, mode, **({} if "b" in mode else {"encoding": "utf-8", "newline": ""})) as file:  # type: ignore[call-overload]
            yield file
        if not is_special:
            os.replace(draft, os.path.realpath(path))
    except OSError as fault:
        raise Error(f"cannot write {path}: {fault.strerror}", Source(str(path), "").whole()) from None
    finally:
        if not is_special:
            with contextlib.suppress(OSError):
                os.remove(draft)


def optional(module: str, extra: str) -> ModuleType:
    """Import a package that one of our extras installs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        hint = f'in plpcf\'s folder, run: pip install ".[{extra}]"'
        raise Error(
            f"this needs {module.split('.')[0]}, from the extra plpcf[{extra}]", Source(f"<{extra}>", "").whole(), hint
        ) from None
