"""The trainable twin of the ConvHD block.

With one dilation in all its layers, a block is `dilation` independent signals, its phases. They are
short beside the kernel, so a layer is one product with a Toeplitz matrix or, when that would be
large, a product of spectra.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor, nn
from torch.nn.functional import hardtanh, pad

from hdedge.model.convhd import SIGNAL_LIMIT, ConvBlock, Convolution
from hdedge.model.stage import VECTOR_LIMIT
from hdedge.training.hardware import product
from hdedge.training.layers import rounded, to_ints, to_numpy
from hdedge.training.options import Options

TANH_UNIT = 32
"""The integer that stands for 1 at a tanh table's input, which so spans +-4."""

GATE_UNIT = 64
"""The same for `g(h)`, which spans +-2."""

_LARGEST_TOEPLITZ = 2**20


@dataclass(frozen=True)
class BlockShape:
    channels: int
    taps: int
    dilation: int

    @property
    def widths(self) -> list[tuple[int, int]]:
        """Each layer's inputs and outputs."""
        return list(pairwise([1, self.channels, self.channels // 2, 1]))

    def as_asked(self, options: Options, default_count: int) -> tuple["BlockShape", ...]:
        """Blocks of this shape, but for what the options set."""
        sizes = {name: getattr(options, name) or size for name, size in vars(self).items()}
        return (BlockShape(**sizes),) * (default_count if options.blocks is None else options.blocks)


def convolve(signal: Tensor, weights: Tensor) -> Tensor:
    """`conv1d` with the stage's padding and no dilation, on signals by channels by positions."""
    (outputs, inputs, taps), length = weights.shape, signal.shape[2]
    centre = (taps - 1) // 2
    if outputs * inputs * length**2 <= _LARGEST_TOEPLITZ:
        # Offsets from 1 - length to length - 1; negative padding cuts the taps that meet only zeros.
        reach = pad(weights, (length - 1 - centre, length - taps + centre))
        toeplitz = reach.unfold(2, length, 1).flip(2).permute(1, 3, 0, 2).reshape(inputs * length, -1)
        return product(signal.flatten(1), toeplitz).view(-1, outputs, length)
    size = next_fast_len(max(length + taps - 1 - centre, taps), real=True)
    kernel = torch.fft.rfft(pad(weights, (0, size - taps)).roll(-centre, 2)).conj().permute(2, 1, 0)
    spectra = torch.fft.rfft(signal, size).permute(2, 0, 1).contiguous() @ kernel.contiguous()
    return torch.fft.irfft(spectra.permute(1, 2, 0), size)[..., :length]


class ConvLayer(nn.Module):
    """The weights are kept at unit size, so that one learning rate suits layers of any width."""

    def __init__(self, inputs: int, outputs: int, taps: int, is_last: bool) -> None:
        super().__init__()
        self.is_last = is_last
        # A block starts as the identity, halved so that the clip leaves its gate room to grow.
        self.scale = (0.1 if is_last else 1) / (inputs * taps) ** 0.5
        self.weights = nn.Parameter(torch.empty(outputs, inputs, taps).uniform_(-1, 1))
        self.bias = nn.Parameter(torch.full((outputs,), 0.5 * is_last))
        self.unit = GATE_UNIT if is_last else TANH_UNIT

    def steps(self) -> Tensor:
        return self.weights.detach().abs().amax(dim=(1, 2), keepdim=True).clamp(min=1e-3) / SIGNAL_LIMIT

    def forward(self, signal: Tensor, quantized: bool) -> Tensor:
        snap = rounded if quantized else torch.positive
        steps = self.steps()
        sums = convolve(signal, snap(self.weights / steps) * (steps * self.scale * self.unit))
        levels = (
            snap(hardtanh(sums + self.bias[:, None] * self.unit, -SIGNAL_LIMIT, SIGNAL_LIMIT)) / self.unit
        )
        return levels if self.is_last else snap(levels.tanh() * SIGNAL_LIMIT) / SIGNAL_LIMIT

    def convolution(self, signal_unit: float) -> Convolution:
        steps, (outputs, inputs, taps) = self.steps(), self.weights.shape
        sum_step = steps.flatten().double() * self.scale / signal_unit
        fraction, exponent = np.frexp(to_numpy(sum_step * self.unit))
        tanh = np.rint(SIGNAL_LIMIT * np.tanh(np.arange(-SIGNAL_LIMIT, SIGNAL_LIMIT + 1) / TANH_UNIT))
        return Convolution(
            outputs,
            inputs,
            taps,
            weights=to_ints(self.weights / steps, -SIGNAL_LIMIT, SIGNAL_LIMIT).astype(np.int8),
            bias=to_ints(self.bias / sum_step, -(2**29), 2**29),
            multiplier=(fraction * 2**15).astype(np.int32),
            shift=np.clip(15 - exponent, 8, 46).astype(np.int32),
            table=None if self.is_last else tanh.astype(np.int8),
        )


class BlockLayer(nn.Module):
    """Takes queries whose integer form is `unit * query`, and gives them at `self.output_unit`."""

    def __init__(self, dim: int, shape: BlockShape, unit: float) -> None:
        super().__init__()
        self.dim, self.dilation, self.unit = dim, min(shape.dilation, dim), unit
        self.layers = nn.ModuleList(
            ConvLayer(*widths, shape.taps, index == 2) for index, widths in enumerate(shape.widths)
        )
        self.shift = int(np.ceil(np.log2(GATE_UNIT * unit / VECTOR_LIMIT) - 1e-9))
        self.output_unit = GATE_UNIT * unit / 2**self.shift
        self.quantized = True

    def forward(self, query: Tensor) -> Tensor:
        spare = -self.dim % self.dilation
        signal, inside = (self._phases(pad(rows, (0, spare))) for rows in (query, torch.ones_like(query)))
        for layer in self.layers:
            signal = layer(signal, self.quantized)
            signal = signal * inside if spare else signal
        gate = signal.reshape(len(query), self.dilation, -1).transpose(1, 2).flatten(1)[:, : self.dim]
        bound = hardtanh(gate * query * self.output_unit, -VECTOR_LIMIT, VECTOR_LIMIT)
        return (rounded(bound) if self.quantized else bound) / self.output_unit

    def _phases(self, rows: Tensor) -> Tensor:
        return (
            rows.view(len(rows), -1, self.dilation).transpose(1, 2).reshape(len(rows) * self.dilation, 1, -1)
        )

    def stage(self) -> ConvBlock:
        first, *later = (layer for layer in self.layers if isinstance(layer, ConvLayer))
        layers = (first.convolution(self.unit), *(layer.convolution(SIGNAL_LIMIT) for layer in later))
        return ConvBlock(self.dim, self.dilation, self.shift, layers)
