"""How well an object matches a residual, and when that is too good to be chance."""

import numpy as np

from hdedge.model.factor.codebook import Codebook
from hdedge.model.stage import Array

SCALE = 16
"""Keeps a match's fraction when it is rounded down."""

DOUBT = 18
"""Noise passes a test that asks for this much more squared z-score about once in e**9 times."""


def energy(vector: Array) -> int:
    return int(vector @ vector)


def dot_products(rows: Array, vector: Array) -> Array:
    """They stay below 2**24, where float32 is exact, and much the faster."""
    return (rows.astype(np.float32) @ vector.astype(np.float32)).astype(np.int64)


def match(dots: Array, weights: Array) -> Array:
    """The residual's energy along a hypervector that has `weights` non-zeros, times `SCALE`."""
    return SCALE * np.maximum(dots, 0) ** 2 // np.maximum(weights, 1)


def match_of(book: Codebook, residual: Array, nodes: Array) -> int:
    vector = book.bind(nodes)
    return int(match(residual @ vector, vector @ vector))


def stands_out(score: int, residual: Array, z_squared: int) -> bool:
    """Whether a match is `z_squared` times what noise gives on average. An exact one always is."""
    return score * residual.size >= SCALE * energy(residual) * min(z_squared, residual.size)


def is_unlikely(book: Codebook, residual: Array, nodes: Array, score: int) -> bool:
    """Whether a match beats the best that noise gives to any choice of leaves for the decided classes."""
    return stands_out(score, residual, DOUBT + int(book.chance[nodes >= book.n_classes].sum()))
