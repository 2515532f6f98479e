"""The input stages.

Sparse rows are a pair of values, `(ids, values)`, and amounts a pair `(items, amounts)`: each is rows by
slots. The item one past the last is a blank, whose amount is always 0.
"""

import numpy as np

from hdedge.backends.onnx.graph import Graph, Operand
from hdedge.backends.onnx.vectors import ZERO
from hdedge.model.inputs import FLAG, Role, Sparse, Table
from hdedge.model.stage import VECTOR_LIMIT, Array

_ONE, _LIMIT = np.float32(1), np.float32(VECTOR_LIMIT)


def lower_table(graph: Graph, table: Table, features: str) -> str:
    if not np.array_equal(table.source, np.arange(table.n_features)):
        features = graph.op("Gather", features, table.source, axis=1)
    rounded = graph.op("Round", graph.op("Mul", features, np.ldexp(_ONE, table.shift)))
    steps = graph.op("Sub", rounded, table.zero.astype(np.float32))
    clipped = graph.op("Clip", _nan_to_zero(graph, steps), -_LIMIT, _LIMIT)
    if (table.role == Role.NUMBER).all():
        return graph.op("QuantizeLinear", clipped, _ONE, ZERO)

    # Each role has a run of the lookup table: what it makes of each step, and last of a missing value.
    every_step = np.arange(-VECTOR_LIMIT, VECTOR_LIMIT + 1)
    runs = np.zeros((len(Role), every_step.size + 1), np.int16)
    runs[Role.NUMBER, :-1] = every_step
    runs[Role.CATEGORY, VECTOR_LIMIT] = runs[Role.MISSING, -1] = FLAG
    step = graph.cast(graph.op("Where", graph.op("IsNaN", steps), _LIMIT + _ONE, clipped), np.int32)
    place = graph.op("Add", step, table.role * runs.shape[1] + VECTOR_LIMIT)
    return graph.op("Gather", (runs.ravel() + ZERO).astype(np.uint8), place)


def lower_sparse(graph: Graph, sparse: Sparse, rows: tuple[str, str]) -> tuple[str, str]:
    ids, values = rows
    # Gather counts -1 from the end, so an unknown id on either side finds a table's last entry: the blank.
    items = graph.op("Clip", ids, np.int64(-1), np.int64(sparse.n_features))
    if sparse.ids.size < sparse.n_features:
        items = graph.op("Gather", _item_of_id(graph, sparse), items)

    def by_item(table: Array, dtype: type) -> str:
        narrow = np.append(table, 0).astype(dtype)
        return graph.op("Gather", graph.cast(narrow, np.float32), items)

    if sparse.shift.any():
        scale = np.ldexp(_ONE, sparse.shift)
        same = (scale == scale[0]).all()
        values = graph.op("Mul", values, scale[0] if same else by_item(scale, np.float32))
    step = graph.cast(graph.op("QuantizeLinear", _nan_to_zero(graph, values), _ONE, ZERO), np.int32)
    every_step = np.arange(256) - ZERO
    levels = np.sign(every_step) * sparse.levels.take(np.abs(every_step), mode="clip")
    level = graph.op("Gather", levels.astype(np.float32), step)
    return items, graph.op("Mul", level, by_item(sparse.weight, np.uint8))


def _nan_to_zero(graph: Graph, values: Operand) -> str:
    """Shrink keeps what is above or below 0, and NaN is neither. Clip's and a cast's NaN vary by processor."""
    return graph.op("Shrink", values, lambd=0.0, bias=0.0)


def _item_of_id(graph: Graph, sparse: Sparse) -> str:
    """Made as the graph loads, so that the file grows with the kept features alone."""
    blank = np.int32(sparse.ids.size)
    blanks = graph.op("Expand", blank, np.array([sparse.n_features + 1], np.int64))
    return graph.op("ScatterElements", blanks, sparse.ids, graph.op("Range", np.int32(0), blank, np.int32(1)))
