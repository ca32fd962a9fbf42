"""The kinds of array that fitting passes around. Where there are several points, each is a column."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from plpcf.base.arrays import Floats


class Linearised(NamedTuple):
    """What a function gave, with the way back to its arguments."""

    values: Floats
    pull_back: Callable[[Floats], Floats]  # From a derivative by the values, to one by the arguments.
