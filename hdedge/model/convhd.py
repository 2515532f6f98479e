"""The ConvHD block: a query bound to a small convolutional network's view of it, `g(h) * h`."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hdedge import limits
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

SIGNAL_LIMIT = 127


@dataclass(frozen=True, eq=False)
class Convolution:
    """One int8 layer. It keeps the signal's length: tap `(taps - 1) // 2` is the centre, and padding is 0.

    A channel's output is `clip(round_shift((sum + bias) * multiplier, shift), -127, 127)`, in 64 bits,
    then `table[that + 127]` if there is a table.
    """

    outputs: int
    inputs: int
    taps: int
    weights: NDArray[np.int8]
    bias: Ints
    multiplier: Ints
    shift: Ints
    table: NDArray[np.int8] | None

    def __post_init__(self) -> None:
        limits.CHANNELS.check(max(self.outputs, self.inputs))
        limits.TAPS.check(self.taps)
        shape, channels = (self.outputs, self.inputs, self.taps), (self.outputs,)
        require(min(shape) > 0, "a convolution is empty")
        require_array("convolution.weights", self.weights, shape, -SIGNAL_LIMIT, SIGNAL_LIMIT, np.int8)
        require_array("convolution.bias", self.bias, channels, -(2**30), 2**30)
        require_array("convolution.multiplier", self.multiplier, channels, 2**14, 2**15 - 1)
        require_array("convolution.shift", self.shift, channels, 8, 46)
        if self.table is not None:
            require_array("convolution.table", self.table, (255,), -SIGNAL_LIMIT, SIGNAL_LIMIT, np.int8)
        largest = SIGNAL_LIMIT * np.abs(self.weights).sum(axis=(1, 2), dtype=np.int64) + np.abs(self.bias)
        require(largest.max() <= INT32_MAX, "a convolution can overflow 32 bits")

    def apply(self, signal: Array, dilation: int) -> Array:
        """One row's channels by positions, to the same for this layer's outputs."""
        before = (self.taps - 1) // 2
        padding = (before * dilation, (self.taps - 1 - before) * dilation)
        padded = np.pad(signal.astype(np.float64), ((0, 0), padding))
        windows = sliding_window_view(padded, sum(padding) + 1, axis=1)[:, :, ::dilation]
        sums = np.tensordot(self.weights.astype(np.float64), windows, ((1, 2), (0, 2))).astype(np.int64)
        scaled = round_shift((sums + self.bias[:, None]) * self.multiplier[:, None], self.shift[:, None])
        clipped = np.clip(scaled, -SIGNAL_LIMIT, SIGNAL_LIMIT)
        return clipped if self.table is None else self.table[clipped + SIGNAL_LIMIT]


@dataclass(frozen=True, eq=False)
class ConvBlock(Stage):
    """`clip(round_shift(g(h) * h, shift), -63, 63)`; `g` is the layers, from one channel back to one."""

    kind = "convhd"

    dim: int
    dilation: int
    shift: int
    layers: tuple[Convolution, ...]

    def __post_init__(self) -> None:
        require(1 <= self.dilation <= min(self.dim, 255), "convhd.dilation is out of range")
        require(0 <= self.shift <= 14, "convhd.shift leaves the range 0 to 14")
        require(1 <= len(self.layers) <= 8, "a block has 1 to 8 layers")
        inputs, outputs = [one.inputs for one in self.layers], [one.outputs for one in self.layers]
        require([*inputs, 1] == [1, *outputs], "a block's channels do not chain from 1 to 1")

    @property
    def takes(self) -> Port:
        return Port("vector", self.dim)

    @property
    def gives(self) -> Port:
        return self.takes

    @property
    def products(self) -> int:
        phase = self.dim // self.dilation
        return sum(self.dim * one.outputs * one.inputs * min(one.taps, phase) for one in self.layers)

    def apply(self, rows: Array) -> Array:
        gates = np.empty(rows.shape, np.int64)
        for index, query in enumerate(rows):
            signal = query[None]
            for layer in self.layers:
                signal = layer.apply(signal, self.dilation)
            gates[index] = signal[0]
        return np.clip(round_shift(gates * rows, self.shift), -VECTOR_LIMIT, VECTOR_LIMIT).astype(np.int8)
