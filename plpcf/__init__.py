"""Counterfactual reasoning for probabilistic logic programs."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from plpcf.analyses.batch import Reply as Reply
    from plpcf.analyses.blame.result import Blame as Blame
    from plpcf.analyses.explain.result import Explanation as Explanation
    from plpcf.analyses.function import ModelFunction as ModelFunction
    from plpcf.analyses.graph.result import Graph as Graph
    from plpcf.analyses.harm.result import Harm as Harm
    from plpcf.analyses.learn.result import Learnt as Learnt
    from plpcf.analyses.results import Answers as Answers
    from plpcf.analyses.search.result import Findings as Findings
    from plpcf.analyses.sweep import Sweep as Sweep
    from plpcf.base.errors import Error as Error
    from plpcf.base.errors import LimitError as LimitError
    from plpcf.base.figures import Estimate as Estimate
    from plpcf.base.figures import Interval as Interval
    from plpcf.base.options import Options as Options
    from plpcf.cli.notebook import load_ipython_extension as load_ipython_extension
    from plpcf.files.networks import import_network as import_network
    from plpcf.model import Model as Model
    from plpcf.model import load as load
    from plpcf.model import parse as parse

# Start-up is the whole time of a small model, so each name is imported when it is first used.
_HOMES = {
    "analyses.blame.result": ("Blame",),
    "analyses.explain.result": ("Explanation",),
    "analyses.graph.result": ("Graph",),
    "analyses.harm.result": ("Harm",),
    "analyses.search.result": ("Findings",),
    "analyses.function": ("ModelFunction",),
    "analyses.learn.result": ("Learnt",),
    "analyses.sweep": ("Sweep",),
    "analyses.batch": ("Reply",),
    "base.errors": ("Error", "LimitError"),
    "model": ("Model", "load", "parse"),
    "files.networks": ("import_network",),
    "cli.notebook": ("load_ipython_extension",),
    "base.options": ("Options",),
    "analyses.results": ("Answers",),
    "base.figures": ("Estimate", "Interval"),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"plpcf.{module}"), name)
    raise AttributeError(f"module 'plpcf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
