"""Data for a trained model: a table, fitted to the schema that the model remembers."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from hdedge.data import label_columns, roles
from hdedge.data.cells import Cells, look_up
from hdedge.data.dataset import Dataset, Features
from hdedge.data.features import as_float32, to_matrix, to_texts
from hdedge.data.labels import Labels, align, numbered
from hdedge.data.names import fold, positions, some, vocabulary
from hdedge.data.numbers import decimal_marks
from hdedge.data.table import Table
from hdedge.model.schema import Column, Schema
from hdedge.model.stage import Array


def match(table: Table, schema: Schema, labelled: bool, groups: Sequence[Cells] = ()) -> Dataset:
    """Without `groups`, it takes those of training's group columns that the table has."""
    rows = features(table, schema)
    groups = groups or table.find([name for name in schema.group_columns if table.has([name])])
    if not labelled:
        none = csr_array((table.n_rows, len(schema.labels)), dtype=bool)
        return Dataset(schema, rows, none, groups=group_codes(groups), origin=table.origin)
    labels = _labels(table, schema)
    if labels.form == "names" and not labels.present.nnz:
        raise table.origin.error("no row has a label")
    return Dataset(schema, rows, labels.present, labels.unknown, group_codes(groups), origin=table.origin)


def features(table: Table, schema: Schema) -> Features:
    if isinstance(table.features, list):
        if schema.n_features != 1 or schema.columns:
            raise table.origin.error(f"it holds texts, and the model takes {schema.n_features:,} features")
        return table.features
    if table.features is not None:
        return _matrix(table, table.features, schema)
    if schema.text_columns:
        is_joined = table.has(["text"]) and not table.has(schema.text_columns)
        return to_texts(table.find(["text"] if is_joined else schema.text_columns))
    found = table.find([column.name for column in schema.columns]) or _unnamed_features(table, schema)
    columns = schema.columns or [Column(cells.name) for cells in found]
    return to_matrix(found, columns, decimal_marks(found), table.n_rows)


def group_codes(groups: Sequence[Cells]) -> Array | None:
    """Rows by group columns, counting from 0."""
    columns = []
    for cells in groups:
        codes, words = cells.dense().coded()
        names = vocabulary(words)
        columns.append(look_up(positions(words, names), codes, len(names)))
    return np.stack(columns, axis=1).astype(np.int32) if columns else None


def _labels(table: Table, schema: Schema) -> Labels:
    """From the columns that training had, or else from wherever this file marks them."""
    names = schema.label_columns or (schema.labels if schema.label_form == "columns" else ())
    if any(at >= 0 for at in positions(names, table.names)):
        columns = table.find(names)
    elif table.labels is not None:
        return align(table.labels, schema, table.origin)
    elif names:
        columns = [cells for cells in table.columns if fold(cells.name) in ("label", "labels")][:1]
    else:
        columns = label_columns.conventional(table)
    return label_columns.read(table, columns or table.find(names or ["label"]), schema)


def _matrix(table: Table, matrix: Array | csr_array, schema: Schema) -> Array | csr_array:
    if schema.text_columns:
        raise table.origin.error("it holds numbers, and the model takes text")
    names = [column.name for column in schema.columns]
    if names and table.feature_names and names != list(table.feature_names):
        found = positions(names, table.feature_names)
        if missing := [name for name, at in zip(names, found, strict=True) if at < 0]:
            raise table.origin.error(f"there is no feature {some(missing)}")
        matrix = matrix[:, found]
    _check_width(table, matrix.shape[1], schema)
    return as_float32(matrix)


def _unnamed_features(table: Table, schema: Schema) -> list[Cells]:
    """For a model that knows features only by position: every column that can be one, in order."""
    if len(table.columns) >= schema.n_features and table.has(names := numbered(schema.n_features)):
        return table.find(names)
    labels = {
        *label_columns.leaking(table),
        *(c for c in table.columns if fold(c.name) in ("class", "target")),
    }
    columns = [cells for cells in table.columns if cells.name and cells not in labels]
    if len(columns) > schema.n_features:
        columns = roles.split_features(columns, decimal_marks(columns))[0]
    _check_width(table, len(columns), schema)
    return columns


def _check_width(table: Table, width: int, schema: Schema) -> None:
    if width != schema.n_features:
        raise table.origin.error(f"it has {width:,} features, and the model takes {schema.n_features:,}")
