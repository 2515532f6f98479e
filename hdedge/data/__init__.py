"""A file or an object in memory to one `Dataset`.

A reader in `readers/` turns its format into a `Table` of cells. `deciding` then chooses a schema for
that table, or `matching` fits it to the schema that a model remembers.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from hdedge.data import deciding, matching, windows
from hdedge.data.dataset import Dataset, Features
from hdedge.data.names import some
from hdedge.data.origin import DataWarning
from hdedge.data.readers import memory, memory_labels, read_table
from hdedge.data.readers.mulan import read_label_names
from hdedge.model.schema import Schema

__all__ = ["DataWarning", "Dataset", "from_memory", "match_features", "read_matching", "read_training"]


def read_training(
    path: str | Path,
    *,
    labels: str | None = None,
    ignore: str | None = None,
    group: str | None = None,
    window: int | None = None,
    hop: int | None = None,
) -> Dataset:
    """Read a file and decide its schema.

    The options are comma-separated names or globs. `labels` may be a Mulan XML file instead, and in
    `ignore`, `!name` keeps a column that would be left out.
    """
    table = read_table(Path(path))
    if labels and labels.lower().endswith(".xml"):
        chosen = table.find(read_label_names(Path(labels)))
    else:
        chosen = table.select(labels)
    patterns = [pattern.strip() for pattern in (ignore or "").split(",")]
    kept = table.select(",".join(pattern[1:] for pattern in patterns if pattern.startswith("!")))
    ignored = table.select(",".join(p for p in patterns if not p.startswith("!")) if kept else ignore)
    dataset = deciding.decide(table, labels=chosen, ignored=ignored, kept=kept, groups=table.select(group))
    return windows.with_window(dataset, table.origin, window, hop)


def read_matching(path: str | Path, schema: Schema, *, labelled: bool, group: str | None = None) -> Dataset:
    """Read a file as a model's features, in the model's order. Unless `labelled`, no row has a label."""
    table = read_table(Path(path), schema)
    return windows.cut(matching.match(table, schema, labelled, table.select(group)), table.origin)


def from_memory(X: Any, y: Any, *, groups: Any = None) -> Dataset:
    """`X` is dense, sparse, a DataFrame or texts. `y` has a class a row, a list a row, or 0/1 columns.

    Classes come in the order of `numpy.unique(y)`.
    """
    table = memory_labels.attach(memory.read(X), y)
    dataset = deciding.decide(
        table, groups=() if groups is None else memory.read_groups(groups, table.n_rows)
    )
    for reason in dict.fromkeys(dataset.left_out.values()):
        names = [name for name, why in dataset.left_out.items() if why == reason]
        table.origin.warn(f"left out {some(names)}: {reason}")
    return replace(dataset, schema=replace(dataset.schema, label_columns=memory_labels.column_names(y)))


def match_features(X: Any, schema: Schema) -> Features:
    """`X` as a model's features: a DataFrame's columns by name, an array's by position."""
    if windows.are_whole(X, schema):
        return windows.whole(X, schema)
    if schema.window:
        table = memory.read(X, schema)
        return windows.cut(matching.match(table, schema, labelled=False), table.origin).features
    return X if memory.is_ready(X, schema) else matching.features(memory.read(X, schema), schema)
