"""Models at the edges of what the stages accept, where graph runtimes go wrong."""

from dataclasses import replace

import numpy as np
from random_models import ints, random_model

from hdedge.model.bits import BitMatrix
from hdedge.model.centroids import MAX_SCORE, Centroids
from hdedge.model.convhd import ConvBlock
from hdedge.model.decisions import Thresholds
from hdedge.model.encoders import Projection
from hdedge.model.inputs import MAX_SHIFT, MAX_ZERO, MIN_SHIFT, Sparse, Table


def altered(model, kind, **fields):
    stages = tuple(replace(one, **fields) if isinstance(one, kind) else one for one in model.stages)
    return replace(model, stages=stages)


def cycled(size, *values):
    return np.resize(np.array(values, np.int32), size)


def saturating():
    """Signals of +-127 against weights of +-127, whose pairs overflow the 16-bit sums of AVX2."""
    model = random_model(features=64, dim=96, bits=7, blocks=1, channels=(16, 8), taps=9, dilation=1)
    rng, extremes = np.random.default_rng(0), np.int8([-127, 127, 127])
    layers = tuple(
        replace(
            layer,
            weights=rng.choice(extremes, layer.weights.shape),
            shift=layer.shift + 2,
            table=None if layer.table is None else np.where(layer.table < 0, *extremes[:2]),
        )
        for layer in model.blocks[0].layers
    )
    return altered(model, ConvBlock, layers=layers)


def quantizer_limits():
    shift = cycled(35, MIN_SHIFT, -100, -27, 0, 27, 99, MAX_SHIFT)
    zero = cycled(35, -MAX_ZERO, 1 - 2**23, 0, 1001, MAX_ZERO)
    return altered(random_model(features=35), Table, shift=shift, zero=zero)


def activation_limits(shift, bits=7):
    model = random_model(dim=42, bits=bits)
    gain, bias = cycled(42, 1, 63, 2**14, 2**15 - 1, 1, 63), cycled(42, 0, 1, -1, 2**14, 2**24, -(2**24))
    activation = replace(model.find(Projection).activation, shift=shift, gain=gain, bias=bias)
    return altered(model, Projection, activation=activation)


def requantizer_limits():
    """The first two channels' scaled sums pass 2**31, and the last two's sit at a rounding edge."""
    model = random_model(blocks=1, bits=3, channels=(6,), taps=3)
    first, last = model.blocks[0].layers
    first = replace(
        first,
        bias=cycled(6, 2**30, -(2**25) - 5, 0, 0, 2**30, -(2**30)),
        multiplier=cycled(6, 2**15 - 1, 2**14, 2**15 - 1, 2**14, 2**14, 2**14),
        shift=cycled(6, 8, 8, 46, 15, 45, 45),
        table=np.clip(np.arange(-127, 128) * 37 % 255 - 127, -127, 127).astype(np.int8),
    )
    return altered(model, ConvBlock, layers=(first, last))


def near_ties(bias):
    """Centroids come in fours with the same dot, and biases that are equal or differ by one."""
    model = random_model(ending="single", labels=68)
    signs = np.repeat(model.find(Centroids).matrix.signs()[::4], 4, axis=0)
    biases = ints(np.random.default_rng(0), 0, 1, 68) + np.int32(bias)
    return altered(model, Centroids, matrix=BitMatrix.from_signs(signs), gain=cycled(68, 1), bias=biases)


def scores_at_thresholds():
    """A query of two signs gives dots of -2, 0 and 2 alone, and projection sums are often 0."""
    model = random_model(features=2, dim=2, bits=1, labels=3)
    model = altered(model, Projection, activation=replace(model.stages[1].activation, bias=cycled(2, 0)))
    model = altered(model, Centroids, gain=cycled(3, 1), bias=cycled(3, 2**29 + 1))
    return altered(model, Thresholds, threshold=cycled(3, -2, 0, 2) + 2**29 + 1)


def widest_sparse():
    model = random_model(kind="sparse", features=50)
    ids, shift = np.linspace(0, 2**24 - 1, 50).astype(np.int32), cycled(50, MIN_SHIFT, 0, 5, MAX_SHIFT)
    stage = replace(model.find(Sparse), n_features=2**24, ids=ids, shift=shift)
    return replace(model, schema=replace(model.schema, n_features=2**24), stages=(stage, *model.stages[1:]))


EXTREMES = {
    "saturating": saturating,
    "quantizer-limits": quantizer_limits,
    "no-shift": lambda: activation_limits(0),
    "longest-shift": lambda: activation_limits(29),
    "requantizer-limits": requantizer_limits,
    "ties": lambda: near_ties(0),
    "ties-past-float32": lambda: near_ties(MAX_SCORE - 3000),
    "scores-at-thresholds": scores_at_thresholds,
    "sums-past-int16": lambda: random_model(features=1100, dim=1100, bits=7, paired=True, ending="sets"),
    "many-sets": lambda: random_model(ending="sets", labels=400),
    "even-taps": lambda: random_model(blocks=1, taps=8, dilation=5, dim=31),
    "padding-past-int16": lambda: random_model(blocks=1, taps=260, dilation=255, dim=600, channels=()),
    "widest-sparse": widest_sparse,
}
