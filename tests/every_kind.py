"""A small model of each kind that a file can hold, and rows for any model."""

from dataclasses import replace

import numpy as np
from factor_models import PETS, learned_model, symbolic_model
from random_models import SHAPES, random_model, random_rows
from window_models import window_model

from hdedge.data.factor.json import as_taxonomy
from hdedge.model import learner
from hdedge.model.schema import Column


def taught_model():
    model = random_model(ending="single", features=3)
    columns = (Column("temp"), Column("mode", ("idle", "run")), Column("é"))
    model = replace(model, schema=replace(model.schema, columns=columns, label_columns=("state",)))
    rows = random_rows(model)
    model = learner.for_export(learner.calibrate(model, rows), spare=1)
    return learner.teach(model, rows[:6], np.eye(6, dtype=np.uint8))[0]


def every_kind():
    return {
        **{name: random_model(**shape | {"labels": 3}) for name, shape in SHAPES.items()},
        "window": window_model(),
        "factor-symbolic": symbolic_model(as_taxonomy(PETS), 64, max_objects=2),
        "factor-learned": learned_model(),
        "taught": taught_model(),
    }


def rows_of(model, count):
    if model.schema.window:
        shape = (count, model.schema.window, model.schema.n_features)
        return np.random.default_rng(0).normal(0, 99, shape).round().astype(np.float32)
    return random_rows(model, count)
