"""Encoders: quantized input to a hypervector, the query."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hdedge import limits
from hdedge.model.bits import BitMatrix
from hdedge.model.stage import (
    INT32_MAX,
    VECTOR_LIMIT,
    Array,
    Ints,
    Port,
    Stage,
    require,
    require_array,
    round_shift,
)

MEAN_MAGNITUDE = 64
"""What `Bundling` scales its sums' mean magnitude to."""


@dataclass(frozen=True, eq=False)
class Activation:
    """Sums to a query of `bits` bits a dimension.

    One bit is the sign of `sum + bias`, with zero positive. More bits are
    `clip(round_shift((sum + bias) * gain, shift), -limit, limit)`.
    """

    bits: int
    shift: int
    bias: Ints
    gain: Ints

    @property
    def limit(self) -> int:
        return max(1, 2 ** (self.bits - 1) - 1)

    def check(self, dim: int, largest_sum: int) -> None:
        limits.DIMENSIONS.check(dim)
        require(1 <= self.bits <= 7, "a query has 1 to 7 bits")
        require(0 <= self.shift <= 30, "activation.shift leaves the range 0 to 30")
        require_array("activation.bias", self.bias, (dim,), -(2**24), 2**24)
        require_array("activation.gain", self.gain, (dim,), 1, 2**15 - 1)
        largest = (largest_sum + np.abs(self.bias).astype(np.int64)) * self.gain + 2**self.shift
        require(largest.max() <= INT32_MAX, "the activation can overflow 32 bits")

    def apply(self, sums: Array) -> Array:
        centred = sums + self.bias
        if self.bits == 1:
            return np.where(centred >= 0, np.int8(1), np.int8(-1))
        return np.clip(round_shift(centred * self.gain, self.shift), -self.limit, self.limit).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Projection(Stage):
    """A dense vector times a matrix of dimensions by inputs."""

    kind = "projection"

    matrix: BitMatrix
    activation: Activation

    def __post_init__(self) -> None:
        limits.TABLE_FEATURES.check(self.matrix.columns)
        self.activation.check(self.matrix.rows, VECTOR_LIMIT * self.matrix.columns)

    @property
    def takes(self) -> Port:
        return Port("vector", self.matrix.columns)

    @property
    def gives(self) -> Port:
        return Port("vector", self.matrix.rows)

    @property
    def products(self) -> int:
        return self.matrix.rows * self.matrix.columns

    def apply(self, rows: Array) -> Array:
        return self.activation.apply(self.matrix.dots(rows))


@dataclass(frozen=True, eq=False)
class Bundling(Stage):
    """The weighted sum of the present items' hypervectors, from a matrix of items by dimensions.

    The sums are divided by their mean magnitude, so that long and short documents look alike.
    """

    kind = "bundling"

    matrix: BitMatrix
    activation: Activation

    def __post_init__(self) -> None:
        self.activation.check(self.matrix.columns, MEAN_MAGNITUDE * self.matrix.columns)

    @property
    def takes(self) -> Port:
        return Port("amounts", self.matrix.rows)

    @property
    def gives(self) -> Port:
        return Port("vector", self.matrix.columns)

    @property
    def products(self) -> int:
        return min(self.matrix.rows, 100) * self.matrix.columns  # for a typical document

    def apply(self, rows: csr_array) -> Array:
        present, items = np.unique(rows.indices, return_inverse=True)
        amounts = csr_array((rows.data, items, rows.indptr), shape=(rows.shape[0], present.size))
        sums = (amounts @ self.matrix.signs(present)).astype(np.int64)
        dim = self.matrix.columns
        # One division a row, then multiplications: small cores divide slowly or not at all.
        scale = (dim * MEAN_MAGNITUDE << 24) // np.maximum(np.abs(sums).sum(axis=1, keepdims=True), dim)
        return self.activation.apply((sums * scale) >> 24)
