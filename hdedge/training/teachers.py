"""Teachers: kernel ridge regressions, quick to fit and far too large for a device."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from hdedge.training.bags import Bags, Rows, inverse_frequencies, places_of
from hdedge.training.hardware import product_format

Teacher = Callable[[Rows], Tensor]
"""Rows to scores that estimate their targets."""

Kernel = Callable[[Any], Tensor]
"""Rows to their similarity with each of the teacher's own."""

TEACHER_ROWS = 13_000
"""A fit is cubic in its rows and its memory is their square, so a teacher sees at most this many."""

TEACHER_ITEMS = 10_000
WIDTH = 1.0
RIDGE = 0.1
SPARSE_RIDGE = 1.0
SQUARE = 1.0
_IMPUTATIONS = 4
_ROWS_AT_ONCE = 256


def can_teach(rows: int, outputs: int) -> bool:
    """A teacher holds a weight for each of its rows and outputs, and is no use beside far more rows."""
    return rows <= 2 * TEACHER_ROWS and min(rows, TEACHER_ROWS) * outputs <= 2**25


def fit_teacher(rows: Rows, targets: Bags, unknown: Bags | None, means: Tensor) -> Teacher:
    count = min(len(rows), TEACHER_ROWS)
    chosen = torch.arange(count, device=rows.device) * len(rows) // count
    own = rows[chosen]
    kernel, ridge = (
        (_cosine_kernel(own), SPARSE_RIDGE) if isinstance(own, Bags) else (_distance_kernel(own), RIDGE)
    )
    gram = torch.empty(count, count, device=rows.device)
    for part in torch.arange(count, device=rows.device).split(_ROWS_AT_ONCE):
        gram[part] = kernel(own[part])
    gram.diagonal().add_(ridge)
    factor = torch.linalg.cholesky(gram.T, out=gram.T)  # in place
    wanted = targets[chosen].dense().sub_(means)
    if unknown is not None:  # an unknown cell takes the teacher's own estimate, which improves each round
        hidden = unknown[chosen].dense() > 0
        wanted[hidden] = 0
        for _ in range(_IMPUTATIONS):
            wanted = torch.where(hidden, wanted - ridge * _solve(factor, wanted), wanted)
    weights = _solve(factor, wanted)
    if isinstance(own, Bags):
        weights = weights.to(product_format(rows.device, _ROWS_AT_ONCE * weights.numel()))
    return lambda batch: kernel(batch).to(weights.dtype) @ weights + means


def _solve(factor: Tensor, wanted: Tensor) -> Tensor:
    """`cholesky_solve`, which would copy the factor."""
    halfway = torch.linalg.solve_triangular(factor, wanted, upper=False)
    return torch.linalg.solve_triangular(factor.T, halfway, upper=True).contiguous()


def _distance_kernel(own: Tensor) -> Kernel:
    """`exp(-distance)` on standardized inputs, which is far less sensitive to its width than a Gaussian."""
    mean, spread = own.float().mean(dim=0), own.float().std(dim=0, correction=0).clamp(min=8)
    spread = spread * ((own - mean) / spread).square().sum(dim=1).mean().clamp(min=1e-3).sqrt() * WIDTH
    points = (own - mean) / spread
    return lambda batch: torch.cdist((batch - mean) / spread, points).neg_().exp_()


def _cosine_kernel(own: Bags) -> Kernel:
    """`k + k * k` on tf-idf cosines: items, and pairs of them."""
    idf = inverse_frequencies(own)

    def unit(batch: Bags) -> Bags:
        weighted = batch.scaled(idf[batch.ids])
        squares = idf.new_zeros(len(batch)).index_add_(0, batch.owners, weighted.values.square())
        return weighted.scaled_rows(squares.rsqrt())

    # The table is items by rows, so it holds only the commonest items.
    common = idf.argsort(stable=True)[:TEACHER_ITEMS]
    places = places_of(common, own.width)
    table = unit(own).renumbered(places, len(common)).transposed.dense()

    def kernel(batch: Bags) -> Tensor:
        cosines = unit(batch).renumbered(places, len(common)) @ table
        return cosines.addcmul_(cosines, cosines, value=SQUARE)

    return kernel
