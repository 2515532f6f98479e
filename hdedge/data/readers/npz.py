"""NumPy archives of features and labels, and lone arrays of features. Nothing is ever unpickled."""

import io
import tokenize
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, load_npz

from hdedge.data.names import some
from hdedge.data.readers import memory
from hdedge.data.readers.source import DAMAGE, Source
from hdedge.data.table import Labels, Origin, Table
from hdedge.model.stage import Array

_FEATURES = ("x", "features", "images", "texts", "data", "arr_0")
_LABELS = ("y", "labels", "label", "targets", "target", "arr_1")
_LABEL_NAMES = ("label_names", "target_names", "class_names", "classes")


def read(source: Source) -> Table:
    origin, arrays = source.origin, _load(source)
    features, labels = _first(arrays, _FEATURES), _first(arrays, _LABELS)
    if features is None:
        origin.fail(f"no array is named X or features; the arrays are {some(list(arrays))}")
    if features.ndim > 2:
        features = features.reshape(len(features), int(np.prod(features.shape[1:])))
    table = memory.read(features, schema=source.schema, origin=origin)
    if (names := _first(arrays, ["feature_names"])) is not None:
        if names.shape != features.shape[1:]:
            origin.fail(f"it has {names.size:,} feature names for features of shape {features.shape}")
        table = replace(table, feature_names=list(map(str, names.astype(str))))
    if labels is None:
        if source.schema is None:
            origin.fail(f"no array is named y or labels; the arrays are {some(list(arrays))}")
        return table
    found = memory.read_labels(labels, table.n_rows, origin)
    return replace(table, labels=_named(found, _first(arrays, _LABEL_NAMES), origin))


def _load(source: Source) -> dict[str, Array]:
    try:
        content = np.load(io.BytesIO(source.content), allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {"x": content}
        arrays = {name.lower(): np.asarray(content[name]) for name in content.files}
        if "format" in arrays and "shape" in arrays:  # from scipy.sparse.save_npz
            matrix = load_npz(io.BytesIO(source.content))
            if hasattr(matrix, "check_format"):
                matrix.check_format()
            return {"x": csr_array(matrix)}
    except (*DAMAGE, KeyError, MemoryError, SyntaxError, TypeError, tokenize.TokenError) as error:
        if "Object arrays" in str(error):
            source.origin.fail(
                "it holds pickled objects, which could run code: save arrays of numbers or strings"
            )
        source.origin.fail("it is not a whole NumPy file")
    return arrays


def _first(arrays: dict[str, Array], names: Sequence[str]) -> Array | None:
    return next((arrays[name] for name in names if name in arrays), None)


def _named(labels: Labels, names: Array | None, origin: Origin) -> Labels:
    """Labels that are numbers from 0, under the names that the archive gives them."""
    if names is None or not all(name.isdecimal() for name in labels.names):
        return labels
    words, ids = tuple(map(str, names.astype(str).ravel())), np.array(labels.names, int)
    if ids.max(initial=0) >= len(words) or len(set(words)) < len(words):
        origin.fail(f"its labels go up to {ids.max(initial=0)}, and it has {len(set(words))} different names")

    def widen(matrix: csr_array) -> csr_array:
        return csr_array((matrix.data, ids[matrix.indices], matrix.indptr), (matrix.shape[0], len(words)))

    unknown = None if labels.unknown is None else widen(labels.unknown)
    return Labels(words, widen(labels.present), unknown, "positions", labels.single)
