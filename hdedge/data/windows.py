"""A data set of samples, one a row in the order of time, to a data set of windows."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from hdedge import limits
from hdedge.data.dataset import Dataset
from hdedge.data.features import as_float32
from hdedge.data.names import some
from hdedge.data.origin import Origin
from hdedge.errors import InputError
from hdedge.model.schema import Schema
from hdedge.model.stage import INT32_MAX, Array, Port
from hdedge.model.window import Windows


def with_window(dataset: Dataset, origin: Origin, window: int | None, hop: int | None) -> Dataset:
    """Training data as windows, if `window` is given. By default they overlap by half."""
    if window is None:
        if hop is not None:
            raise InputError("--hop needs --window")
        return dataset
    hop = window // 2 if hop is None else hop
    if window < 2 or not 1 <= hop <= INT32_MAX:
        raise InputError(f"a window has at least 2 samples and a hop at least 1, not {window} and {hop}")
    limits.WINDOW_SAMPLES.check(window)
    schema = dataset.schema
    if words := [*schema.text_columns, *(column.name for column in schema.columns if column.categories)]:
        raise origin.error(
            f"a window takes numbers, and there are words in {some(words)}: use --ignore or --group"
        )
    origin.check(limits.WINDOW_CHANNELS, schema.n_features)
    return cut(replace(dataset, schema=replace(schema, window=window, hop=hop)), origin)


def cut(dataset: Dataset, origin: Origin) -> Dataset:
    """The windows that a device would decide on, were it reset wherever a group column changes.

    Each has the commonest labels of its samples. Data whose schema has no window stays as it is.
    """
    schema, groups = dataset.schema, dataset.groups
    if not schema.window:
        return dataset
    changed = False if groups is None else np.diff(groups, axis=0).any(axis=1)
    edges = np.array([0, *np.flatnonzero(changed) + 1, len(dataset)])
    if (longest := np.diff(edges).max()) < schema.window:
        what = "there are" if groups is None else "the longest run of rows in one group has"
        raise origin.error(f"a window needs {schema.window:,} samples, and {what} {longest:,}")
    starts = [np.arange(first, end - schema.window + 1, schema.hop) for first, end in pairwise(edges)]
    samples = Port("features", schema.n_features).adapt(dataset.features)
    windows = Windows(samples, np.concatenate(starts), schema.window)
    return replace(dataset.take(_typical_samples(dataset, windows)), features=windows)


def are_whole(X: Any, schema: Schema) -> bool:
    """Whether the caller has cut the windows already."""
    return schema.window > 0 and len(np.shape(X)) == 3


def whole(X: Any, schema: Schema) -> Windows:
    if np.shape(X)[1:] != (schema.window, schema.n_features):
        raise InputError(
            f"X: expected rows by {schema.window} samples by {schema.n_features} features, not {np.shape(X)}"
        )
    return Windows.of(X if isinstance(X, Windows) else as_float32(X))


def _typical_samples(dataset: Dataset, windows: Windows) -> Array:
    """For each window, a sample with its commonest labels. A tie goes to those that it starts with."""
    # Random weights tell any two rows of labels apart, however many labels there are.
    weights = np.random.default_rng(0).integers(2**40, size=(2, dataset.labels.shape[1]))
    keys = dataset.labels @ weights[0] + (0 if dataset.unknown is None else dataset.unknown @ weights[1])
    run = np.cumsum(np.diff(keys, prepend=keys[0]) != 0)
    typical = windows.starts.copy()
    for row in np.flatnonzero(run[typical] != run[typical + windows.length - 1]):
        held = keys[typical[row] : typical[row] + windows.length]
        _, firsts, counts = np.unique(held, return_index=True, return_counts=True)
        typical[row] += firsts[counts == counts.max()].min()
    return typical
