"""Labels in memory: a class a row, a list a row, or an indicator matrix."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hdedge.data.label_flags import from_flags
from hdedge.data.labels import Labels, flag_matrix, from_lists, numbered, unknown_rows
from hdedge.data.names import tidy
from hdedge.data.origin import Origin
from hdedge.data.readers.memory import NUMBERS, as_array, frame_columns, is_missing, to_word
from hdedge.data.table import Table
from hdedge.model.stage import Array

_Y = Origin("y")


def attach(table: Table, y: Any, origin: Origin = _Y) -> Table:
    """The table with `y` as its labels."""
    if y is None:
        raise origin.error("fit requires y to be passed, but the target y is None")
    labels = _labels(y, origin)
    if labels.present.shape[0] != table.n_rows:
        raise origin.error(
            f"there are {labels.present.shape[0]:,} rows of labels and {table.n_rows:,} of features"
        )
    return replace(table, labels=labels)


def column_names(y: Any) -> tuple[str, ...]:
    """The names that pandas knows `y` by, under which a file may hold the same labels."""
    if hasattr(y, "columns"):
        return tuple(tidy(str(name)) for name in y.columns)
    return (tidy(y.name),) if isinstance(getattr(y, "name", None), str) else ()


def _labels(y: Any, origin: Origin) -> Labels:
    if issparse(y):
        return _indicators(csr_array(y), origin)
    if hasattr(y, "columns") and len(y.columns) > 1:
        # Declared, so that NaN is unknown even in a frame that has no 0.
        columns = [replace(cells, declared=cells.declared or "number") for cells in frame_columns(y, origin)]
        return from_flags(columns, len(y), None)
    if isinstance(y, list | tuple) or (getattr(y, "ndim", 0) == 1 and y.dtype == object):
        rows = list(y)
        if rows and all(isinstance(row, list | tuple | set | frozenset | np.ndarray) for row in rows):
            if not _is_matrix(rows):
                return replace(
                    from_lists([list(filter(None, map(to_word, row))) for row in rows]), single=False
                )
            y = rows
    array = as_array(y, origin)
    if array.ndim == 1 or array.shape[1:] == (1,):
        return _classes(array.ravel(), origin)
    if array.ndim != 2 or array.dtype.kind not in NUMBERS + "O":
        raise origin.error(
            f"expected a class a row or a matrix of 0 and 1, not {array.dtype} of shape {array.shape}"
        )
    try:
        flags = array.astype(np.float32)
    except (TypeError, ValueError):
        raise origin.error("a matrix of labels holds only 0, 1, and NaN for unknown") from None
    return _indicators(csr_array(flags), origin)


def _is_matrix(rows: list[Any]) -> bool:
    """Whether rows of labels are flags in columns, and not lists of labels."""
    if any(isinstance(row, set | frozenset) or len(row) != len(rows[0]) for row in rows):
        return False
    return len(rows[0]) == 1 or all(
        is_missing(item) or (np.ndim(item) == 0 and item in (0, 1, -1)) for row in rows for item in row
    )


def _indicators(matrix: csr_array, origin: Origin) -> Labels:
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    rows, columns, values = cells.row, cells.col, cells.data
    blank, signed = np.isnan(values), np.count_nonzero(values) == matrix.shape[0] * matrix.shape[1]
    bad = ~(blank | (values == 0) | (values == 1) | ((values == -1) & signed))
    if bad.any():
        at = bad.argmax()
        raise origin.row_error(
            rows[at], f"label {columns[at]} is {values[at]:g}, and must be 0, 1, or NaN if unknown"
        )
    unknown = flag_matrix(rows[blank], columns[blank], matrix.shape) if blank.any() else None
    present = flag_matrix(rows[values == 1], columns[values == 1], matrix.shape)
    return Labels(numbered(matrix.shape[1]), present, unknown, "positions")


def _classes(values: Array, origin: Origin) -> Labels:
    """Each different value is a class, exactly as it is written."""
    if values.dtype.kind in "cV":
        raise origin.error(f"Unknown label type: {values.dtype}")
    if values.dtype.kind == "O":
        blank = np.array([is_missing(value) for value in values], bool)
    else:
        blank = values != values
    try:
        classes, codes = np.unique(values[~blank], return_inverse=True)
    except TypeError:
        raise origin.error("Unknown label type: the classes are a mix of strings and numbers") from None
    if odd := [value for value in classes.tolist() if isinstance(value, float) and not value.is_integer()]:
        raise origin.error(f"Unknown label type: continuous values such as {odd[0]} are not classes")
    present = flag_matrix(np.flatnonzero(~blank), codes, (values.size, classes.size))
    return Labels(
        tuple(map(to_word, classes.tolist())), present, unknown_rows(blank, classes.size), single=True
    )
