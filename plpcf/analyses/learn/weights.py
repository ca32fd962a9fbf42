"""The weights of all the choices that the data bear on, as one vector."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plpcf.base.arrays import Indices
from plpcf.base.errors import Span
from plpcf.syntax.terms import Term
from plpcf.transform.annotations import parameters_in


class WeightTable:
    """Equal annotations have one place in it."""

    def __init__(self) -> None:
        self.starts: dict[tuple[Term, ...], int] = {}
        self.spans: dict[tuple[Term, ...], Span] = {}  # Of the annotations that hold parameters.
        self.size = 0
        self.fixed: dict[int, Sequence[float]] = {}  # The weights at some starts, which no parameter changes.
        self._indicators: dict[int, Indices] = {}

    def place(self, annotations: tuple[Term, ...], span: Span, weights: Sequence[object] = ()) -> int:
        if annotations not in self.starts:
            self.starts[annotations] = start = self._reserve(len(annotations) + 1)
            if parameters_in(*annotations):
                self.spans[annotations] = span
            else:
                self.fixed[start] = np.array(weights, float).tolist()
        return self.starts[annotations]

    def indicators(self, size: int) -> Indices:
        """The place of each value's indicator weights, and last that of a blank's."""
        if size not in self._indicators:
            vectors = [*np.eye(size).tolist(), [1.0] * size]
            self._indicators[size] = np.array([self._reserve(size) for _ in vectors])
            self.fixed.update(zip(self._indicators[size].tolist(), vectors, strict=True))
        return self._indicators[size]

    def _reserve(self, size: int) -> int:
        self.size += size
        return self.size - size
