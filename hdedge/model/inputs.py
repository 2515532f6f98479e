"""Input stages: raw values to small integers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from hdedge import limits
from hdedge.model.stage import INT32_MAX, VECTOR_LIMIT, Array, Ints, Port, Stage, require, require_array
from hdedge.model.tokenizer import count_words, hash_word

# Within these, float32 computes the quantizer exactly, even where subnormals are flushed to zero.
MIN_SHIFT, MAX_SHIFT = -126, 100
MAX_ZERO = 2**24

FLAG = 32
"""What a matching category, or a value that is missing, puts in the vector."""

MAX_AMOUNT = 255


def quantize(values: Array, shift: Array, zero: Array | int) -> Array:
    """`clip(round_half_even(value * 2**shift) - zero, -63, 63)` as int8, with NaN at 0."""
    with np.errstate(invalid="ignore"):  # a signalling NaN is a missing value like any other
        steps = np.rint(np.ldexp(values.astype(np.float64), shift)) - zero
    return np.nan_to_num(np.clip(steps, -VECTOR_LIMIT, VECTOR_LIMIT)).astype(np.int8)


class Role(IntEnum):
    NUMBER = 0  # the quantized value
    CATEGORY = 1  # FLAG if the value is present and quantizes to 0: `zero` holds the category's code
    MISSING = 2  # FLAG if the value is NaN


@dataclass(frozen=True, eq=False)
class Table(Stage):
    """Dense features to a vector. Input `i` reads feature `source[i]`, so features can repeat or drop out."""

    kind = "table"

    n_features: int
    source: Ints
    role: Ints
    shift: Ints
    zero: Ints

    def __post_init__(self) -> None:
        shape = (self.source.size,)
        limits.TABLE_FEATURES.check(max(self.n_features, self.source.size))
        require(self.source.size > 0, "the table has no input")
        require_array("table.source", self.source, shape, 0, self.n_features - 1)
        require_array("table.role", self.role, shape, min(Role), max(Role))
        require_array("table.shift", self.shift, shape, MIN_SHIFT, MAX_SHIFT)
        require_array("table.zero", self.zero, shape, -MAX_ZERO, MAX_ZERO)

    @property
    def takes(self) -> Port:
        return Port("features", self.n_features)

    @property
    def gives(self) -> Port:
        return Port("vector", self.source.size)

    def apply(self, rows: Array) -> Array:
        values = rows[:, self.source]
        steps, missing = quantize(values, self.shift, self.zero), np.isnan(values)
        flagged = np.where(self.role == Role.MISSING, missing, (steps == 0) & ~missing)
        return np.where(self.role == Role.NUMBER, steps, flagged * np.int8(FLAG))


@dataclass(frozen=True, eq=False)
class Sparse(Stage):
    """Sparse values to tf-idf amounts: `sign(q) * levels[|q|] * weight`, with `q` the quantized value.

    Feature `ids[i]` becomes item `i`, and any other feature is dropped. A `q` past the end of `levels`
    takes the last level.
    """

    kind = "sparse"

    n_features: int
    ids: Ints
    shift: Ints
    weight: Ints
    levels: Ints

    def __post_init__(self) -> None:
        shape = (self.ids.size,)
        limits.SPARSE_FEATURES.check(self.n_features)
        require_array("sparse.ids", self.ids, shape, 0, self.n_features - 1)
        require(self.ids.size > 0 and (np.diff(self.ids) > 0).all(), "sparse.ids do not rise")
        require_array("sparse.shift", self.shift, shape, MIN_SHIFT, MAX_SHIFT)
        require_array("sparse.weight", self.weight, shape, 0, MAX_AMOUNT)
        require_array("sparse.levels", self.levels, (self.levels.size,), 0, MAX_AMOUNT)
        require(2 <= self.levels.size <= VECTOR_LIMIT + 1, "sparse.levels needs 2 to 64 entries")
        require(self.levels[0] == 0, "a stored zero must equal an absent one")
        require(self.levels.max() * self.weight.max() <= MAX_AMOUNT, "an amount can pass 255")

    @property
    def takes(self) -> Port:
        return Port("sparse", self.n_features)

    @property
    def gives(self) -> Port:
        return Port("amounts", self.ids.size)

    def apply(self, rows: csr_array) -> csr_array:
        kept = rows[:, self.ids]
        steps = quantize(kept.data, self.shift[kept.indices], 0)
        level = self.levels[np.minimum(np.abs(steps), self.levels.size - 1)]
        amounts = np.sign(steps) * level * self.weight[kept.indices]
        return csr_array((amounts, kept.indices, kept.indptr), shape=kept.shape)


@dataclass(frozen=True, eq=False)
class Text(Stage):
    """UTF-8 bytes to sparse word counts. The vocabulary is its words' hashes, in rising order."""

    kind = "text"

    prefix: int
    max_words: int
    hashes: Ints
    spellings: str
    """The words behind the hashes, for parity and people: Latin-1, with spaces between. Not on a device."""

    def __post_init__(self) -> None:
        require(1 <= self.prefix <= 255, "text.prefix leaves the range 1 to 255")
        require(self.max_words > 0, "text.max_words is not positive")
        limits.ROW_SLOTS.check(self.max_words)
        require_array("text.hashes", self.hashes, (self.hashes.size,), 0, INT32_MAX)
        require(self.hashes.size > 0 and (np.diff(self.hashes) > 0).all(), "text.hashes do not rise")
        require(self.spellings.count(" ") + 1 == self.hashes.size, "words and hashes differ in number")

    @classmethod
    def from_words(cls, words: Iterable[bytes], prefix: int, max_words: int) -> "Text":
        by_hash = dict(sorted((hash_word(word[:prefix]), word[:prefix]) for word in words))
        spellings = b" ".join(by_hash.values()).decode("latin-1")
        return cls(prefix, max_words, np.array(list(by_hash), np.int32), spellings)

    @property
    def words(self) -> list[bytes]:
        return self.spellings.encode("latin-1", "replace").split(b" ")

    @property
    def takes(self) -> Port:
        return Port("text", 1)

    @property
    def gives(self) -> Port:
        return Port("sparse", self.hashes.size)

    @cached_property
    def vocabulary(self) -> dict[int, int]:
        return {word_hash: index for index, word_hash in enumerate(self.hashes.tolist())}

    def apply(self, rows: Sequence[bytes]) -> csr_array:
        counts = [count_words(text, self.vocabulary, self.prefix, self.max_words) for text in rows]
        ids = np.array([word for row in counts for word in row], np.int32)
        values = np.array([count for row in counts for count in row.values()], np.float32)
        starts = np.cumsum([0, *map(len, counts)])
        return csr_array((values, ids, starts), shape=(len(rows), self.hashes.size))
