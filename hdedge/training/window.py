"""Fitting the window stage, and holding windows out without a leak."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from hdedge.data.dataset import Dataset
from hdedge.model.encoders import Activation
from hdedge.model.inputs import MAX_SHIFT, MAX_ZERO
from hdedge.model.stage import Array
from hdedge.model.window import SAMPLE_LIMIT, Statistic, Window, Windows
from hdedge.training.usefulness import rank_inputs

_NEIGHBOURS = 8
"""Channels are compared within this many columns, so the candidates grow in step with the channels."""

_STEPS_A_DEVIATION, _SHIFT, _MOST_GAIN = 16, 12, 2**13
_FITTED_WINDOWS = 2**14
_FEWEST_INPUTS, _MOST_INPUTS = 32, 512
_ENOUGH = 0.96
"""Of all that the candidates explain of the labels, the share that the kept ones must."""


def fit_window(dataset: Dataset, max_inputs: int | None = None) -> Window:
    """The stage with the statistics that pay, or with the best `max_inputs`."""
    some = dataset.take(np.arange(len(dataset))[:: 1 + len(dataset) // _FITTED_WINDOWS])
    assert isinstance(some.features, Windows)
    window = _every_statistic(some.features, dataset.schema.hop)
    values = window.values(some.features)
    activation = _activation(values, some.labels)
    rows = activation.apply(values)
    ranking = rank_inputs(rows, some.labels)
    count = max_inputs or _count_that_pays(rows[:, ranking[:_MOST_INPUTS]], some.labels)
    return keep_inputs(replace(window, activation=activation), np.sort(ranking[:count]))


def keep_inputs(window: Window, kept: Array) -> Window:
    """With only these inputs, and only the channels that they read."""
    channels, places = np.unique([window.first[kept], window.second[kept]], return_inverse=True)
    first, second = places.reshape(2, -1).astype(np.int32)
    activation = window.activation
    return replace(
        window,
        source=window.source[channels],
        shift=window.shift[channels],
        zero=window.zero[channels],
        statistic=window.statistic[kept],
        first=first,
        second=second,
        span=window.span[kept],
        activation=replace(activation, bias=activation.bias[kept], gain=activation.gain[kept]),
    )


def split_by_time(windows: Windows, labels: csr_array, share: float) -> tuple[Array, Array]:
    """The fitting and validation windows, which have no sample in common.

    The last windows of each label validate, because recordings often go through their labels in turn.
    """
    held = np.zeros(len(windows), bool)
    by_label = labels.tocsc()
    unlabelled = np.flatnonzero(np.diff(labels.indptr) == 0)
    for rows in [*np.split(by_label.indices, by_label.indptr[1:-1]), unlabelled]:
        held[rows[rows.size - round(share * rows.size) :]] = True
    starts = windows.starts
    first, end = np.searchsorted(starts[held], [starts - windows.length + 1, starts + windows.length])
    fitting, validation = np.flatnonzero(first == end), np.flatnonzero(held)
    everything = np.arange(len(windows))
    return (fitting, validation) if fitting.size and validation.size else (everything, everything)


def _every_statistic(windows: Windows, hop: int) -> Window:
    """With an activation that is yet to be fitted."""
    _, length, channels = windows.shape
    octaves = [2**n for n in range(max(1, length.bit_length() - 2))]  # up to a quarter of the window
    own = [(statistic, 0) for statistic in Statistic if statistic <= Statistic.CORRELATION]
    own += [(Statistic.CORRELATION, lag) for lag in octaves[::2]]
    own += [(Statistic.BAND, width) for width in octaves]
    shared = [(Statistic.CORRELATION, 0), *((Statistic.LEAD, lag) for lag in octaves[1:-1:2] or [1])]
    pairs = [(a, b) for a, b in combinations(range(channels), 2) if b - a <= _NEIGHBOURS]
    inputs = [(statistic, a, a, span) for a in range(channels) for statistic, span in own]
    inputs += [(statistic, a, b, span) for a, b in pairs for statistic, span in shared]
    quantizers = [(source, *_quantizer(column)) for source, column in enumerate(windows.samples.T)]
    source, shift, zero = np.array(quantizers, np.int32).T
    statistic, first, second, span = np.array(inputs, np.int32).T
    plain = Activation(7, 0, np.zeros_like(span), np.ones_like(span))
    return Window(channels, length, hop, source, shift, zero, statistic, first, second, span, plain)


def _quantizer(samples: Array) -> tuple[int, int]:
    """The shift and zero that leave room for twice the largest swing, unless that is a rare glitch."""
    finite = samples[np.isfinite(samples)].astype(np.float64)
    if finite.size == 0:
        return 0, 0
    centre = np.median(finite)
    usual, largest = np.quantile(np.abs(finite - centre), [0.999, 1])
    reach = min(2 * largest, 8 * usual or np.inf) or 1
    steps = min(SAMPLE_LIMIT / reach, MAX_ZERO / abs(centre) if centre else np.inf)
    shift = int(np.clip(np.floor(np.log2(steps)), -MAX_SHIFT, MAX_SHIFT))
    return shift, int(np.clip(np.ldexp(centre, shift), -MAX_ZERO, MAX_ZERO))


def _activation(values: Array, labels: csr_array) -> Activation:
    """Standardizes each statistic. A projection of +-1 cannot weigh its inputs, so those that vary little
    within a label get up to twice the gain.
    """
    mean, deviation = values.mean(axis=0), values.std(axis=0) + 1e-9
    sums, counts = labels.T @ ((values - mean) / deviation), labels.sum(axis=0)
    between = (np.square(sums) / np.maximum(counts, 1)[:, None]).sum(axis=0) / max(counts.sum(), 1)
    steps = _STEPS_A_DEVIATION / deviation / np.maximum(1 - between, 1 / 16) ** 0.25
    gain = np.clip(steps * 2**_SHIFT, 1, _MOST_GAIN)
    return Activation(7, _SHIFT, *np.rint([-mean, gain]).astype(np.int32))


def _count_that_pays(ranked: Array, labels: csr_array) -> int:
    """How many of these inputs, best first, explain nearly as much of the labels as all of them do."""
    standard = ranked - ranked.mean(axis=0)
    standard /= np.linalg.norm(standard, axis=0) + 1e-6
    factor = np.linalg.cholesky(standard.T @ standard + 0.1 * np.eye(ranked.shape[1]))
    news = solve_triangular(factor, (labels.T @ standard).T, lower=True)
    explained = np.square(news).sum(axis=1).cumsum()
    return max(_FEWEST_INPUTS, 1 + int(np.searchsorted(explained, _ENOUGH * explained[-1])))
