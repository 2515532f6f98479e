"""Feature columns to the matrix or the texts that a model takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, issparse

from hdedge.data.cells import Cells, look_up
from hdedge.data.names import quote, some, tidy, value_positions, vocabulary
from hdedge.data.numbers import is_number, is_numeric, to_numbers
from hdedge.model.schema import Column
from hdedge.model.stage import Array


def describe(cells: Cells, marks: str) -> Column:
    """A number, or a nominal feature with its categories: in the declared order, or else sorted."""
    if is_numeric(cells, marks):
        return Column(cells.name)
    codes, words = cells.known()
    if cells.declared != "nominal":
        return Column(cells.name, vocabulary(words[code] for code in codes[codes >= 0].tolist()))
    return Column(cells.name, () if sorted(words) == ["0", "1"] else tuple(words))


def to_matrix(
    found: Sequence[Cells], columns: Sequence[Column], marks: str, n_rows: int
) -> Array | csr_array:
    """Rows by `columns`, sparse if the cells are."""
    converted = (
        (cells, _to_codes(cells, column) if column.categories else to_numbers(cells, marks))
        for cells, column in zip(found, columns, strict=True)
    )
    if all(cells.rows is None for cells in found):
        return as_float32(np.array([as_float32(values) for _, values in converted]).T)
    rows, data = [], []
    for cells, values in converted:
        if cells.rows is not None and values[-1] == 0:
            rows.append(cells.rows)
            data.append(values[:-1])
        else:
            rows.append(np.arange(n_rows))
            data.append(cells.spread(values))
    starts = np.cumsum([0, *map(len, data)])
    return as_float32(csc_array((np.concatenate(data), np.concatenate(rows), starts), (n_rows, len(columns))))


def is_canonical(matrix: Any) -> bool:
    """Whether `as_float32` has nothing to do, which for one row would cost more than the prediction."""
    if type(matrix) is np.ndarray:
        return matrix.dtype == np.float32 and matrix.flags.c_contiguous
    is_csr = type(matrix) is csr_array and matrix.dtype == np.float32
    return bool(is_csr and matrix.has_canonical_format and np.count_nonzero(matrix.data) == matrix.data.size)


def as_float32(matrix: Array | csr_array) -> Array | csr_array:
    """C-ordered, or canonical CSR with no stored zero. A value too large for float32 is infinite."""
    if is_canonical(matrix):
        return matrix
    with np.errstate(over="ignore"):
        if not issparse(matrix):
            return np.ascontiguousarray(matrix, np.float32)
        canonical = csr_array(matrix, dtype=np.float32, copy=True)
    canonical.sum_duplicates()
    canonical.eliminate_zeros()
    return canonical


def _to_codes(cells: Cells, column: Column) -> Array:
    codes, words = cells.known()
    found = value_positions(words, column.categories)
    values = look_up([np.nan if at < 0 else at for at in found], codes, np.nan)
    unseen = np.isnan(values) & (codes >= 0)
    if unseen.any():
        if cells.words is None and not any(map(is_number, column.categories)):
            cells.refuse(unseen, f"is a number, and the model expects one of {some(column.categories)}")
        new = [words[code] for code in np.unique(codes[unseen])]
        cells.origin.warn(
            f"column {quote(cells.name)} has values that training never saw, read as missing: {some(new)}"
        )
    return values


def to_texts(columns: Sequence[Cells]) -> list[bytes]:
    """Each row's cells, joined by line breaks."""
    parts = []
    for cells in columns:
        codes, words = cells.dense().coded()
        encoded = [*(tidy(word).encode(errors="replace") for word in words), b""]
        parts.append([encoded[code] for code in codes.tolist()])
    return [b"\n".join(row) for row in zip(*parts, strict=True)]
