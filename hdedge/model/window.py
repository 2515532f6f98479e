"""The window stage: a run of sensor samples to a vector of statistics, correlations and band levels.

Each channel is quantized to 16 bits and summarized. It is then centred and divided by its mean deviation,
which leaves its *shape* in 8 bits: the same for a gentle gait as for a heavy one, and small enough for
every later sum to fit 32 bits.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from hdedge import limits
from hdedge.model.encoders import Activation
from hdedge.model.inputs import MAX_SHIFT, MAX_ZERO
from hdedge.model.schema import Schema
from hdedge.model.stage import INT32_MAX, Array, Ints, Port, Stage, require, require_array, round_shift

SAMPLE_LIMIT = 2**15
"""A sample is `trunc(value * 2**shift) - zero + SAMPLE_LIMIT`, clipped to 16 unsigned bits."""

SHAPE_UNIT, SHAPE_REACH, SHAPE_SHIFT = 25, 5, 23
"""A shape has 25 steps to the mean deviation, and is clipped at 5 of those. Its scale has 23 more bits."""

LARGEST_VALUE = 2 * SAMPLE_LIMIT - 1
_SAMPLES_AT_ONCE = 2**20


class Statistic(IntEnum):
    """Of the channel `first`. `a` is its shape, and `b` the shape of `second`."""

    MEAN = 0
    LOW = 1
    HIGH = 2
    SPREAD = 3  # the logarithm of the mean deviation
    SKEW = 4  # mean of a * |a|
    CORRELATION = 5  # mean of a[t + span] * b[t]
    LEAD = 6  # that, less the mean of b[t + span] * a[t]: which channel moves first
    BAND = 7  # the logarithm of the size of a's Haar coefficients, between blocks of `span` samples


@dataclass(frozen=True, eq=False)
class Windows:
    """Rows by length by channels, without a copy of each sample for each window that holds it."""

    samples: Array
    starts: Array
    length: int

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self), self.length, self.samples.shape[1]

    def __getitem__(self, rows: slice | Array) -> "Windows":
        return Windows(self.samples, self.starts[rows], self.length)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.samples[self.starts[:, None] + np.arange(self.length)], dtype)

    @classmethod
    def of(cls, rows: "Windows | Array") -> "Windows":
        if isinstance(rows, Windows):
            return rows
        count, length, channels = rows.shape
        return cls(rows.reshape(-1, channels), np.arange(count) * length, length)


@dataclass(frozen=True, eq=False)
class Window(Stage):
    """Channel `c` reads column `source[c]` of a sample. Each input is one statistic, then the activation."""

    kind = "window"

    n_features: int
    length: int
    hop: int
    source: Ints
    shift: Ints
    zero: Ints
    statistic: Ints
    first: Ints
    second: Ints
    span: Ints
    activation: Activation

    def __post_init__(self) -> None:
        channels, inputs = (self.source.size,), (self.statistic.size,)
        limits.WINDOW_SAMPLES.check(self.length)
        limits.WINDOW_CHANNELS.check(max(self.n_features, self.source.size))
        require(self.length > 1 and 0 < self.hop <= INT32_MAX, "a window needs 2 samples and a hop")
        require(self.statistic.size > 0, "the window has no input")
        require_array("window.source", self.source, channels, 0, self.n_features - 1)
        require_array("window.shift", self.shift, channels, -MAX_SHIFT, MAX_SHIFT)
        require_array("window.zero", self.zero, channels, -MAX_ZERO, MAX_ZERO)
        require_array("window.statistic", self.statistic, inputs, min(Statistic), max(Statistic))
        require_array("window.first", self.first, inputs, 0, self.source.size - 1)
        require_array("window.second", self.second, inputs, 0, self.source.size - 1)
        require_array("window.span", self.span, inputs, 0, self.length // 2)
        require(self.span[self.statistic == Statistic.BAND].all(), "a band has no width")
        self.activation.check(self.statistic.size, LARGEST_VALUE)

    @property
    def takes(self) -> Port:
        return Port("windows", self.n_features)

    @property
    def gives(self) -> Port:
        return Port("vector", self.statistic.size)

    @property
    def products(self) -> int:
        return self.length * (10 * self.source.size + 2 * self.statistic.size)

    @property
    def mean_shift(self) -> int:
        """A mean of products is their sum shifted by this, which needs no division."""
        return self.length.bit_length() - 1

    @property
    def inputs(self) -> list[tuple[Statistic, int, int, int]]:
        """Each one's statistic, first, second and span."""
        columns = np.stack([self.statistic, self.first, self.second, self.span], axis=1).tolist()
        return [(Statistic(code), first, second, span) for code, first, second, span in columns]

    def apply(self, rows: Windows | Array) -> Array:
        return self.activation.apply(self.values(rows))

    def values(self, rows: Windows | Array) -> Array:
        """The statistics before the activation, within +-`LARGEST_VALUE`."""
        values = np.empty((len(rows), self.statistic.size), np.int32)
        step = max(1, _SAMPLES_AT_ONCE // (self.length * self.n_features))
        for start in range(0, len(rows), step):
            summaries, shapes = _summarize(self.quantize(np.asarray(rows[start : start + step])))
            for index, (statistic, first, second, span) in enumerate(self.inputs):
                values[start : start + step, index] = (
                    summaries[statistic][first]
                    if statistic <= Statistic.SPREAD
                    else self._measure(statistic, shapes[first], shapes[second], span)
                )
        return values

    def quantize(self, rows: Array) -> Array:
        """Floats or integer counts to channels by rows by length. NaN counts as its channel's zero."""
        with np.errstate(invalid="ignore"):
            steps = np.trunc(np.ldexp(rows[..., self.source].astype(np.float64), self.shift)) - self.zero
        steps = np.nan_to_num(np.clip(steps, -SAMPLE_LIMIT, SAMPLE_LIMIT - 1), copy=False) + SAMPLE_LIMIT
        return np.ascontiguousarray(steps.transpose(2, 0, 1), np.int32)

    def _measure(self, statistic: Statistic, a: Array, b: Array, span: int) -> Array:
        if statistic == Statistic.BAND:
            blocks = a[:, : self.length // span * span].reshape(len(a), -1, span).sum(axis=2)
            return _logarithm(np.abs(np.diff(blocks)).sum(axis=1))
        total = _lagged(
            a, np.abs(a) if statistic == Statistic.SKEW else b, span * (statistic > Statistic.SKEW)
        )
        return (total - _lagged(b, a, span) if statistic == Statistic.LEAD else total) >> self.mean_shift


def describe_window(stage: Stage, schema: Schema) -> dict[str, Any]:
    """For `inspect`: how samples are cut, and the statistics that are kept of each column."""
    if not isinstance(stage, Window):
        return {}
    names = [schema.columns[at].name if schema.columns else str(at) for at in stage.source.tolist()]
    statistics: dict[str, list[str]] = {name: [] for name in names}
    for statistic, first, second, span in stage.inputs:
        words = [
            statistic.name.lower(),
            *[str(span)] * (span > 0),
            *["with", names[second]] * (first != second),
        ]
        statistics[names[first]].append(" ".join(words))
    groups = list(schema.group_columns)
    return {"window": stage.length, "hop": stage.hop, "groups": groups, "statistics": statistics}


def _logarithm(values: Array) -> Array:
    """About `256 * log2(2 * (values + 1))`: exact at powers of two, and straight between them."""
    mantissa, exponent = np.frexp(values + 1.0)
    return 256 * (exponent - 1) + (512 * mantissa).astype(np.int32)


def _summarize(lines: Array) -> tuple[tuple[Array, ...], Array]:
    """The first four statistics of each channel, and its shape."""
    length = lines.shape[-1]
    mean = (lines.sum(axis=-1) // length).astype(np.int32)
    deviations = lines - mean[..., None]
    total = np.abs(deviations).sum(axis=-1)
    unit = (total // length + 1).astype(np.int32)[..., None]
    clipped = np.clip(deviations, -SHAPE_REACH * unit, SHAPE_REACH * unit)
    shapes = round_shift(clipped * ((SHAPE_UNIT << SHAPE_SHIFT) // unit), SHAPE_SHIFT).astype(np.int32)
    return (mean, lines.min(axis=-1), lines.max(axis=-1), _logarithm(total)), shapes


def _lagged(a: Array, b: Array, span: int) -> Array:
    return np.einsum("rt,rt->r", a[:, span:], b[:, : b.shape[1] - span])
