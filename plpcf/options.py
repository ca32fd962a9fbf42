"""The settings of a model: how it is solved, and how large it may get."""

from __future__ import annotations

import numbers
from typing import NamedTuple

from plpcf.errors import Error, Source

ENGINES = ("auto", "bdd", "elimination", "sdd", "ddnnf")


class Options(NamedTuple):
    engine: str = "auto"
    fractions: bool = False  # Answer with exact rationals.
    timeout: float | None = None  # Seconds for each call.
    allow_python: bool = False  # Let a model load Python files.
    tolerance: float = 0.0  # How far each frequency of a data table may move.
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
