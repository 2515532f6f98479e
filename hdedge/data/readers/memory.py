"""Features in memory: arrays, sparse matrices, DataFrames and texts."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from hdedge.data.cells import Cells, to_cells
from hdedge.data.features import is_canonical
from hdedge.data.labels import numbered
from hdedge.data.names import spell, tidy
from hdedge.data.origin import Origin
from hdedge.data.table import Table
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

_X = Origin("X")
NUMBERS, _STRINGS = "biuf", "OSUT"
"""Kinds of NumPy type."""


def is_ready(X: Any, schema: Schema) -> bool:
    """Whether a model can take `X` as it is."""
    return is_canonical(X) and X.shape[1:] == (schema.n_features,) and not schema.text_columns


def read(X: Any, schema: Schema | None = None, origin: Origin = _X) -> Table:
    table = _frame(X, schema, origin) if hasattr(X, "columns") else _array(X, schema, origin)
    if schema is None and not table.n_rows:
        raise origin.error("there are no rows of data")
    return table


def _frame(frame: Any, schema: Schema | None, origin: Origin) -> Table:
    names = tuple(tidy(str(name)) for name in frame.columns)
    if names and all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
        return replace(_array(frame.sparse.to_coo(), schema, origin), feature_names=names)
    if names == numbered(len(names)) and not (schema and schema.columns and schema.columns[0].name in names):
        return _array(frame, schema, origin)  # pandas numbers columns that have no names
    return Table(origin, len(frame), frame_columns(frame, origin))


def _array(X: Any, schema: Schema | None, origin: Origin) -> Table:
    if issparse(X):
        if X.ndim != 2 or X.dtype.kind not in NUMBERS:
            raise origin.error(f"a sparse matrix must be real and 2-D, not {X.dtype} of shape {X.shape}")
        return Table(origin, X.shape[0], features=X.tocsr())
    if isinstance(X, str | bytes):
        raise origin.error("pass a list of texts, not one text")
    is_texts = isinstance(X, list | tuple) and any(isinstance(item, str | bytes) for item in X)
    array = np.fromiter(X, object) if is_texts else as_array(X, origin)
    if array.shape[1:] == (1,) and array.dtype.kind in _STRINGS and schema and schema.text_columns:
        array = array[:, 0]
    if array.ndim == 1 and (
        array.dtype.kind in _STRINGS or (schema and schema.text_columns and not array.size)
    ):
        return Table(origin, len(array), features=[_text(item, at, origin) for at, item in enumerate(array)])
    if array.ndim != 2 or array.dtype.kind not in NUMBERS + "OUT":
        raise origin.error(
            f"expected rows by features of real numbers, not {array.dtype} of shape {array.shape}. "
            "Reshape your data with X.reshape(1, -1) if it is one row"
        )
    if array.dtype.kind in NUMBERS:
        return Table(origin, len(array), features=array)
    names = [column.name for column in schema.columns] if schema else []
    names = names if len(names) == array.shape[1] else [str(at) for at in range(array.shape[1])]
    return Table(
        origin, len(array), [array_cells(name, array[:, at], origin) for at, name in enumerate(names)]
    )


def as_array(values: Any, origin: Origin) -> Array:
    try:
        return np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else np.asarray(values)
    except ValueError:
        raise origin.error("its rows differ in length") from None


def is_missing(value: Any) -> bool:
    return value is None or (not isinstance(value, str | bytes) and str(value) in ("nan", "<NA>", "NaT"))


def _text(item: Any, row: int, origin: Origin) -> bytes:
    if isinstance(item, bytes):
        return bytes(item)
    if not isinstance(item, str) and not is_missing(item):
        raise origin.row_error(row, f"{item!r:.40} is not a text")
    return item.encode(errors="replace") if isinstance(item, str) else b""


def to_word(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return (
        ""
        if is_missing(value)
        else spell(float(value))
        if isinstance(value, float | np.floating)
        else str(value)
    )


def array_cells(name: str, values: Array, origin: Origin) -> Cells:
    if values.dtype.kind in NUMBERS:
        return Cells(name, origin, values.astype(np.float64))
    if values.dtype.kind == "m":
        return Cells(name, origin, values / np.timedelta64(1, "s"))
    if values.dtype.kind == "M":
        return Cells(name, origin, (values - np.datetime64(0, "s")) / np.timedelta64(1, "s"), declared="date")
    return to_cells(name, [to_word(value) for value in values], origin)


def frame_columns(frame: Any, origin: Origin) -> list[Cells]:
    series = [column for _, column in frame.items()] if hasattr(frame, "items") else frame.get_columns()
    return [_series_cells(tidy(str(column.name)), column, origin) for column in series]


def _series_cells(name: str, series: Any, origin: Origin) -> Cells:
    if str(series.dtype) != "category":
        return array_cells(name, np.asarray(series), origin)
    codes = np.asarray(series.cat.codes, np.float64)
    words = [to_word(value) for value in series.cat.categories]
    return Cells(name, origin, np.where(codes < 0, np.nan, codes), words, "nominal")


def read_groups(groups: Any, n_rows: int) -> list[Cells]:
    origin = Origin("groups")
    array = as_array(groups, origin)
    if array.ndim not in (1, 2) or len(array) != n_rows:
        raise origin.error(f"it has shape {array.shape}, and there are {n_rows:,} rows")
    return [array_cells(str(at), column, origin) for at, column in enumerate(array.reshape(n_rows, -1).T)]
