"""The settings of a model: how it is solved, and how large it may get."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import NamedTuple

from plpcf.base.errors import Error, Source

ENGINES = ("auto", "bdd", "elimination", "sdd", "ddnnf")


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
    jobs: int = 1  # Processes that draw samples.
    parameters: Mapping[str, object] | None = None  # Other values for the model's named parameters.
    tables: Mapping[str, object] | None = None  # Data frames or rows, in place of the files that the model names.
    shortcuts: bool = True  # False sends even ground clauses through ProbLog's search.
    max_file_size: int = 50  # Megabytes.
    max_depth: int = 1000  # Levels of nesting in one term.
    max_ground: int = 3_000_000  # Steps of ProbLog's search.
    max_memory: int = 1500  # Megabytes for an engine's diagrams and tables.
    max_responses: int = 1_000_000  # Response functions of an unknown mechanism.

    def checked(self) -> Options:
        for name, value in self._asdict().items():
            is_number = isinstance(value, numbers.Real)
            if name == "engine" and value not in ENGINES:
                needed = f"one of {', '.join(ENGINES)}"
            elif (name.startswith("max_") or (name == "timeout" and value is not None)) and not (
                is_number and value > 0
            ):
                needed = "a number above 0"
            elif name == "tolerance" and not (is_number and 0 <= value <= 1):
                needed = "between 0 and 1"
            else:
                continue
            raise Error(f"{name} must be {needed}", Source("<options>", f"{name}={value!r}").whole())
        return self
