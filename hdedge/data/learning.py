"""Examples in memory for a model that goes on learning."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hdedge.data import matching, windows
from hdedge.data.dataset import Dataset, Features
from hdedge.data.labels import Labels, align, positions_in
from hdedge.data.origin import Origin
from hdedge.data.readers import memory, memory_labels
from hdedge.data.table import Table
from hdedge.model.learning import ABSENT, PRESENT, UNKNOWN
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

_Y = Origin("y")


def read_examples(X: Any, y: Any, schema: Schema) -> tuple[Dataset, Labels]:
    """`X` as the model takes it, but not yet cut into windows, and `y` under its own names."""
    if windows.are_whole(X, schema):
        whole = windows.whole(X, schema)
        no_labels = csr_array((len(whole), 0), dtype=bool)
        table, rows = Table(_Y, len(whole)), Dataset(replace(schema, window=0), whole, no_labels)
    else:
        table = memory.read(X, schema)
        rows = matching.match(table, schema, labelled=False)
    labels = memory_labels.attach(table, y).labels
    assert labels is not None
    return rows, labels


def unseen(labels: Labels, schema: Schema) -> list[str]:
    found = positions_in(schema, labels).tolist()
    return [name for name, at in zip(labels.names, found, strict=True) if not 0 <= at < len(schema.labels)]


def flag_examples(rows: Dataset, labels: Labels, schema: Schema) -> tuple[Features, Array]:
    """The examples, and what each says of each of the schema's labels, which include all of theirs."""
    aligned = align(labels, schema, _Y)
    rows = windows.cut(replace(rows, labels=aligned.present, unknown=aligned.unknown), Origin("X"))
    flags = np.where(rows.labels.toarray(), np.uint8(PRESENT), np.uint8(ABSENT))
    if rows.unknown is not None:
        unknown = rows.unknown.toarray()
        flags[unknown] = UNKNOWN
        flags[unknown.sum(axis=1) == len(labels.names)] = UNKNOWN
    if labels.form != "names":  # a label that has no column is not said to be absent
        flags[:, np.setdiff1d(np.arange(len(schema.labels)), positions_in(schema, labels))] = UNKNOWN
    return rows.features, flags
