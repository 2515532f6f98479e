"""Rows made from the model itself, so that a wrong weight or a wrong edge case shows in some score."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from hdedge.data.dataset import Features
from hdedge.model.chain import IntegerModel
from hdedge.model.encoders import Projection
from hdedge.model.factor.stage import Factorization
from hdedge.model.inputs import Role, Sparse, Table, Text
from hdedge.model.stage import VECTOR_LIMIT, Array
from hdedge.model.window import SAMPLE_LIMIT, Window
from hdedge.targets.factor_checks import hard_vectors, typical_vectors

_LARGEST = np.finfo(np.float32).max
EXTREMES = np.array(
    [np.nan, np.inf, -np.inf, 0.0, -0.0, _LARGEST, -_LARGEST, 1e-45, -1e-38, 1e8, -1e-8], np.float32
)
_BOUNDARIES = np.array([-63.5, -62.5, -1.5, -0.5, 0.5, 1.5, 2.5, 62.5, 63.5])
_AWKWARD_TEXTS = [b"", b" ", b"\0", b"qzxqzxqzx 0", b"\xff\xfe\xc2", b"\xe2\x80", b"a" * 300]
_SEPARATORS = [
    b" ",
    b"\n",
    b"\0",
    b"_",
    b"@",
    b"[",
    b"`",
    b"{",
    b"/",
    b":",
    b"\xc2\xa0",
    b"\xe2\x80\x99",
    b"\xe3\x80\x82",
]

_MOST_CELLS = 2**23
_STEERED_DIMENSIONS = 1024
_TRIES = 16


def made_up_rows(model: IntegerModel) -> Features:
    return MAKERS[type(model.stages[0])](model, model.stages[0], np.random.default_rng(0))


def timing_rows(model: IntegerModel) -> Features:
    """Made-up rows that cost what real ones do. Noise takes far longer to factorize than a scene."""
    table, stage = model.find(Table), model.find(Factorization)
    if table and stage and not stage.from_scores:
        return raw_values(typical_vectors(stage), table.shift)
    return made_up_rows(model)


def raw_values(steps: Array | int, shift: Array, zero: Array | int = 0) -> Array:
    """The floats that quantize to these steps."""
    with np.errstate(over="ignore"):
        return np.ldexp(np.add(steps, zero, dtype=np.float64), -shift).astype(np.float32)


def _either_side(values: Array) -> list[Array]:
    return [np.nextafter(values, np.float32(-np.inf)), values, np.nextafter(values, np.float32(np.inf))]


def _cycle(values: Array, width: int) -> Array:
    """Rows in which each column takes each value once."""
    return values[(np.arange(values.size)[:, None] + np.arange(width)) % values.size]


def steered_inputs(projection: Projection, rng: Generator) -> Array:
    """Large random inputs that bring a group of dimensions to the middle of their activation.

    Elsewhere a dimension can be saturated, or far from changing sign, and hide a wrong weight.
    """
    dim, width = projection.matrix.rows, projection.matrix.columns
    dimensions = np.argsort(-np.abs(projection.activation.bias))[:_STEERED_DIMENSIONS]
    size, batches = int(np.clip(width // 4, 1, 64)), []
    for start in range(0, min(dim, _STEERED_DIMENSIONS, 32 * size), size):
        group = dimensions[start : start + size]
        weights = projection.matrix.signs(group).astype(np.float64)
        inverse = np.linalg.pinv(weights)
        inputs = rng.choice([-45.0, 45.0], (_TRIES, width))
        for _ in range(4):
            miss = inputs @ weights.T + projection.activation.bias[group]
            inputs = np.clip(inputs - miss @ inverse.T, -VECTOR_LIMIT, VECTOR_LIMIT)
        batches.append(np.rint(inputs))
    return np.concatenate(batches)


def _table_rows(model: IntegerModel, table: Table, rng: Generator) -> Array:
    width, projection = table.source.size, model.find(Projection)
    if projection is None:  # the features are a factorization's vector
        stage = model.stages[-1]
        assert isinstance(stage, Factorization)
        edges = _either_side(raw_values(_cycle(_BOUNDARIES, width)[:1], table.shift))
        return np.concatenate(
            [raw_values(hard_vectors(stage, rng), table.shift), *edges, _cycle(EXTREMES, width)[:1]]
        )
    numbers, categories = table.role == Role.NUMBER, np.flatnonzero(table.role == Role.CATEGORY)

    def rows(values: Array) -> Array:
        """Raw rows from a value for each numeric input. Other features take turns at their categories."""
        features = np.zeros((len(values), table.n_features), np.float32)
        for feature in np.unique(table.source[categories]):
            own = categories[table.source[categories] == feature]
            features[:, feature] = np.resize(
                rng.permutation(raw_values(0, table.shift[own], table.zero[own])), len(values)
            )
        features[:, table.source[numbers]] = values[:, numbers]
        return features

    def from_steps(steps: Array) -> Array:
        return raw_values(steps, table.shift, table.zero)

    most_categories = np.bincount(table.source[categories]).max(initial=0)
    count = min(max(64, 4 * most_categories), _MOST_CELLS // max(width, table.n_features))
    ordinary = rows(from_steps(np.rint(rng.normal(0, 1, (count, width)) * rng.uniform(2, 40, (count, 1)))))
    edges = [rows(side) for side in _either_side(from_steps(_cycle(_BOUNDARIES, width)))]
    sprinkled = np.where(
        rng.random(ordinary[:32].shape) < 0.1, rng.choice(EXTREMES, ordinary[:32].shape), ordinary[:32]
    )
    extremes = [_cycle(EXTREMES, table.n_features), np.repeat(EXTREMES[:, None], table.n_features, axis=1)]
    largest_sums = rows(
        from_steps(np.outer([VECTOR_LIMIT, -VECTOR_LIMIT], projection.matrix.signs(slice(1))))
    )
    steered = rows(from_steps(steered_inputs(projection, rng)))
    return np.concatenate([ordinary, *edges, sprinkled, *extremes, largest_sums, steered])


def _window_rows(model: IntegerModel, window: Window, rng: Generator) -> Array:
    """Skewed, noisy waves of every size and pitch; then flat, spiked and full-scale ones, and extremes."""
    length, time = window.length, np.arange(window.length)[:, None]
    each = (int(np.clip(_MOST_CELLS // (4 * length * window.n_features), 8, 160)), 1, window.source.size)
    waves = np.sin(time * np.pi * length ** -rng.random((each[0], 1, 1)) + rng.uniform(0, 7, each))
    waves += rng.normal(0, 0.3, each) * waves**2 + rng.normal(0, 1, waves.shape) * rng.random(each) ** 2
    steps = np.rint(2 * (rng.normal(0, 3000, each) + waves * 2 ** rng.uniform(0, 14, each))) / 2
    signs = [np.ones_like(time), -np.ones_like(time), (-1) ** time, 1 - 2 * (time < length // 2), time == 1]
    steps[: len(signs)] = np.array(signs) * (SAMPLE_LIMIT + 0.5)
    rows = np.zeros((len(steps), length, window.n_features), np.float32)
    rows[..., window.source] = raw_values(steps, window.shift, window.zero)
    sprinkled = np.where(rng.random(rows[-8:].shape) < 0.1, rng.choice(EXTREMES, rows[-8:].shape), rows[-8:])
    extremes = np.broadcast_to(_cycle(EXTREMES, window.n_features)[:, None], (EXTREMES.size, *rows.shape[1:]))
    return np.concatenate([rows, *_either_side(rows[-4:])[::2], sprinkled, extremes])


def _item_groups(count: int, rng: Generator) -> list[Array]:
    """Every item three times, in rows so short that each item sways its row's query."""
    sizes = [max(least, -(-count // rows)) for least, rows in ((1, 512), (2, 256), (5, 128))]
    return [group for size in sizes for group in np.array_split(rng.permutation(count), -(-count // size))]


def _sparse_rows(model: IntegerModel, sparse: Sparse, rng: Generator) -> csr_array:
    rows = []
    for items in _item_groups(sparse.ids.size, rng):
        steps = rng.integers(1, sparse.levels.size, items.size) * rng.choice([1, 1, -1], items.size)
        rows.append((sparse.ids[items], raw_values(steps, sparse.shift[items])))
    some = np.sort(rng.permutation(sparse.ids.size)[:48])
    awkward = [
        *_either_side(raw_values(_cycle(_BOUNDARIES, some.size), sparse.shift[some])),
        _cycle(EXTREMES, some.size),
    ]
    rows += [(sparse.ids[some], values) for values in np.concatenate(awkward)]
    ends = np.unique([0, sparse.n_features - 1, *rng.integers(sparse.n_features, size=30)])
    rows += [(ends, np.full(ends.size, _LARGEST)), (ends[:0], EXTREMES[:0])]
    ids, values = (np.concatenate(part) for part in zip(*rows, strict=True))
    starts = np.cumsum([0, *(row_ids.size for row_ids, _ in rows)])
    return csr_array((values, ids, starts), shape=(len(rows), sparse.n_features)).sorted_indices()


def _text_rows(model: IntegerModel, text: Text, rng: Generator) -> list[bytes]:
    words = text.words
    rows = [
        b"".join(words[item] + _SEPARATORS[rng.integers(len(_SEPARATORS))] for item in items)
        for items in _item_groups(len(words), rng)
    ]
    repeats = [(words[0] + b" ") * count + words[-1] for count in (2, 3, 5, 9, 62, 63, 64, 70)]
    overflowing = b" ".join(words[: text.max_words + 2] + words[:2])
    return [*rows, rows[-1].upper(), words[0] + b"x" * text.prefix, *repeats, overflowing, *_AWKWARD_TEXTS]


MAKERS: dict[type, Callable[[IntegerModel, Any, Generator], Features]] = {
    Table: _table_rows,
    Sparse: _sparse_rows,
    Text: _text_rows,
    Window: _window_rows,
}
"""By the type of a model's first stage."""
