"""The one TFLite operator that requantizes as the reference does.

CONV_2D of int16 by int8 with an int64 bias rounds its scale to a 15-bit multiplier and computes
`round_shift((sum + bias) * multiplier, shift)` in 64 bits. Its int8 form, an int32 bias and
FULLY_CONNECTED all round twice.
"""

import numpy as np
from tflite.Padding import Padding

from hdedge.backends.tflite.graph import Graph, Tensor, constant
from hdedge.model.stage import INT32_MAX, Array

_LONGEST_PADDING = np.iinfo(np.int16).max  # the kernels hold it in 16 bits


def convolve(
    graph: Graph, signal: Tensor, weights: Array, bias: Array, scale: Array, limit: int, dilation: int = 1
) -> Tensor:
    """`clip(floor((sum + bias) * scale + 0.5), -limit, limit)`, for int8 signals and limits.

    The signal is 1 by 1 by positions by channels, and `weights` outputs by inputs by taps.
    """
    scale = np.minimum(scale, 127.0)  # TFLite's limit. Any more would saturate the same sums.
    largest = 127 * np.abs(weights).sum(axis=(1, 2), dtype=np.int64) + np.abs(bias)
    wraps = largest * scale >= INT32_MAX  # the kernel narrows to 32 bits before it saturates
    scaled = _conv_2d(graph, signal, weights, bias, np.where(wraps, 1, scale), dilation)
    if wraps.any():  # those channels have now saturated at scale 1, and take their scale in a second pass
        same = np.eye(scale.size, dtype=np.int8)[:, :, None]
        scaled = _conv_2d(graph, scaled, same, np.zeros_like(bias), np.where(wraps, scale, 1), 1)
    return graph.clip(scaled, limit)


def _conv_2d(
    graph: Graph, signal: Tensor, weights: Array, bias: Array, scale: Array, dilation: int
) -> Tensor:
    outputs, _, taps = weights.shape
    shape = (*signal.shape[:-1], outputs)
    if taps % 2 == 0:  # a zero tap in front puts the centre where SAME padding has it
        weights = np.pad(weights, ((0, 0), (0, 0), (1, 0)))
    padding, reach = Padding.SAME, taps // 2 * dilation
    if reach > _LONGEST_PADDING:
        margins = np.array([[0, 0], [0, 0], [reach, reach], [0, 0]], np.int32)
        padded = (1, 1, signal.shape[2] + 2 * reach, signal.shape[3])
        padding, signal = Padding.VALID, graph.op("PAD", signal, margins, shape=padded)
    scales = scale.astype(np.float32)
    return graph.op(
        "CONV_2D",
        signal,
        constant(weights.transpose(0, 2, 1)[:, None], scales),
        constant(bias.astype(np.int64), scales),
        shape=shape,
        Padding=padding,
        StrideW=1,
        StrideH=1,
        DilationWFactor=dilation,
    )
