"""The settings of a model: how it is solved, and how large it may get."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, cast

from plpcf.base.errors import Error, Source

if TYPE_CHECKING:
    from concurrent.futures import Executor

ENGINES = ("auto", "bdd", "elimination", "sdd", "ddnnf", "problog", "sample")
ARRAY_ENGINES = ("auto", "bdd", "elimination")  # Only our own exact engines can weigh arrays.


class Options(NamedTuple):
    engine: str = "auto"
    fractions: bool = False  # Answer with exact rationals.
    timeout: float | None = None  # Seconds for each call.
    allow_python: bool = False  # Let a model load Python files.
    tolerance: float = 0.0  # How far each frequency of a data table may move.
    fit: bool = False  # Take the nearest model, even if the data reject its shape.
    confidence: float | None = None  # The level of a bootstrap interval for each figure that rests on data.
    estimate: bool = False  # Sample, where an exact answer would take longer.
    precision: float = 0.005  # The half-width of an estimate's 95% interval, times the figure where that passes 1.
    seed: int = 0  # For estimates and bootstraps.
    jobs: int = 1  # Processes that draw samples, or answer a batch.
    executor: Executor | None = None  # Or any executor, such as a Dask cluster's.
    parameters: Mapping[str, object] | None = None  # Other values for the model's named parameters.
    tables: Mapping[str, object] | None = None  # Data frames or rows, in place of the files that the model names.
    shortcuts: bool = True  # False sends every question through ProbLog's search.
    max_file_size: int = 50  # Megabytes.
    max_depth: int = 1000  # Levels of nesting in one term.
    max_ground: int = 3_000_000  # Steps of grounding.
    max_memory: int = 1500  # Megabytes for an engine's diagrams and tables.
    max_responses: int = 1_000_000  # Response functions of an unknown mechanism.

    def checked(self) -> Options:
        for name, value in self._asdict().items():
            if needed := _unmet_need(name, value):
                shown = type(value).__name__ if name == "tables" else repr(value)
                raise Error(f"{name} must be {needed}", Source("<options>", f"{name}={shown}").whole())
        return self


def _unmet_need(name: str, value: object) -> str | None:
    """What an option must be, if it is not."""
    if value is None and Options._field_defaults[name] is None:
        return None
    number = cast(float, value) if isinstance(value, numbers.Real) else math.nan
    is_whole = isinstance(value, numbers.Integral)
    if name == "engine" and value not in ENGINES:
        return f"one of {', '.join(ENGINES)}"
    if (name.startswith("max_") or name in ("timeout", "precision")) and not number > 0:
        return "a number above 0"
    if name == "tolerance" and not 0 <= number <= 1:
        return "between 0 and 1"
    if name == "confidence" and not 0.5 <= number < 1:
        return "at least 0.5 and below 1, such as 0.95"
    if name == "jobs" and not (is_whole and number > 0):
        return "a whole number above 0"
    if name == "seed" and not (is_whole and number >= 0):
        return "a whole number, 0 or more"
    if name in ("parameters", "tables") and not isinstance(value, Mapping):
        return "a mapping from names"
    return None
