"""The ConvHD block. A signal is rows by channels by 1 by positions: runtimes tune the 2-D convolution."""

import numpy as np

from hdedge.backends.lookups import signal_table
from hdedge.backends.onnx.graph import Graph
from hdedge.backends.onnx.vectors import ZERO, to_vector, unsigned
from hdedge.model.convhd import SIGNAL_LIMIT, ConvBlock, Convolution
from hdedge.model.stage import VECTOR_LIMIT


def lower_block(graph: Graph, block: ConvBlock, vector: str) -> str:
    signal = graph.reshape(vector, -1, 1, 1, block.dim)
    for layer in block.layers:
        signal = _convolve(graph, layer, signal, block.dilation)
    gate, query = (
        graph.op("Sub", graph.cast(one, np.float64), np.float64(ZERO))
        for one in (graph.reshape(signal, -1, block.dim), vector)
    )
    return to_vector(graph, graph.op("Mul", gate, query), 2.0**-block.shift, 0.5, VECTOR_LIMIT)


def _convolve(graph: Graph, layer: Convolution, signal: str, dilation: int) -> str:
    before = (layer.taps - 1) // 2
    # Both operands are unsigned: with a signed one, AVX2 can saturate its 16-bit partial sums.
    weights = graph.constant(unsigned(layer.weights)[:, :, None], "weights")
    pads = [0, before * dilation, 0, (layer.taps - 1 - before) * dilation]
    sums = graph.op("ConvInteger", signal, weights, ZERO, ZERO, dilations=[1, dilation], pads=pads)

    # Round before adding ZERO: with the largest shifts, the fraction needs nearly all of float64's bits.
    slope = np.ldexp(layer.multiplier, -layer.shift).reshape(-1, 1, 1)
    intercept = layer.bias.reshape(-1, 1, 1) * slope + 0.5
    rounded = graph.op(
        "Floor", graph.op("Add", graph.op("Mul", graph.cast(sums, np.float64), slope), intercept)
    )
    clipped = graph.op("Clip", rounded, np.float64(-SIGNAL_LIMIT), np.float64(SIGNAL_LIMIT))

    # Gather counts a negative index from the end, so the table's negative half goes there.
    table = unsigned(np.roll(signal_table(layer), -SIGNAL_LIMIT))
    return graph.op("Gather", table, graph.cast(clipped, np.int32))
