"""Teachers: ridge regressions, quick to fit and far too large for a device.

A kernel teaches vectors and small vocabularies, where inputs matter in combination. Over a large
vocabulary a linear teacher is as good, and costs much less.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from hdedge.model.stage import Array
from hdedge.training.bags import Bags, Rows, inverse_frequencies, places_of
from hdedge.training.hardware import product_format

KERNEL_ROWS = 13_000
"""A kernel's fit is cubic in its rows and its memory is their square, so it sees at most this many."""

_KERNEL_ITEMS = 2**12
_KERNEL_WEIGHTS, _LINEAR_WEIGHTS, _LINEAR_WORK = 2**25, 2**29, 2**34

_WIDTH = 0.7
_DISTANCE_RIDGE, _COSINE_RIDGE, _LINEAR_RIDGE = 0.1, 2.0, 1.0
_ITERATIONS, _IMPUTATIONS = 8, 4
_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Teacher:
    features: Callable[[Any], Rows]
    weights: list[Tensor]
    """Features by outputs, for each chunk of the outputs."""
    means: list[Tensor]
    is_costly: bool

    def scores(self, rows: Rows, chunks: Sequence[int]) -> Tensor:
        """Estimates of the targets of these chunks, side by side."""
        features = self.features(rows)
        features = features.to(self.weights[0].dtype) if isinstance(features, Tensor) else features
        return torch.cat([features @ self.weights[chunk] + self.means[chunk] for chunk in chunks], dim=1)


def is_linear(items: int) -> bool:
    return items > _KERNEL_ITEMS


def can_teach(rows: Array | csr_array, outputs: int) -> bool:
    """Whether a teacher's time and memory stay in bounds. Beside far more rows, a kernel is no use."""
    count, width = rows.shape
    if isinstance(rows, np.ndarray) or not is_linear(width):
        return count <= 2 * KERNEL_ROWS and min(count, KERNEL_ROWS) * outputs <= _KERNEL_WEIGHTS
    return width * outputs <= _LINEAR_WEIGHTS and rows.nnz * outputs <= _LINEAR_WORK


def fit_teacher(
    rows: Rows, targets: Bags, unknown: Bags | None, means: Tensor, chunks: Sequence[Tensor]
) -> Teacher:
    linear = isinstance(rows, Bags) and is_linear(rows.width)
    count = len(rows) if linear else min(len(rows), KERNEL_ROWS)
    chosen = torch.arange(count, device=rows.device) * len(rows) // count
    own, targets, unknown = rows[chosen], targets[chosen], unknown and unknown[chosen]
    features, solve = _linear(own) if isinstance(own, Bags) and linear else _kernel(own)
    # A vector's kernel is nearly flat, so its weights cancel too finely for a short format.
    dtype = (
        product_format(rows.device, count * targets.width * _AT_ONCE)
        if isinstance(own, Bags)
        else torch.float32
    )

    def weights(outputs: Tensor) -> Tensor:
        places = places_of(outputs, targets.width)
        wanted = targets.renumbered(places, len(outputs)).dense().sub_(means[outputs])
        if unknown is not None:  # an unknown cell takes the teacher's own estimate, which improves each round
            hidden = unknown.renumbered(places, len(outputs)).dense() > 0
            wanted[hidden] = 0
            for _ in range(_IMPUTATIONS):
                wanted = torch.where(hidden, solve(wanted)[1], wanted)
        return solve(wanted)[0].to(dtype)

    tables = [torch.cat([weights(part) for part in chunk.split(_AT_ONCE)], dim=1) for chunk in chunks]
    return Teacher(features, tables, [means[chunk] for chunk in chunks], not linear)


_Regression = tuple[Callable[[Any], Rows], Callable[[Tensor], tuple[Tensor, Tensor]]]
"""Rows to features; and targets to the weights, with their estimates of those targets."""


def _linear(own: Bags) -> _Regression:
    """By conjugate gradients, which need only sparse products."""
    features = _tf_idf(own)
    rows = features(own)
    diagonal = rows.values.new_full((rows.width,), _LINEAR_RIDGE).index_add_(
        0, rows.ids, rows.values.square()
    )[:, None]

    def solve(wanted: Tensor) -> tuple[Tensor, Tensor]:
        residual = rows.transposed @ wanted
        weights, direction, before = torch.zeros_like(residual), torch.zeros_like(residual), 1.0
        for _ in range(_ITERATIONS):
            descent = residual / diagonal
            size = torch.linalg.vecdot(residual, descent, dim=0) + 1e-20
            direction = descent.addcmul_(direction, size / before)
            change = (rows.transposed @ (rows @ direction)).add_(direction, alpha=_LINEAR_RIDGE)
            step, before = size / (torch.linalg.vecdot(direction, change, dim=0) + 1e-10), size
            weights.addcmul_(direction, step)
            residual.addcmul_(change, -step)
        return weights, rows @ weights

    return features, solve


def _kernel(own: Rows) -> _Regression:
    kernel, ridge = (
        (_cosine_kernel(own), _COSINE_RIDGE)
        if isinstance(own, Bags)
        else (_distance_kernel(own), _DISTANCE_RIDGE)
    )
    gram = torch.empty(len(own), len(own), device=own.device)
    for part in torch.arange(len(own), device=own.device).split(2 * _AT_ONCE):
        gram[part] = kernel(own[part])
    gram.diagonal().add_(ridge)
    factor = torch.linalg.cholesky(gram.T, out=gram.T)  # in place

    def solve(wanted: Tensor) -> tuple[Tensor, Tensor]:
        halfway = torch.linalg.solve_triangular(
            factor, wanted, upper=False
        )  # cholesky_solve copies the factor
        weights = torch.linalg.solve_triangular(factor.T, halfway, upper=True)
        return weights, wanted - ridge * weights

    return kernel, solve


def _distance_kernel(own: Tensor) -> Callable[[Any], Tensor]:
    """`exp(-distance)` on standardized inputs, which is far less sensitive to its width than a Gaussian."""
    mean, spread = own.float().mean(dim=0), own.float().std(dim=0, correction=0).clamp(min=8)
    spread = spread * ((own - mean) / spread).square().sum(dim=1).mean().clamp(min=1e-3).sqrt() * _WIDTH
    points = (own - mean) / spread
    return lambda rows: torch.cdist((rows - mean) / spread, points).neg_().exp_()


def _cosine_kernel(own: Bags) -> Callable[[Any], Tensor]:
    """`k + k * k + 0.1` on tf-idf cosines: items, pairs of them, and an intercept."""
    features = _tf_idf(own)
    table = features(own).transposed.dense()

    def kernel(rows: Bags) -> Tensor:
        cosines = features(rows) @ table
        return cosines.addcmul_(cosines, cosines).add_(0.1)

    return kernel


def _tf_idf(own: Bags) -> Callable[[Bags], Bags]:
    idf = inverse_frequencies(own)

    def unit_rows(rows: Bags) -> Bags:
        weighted = rows.scaled(idf[rows.ids])
        squares = idf.new_zeros(len(rows)).index_add_(0, rows.owners, weighted.values.square())
        return weighted.scaled_rows(squares.rsqrt())

    return unit_rows
