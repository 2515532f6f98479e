"""Seeded random window models, and a recording that a small model can learn."""

from dataclasses import replace

import numpy as np
from random_models import ints, random_model

from hdedge.model.encoders import Activation
from hdedge.model.schema import Column
from hdedge.model.window import Statistic, Window, Windows


def recording(length, channels=3, seed=0):
    """Waves that drift in pitch, size and level, with some samples missing."""
    rng = np.random.default_rng(seed)
    drift = np.cumsum(rng.normal(0, 0.05, (3, length, channels)), axis=1)
    samples = 200 * np.sin(np.cumsum(np.sin(drift[0]), axis=0)) * np.sin(drift[1]) + 99 * np.sin(drift[2])
    return np.where(rng.random(samples.shape) < 0.01, np.nan, samples).astype(np.float32)


def window_model(seed=0, *, length=20, hop=7, channels=3, inputs=40, shift=None, zero=None, **shape):
    """It leaves out its first column, unless that is the only one."""
    rng = np.random.default_rng(seed)
    source = np.arange(min(1, channels - 1), channels, dtype=np.int32)
    statistic = np.resize(np.array(list(Statistic), np.int32), inputs)
    plain = Activation(7, 0, np.zeros(inputs, np.int32), np.ones(inputs, np.int32))
    window = Window(
        *(channels, length, hop, source),
        ints(rng, 4, 6, source.size) if shift is None else np.array(shift, np.int32),
        ints(rng, -99, 99, source.size) if zero is None else np.array(zero, np.int32),
        statistic,
        *ints(rng, 0, source.size - 1, (2, inputs)),
        np.maximum(ints(rng, 0, length // 2, inputs), statistic == Statistic.BAND),
        plain,
    )
    values = window.values(windows_for(window, 30))
    gain = np.clip(2**15 / (values.std(axis=0) + 1), 1, 2**13).astype(np.int32)
    window = replace(window, activation=Activation(7, 12, -values.mean(axis=0).astype(np.int32), gain))
    model = random_model(seed, features=inputs, **shape)
    columns = tuple(Column(f"axis {n}") for n in range(channels))
    schema = replace(model.schema, n_features=channels, columns=columns, window=length, hop=hop)
    return replace(
        model, schema=replace(schema, group_columns=("who", "take")), stages=(window, *model.stages[1:])
    )


def windows_for(window, count=20):
    starts = np.arange(count) * window.hop
    return Windows(recording(starts[-1] + window.length, window.n_features), starts, window.length)
