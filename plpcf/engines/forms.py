"""What every engine makes of a problem, and how one gives up."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from plpcf.engines.rings import Element, Ring

if TYPE_CHECKING:
    from plpcf.engines.arrays.numeric import ArrayForm

Report: TypeAlias = Callable[[str], None]  # Takes a remark on the size of the work.


class TooLarge(Exception):
    """An engine's budget has run out. The message says what was too large."""


class Form(ABC):
    """The weights of a problem as sums and products of the weights of its choices."""

    @abstractmethod
    def weigh(self, ring: Ring) -> list[Element]:
        """The weight of the evidence, then that of each query together with the evidence."""

    @abstractmethod
    def on_arrays(self) -> ArrayForm:
        """The same sums and products, laid out for NumPy."""
