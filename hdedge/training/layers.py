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
from hdedge.model.stage import VECTOR_LIMIT, Array, Ints
from hdedge.training.bags import Bags
from hdedge.training.hardware import averaged, product, product_format
from hdedge.training.lessons import Lesson

MAX_GAIN = 255
"""Gains then take one byte each."""

MAX_WEIGHT = 15
"""Binary features then add up in byte lanes."""

_FIRST_LATENT, _FIRST_QUERY_GAIN, _FIRST_SCORE_GAIN = 0.1, 0.5, 3.0
_CENTRE_RATE = 0.05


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


def signs(values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    return _Straight.apply(values, lambda latent: latent.to(dtype).sign())


def latent_signs(rows: int, columns: int) -> nn.Parameter:
    """Real weights of which only the signs count. Their size is how settled each sign is."""
    return nn.Parameter(torch.empty(rows, columns).uniform_(-_FIRST_LATENT, _FIRST_LATENT))


def to_numpy(values: Tensor) -> Array:
    return values.detach().cpu().numpy()


def to_ints(values: Tensor, low: int, high: int) -> Ints:
    return to_numpy(values.double().round().clamp(low, high)).astype(np.int32)


class Quantizer(nn.Module):
    """Sums of about unit size to a query within +-1, in steps of `1 / limit`."""

    def __init__(self, dim: int, bits: int) -> None:
        super().__init__()
        self.bits, self.limit = bits, max(1, 2 ** (bits - 1) - 1)
        # Each dimension starts on one corner of its clip, as a rectifier. Centred ones stay nearly linear.
        self.bias = nn.Parameter((1 - 2 * (torch.arange(dim) % 2.0)) / _FIRST_QUERY_GAIN)
        self.log_gain = nn.Parameter(torch.full((dim,), float(np.log(_FIRST_QUERY_GAIN))))

    def forward(self, sums: Tensor) -> Tensor:
        query = hardtanh((sums + self.bias) * self.log_gain.exp())
        if self.bits < 7:
            query = signs(query) if self.bits == 1 else rounded(query * self.limit) / self.limit
        return query

    def activation(self, unit: float, offset: Tensor | float, largest_sum: int) -> Activation:
        """For integer sums that are `unit * sums + offset`."""
        bias = to_ints(unit * self.bias - offset, -(2**24), 2**24)
        if self.bits == 1:
            return Activation(1, 0, bias, np.ones_like(bias))
        gain = self.log_gain.detach().exp() * self.limit / unit
        room = min(MAX_GAIN, 2**30 // (largest_sum + int(np.abs(bias).max())))
        shift = int(np.clip(np.floor(np.log2(room / gain.max().item())), 0, 29))
        return Activation(self.bits, shift, bias, to_ints(gain * 2**shift, 1, room))


class ProjectionLayer(nn.Module):
    mean: Tensor
    kept: Tensor

    def __init__(self, kept: Tensor, mean: Tensor, spread: Tensor, dim: int, bits: int) -> None:
        super().__init__()
        self.register_buffer("kept", kept)
        self.register_buffer("mean", mean[kept])
        self.reads_all = kept.tolist() == list(range(len(mean)))
        self.unit = max(spread[kept].norm().item(), 1.0)
        self.latent = latent_signs(dim, len(kept))
        self.quantizer = Quantizer(dim, bits)

    def forward(self, rows: Tensor) -> Tensor:
        rows = rows if self.reads_all else rows.index_select(1, self.kept)
        return self.quantizer(product(rows - self.mean, signs(self.latent).T) / self.unit)

    def stage(self) -> Projection:
        offset = torch.where(self.latent >= 0, 1.0, -1.0) @ self.mean
        activation = self.quantizer.activation(self.unit, offset, VECTOR_LIMIT * len(self.kept))
        return Projection(BitMatrix.from_signs(to_numpy(self.latent)), activation)


class _Bundle(torch.autograd.Function):
    """`rows @ (weights * signs(latent))`. Its gradient is another such product, by the transposed rows."""

    @staticmethod
    def forward(context: Any, latent: Tensor, weights: Tensor, rows: Bags) -> Tensor:
        context.rows, context.signs, context.weights = rows, latent.sign(), weights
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
    """With a `seed`, the centroids are fixed and only their gains and biases learn.

    Queries lose their running mean, which the stage's bias takes over. Otherwise that mean would make
    up most of every centroid's gradient.
    """

    centre: Tensor
    batches: Tensor

    def __init__(self, dim: int, resting: Tensor, seed: int | None) -> None:
        super().__init__()
        self.seeded = None if seed is None else BitMatrix(len(resting), dim, seed)
        if self.seeded is None:
            self.latent = latent_signs(len(resting), dim)
        else:
            self.register_buffer("latent", torch.from_numpy(self.seeded.signs()), persistent=False)
        self.log_gain = nn.Parameter(torch.full_like(resting, float(np.log(_FIRST_SCORE_GAIN / dim**0.5))))
        self.bias = nn.Parameter(resting.clone())
        self.register_buffer("centre", torch.zeros(dim))
        self.register_buffer("batches", torch.zeros(()))

    def forward(self, query: Tensor, lesson: Lesson) -> Tensor:
        outputs, parts = lesson.outputs, (self.latent, self.log_gain, self.bias)
        latent, log_gain, bias = (
            part if outputs is None else part.index_select(0, outputs) for part in parts
        )
        dtype = product_format(query.device, len(query) * latent.numel())
        if self.training:
            self.batches += 1
            self.centre.lerp_(
                averaged(query.detach().mean(dim=0)), (1 / self.batches).clamp(min=_CENTRE_RATE)
            )
        query = lesson.dropout(query - self.centre)
        return torch.addcmul(bias, query.to(dtype) @ signs(latent, dtype).T, log_gain.exp())

    def stage(self, query_unit: float) -> tuple[Centroids, float]:
        """The stage for integer queries of `query_unit * query`, and its score for an output of 1."""
        gain, dim = self.log_gain.detach().exp(), self.latent.shape[1]
        room = min(MAX_GAIN, MAX_SCORE // (2 * VECTOR_LIMIT * dim))
        scale = room / gain.max().item()
        matrix = self.seeded or BitMatrix.from_signs(to_numpy(self.latent))
        offset = torch.cat([part.float().sign() @ self.centre for part in self.latent.detach().split(4096)])
        bias = to_ints((self.bias - gain * offset) * scale * query_unit, -MAX_SCORE // 2, MAX_SCORE // 2)
        return Centroids(matrix, to_ints(gain * scale, 0, room), bias), scale * query_unit
