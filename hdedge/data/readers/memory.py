"""Arrays, sparse matrices, DataFrames and texts."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from hdedge.data.labels import flag_matrix, from_columns, from_lists, unknown_rows
from hdedge.data.names import spell, tidy
from hdedge.data.table import Cells, Labels, Origin, Table, to_cells
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

_X, _Y = Origin("X"), Origin("y")
_NUMBERS = "biuf"


def is_ready(X: Any, schema: Schema) -> bool:
    """Whether a model can take `X` as it is."""
    is_matrix = type(X) is np.ndarray and X.dtype == np.float32 and X.flags.c_contiguous
    return is_matrix and X.shape[1:] == (schema.n_features,) and not schema.text_columns


def read(X: Any, y: Any = None, *, schema: Schema | None = None, origin: Origin = _X) -> Table:
    table = _table(X, schema, origin)
    if schema is None and not table.n_rows:
        origin.fail("there are no rows of data")
    return table if y is None else replace(table, labels=read_labels(y, table.n_rows, _Y))


def _table(X: Any, schema: Schema | None, origin: Origin) -> Table:
    if hasattr(X, "columns"):
        names = list(map(str, X.columns))
        if names != list(map(str, range(len(names)))) or (schema and names[:1] == _first_name(schema)):
            return Table(origin, len(X), _frame_columns(X, origin))
    if issparse(X):
        if X.ndim != 2 or X.dtype.kind not in _NUMBERS:
            origin.fail(f"a sparse matrix must be real and 2-D, not {X.dtype} of shape {X.shape}")
        return Table(origin, X.shape[0], features=X.tocsr())
    if isinstance(X, str | bytes):
        origin.fail("pass a list of texts, not one text")
    is_texts = isinstance(X, list | tuple) and any(isinstance(item, str | bytes) for item in X)
    array = np.fromiter(X, object) if is_texts else _as_array(X, origin)
    if array.ndim == 2 and array.shape[1] == 1 and schema and schema.text_columns:
        array = array[:, 0]
    if array.ndim == 1 and (
        array.dtype.kind in "OSUT" or (schema and schema.text_columns and not array.size)
    ):
        return Table(origin, len(array), features=[_text(item, at, origin) for at, item in enumerate(array)])
    if array.ndim != 2 or array.dtype.kind not in _NUMBERS + "OUT":
        origin.fail(
            f"expected rows by features of real numbers, not {array.dtype} of shape {array.shape}. "
            "Reshape your data with X.reshape(1, -1) if it is one row"
        )
    if array.dtype.kind in _NUMBERS:
        return Table(origin, len(array), features=array)
    names = [column.name for column in schema.columns] if schema else []
    names = names if len(names) == array.shape[1] else [str(at) for at in range(array.shape[1])]
    return Table(origin, len(array), [_cells(name, array[:, at], origin) for at, name in enumerate(names)])


def _first_name(schema: Schema) -> list[str]:
    return [column.name for column in schema.columns[:1]]


def _as_array(values: Any, origin: Origin) -> Array:
    try:
        return np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else np.asarray(values)
    except ValueError:
        origin.fail("its rows differ in length")


def _is_missing(value: Any) -> bool:
    return value is None or (not isinstance(value, str | bytes) and str(value) in ("nan", "<NA>", "NaT"))


def _text(item: Any, row: int, origin: Origin) -> bytes:
    if isinstance(item, bytes):
        return bytes(item)
    if not isinstance(item, str) and not _is_missing(item):
        origin.fail_row(row, f"{item!r:.40} is not a text")
    return item.encode(errors="replace") if isinstance(item, str) else b""


def _word(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return (
        ""
        if _is_missing(value)
        else spell(float(value))
        if isinstance(value, float | np.floating)
        else str(value)
    )


def _cells(name: str, values: Array, origin: Origin) -> Cells:
    if values.dtype.kind in _NUMBERS:
        return Cells(name, origin, values.astype(np.float64))
    cells = to_cells(name, [_word(value) for value in values], origin)
    return replace(cells, declared="date") if values.dtype.kind == "M" else cells


def _frame_columns(frame: Any, origin: Origin) -> list[Cells]:
    series = [column for _, column in frame.items()] if hasattr(frame, "items") else frame.get_columns()
    return [_series_cells(tidy(str(column.name)), column, origin) for column in series]


def _series_cells(name: str, series: Any, origin: Origin) -> Cells:
    if str(series.dtype) != "category":
        return _cells(name, np.asarray(series), origin)
    codes = np.asarray(series.cat.codes, np.float64)
    words = [_word(value) for value in series.cat.categories]
    return Cells(name, origin, np.where(codes < 0, np.nan, codes), words, "nominal")


def read_groups(groups: Any, n_rows: int) -> list[Cells]:
    origin = Origin("groups")
    array = _as_array(groups, origin)
    if array.ndim not in (1, 2) or len(array) != n_rows:
        origin.fail(f"it has shape {array.shape}, and there are {n_rows:,} rows")
    return [_cells(str(at), column, origin) for at, column in enumerate(array.reshape(n_rows, -1).T)]


def read_labels(y: Any, n_rows: int, origin: Origin) -> Labels:
    labels = _labels(y, origin)
    if labels.present.shape[0] != n_rows:
        origin.fail(f"there are {labels.present.shape[0]:,} rows of labels and {n_rows:,} of features")
    return labels


def _labels(y: Any, origin: Origin) -> Labels:
    if issparse(y):
        return _indicators(csr_array(y), origin)
    if hasattr(y, "columns") and len(y.columns) > 1:
        columns = [replace(cells, declared=cells.declared or "number") for cells in _frame_columns(y, origin)]
        return from_columns(columns, declared=True)
    if isinstance(y, list | tuple) or getattr(y, "ndim", 0) == 1 and y.dtype == object:
        rows = list(y)
        if rows and all(isinstance(row, list | tuple | set | frozenset | np.ndarray) for row in rows):
            if not _is_matrix(rows):
                return replace(from_lists([[_word(item) for item in row] for row in rows]), single=False)
            y = rows
    array = _as_array(y, origin)
    if array.ndim == 2 and array.shape[1] > 1:
        if array.dtype.kind in _NUMBERS:
            return _indicators(csr_array(array.astype(np.float32)), origin)
        columns = [_cells(f"label {at}", column, origin) for at, column in enumerate(array.T)]
        return from_columns(columns, declared=True)
    if array.ndim not in (1, 2):
        origin.fail(f"labels cannot have the shape {array.shape}")
    labels = _classes(array.ravel(), origin)
    return labels


def _is_matrix(rows: list[Any]) -> bool:
    """Whether rows of labels are flags in columns, and not lists of labels."""
    if any(isinstance(row, set | frozenset) or len(row) != len(rows[0]) for row in rows):
        return False
    return len(rows[0]) == 1 or all(_is_missing(item) or item in (0, 1, -1) for row in rows for item in row)


def _indicators(matrix: csr_array, origin: Origin) -> Labels:
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    rows, columns, values = cells.row, cells.col, cells.data
    blank, signed = np.isnan(values), np.count_nonzero(values) == matrix.shape[0] * matrix.shape[1]
    bad = ~(blank | (values == 0) | (values == 1) | ((values == -1) & signed))
    if bad.any():
        at = bad.argmax()
        origin.fail_row(
            rows[at], f"label {columns[at]} is {values[at]:g}, and must be 0, 1, or NaN if unknown"
        )
    unknown = flag_matrix(rows[blank], columns[blank], matrix.shape) if blank.any() else None
    present = flag_matrix(rows[values == 1], columns[values == 1], matrix.shape)
    return Labels(tuple(map(str, range(matrix.shape[1]))), present, unknown, "positions")


def _classes(values: Array, origin: Origin) -> Labels:
    """Each different value is a class, exactly as it is written."""
    if values.dtype.kind == "O":
        blank = np.array([_is_missing(value) for value in values], bool)
    else:
        blank = values != values
    try:
        classes, codes = np.unique(values[~blank], return_inverse=True)
    except TypeError:
        origin.fail("Unknown label type: the classes are a mix of strings and numbers")
    if odd := [value for value in classes.tolist() if isinstance(value, float) and not value.is_integer()]:
        origin.fail(f"Unknown label type: continuous values such as {odd[0]} are not classes")
    present = flag_matrix(np.flatnonzero(~blank), codes, (values.size, classes.size))
    return Labels(
        tuple(map(_word, classes.tolist())), present, unknown_rows(blank, classes.size), single=True
    )
