"""Training data: a table, and the schema that is chosen for it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import issparse

from hdedge import limits
from hdedge.data import label_columns, matching, roles
from hdedge.data.cells import Cells
from hdedge.data.dataset import Dataset
from hdedge.data.features import describe
from hdedge.data.names import quote, some
from hdedge.data.numbers import decimal_marks
from hdedge.data.table import Table
from hdedge.model.schema import Column, Schema


def decide(
    table: Table,
    *,
    labels: Sequence[Cells] = (),
    ignored: Collection[Cells] = (),
    kept: Collection[Cells] = (),
    groups: Sequence[Cells] = (),
) -> Dataset:
    """The columns are those that the user named. `kept` ones are features whatever they look like."""
    kept = set(kept)
    ignored = set(ignored) - kept
    labels = [cells for cells in labels if cells not in ignored] or labels
    if labels or table.labels is None:
        labels = labels or _marked_labels(table, ignored)
        found = label_columns.read(table, labels)
    else:
        found = table.labels
    if not found.present.nnz:
        raise table.origin.error("no row has a label")
    table.origin.check(limits.LABELS, len(found.names))
    for cells in groups:
        if (empty := cells.where(np.isnan(cells.values))).size:
            raise cells.origin.row_error(empty[0], f"the group column {quote(cells.name)} is empty")

    set_aside = {
        cells: "a label that was not chosen" for cells in label_columns.leaking(table) if cells not in kept
    }
    set_aside |= dict.fromkeys(ignored, "ignored") | {c: "a group" for c in groups if c not in kept}
    taken = set(labels)
    others = [cells for cells in table.columns if cells not in taken]
    left_out = {cells.name: set_aside[cells] for cells in others if cells in set_aside}
    schema = Schema(
        found.names,
        n_features=1,
        single_label=found.single,
        label_columns=tuple(cells.name for cells in labels),
        label_form=found.form,
        group_columns=tuple(cells.name for cells in groups if cells in table.columns),
        index_base=table.index_base,
    )
    schema, reasons = _with_features(schema, table, [c for c in others if c not in set_aside], kept)
    left_out |= reasons
    if not schema.n_features:
        why = "".join(f"; {quote(name)} is {reason}" for name, reason in list(left_out.items())[:6])
        raise table.origin.error(f"there is no feature to learn from{why}")
    features = matching.features(table, schema)
    codes = matching.group_codes(groups)
    return Dataset(schema, features, found.present, found.unknown, codes, left_out, table.origin)


def _marked_labels(table: Table, ignored: Collection[Cells]) -> list[Cells]:
    if columns := label_columns.conventional(table, ignored):
        return columns
    if not table.columns:
        raise table.origin.error("it has no labels")
    raise table.origin.error(
        "no column is marked as the labels: pass --labels with their names, a glob such as 'tag_*', or a "
        f"Mulan XML file; the columns are {some(table.names, 10)}"
    )


def _with_features(
    schema: Schema, table: Table, columns: Sequence[Cells], kept: Collection[Cells]
) -> tuple[Schema, dict[str, str]]:
    """The schema with its features or its texts, and why each of the other `columns` is neither."""
    sparse = issparse(table.features) or any(cells.rows is not None for cells in columns)
    limit = limits.SPARSE_FEATURES if sparse else limits.TABLE_FEATURES
    if isinstance(table.features, list):
        return replace(schema, text_columns=("text",)), {}
    if table.features is not None:
        table.origin.check(limit, table.features.shape[1])
        return replace(
            schema, n_features=table.features.shape[1], columns=tuple(map(Column, table.feature_names))
        ), {}
    table.origin.check(limit, len(columns))
    marks = decimal_marks(columns)
    features, texts, reasons = roles.split_features(columns, marks, kept)
    if texts:
        return replace(schema, text_columns=tuple(cells.name for cells in texts)), reasons
    if features and all(np.isnan(cells.values).all() for cells in features):
        raise table.origin.error(f"every feature is empty: {some([cells.name for cells in features])}")
    described = tuple(describe(cells, marks) for cells in features)
    return replace(schema, n_features=len(described), columns=described), reasons
