"""Truth values, 64 samples to a machine word. Sample s of a row is bit s % 64 of its word s // 64."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.base.arrays import Flags, Floats, Indices

Bits: TypeAlias = NDArray[np.uint64]

WORD = 64
ONES = np.uint64(2**WORD - 1)

_FEW_PER_WORD = 12  # Up to this many samples are quicker to pick out one by one.
_CACHED_WORDS = 1 << 15  # An array of this size, and a few like it, stay in the processor's cache.


def pack(flags: Flags) -> Bits:
    """The last axis must fill whole words."""
    return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)


def unpack(bits: Bits) -> Flags:
    return np.unpackbits(np.ascontiguousarray(bits).view(np.uint8), axis=-1, bitorder="little").view(np.bool_)


def masks(flags: Flags) -> Bits:
    """A word of ones for each true flag, and of zeros for each false one."""
    return np.where(flags, ONES, np.uint64(0))


def count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum())


def shares(rows: Bits) -> Floats:
    """Of the samples in which each row is true."""
    return np.bitwise_count(rows).sum(axis=1) / (rows.shape[1] * WORD)


def choose(mask: Bits, where_set: Bits, elsewhere: Bits) -> Bits:
    chosen = elsewhere ^ where_set
    chosen &= mask
    chosen ^= elsewhere
    return chosen


def fold(operation: np.ufunc, values: Bits, rows: Indices) -> Bits:
    """For each column of `rows`, those rows of the values, joined by `and` or by `or`."""
    taken = values.take(rows, axis=0, mode="clip")  # Quicker than the mode that checks the rows.
    if len(rows) == 1:
        return taken[0]
    if len(rows) == 2:
        return operation(taken[0], taken[1], out=taken[0])
    return operation.reduce(taken, axis=0)


def chunks(rows: int, words: int) -> Iterator[slice]:
    """Runs of rows that fit the cache."""
    size = max(1, _CACHED_WORDS // max(words, 1))
    return (slice(start, start + size) for start in range(0, rows, size))


def binary_sum(rows: Bits, amounts: Sequence[int]) -> list[Bits]:
    """The binary digits, lowest first, of each sample's sum of the amounts of its true rows. No amount is negative.

    Three rows of one place become a row of that place and a carry, as in a Wallace tree.
    """
    zero = np.zeros((1, *rows.shape[1:]), np.uint64)
    digits: list[Bits] = []
    carries: list[Bits] = []
    highest = max(amounts, default=0)
    for place in range(sum(amounts).bit_length()):
        own = [at for at, amount in enumerate(amounts) if amount >> place & 1] if highest >> place else []
        pile, carries = np.concatenate([rows[own], *carries]), []
        while len(pile) > 1:
            if len(pile) == 2:
                pile = np.concatenate([pile, zero])
            third = len(pile) // 3
            first, second, last = pile[:third], pile[third : 2 * third], pile[2 * third : 3 * third]
            odd = first ^ second
            carries.append((first & second) | (odd & last))
            pile = np.concatenate([odd ^ last, pile[3 * third :]])
        digits.append(pile[0] if len(pile) else zero[0])
    return digits


def take_samples(rows: Bits, samples: Indices) -> Bits:
    """The rows with just these samples, and then any bits that fill the last word."""
    words = -(-len(samples) // WORD)
    if len(samples) > _FEW_PER_WORD * rows.shape[1]:
        return _take_many(rows, np.resize(samples, words * WORD))
    taken = np.zeros((len(rows), words), np.uint64)
    places, bits = samples >> 3, (1 << (samples & 7)).astype(np.uint8)
    for chunk in chunks(len(rows), rows.shape[1]):
        packed = np.packbits(rows[chunk].view(np.uint8).take(places, axis=1) & bits, axis=1, bitorder="little")
        taken[chunk].view(np.uint8)[:, : packed.shape[1]] = packed
    return taken


def _take_many(rows: Bits, samples: Indices) -> Bits:
    """Each square of 64 rows and 64 samples is transposed, so that a sample moves 64 rows at a time."""
    height, width = rows.shape
    sources = (samples % WORD * width + samples // WORD).reshape(-1, WORD).T
    taken = np.empty((height, len(samples) // WORD), np.uint64)
    for chunk in chunks(-(-height // WORD), WORD * width):
        band = slice(chunk.start * WORD, chunk.stop * WORD)
        size = len(rows[band])
        squares = np.zeros((-(-size // WORD), WORD, width), np.uint64)
        squares.reshape(-1, width)[:size] = rows[band]
        _transpose(squares)
        moved = squares.reshape(len(squares), -1).take(sources, axis=1)
        _transpose(moved)
        taken[band] = moved.reshape(len(moved) * WORD, -1)[:size]
    return taken


def _transpose(squares: Bits) -> None:
    """In place, on an array of shape (any, 64, words), by swapping ever smaller blocks (Warren 2012, section 7-3)."""
    for size in (32, 16, 8, 4, 2, 1):
        lower_blocks = np.uint64((2**WORD - 1) // (2**size + 1))
        pairs = squares.reshape(-1, 2, size * squares.shape[-1])
        upper, lower = pairs[:, 0], pairs[:, 1]
        difference = upper >> np.uint64(size)
        difference ^= lower
        difference &= lower_blocks
        lower ^= difference
        difference <<= np.uint64(size)
        upper ^= difference
