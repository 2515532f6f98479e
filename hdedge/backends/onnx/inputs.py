"""The input stages.

Sparse rows are a pair of values, `(ids, values)`, and amounts a pair `(items, amounts)`: each is rows by
slots. The item one past the last is a blank, whose amount is always 0.
"""

import numpy as np

from hdedge.backends.lookups import MISSING_STEP, role_table
from hdedge.backends.onnx.graph import Graph
from hdedge.backends.onnx.vectors import ZERO, unsigned
from hdedge.model.inputs import Role, Sparse, Table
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
    entries, origin = role_table(table)
    step = graph.op("Where", graph.op("IsNaN", steps), np.float32(MISSING_STEP), clipped)
    return graph.op("Gather", unsigned(entries), graph.op("Add", graph.cast(step, np.int32), origin))


def lower_sparse(graph: Graph, sparse: Sparse, rows: tuple[str, str]) -> tuple[str, str]:
    ids, values = rows
    # Gather counts -1 from the end, so an unknown id on either side finds a table's last entry: the blank.
    # Float32 holds every known id, and onnxruntime 1.22's int64 Clip lets some values past 2**31 through.
    known = graph.op("Clip", graph.cast(ids, np.float32), -_ONE, np.float32(sparse.n_features))
    items = graph.cast(known, np.int32)
    if sparse.ids.size < sparse.n_features:
        items = graph.op("Gather", _item_of_id(graph, sparse), items)

    def by_item(table: Array) -> str:
        return graph.op("Gather", graph.cast(np.pad(table, (0, 1)), np.float32), items)

    if sparse.shift.any():
        scale = np.ldexp(_ONE, sparse.shift)
        same = (scale == scale[0]).all()
        values = graph.op("Mul", values, scale[0] if same else by_item(scale))
    step = graph.cast(graph.op("QuantizeLinear", _nan_to_zero(graph, values), _ONE, ZERO), np.int32)
    every_step = np.arange(256) - ZERO
    levels = np.sign(every_step) * sparse.levels.take(np.abs(every_step), mode="clip")
    level = graph.op("Gather", levels.astype(np.float32), step)
    return items, graph.op("Mul", level, by_item(sparse.weight.astype(np.uint8)))


def _nan_to_zero(graph: Graph, values: str) -> str:
    """Shrink keeps what is above or below 0, and NaN is neither. What Clip makes of it varies."""
    return graph.op("Shrink", values, lambd=0.0, bias=0.0)


def _item_of_id(graph: Graph, sparse: Sparse) -> str:
    """Made as the graph loads, so that the file grows with the kept features alone."""
    blank = np.int32(sparse.ids.size)
    blanks = graph.op("Expand", blank, np.array([sparse.n_features + 1], np.int64))
    return graph.op("ScatterElements", blanks, sparse.ids, graph.op("Range", np.int32(0), blank, np.int32(1)))
