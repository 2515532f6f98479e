"""A table to a `Dataset`: under a new schema for training, or under the one that a model remembers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, issparse

from hdedge import limits
from hdedge.data import roles
from hdedge.data.dataset import Dataset, Features
from hdedge.data.features import as_float32, describe, to_matrix, to_texts
from hdedge.data.labels import align, from_columns
from hdedge.data.names import fold, positions, some, vocabulary
from hdedge.data.numbers import decimal_marks
from hdedge.data.table import Cells, Labels, Table, look_up
from hdedge.model.schema import Column, Schema
from hdedge.model.stage import Array


def decide(
    table: Table, chosen: Sequence[Cells], ignored: Sequence[Cells], groups: Sequence[Cells]
) -> Dataset:
    """Training data. `chosen` are the label columns, if the user named them."""
    if table.labels is None and not chosen:
        kept = [cells for cells in table.columns if cells not in ignored]
        dropped = {cells.name for cells in ignored}
        declared = [name for name in table.declared_labels if name not in dropped]
        chosen = roles.conventional_labels(replace(table, columns=kept, declared_labels=declared))
    elif chosen:
        chosen = [cells for cells in chosen if cells not in ignored] or chosen
    labels = _labels(table, chosen) if chosen or table.labels is None else table.labels
    if not labels.present.nnz:
        table.origin.fail("no row has a label")
    table.origin.check(limits.LABELS, len(labels.names))

    other_labels = roles.other_labels(table) if table.labels is None else set()
    left_out = {name: "a label that was not chosen" for name in table.names if name in other_labels}
    left_out |= {cells.name: "ignored" for cells in ignored}
    left_out |= {cells.name: "a group" for cells in groups if cells in table.columns}
    taken = {cells.name for cells in chosen}
    left_out = {name: reason for name, reason in left_out.items() if name not in taken}
    schema = Schema(
        labels.names,
        n_features=1,
        single_label=labels.single,
        label_columns=tuple(cells.name for cells in chosen),
        label_form=labels.form,
        group_columns=tuple(cells.name for cells in groups if cells in table.columns),
        index_base=table.index_base,
    )
    if table.features is None:
        rest = [cells for cells in table.columns if cells.name not in left_out and cells.name not in taken]
        schema, reasons = _describe_columns(table, rest, schema)
        left_out |= reasons
    elif isinstance(table.features, list):
        schema = replace(schema, text_columns=("text",))
    else:
        columns = tuple(map(Column, table.feature_names))
        schema = replace(schema, n_features=table.features.shape[1], columns=columns)
    if not schema.n_features:
        why = "; ".join(f"{name!r} is {reason}" for name, reason in list(left_out.items())[:6])
        table.origin.fail(f"there is no feature to learn from{why and ': '}{why}")
    sparse = issparse(table.features) or any(cells.rows is not None for cells in table.columns)
    table.origin.check(limits.SPARSE_FEATURES if sparse else limits.TABLE_FEATURES, schema.n_features)
    features = matching_features(table, schema)
    return Dataset(schema, features, labels.present, labels.unknown, _group_codes(table, groups), left_out)


def match(table: Table, schema: Schema, labelled: bool, groups: Sequence[Cells]) -> Dataset:
    """Data for a trained model. It has groups if they are given, or if it has the columns that training had."""
    features = matching_features(table, schema)
    if not groups and table.has(schema.group_columns):
        groups = table.find(schema.group_columns)
    if not labelled:
        labels = Labels(schema.labels, csr_array((table.n_rows, len(schema.labels)), dtype=bool))
    elif table.labels is not None:
        labels = align(table.labels, schema, table.origin)
    else:
        labels = _labels(table, _label_columns(table, schema), schema)
    return Dataset(schema, features, labels.present, labels.unknown, _group_codes(table, groups))


def matching_features(table: Table, schema: Schema) -> Features:
    if isinstance(table.features, list):
        if schema.n_features != 1 or schema.columns:
            table.origin.fail(f"it holds texts, and the model takes {schema.n_features:,} features")
        return table.features
    if table.features is not None:
        return _matching_matrix(table, table.features, schema)
    if schema.text_columns:
        return to_texts([cells.dense(table.n_rows) for cells in _text_columns(table, schema)])
    if schema.columns and (table.has([schema.columns[0].name]) or schema.label_form != "positions"):
        columns, found = schema.columns, table.find([column.name for column in schema.columns])
    else:
        found = _unnamed_features(table, schema)
        columns = tuple(Column(cells.name) for cells in found)
    return to_matrix(found, columns, decimal_marks(found), table.n_rows)


def _describe_columns(table: Table, rest: Sequence[Cells], schema: Schema) -> tuple[Schema, dict[str, str]]:
    marks = decimal_marks(rest)
    features, texts, reasons = roles.split_features(rest, marks)
    if texts:
        return replace(schema, text_columns=tuple(cells.name for cells in texts)), reasons
    columns = tuple(describe(cells, marks) for cells in features)
    return replace(schema, n_features=len(columns), columns=columns), reasons


def _labels(table: Table, columns: Sequence[Cells], schema: Schema | None = None) -> Labels:
    declared = columns[0].name in table.declared_labels
    return from_columns([cells.dense(table.n_rows) for cells in columns], declared, schema)


def _label_columns(table: Table, schema: Schema) -> list[Cells]:
    """The columns that training had, and any more of their kind; else those that this file marks."""
    names = schema.label_columns or (schema.labels if table.has(schema.labels) else ())
    if not names:
        return roles.conventional_labels(table)
    if not table.has(names) and max(positions(names, table.names)) < 0:
        usual = [cells for cells in table.columns if fold(cells.name) in ("label", "labels")]
        return usual[:1] or table.find(names)
    return table.find(names)


def _text_columns(table: Table, schema: Schema) -> list[Cells]:
    if len(table.columns) == 1 and table.has(["text"]):
        return list(table.columns)
    return table.find(schema.text_columns)


def _matching_matrix(table: Table, matrix: Array | csr_array, schema: Schema) -> Array | csr_array:
    if schema.text_columns:
        table.origin.fail("it holds numbers, and the model takes text")
    if matrix.shape[1] != schema.n_features:
        table.origin.fail(f"it has {matrix.shape[1]:,} features, and the model takes {schema.n_features:,}")
    names = [column.name for column in schema.columns]
    if names and table.feature_names and names != list(table.feature_names):
        found = positions(names, table.feature_names)
        if missing := [name for name, at in zip(names, found, strict=True) if at < 0]:
            table.origin.fail(f"there is no feature {some(missing)}")
        matrix = matrix[:, found]
    return as_float32(matrix)


def _unnamed_features(table: Table, schema: Schema) -> list[Cells]:
    """For a model that knows features only by position: every column that can be one, in order."""
    found = [cells for cells in table.columns if cells.name]
    if len(found) != schema.n_features:
        others = {*roles.other_labels(table), *schema.labels, "class", "target"}
        rest = [cells for cells in found if cells.name not in others]
        found = rest if len(rest) == schema.n_features else roles.split_features(rest, decimal_marks(rest))[0]
    if len(found) != schema.n_features:
        table.origin.fail(f"it has {len(found):,} features, and the model takes {schema.n_features:,}")
    return found


def _group_codes(table: Table, groups: Sequence[Cells]) -> Array | None:
    if not groups:
        return None
    columns = []
    for cells in groups:
        cells = cells.dense(table.n_rows)
        codes, words = cells.coded()
        if (codes < 0).any():
            cells.origin.fail_row(int(codes.argmin()), f"the group column {cells.name!r} is empty")
        columns.append(look_up(positions(words, vocabulary(words)), codes, -1) if cells.words else codes)
    return np.stack(columns, axis=1).astype(np.int32)
