"""Exact counterfactual reasoning for probabilistic logic programs."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from plpcf.errors import Error as Error
    from plpcf.errors import LimitError as LimitError
    from plpcf.model import Model as Model
    from plpcf.model import load as load
    from plpcf.model import parse as parse
    from plpcf.options import Options as Options
    from plpcf.results import Answers as Answers
    from plpcf.results import Interval as Interval

# Start-up is the whole time of a small model, so each name is imported when it is first used.
_HOMES = {
    "errors": ("Error", "LimitError"),
    "model": ("Model", "load", "parse"),
    "options": ("Options",),
    "results": ("Answers", "Interval"),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"plpcf.{module}"), name)
    raise AttributeError(f"module 'plpcf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
