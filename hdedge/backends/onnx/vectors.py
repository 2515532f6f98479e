"""How a vector travels through the graph: as uint8, plus `ZERO`.

That is the one operand type for which MatMulInteger and ConvInteger are both exact and fast on every
processor. Requantization runs in float64, which holds each of its integers exactly and, unlike ONNX's
integer operators, can round down.
"""

import numpy as np

from hdedge.backends.onnx.graph import Graph
from hdedge.model.stage import Array

ZERO = np.uint8(128)


def unsigned(values: Array) -> Array:
    """An int8 constant, plus `ZERO`."""
    return values.view(np.uint8) ^ ZERO


def dots(graph: Graph, vector: str, signs: Array) -> str:
    """Each vector's int32 dot product with each row of `signs`."""
    return graph.op("MatMulInteger", vector, graph.signs(signs.T), ZERO)


def to_vector(graph: Graph, sums: str, slope: Array | float, intercept: Array | float, limit: int) -> str:
    """`clip(floor(sums * slope + intercept), -limit, limit)`, from float64 sums."""
    scaled = graph.op("Mul", sums, np.asarray(slope, np.float64))
    raised = graph.op("Add", scaled, np.asarray(intercept, np.float64) + ZERO)
    clipped = graph.op("Clip", raised, np.float64(-limit) + ZERO, np.float64(limit) + ZERO)
    return graph.cast(clipped, np.uint8)  # it is positive, so the cast rounds down
