"""NumPy archives of features and labels, and lone arrays of features. Nothing is ever unpickled."""

import io
import math
import tokenize
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from hdedge.data.labels import Labels
from hdedge.data.names import some
from hdedge.data.origin import Origin
from hdedge.data.readers import memory, memory_labels
from hdedge.data.readers.source import DAMAGE, Source
from hdedge.data.table import Table
from hdedge.model.stage import Array

_FEATURES = ("x", "features", "images", "texts", "data", "arr_0")
_LABELS = ("y", "labels", "label", "targets", "target", "arr_1")
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")
_LABEL_NAMES = ("label_names", "target_names", "class_names", "classes")


def read(source: Source) -> Table:
    origin, arrays = source.origin, _load(source)
    is_sparse = all(part in arrays for part in _SPARSE_PARTS)
    features = _sparse(arrays, origin) if is_sparse else _first(arrays, _FEATURES)
    if features is None:
        raise origin.error(f"no array is named X or features; the arrays are {some(list(arrays))}")
    if features.ndim > 2:
        features = features.reshape(len(features), math.prod(features.shape[1:]))
    table = memory.read(features, source.schema, origin)
    if table.features is None:
        raise origin.error("its features are strings: save them as numbers, or as CSV")
    # Any other array with an item a row can be named as the labels or a group.
    columns = [
        memory.array_cells(name, array, origin)
        for name, array in arrays.items()
        if array.shape == (table.n_rows,) and name not in (*_FEATURES, *_LABELS, *_SPARSE_PARTS)
    ]
    table = replace(table, columns=columns)
    if (names := _first(arrays, ["feature_names"])) is not None:
        if names.shape != features.shape[1:]:
            raise origin.error(f"it has {names.size:,} feature names for features of shape {features.shape}")
        table = replace(table, feature_names=list(map(memory.to_word, names.tolist())))
    if (y := _first(arrays, _LABELS)) is None:
        return table
    table = memory_labels.attach(table, y, origin)
    names = _first(arrays, _LABEL_NAMES)
    return (
        table
        if names is None or table.labels is None
        else replace(table, labels=_named(table.labels, names, origin))
    )


def _load(source: Source) -> dict[str, Array]:
    try:
        content = np.load(io.BytesIO(source.content), allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {"x": content}
        return {name.lower(): np.asarray(content[name]) for name in content.files}
    except (*DAMAGE, KeyError, MemoryError, SyntaxError, TypeError, tokenize.TokenError) as error:
        if "Object arrays" in str(error):
            raise source.origin.error(
                "it holds pickled objects, which could run code: save arrays of numbers or strings"
            ) from None
        raise source.origin.error("it is not a whole NumPy file") from None


def _sparse(arrays: dict[str, Array], origin: Origin) -> csr_array:
    """A matrix in the parts that `scipy.sparse.save_npz` writes."""
    data, indices, starts, shape = (arrays[part] for part in _SPARSE_PARTS)
    by_columns = "csc" in str(arrays.get("format"))
    try:
        matrix = (csc_array if by_columns else csr_array)((data, indices, starts), tuple(shape))
        matrix.check_format()
    except (TypeError, ValueError) as error:
        raise origin.error(f"its sparse matrix is not valid CSR or CSC ({error})") from None
    return matrix


def _first(arrays: dict[str, Array], names: Sequence[str]) -> Array | None:
    return next((arrays[name] for name in names if name in arrays), None)


def _named(labels: Labels, names: Array, origin: Origin) -> Labels:
    """Labels that are numbers from 0, under the names that the archive gives them."""
    if not all(name.isdecimal() and len(name) < 10 for name in labels.names):
        return labels
    words, ids = tuple(map(memory.to_word, names.ravel().tolist())), np.array(labels.names, int)
    if ids.max(initial=0) >= len(words) or len(set(words)) < len(words):
        raise origin.error(
            f"its labels go up to {ids.max(initial=0)}, and it has {len(set(words))} different names"
        )

    def widen(matrix: csr_array) -> csr_array:
        return csr_array((matrix.data, ids[matrix.indices], matrix.indptr), (matrix.shape[0], len(words)))

    unknown = None if labels.unknown is None else widen(labels.unknown)
    return Labels(words, widen(labels.present), unknown, "positions", labels.single)
