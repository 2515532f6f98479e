"""The trainable twins of the encoder and centroid stages. Each computes with its quantized weights."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import hardtanh

from hdedge.model.bits import BitMatrix
from hdedge.model.centroids import MAX_SCORE, Centroids
from hdedge.model.encoders import MEAN_MAGNITUDE, Activation, Bundling, Projection
from hdedge.model.inputs import MAX_AMOUNT
from hdedge.model.stage import INT32_MAX, VECTOR_LIMIT, Array, Ints
from hdedge.training.bags import Bags
from hdedge.training.hardware import product, product_format

MAX_GAIN = 255
"""Gains then take one byte each."""

MAX_WEIGHT = 15
"""Binary features then add up in byte lanes."""

INIT = 0.1
GAIN0 = 0.5
HEAD0 = 2.0
DROP = 0.0
BIAS0 = 1.0
CENTRE = 1.0
SOFT = 0.0
STATE = {"done": 0.0}


class _Straight(torch.autograd.Function):
    """A rounding whose gradient is taken to be 1."""

    @staticmethod
    def forward(context: Any, values: Tensor, rounding: Any) -> Tensor:
        return rounding(values)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient, None


def rounded(values: Tensor) -> Tensor:
    return _Straight.apply(values, torch.round)


def _sign(latent):
    if SOFT < 0:
        return latent * 5
    left = 1 - STATE["done"] / 0.8
    if SOFT and left > 0.01 and latent.dtype != torch.int8:
        return (latent / (SOFT * left * latent[:256].abs().mean())).clamp_(-1, 1)
    return latent.sign()


def signs(values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    return _Straight.apply(values, lambda latent: _sign(latent.to(dtype)))


def latent_signs(rows: int, columns: int) -> nn.Parameter:
    """Real weights of which only the signs count. Their size is how settled each sign is."""
    return nn.Parameter(torch.empty(rows, columns).uniform_(-INIT, INIT))


def to_numpy(values: Tensor) -> Array:
    return values.detach().cpu().numpy()


def to_ints(values: Tensor, low: int, high: int) -> Ints:
    return to_numpy(values.double().round().clamp(low, high)).astype(np.int32)


class Quantizer(nn.Module):
    """Sums of about unit size to a query within +-1, in steps of `1 / limit`."""

    def __init__(self, dim: int, bits: int) -> None:
        super().__init__()
        self.bits, self.limit = bits, max(1, 2 ** (bits - 1) - 1)
        self.bias = nn.Parameter(BIAS0 / GAIN0 * (1 - 2 * (torch.arange(dim) % 2.0)))
        self.log_gain = nn.Parameter(torch.full((dim,), float(np.log(GAIN0))))

    def forward(self, sums: Tensor) -> Tensor:
        query = hardtanh((sums + self.bias) * self.log_gain.exp())
        if self.bits < 7:
            query = signs(query) if self.bits == 1 else rounded(query * self.limit) / self.limit
        return nn.functional.dropout(query, DROP) if DROP else query

    def activation(self, unit: float, offset: Tensor | float, largest_sum: int) -> Activation:
        """For integer sums that are `unit * sums + offset`."""
        bias = to_ints(unit * self.bias - offset, -largest_sum, largest_sum)
        if self.bits == 1:
            return Activation(1, 0, bias, np.ones_like(bias))
        gain = self.log_gain.detach().exp() * self.limit / unit
        room = min(MAX_GAIN, INT32_MAX // (4 * largest_sum))
        shift = int(np.clip(np.floor(np.log2(room / gain.max().item())), 0, 29))
        return Activation(self.bits, shift, bias, to_ints(gain * 2**shift, 1, room))


class ProjectionLayer(nn.Module):
    mean: Tensor
    kept: Tensor

    def __init__(self, kept: Tensor, mean: Tensor, spread: Tensor, dim: int, bits: int) -> None:
        super().__init__()
        self.register_buffer("kept", kept)
        self.register_buffer("mean", mean[kept])
        self.unit = max(spread[kept].norm().item(), 1.0)
        self.latent = latent_signs(dim, len(kept))
        self.quantizer = Quantizer(dim, bits)

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows if rows.shape[1] == len(self.kept) else rows.index_select(1, self.kept)
        return self.quantizer(product(rows - self.mean, signs(self.latent).T) / self.unit)

    def stage(self) -> Projection:
        offset = torch.where(self.latent >= 0, 1.0, -1.0) @ self.mean
        activation = self.quantizer.activation(self.unit, offset, VECTOR_LIMIT * len(self.kept))
        return Projection(BitMatrix.from_signs(to_numpy(self.latent)), activation)


class _Bundle(torch.autograd.Function):
    """`rows @ (weights * signs(latent))`. Its gradient is another such product, by the transposed rows."""

    @staticmethod
    def forward(context: Any, latent: Tensor, weights: Tensor, rows: Bags) -> Tensor:
        context.rows, context.signs, context.weights = rows, _sign(latent), weights
        return rows.scaled(weights[rows.ids]) @ context.signs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        by_item = context.rows.transposed @ gradient.contiguous()
        # Adam ignores a gradient's scale, so the latent one need not be multiplied by the weights.
        return by_item, context.signs.mul_(by_item).sum(dim=1), None


class BundlingLayer(nn.Module):
    """Learns each item's hypervector and its integer weight, which starts from the idf."""

    places: Tensor

    def __init__(self, places: Tensor, idf: Tensor, top_level: int, dim: int, bits: int) -> None:
        super().__init__()
        self.register_buffer("places", places)
        self.max_weight = min(MAX_WEIGHT, MAX_AMOUNT // top_level)
        self.latent = latent_signs(len(idf), dim)
        self.log_weight = nn.Parameter((idf / idf.max() * self.max_weight / 2).log())
        self.quantizer = Quantizer(dim, bits)

    def start_from(self, hypervectors: Array) -> None:
        """Items whose row is not all zero take its signs."""
        start = torch.from_numpy(hypervectors).to(self.latent)
        self.latent.data = torch.where(start != 0, self.latent.abs() * start.sign(), self.latent).detach()

    def weights(self) -> Tensor:
        return rounded(self.log_weight.exp().clamp(max=self.max_weight))

    def forward(self, rows: Bags) -> Tensor:
        if rows.width != len(self.latent):
            rows = rows.renumbered(self.places, len(self.latent))
        sums = _Bundle.apply(self.latent, self.weights(), rows)
        return self.quantizer(sums / sums.abs().mean(dim=1, keepdim=True).clamp(min=1))

    def stage(self) -> Bundling:
        # The stage rounds its scaled sums down, by half a step on average.
        activation = self.quantizer.activation(MEAN_MAGNITUDE, -0.5, MEAN_MAGNITUDE * self.latent.shape[1])
        return Bundling(BitMatrix.from_signs(to_numpy(self.latent)), activation)


class CentroidLayer(nn.Module):
    """With a `seed`, the centroids are fixed and only their gains and biases learn."""

    def __init__(self, dim: int, resting: Tensor, seed: int | None) -> None:
        super().__init__()
        self.seeded = None if seed is None else BitMatrix(len(resting), dim, seed)
        if self.seeded is None:
            self.latent = latent_signs(len(resting), dim)
        else:
            self.register_buffer("latent", torch.from_numpy(self.seeded.signs()), persistent=False)
        self.log_gain = nn.Parameter(torch.full_like(resting, float(np.log(HEAD0 / dim**0.5))))
        self.bias = nn.Parameter(resting.clone())
        self.register_buffer("centre", torch.zeros(dim))
        self.started = False

    def forward(self, query: Tensor, outputs: Tensor | None) -> Tensor:
        latent, log_gain, bias = self.latent, self.log_gain, self.bias
        if outputs is not None:
            latent, log_gain, bias = (part.index_select(0, outputs) for part in (latent, log_gain, bias))
        dtype = product_format(query.device, len(query) * latent.numel())
        if CENTRE:
            self.centre.lerp_(query.detach().mean(0), 0.05 if self.started else 1.0)
            self.started = True
            query = query - self.centre
        return torch.addcmul(bias, query.to(dtype) @ signs(latent, dtype).T, log_gain.exp())

    def stage(self, query_unit: float) -> tuple[Centroids, float]:
        """The stage for integer queries of `query_unit * query`, and the score that an output of 1 becomes."""
        gain, dim = self.log_gain.detach().exp(), self.latent.shape[1]
        room = min(MAX_GAIN, MAX_SCORE // (2 * VECTOR_LIMIT * dim))
        scale = room / gain.max().item()
        matrix = self.seeded or BitMatrix.from_signs(to_numpy(self.latent))
        bias = to_ints(
            (self.bias - gain * (self.latent.float().sign() @ self.centre)) * scale * query_unit,
            -MAX_SCORE // 2,
            MAX_SCORE // 2,
        )
        return Centroids(matrix, to_ints(gain * scale, 0, room), bias), scale * query_unit
