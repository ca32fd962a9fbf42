"""Each resample poses the same linear programs with slightly other targets, so it starts where the last one ended."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cached_property
from typing import NamedTuple

import numpy as np

_MAX_PROGRAMS = 200


class InvertedBasis(NamedTuple):
    columns: list[int]
    inverse: np.ndarray  # Times the determinant.
    determinant: int


_latest: ContextVar[dict[bytes, InvertedBasis] | None] = ContextVar("latest_bases", default=None)


@contextlib.contextmanager
def restarting() -> Iterator[None]:
    """Bases are kept only within this, so that which of several best corners is found depends on no other question."""
    token = _latest.set({})
    try:
        yield
    finally:
        _latest.reset(token)


class BasisMemory:
    """The best bases of one matrix, by cost. Long entries hold the data and will not come again, so none is kept."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix

    def recall(self, cost: np.ndarray) -> InvertedBasis | None:
        bases = self._bases(cost)
        return None if bases is None else bases.pop(self._key + _digest(cost), None)

    def keep(self, cost: np.ndarray, basis: InvertedBasis) -> None:
        if (bases := self._bases(cost)) is None:
            return
        bases[self._key + _digest(cost)] = basis
        if len(bases) > _MAX_PROGRAMS:
            del bases[next(iter(bases))]

    def _bases(self, cost: np.ndarray) -> dict[bytes, InvertedBasis] | None:
        return None if object in (self._matrix.dtype, cost.dtype) else _latest.get()

    @cached_property
    def _key(self) -> bytes:
        return _digest(self._matrix)


def _digest(array: np.ndarray) -> bytes:
    return hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).digest()
