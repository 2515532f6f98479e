"""A file or an object in memory to one `Dataset`.

A reader in `readers/` turns its format into a `Table` of cells and judges nothing. `assemble` then
decides a schema for the table, or matches the table to the schema that a model remembers.
"""

from pathlib import Path
from typing import Any

from hdedge.data import assemble
from hdedge.data.dataset import Dataset, Features
from hdedge.data.readers import memory, read_table
from hdedge.data.readers.arff import read_label_xml
from hdedge.data.table import DataWarning
from hdedge.model.schema import Schema

__all__ = ["DataWarning", "Dataset", "from_memory", "match_features", "read_matching", "read_training"]


def read_training(
    path: str | Path, *, labels: str | None = None, ignore: str | None = None, group: str | None = None
) -> Dataset:
    """Read a file and decide its schema. The options are comma-separated names or globs."""
    table = read_table(Path(path))
    if labels and labels.lower().endswith(".xml"):
        label_columns = table.find(read_label_xml(Path(labels)))
    else:
        label_columns = table.select(labels)
    return assemble.decide(table, label_columns, table.select(ignore), table.select(group))


def read_matching(path: str | Path, schema: Schema, *, labelled: bool, group: str | None = None) -> Dataset:
    """Read a file as a model's features, in the model's order. Unless `labelled`, no row has a label."""
    table = read_table(Path(path), schema)
    return assemble.match(table, schema, labelled, table.select(group))


def from_memory(X: Any, y: Any, *, groups: Any = None) -> Dataset:
    """`X` is dense, sparse, a DataFrame or texts. `y` has a class a row, a list a row, or 0/1 columns.

    Classes come in the order of `numpy.unique(y)`.
    """
    table = memory.read(X, y)
    return assemble.decide(table, [], [], [] if groups is None else memory.read_groups(groups, table.n_rows))


def match_features(X: Any, schema: Schema) -> Features:
    """`X` as a model's features: a DataFrame's columns by name, an array's by position."""
    if memory.is_ready(X, schema):
        return X
    return assemble.matching_features(memory.read(X, schema=schema), schema)
