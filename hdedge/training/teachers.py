"""Teachers: kernel ridge regressions, quick to fit and far too large for a device."""

from collections.abc import Callable

import torch
from torch import Tensor

from hdedge.metrics import batches
from hdedge.training.bags import Bags, Rows, inverse_frequencies

Teacher = Callable[[Rows], Tensor]
"""Rows to scores that estimate their targets."""

CENTRES = 5000
WIDTH = 1.0
L1 = 0
RIDGE = 0.1
SPARSE_RIDGE = 1.0
_IMPUTATIONS = 4


def fit_teacher(rows: Rows, targets: Bags, unknown: Bags | None, means: Tensor) -> Teacher:
    count = len(rows)
    everything = torch.arange(count, device=rows.device)
    centres = torch.linspace(0, count - 1, min(count, CENTRES), device=rows.device).round().long()
    kernel, ridge = (
        (_cosine_kernel(rows, centres), SPARSE_RIDGE)
        if isinstance(rows, Bags)
        else (_distance_kernel(rows, centres), RIDGE)
    )
    inner = kernel(rows[centres])
    exact = count == len(centres)
    if exact:
        inner.diagonal().add_(ridge)
        factor = torch.linalg.cholesky(inner)
    else:
        inner.diagonal().add_(1e-3)
        whiten = torch.linalg.cholesky(inner)
        normal = ridge * torch.eye(len(centres), device=rows.device)
        for part in batches(count, len(centres)):
            features = torch.linalg.solve_triangular(whiten, kernel(rows[everything[part]]).T, upper=False)
            normal.addmm_(features, features.T)
        factor = whiten @ torch.linalg.cholesky(normal)
    weights = torch.zeros(len(centres), targets.width, device=rows.device)
    for _ in range(1 if unknown is None else _IMPUTATIONS):
        sums = torch.zeros_like(weights)
        for part in batches(count, len(centres)):
            chosen = everything[part]
            similar, wanted = kernel(rows[chosen]), targets[chosen].dense() - means
            if unknown is not None:
                wanted = torch.where(unknown[chosen].dense() > 0, similar @ weights, wanted)
            if exact:
                sums[part] = wanted
            else:
                sums.addmm_(similar.T, wanted)
        weights = torch.cholesky_solve(sums, factor)
    return lambda batch: torch.addmm(means, kernel(batch), weights)


def _distance_kernel(rows: Tensor, centres: Tensor) -> Callable[[Rows], Tensor]:
    sample = rows[centres].float()
    mean, spread = sample.mean(dim=0), sample.std(dim=0, correction=0).clamp(min=8)
    spread = spread * ((sample - mean) / spread).square().sum(dim=1).mean().clamp(min=1e-3).sqrt() * WIDTH
    points = (sample - mean) / spread
    if L1:
        from hdedge.training.hardware import product

        cuts = torch.quantile(sample, (torch.arange(L1) + 0.5) / L1, dim=0)
        code = lambda b: (b.float()[:, None, :] > cuts).flatten(1).float() * 2 - 1
        P = code(sample).T.contiguous()
        scale = 1 / (P.shape[0] - P.mean(1).square().sum()) * 1.4 / WIDTH
        return lambda b: product(code(b), P).sub_(P.shape[0]).mul_(scale).exp_()
    return lambda batch: torch.cdist((batch - mean) / spread, points).neg_().exp_()


def _cosine_kernel(rows: Bags, centres: Tensor) -> Callable[[Rows], Tensor]:
    idf = inverse_frequencies(rows)

    def unit(batch: Bags) -> Bags:
        weighted, owners = batch.scaled(idf[batch.ids]), batch.owners
        squares = idf.new_zeros(len(batch)).index_add_(0, owners, weighted.values.square())
        return weighted.scaled(squares.rsqrt()[owners])

    points = unit(rows[centres]).transposed.dense()

    def kernel(batch: Bags) -> Tensor:
        cosines = unit(batch) @ points
        return cosines.addcmul_(cosines, cosines)

    return kernel
