"""Labels that have a column each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hdedge.data.cells import Cells, look_up
from hdedge.data.label_names import check_classes
from hdedge.data.labels import Labels, align, flag_matrix
from hdedge.data.names import FLAGS, fold, positions, vocabulary
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

_MARKS = {**FLAGS, "x": 1, "\N{CHECK MARK}": 1, "-1": -1}
_NO_MARK = 2


class _Label(NamedTuple):
    name: str
    present: Array
    unknown: Array
    """Rows, as `present` is."""


def is_flag(cells: Cells) -> bool:
    """Whether the column says yes or no, so that any other cell is a mistake."""
    if cells.declared == "nominal":
        marks = [_MARKS.get(fold(word), _NO_MARK) for word in cells.words or ()]
        return _NO_MARK not in marks and len({mark > 0 for mark in marks}) == len(marks)
    values = cells.spread(_marks(cells))
    return bool((values == _NO_MARK).sum() <= np.isfinite(values).sum() / 4 + 0.5)


def from_flags(columns: Sequence[Cells], n_rows: int, schema: Schema | None) -> Labels:
    """A label for each column of flags, and a label `column=value` for each value of any other.

    With a schema, the columns are its label columns, in order.
    """
    names = (schema and schema.label_columns) or [cells.name for cells in columns]
    known = set(schema.labels if schema and schema.label_columns else ())
    flagged = {
        c: _marks(c)
        for c, name in zip(columns, names, strict=True)
        if (name in known if known else is_flag(c))
    }
    has_zero, has_minus = (any((marks == no).any() for marks in flagged.values()) for no in (0, -1))
    found: list[_Label] = []
    for cells, name in zip(columns, names, strict=True):
        if (marks := flagged.get(cells)) is None:
            found += _value_labels(cells.dense(), name, schema)
            continue
        # Beside 0, a -1 often means unknown.
        bad = (marks == _NO_MARK) | ((marks == -1) & has_zero)
        cells.refuse(bad, "is not 0 or 1, yes or no, true or false, or empty")
        # Where nothing else says no, as in a sheet of ticks, an empty cell does.
        ticks = not (has_zero or has_minus or cells.declared)
        empty = np.isnan(cells.values)
        found.append(_Label(name, cells.where(marks == 1), cells.where(np.isnan(marks) & ~(empty & ticks))))
    present = _stack([label.present for label in found], n_rows)
    unknown = _stack([label.unknown for label in found], n_rows)
    labels = Labels(
        tuple(label.name for label in found), present, unknown if unknown.nnz else None, "columns"
    )
    return align(labels, schema, columns[0].origin) if schema else labels


def _marks(cells: Cells) -> Array:
    """1, 0, -1 or `_NO_MARK` for each value, and NaN where it is unknown."""
    codes, words = cells.known()
    return look_up([_MARKS.get(fold(word), _NO_MARK) for word in words], codes, np.nan)


def _value_labels(cells: Cells, name: str, schema: Schema | None) -> Iterator[_Label]:
    codes, words = cells.known()
    if cells.declared != "nominal":
        check_classes(cells, codes, words)
    values = words if cells.declared == "nominal" else vocabulary(words)
    if schema:
        old = [label.removeprefix(f"{name}=") for label in schema.labels if label.startswith(f"{name}=")]
        values = old + [value for value, at in zip(values, positions(values, old), strict=True) if at < 0]
    codes = look_up(positions(words, values), codes, -1)
    ends = np.cumsum(np.bincount(codes + 1, minlength=len(values) + 1))
    unknown, *present = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    for value, rows in zip(values, present, strict=True):
        yield _Label(f"{name}={value}", rows, unknown)


def _stack(columns: Sequence[Array], n_rows: int) -> csr_array:
    """A matrix from the rows that are set in each column."""
    at = np.repeat(np.arange(len(columns)), [rows.size for rows in columns])
    return flag_matrix(np.concatenate([np.empty(0, int), *columns]), at, (n_rows, len(columns)))
