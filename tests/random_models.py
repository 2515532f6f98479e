"""Seeded random models of any shape, and rows for them. No training, so they cost milliseconds."""

import numpy as np
from scipy.sparse import csr_array

from hdedge.model.bits import BitMatrix
from hdedge.model.centroids import Centroids
from hdedge.model.chain import IntegerModel
from hdedge.model.convhd import ConvBlock, Convolution
from hdedge.model.decisions import LabelSets, Thresholds
from hdedge.model.encoders import Activation, Bundling, Projection
from hdedge.model.inputs import Role, Sparse, Table, Text
from hdedge.model.schema import Schema

WORDS = [f"{stem}{n}".encode() for n in range(400) for stem in ("w", "é", "longer")]


def ints(rng, low, high, size):
    return rng.integers(low, high, size, endpoint=True).astype(np.int32)


def matrix(rng, rows, columns, seeded):
    if seeded:
        return BitMatrix(rows, columns, seed=int(rng.integers(2**31)))
    return BitMatrix.from_signs(rng.standard_normal((rows, columns)))


def activation(rng, dim, bits, spread):
    """Gains that put sums of about `spread` across the query's range."""
    limit = max(1, 2 ** (bits - 1) - 1)
    shift = max(0, round(np.log2(150 * spread / limit)))
    return Activation(bits, shift, ints(rng, -spread // 2, spread // 2, dim), ints(rng, 40, 200, dim))


def table(rng, features, mixed):
    source = (
        np.sort(ints(rng, 0, features - 1, features + 2)) if mixed else np.arange(features, dtype=np.int32)
    )
    role = ints(rng, 0, 2, source.size) * ints(rng, 0, int(mixed), source.size)
    shift = np.where(role == Role.CATEGORY, 0, ints(rng, 3, 5, source.size)).astype(np.int32)
    zero = np.where(role == Role.CATEGORY, 1, ints(rng, -9, 9, source.size)).astype(np.int32)
    return Table(features, source, role, shift, zero)


def sparse(rng, features, mixed):
    ids = np.unique(ints(rng, 0, features - 1, features)) if mixed else np.arange(features, dtype=np.int32)
    levels = np.array([0, 3, 5, 6, 7, 8, 17], np.int32)
    return Sparse(features, ids, ints(rng, 0, int(mixed), ids.size), ints(rng, 1, 15, ids.size), levels)


def block(rng, dim, channels=(4, 2), taps=7, dilation=3, limit=63):
    tanh = np.rint(127 * np.tanh(np.arange(-127, 128) / 40)).astype(np.int8)
    layers, sizes = [], [1, *channels, 1]
    for index in range(len(sizes) - 1):
        inputs, outputs = sizes[index : index + 2]
        spread = (limit if index == 0 else 80) * 73 * np.sqrt(inputs * min(taps, dim / dilation))
        layer = Convolution(
            outputs,
            inputs,
            taps,
            ints(rng, -127, 127, (outputs, inputs, taps)).astype(np.int8),
            ints(rng, -spread // 2, spread // 2, outputs),
            ints(rng, 2**14, 2**15 - 1, outputs),
            ints(rng, 0, 1, outputs) + np.int32(np.log2(spread) + 9),
            tanh if index < len(channels) else None,
        )
        layers.append(layer)
    return ConvBlock(dim, min(dilation, dim), int(np.log2(limit)) + 1, tuple(layers))


def decision(rng, kind, labels, spread):
    if kind == "thresholds":
        return Thresholds(ints(rng, -spread, spread, labels))
    if kind == "single":
        return LabelSets.one_each(labels)
    holds = csr_array(rng.random((labels + 3, labels)) < min(0.4, 3 / labels))
    return LabelSets(labels, holds.indptr.astype(np.int32), holds.indices.astype(np.int32))


def random_model(
    seed=0,
    *,
    kind="table",  # table, sparse or text
    ending="thresholds",  # thresholds, sets or single
    features=21,
    dim=40,
    labels=5,
    bits=4,
    blocks=0,
    seeded=False,
    paired=False,
    mixed=False,  # dropped features, categories and missing-value flags
    **block_shape,
):
    rng = np.random.default_rng(seed)
    if kind == "table":
        stages = [table(rng, features, mixed)]
        inputs = stages[0].gives.width
        encoder = activation(rng, dim, bits, int(20 * np.sqrt(inputs)))
        stages.append(Projection(matrix(rng, dim, inputs, seeded), encoder))
    else:
        stages = []
        if kind == "text":
            stages.append(Text.from_words(WORDS[:features], 8, 12))
        stages.append(sparse(rng, stages[0].hashes.size if stages else features, mixed))
        encoder = activation(rng, dim, bits, 80)
        stages.append(Bundling(matrix(rng, stages[-1].ids.size, dim, seeded), encoder))
    stages += [block(rng, dim, limit=63 if n else encoder.limit, **block_shape) for n in range(blocks)]
    spread = int(20 * encoder.limit * np.sqrt(dim))
    last = decision(rng, ending, labels, spread)
    n = last.takes.width
    centroids = matrix(rng, n * (1 + paired), dim, seeded)
    stages += [Centroids(centroids, ints(rng, 20, 120, n), ints(rng, -spread, spread, n), paired), last]
    schema = Schema(
        labels=tuple(f"label {n}" for n in range(labels)),
        n_features=stages[0].takes.width,
        single_label=ending == "single",
    )
    return IntegerModel("ova" if ending == "thresholds" else "powerset", "learned", schema, tuple(stages))


def random_rows(model, count=20, seed=0):
    """Ordinary rows in the form that the model's first stage takes."""
    rng, port = np.random.default_rng(seed), model.stages[0].takes
    if port.kind == "text":
        known = 2 * model.stages[0].hashes.size
        return [b" ".join(rng.choice(WORDS[:known], rng.integers(20))).title() for _ in range(count)]
    shape = (count, port.width)
    if port.kind == "sparse":
        return csr_array((rng.integers(-2, 9, shape) * (rng.random(shape) < 0.3)).astype(np.float32))
    return np.where(rng.random(shape) < 0.05, np.nan, rng.standard_normal(shape)).astype(np.float32)


SHAPES = {
    "table": {},
    "one-feature-one-label": {"features": 1, "labels": 1, "dim": 1},
    "categories-sets": {"mixed": True, "ending": "sets", "features": 70, "dim": 97, "bits": 7},
    "paper-ova": {"seeded": True, "paired": True, "bits": 1, "dim": 333, "labels": 37},
    "one-bit-classes": {"bits": 1, "ending": "single", "features": 64, "dim": 128, "labels": 67},
    "convhd": {"blocks": 2, "dim": 75, "bits": 5},
    "sparse": {"kind": "sparse", "mixed": True, "features": 300, "dim": 100, "labels": 131},
    "sparse-paper": {"kind": "sparse", "seeded": True, "bits": 1, "blocks": 1, "taps": 32, "features": 50},
    "text": {"kind": "text", "features": 60, "dim": 64},
}
"""One of each path through the stages: `random_model(**SHAPES[name])`."""
