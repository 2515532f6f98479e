"""Matrices of +1 and -1, one bit an element: the one layout that encoders and centroids share.

A row is a run of 32-bit words, and a set bit is +1. Within a word, column `4 * i + j` is bit
`8 * j + i`. So `(word >> i) & 0x01010101` lines up with four consecutive bytes of a vector, which is
what the SIMD instructions of Cortex-M, NEON and AVX2 all want. Bits past the last column mean nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hdedge import limits
from hdedge.model.stage import INT32_MAX, Array, require, require_array

Words = NDArray[np.uint32]

_ROWS_AT_ONCE = 4096  # bounds the unpacked copy of a tall matrix


def word_count(columns: int) -> int:
    return (columns + 31) // 32


def pack(positive: Array) -> Words:
    """Pack a boolean matrix whose true elements are +1."""
    rows, columns = positive.shape
    words = word_count(columns)
    padded = np.pad(positive, ((0, 0), (0, 32 * words - columns)))
    interleaved = padded.reshape(rows, words, 8, 4).swapaxes(2, 3).reshape(rows, 32 * words)
    return np.ascontiguousarray(np.packbits(interleaved, axis=1, bitorder="little")).view(np.uint32)


def unpack(words: Words, columns: int) -> NDArray[np.int8]:
    """The +1 and -1 that packed rows stand for."""
    rows, count = words.shape
    bits = np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=1, bitorder="little")
    ordered = bits.reshape(rows, count, 4, 8).swapaxes(2, 3).reshape(rows, 32 * count)
    return (ordered[:, :columns].view(np.int8) * 2 - 1).astype(np.int8, copy=False)


def seeded_words(seed: int, counters: Array) -> Words:
    """Random words by position: MurmurHash3's finalizer over a Weyl sequence."""
    mixed = counters.astype(np.uint32) * np.uint32(0x9E3779B9) + np.uint32(seed)
    mixed = (mixed ^ (mixed >> 16)) * np.uint32(0x85EBCA6B)
    mixed = (mixed ^ (mixed >> 13)) * np.uint32(0xC2B2AE35)
    return (mixed ^ (mixed >> 16)).astype(np.uint32, copy=False)


@dataclass(frozen=True, eq=False)
class BitMatrix:
    """Stored as packed words or, when `stored` is None, derived from `seed` at no cost in flash."""

    rows: int
    columns: int
    seed: int = 0
    stored: Words | None = None

    def __post_init__(self) -> None:
        require(self.rows > 0 and self.columns > 0, "a matrix is empty")
        require(0 <= self.seed <= INT32_MAX, "a seed does not fit 31 bits")
        limits.MATRIX_BITS.check(self.rows * 32 * word_count(self.columns))
        if self.stored is not None:
            shape = (self.rows, word_count(self.columns))
            require_array("a matrix", self.stored, shape, 0, 2**32 - 1, np.uint32)

    @classmethod
    def from_signs(cls, weights: Array) -> "BitMatrix":
        """Keep the sign of each weight. Zero counts as positive."""
        return cls(weights.shape[0], weights.shape[1], stored=pack(weights >= 0))

    @cached_property
    def words(self) -> Words:
        if self.stored is not None:
            return self.stored
        counters = np.arange(self.rows * word_count(self.columns), dtype=np.uint32)
        return seeded_words(self.seed, counters).reshape(self.rows, -1)

    def signs(self, rows: slice | Array = slice(None)) -> NDArray[np.int8]:
        return unpack(self.words[rows], self.columns)

    def dots(self, vectors: Array) -> NDArray[np.int64]:
        """Each vector's dot product with each row. The limits keep it below 2**24, where float32 is exact."""
        operand = vectors.astype(np.float32)
        parts = [
            operand @ self.signs(slice(start, start + _ROWS_AT_ONCE)).T.astype(np.float32)
            for start in range(0, self.rows, _ROWS_AT_ONCE)
        ]
        return np.concatenate(parts, axis=1).astype(np.int64)
