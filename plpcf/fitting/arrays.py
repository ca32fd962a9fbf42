"""The kinds of array that fitting passes around. Where there are several points, each is a column."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


class Linearised(NamedTuple):
    """What a function gave, with the way back to its arguments."""

    values: Floats
    pull_back: Callable[[Floats], Floats]  # From a derivative by the values, to one by the arguments.
