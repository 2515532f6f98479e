"""The encoders."""

import numpy as np

from hdedge.backends.onnx.graph import Graph
from hdedge.backends.onnx.vectors import dots, to_vector
from hdedge.model.encoders import MEAN_MAGNITUDE, Activation, Bundling, Projection

_SLOT_AXIS = np.array([1], np.int64)


def lower_projection(graph: Graph, projection: Projection, vector: str) -> str:
    sums = graph.cast(dots(graph, vector, projection.matrix.signs()), np.float64)
    return activate(graph, projection.activation, sums)


def lower_bundling(graph: Graph, bundling: Bundling, rows: tuple[str, str]) -> str:
    items, amounts = rows
    dim = bundling.matrix.columns
    with_blank = np.pad(bundling.matrix.signs(), ((0, 1), (0, 0)), constant_values=1)
    present = graph.cast(graph.op("Gather", graph.signs(with_blank), items), np.float32)
    # Exact in float32: the most slots, times the largest amount, stay below 2**24.
    product = graph.op("MatMul", graph.op("Unsqueeze", amounts, _SLOT_AXIS), present)
    sums = graph.cast(graph.op("Squeeze", product, _SLOT_AXIS), np.float64)

    total = graph.op("Max", graph.op("ReduceSum", graph.op("Abs", sums), _SLOT_AXIS), np.float64(dim))
    scale = graph.op("Floor", graph.op("Div", np.float64(dim * MEAN_MAGNITUDE << 24), total))
    scaled = graph.op("Floor", graph.op("Mul", sums, graph.op("Mul", scale, np.float64(2.0**-24))))
    return activate(graph, bundling.activation, scaled)


def activate(graph: Graph, activation: Activation, sums: str) -> str:
    if activation.bits == 1:  # 2 * (sum + bias) + 1 is odd, so clipping it leaves its sign
        return to_vector(graph, sums, 2, 2 * activation.bias + 1, 1)
    slope = activation.gain / 2**activation.shift
    return to_vector(graph, sums, slope, activation.bias * slope + 0.5, activation.limit)
