"""Centroids: a query to one score for each label or label set."""

from dataclasses import dataclass

import numpy as np

from hdedge import limits
from hdedge.model.bits import BitMatrix
from hdedge.model.stage import VECTOR_LIMIT, Array, Ints, Port, Stage, require, require_array

MAX_SCORE = 2**30 - 1


@dataclass(frozen=True, eq=False)
class Centroids(Stage):
    """`dot * gain + bias` for each row of a matrix of centroids by dimensions.

    When `paired`, as in the paper's One-vs-All, score `i` takes row `2 * i`'s dot less row `2 * i + 1`'s.
    """

    kind = "centroids"

    matrix: BitMatrix
    gain: Ints
    bias: Ints
    paired: bool = False

    def __post_init__(self) -> None:
        rows_a_score, shape = 1 + self.paired, (self.gain.size,)
        limits.LABELS.check(self.gain.size)
        limits.DIMENSIONS.check(self.matrix.columns)
        require(self.matrix.rows == rows_a_score * self.gain.size, "centroids and gains differ in number")
        require_array("centroids.gain", self.gain, shape, 0, 2**15 - 1)
        require_array("centroids.bias", self.bias, shape, -MAX_SCORE, MAX_SCORE)
        largest_dot = rows_a_score * VECTOR_LIMIT * self.matrix.columns
        largest = largest_dot * self.gain.astype(np.int64) + np.abs(self.bias)
        require(largest.max() <= MAX_SCORE, "a score can overflow 31 bits")

    @property
    def takes(self) -> Port:
        return Port("vector", self.matrix.columns)

    @property
    def gives(self) -> Port:
        return Port("scores", self.gain.size)

    @property
    def products(self) -> int:
        return self.matrix.rows * self.matrix.columns

    def apply(self, rows: Array) -> Array:
        dots = self.matrix.dots(rows)
        if self.paired:
            dots = dots[:, 0::2] - dots[:, 1::2]
        return (dots * self.gain + self.bias).astype(np.int32)
