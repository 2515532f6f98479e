"""The window stage, in float64: it holds each of the stage's integers exactly, and can round down."""

from collections import defaultdict

import numpy as np

from hdedge.backends.onnx.encoders import activate
from hdedge.backends.onnx.graph import Graph
from hdedge.model.stage import Array
from hdedge.model.window import (
    LARGEST_VALUE,
    SAMPLE_LIMIT,
    SHAPE_REACH,
    SHAPE_SHIFT,
    SHAPE_UNIT,
    Statistic,
    Window,
)

_LAST = np.array([-1], np.int64)
_POWERS = 2.0 ** np.arange(32)


def window_input(graph: Graph, window: Window) -> str:
    return graph.input(np.float32, ["rows", window.length, window.n_features], "features")


def lower_window(graph: Graph, window: Window, features: str) -> str:
    summaries, shapes = _summarize(graph, _lines(graph, window, features), window.length)
    alike = defaultdict(list)  # inputs that differ only in their channels share their nodes
    for index, (statistic, _, _, span) in enumerate(window.inputs):
        alike[statistic, span].append(index)
    parts = []
    for (statistic, span), inputs in alike.items():
        first, second = window.first[inputs], window.second[inputs]
        if statistic <= Statistic.SPREAD:
            parts.append(graph.op("Gather", summaries[statistic], first, axis=1))
        elif statistic == Statistic.BAND:
            parts.append(_band(graph, graph.op("Gather", shapes, first, axis=1), window.length, span))
        else:
            total = _products(graph, statistic, shapes, (first, second), span)
            parts.append(_floor(graph, total, 2**window.mean_shift))
    values = graph.op("Squeeze", graph.op("Concat", *parts, axis=1), _LAST)
    order = np.argsort(np.concatenate(list(alike.values())))
    return activate(graph, window.activation, graph.op("Gather", values, order, axis=1))


def _lines(graph: Graph, window: Window, features: str) -> str:
    """Rows by channels by length. Later values keep those three axes."""
    samples = graph.cast(graph.op("Gather", features, window.source, axis=2), np.float64)
    sizes = graph.op("Floor", graph.op("Mul", graph.op("Abs", samples), np.ldexp(1.0, window.shift)))
    steps = graph.op("Sub", graph.op("Mul", sizes, graph.op("Sign", samples)), window.zero.astype(np.float64))
    present = graph.op("Shrink", steps, lambd=0.0, bias=0.0)  # NaN is neither above nor below 0
    raised = graph.op("Add", present, np.float64(SAMPLE_LIMIT))
    lines = graph.op("Clip", raised, np.float64(0), np.float64(LARGEST_VALUE))
    return graph.op("Transpose", lines, perm=[0, 2, 1])


def _summarize(graph: Graph, lines: str, length: int) -> tuple[tuple[str, ...], str]:
    mean = _floor(graph, _sum(graph, lines), length)
    deviations = graph.op("Sub", lines, mean)
    total = _sum(graph, graph.op("Abs", deviations))
    unit = graph.op("Add", _floor(graph, total, length), np.float64(1))
    reach = graph.op("Mul", unit, np.float64(SHAPE_REACH))
    clipped = graph.op("Max", graph.op("Min", deviations, reach), graph.op("Neg", reach))
    scale = graph.op("Floor", graph.op("Div", np.float64(SHAPE_UNIT << SHAPE_SHIFT), unit))
    raised = graph.op("Add", graph.op("Mul", clipped, scale), np.float64(1 << SHAPE_SHIFT - 1))
    low, high = (graph.op(kind, lines, axes=[2]) for kind in ("ReduceMin", "ReduceMax"))
    return (mean, low, high, _logarithm(graph, total)), _floor(graph, raised, 1 << SHAPE_SHIFT)


def _products(
    graph: Graph, statistic: Statistic, shapes: str, channels: tuple[Array, Array], span: int
) -> str:
    a, b = (graph.op("Gather", shapes, some, axis=1) for some in channels)
    if statistic == Statistic.SKEW:
        return _sum(graph, graph.op("Mul", a, graph.op("Abs", a)))

    def lagged(later: str, earlier: str) -> str:
        if span:
            later, earlier = _slice(graph, later, span, None), _slice(graph, earlier, 0, -span)
        return _sum(graph, graph.op("Mul", later, earlier))

    return graph.op("Sub", lagged(a, b), lagged(b, a)) if statistic == Statistic.LEAD else lagged(a, b)


def _band(graph: Graph, shapes: str, length: int, width: int) -> str:
    whole = graph.reshape(_slice(graph, shapes, 0, length // width * width), 0, 0, length // width, width)
    blocks = graph.op("ReduceSum", whole, np.array([3], np.int64), keepdims=0)
    steps = graph.op("Sub", _slice(graph, blocks, 1, None), _slice(graph, blocks, 0, -1))
    return _logarithm(graph, _sum(graph, graph.op("Abs", steps)))


def _logarithm(graph: Graph, values: str) -> str:
    """By comparison with the powers of two, as ONNX's own Log is not exact."""
    raised = graph.op("Add", values, np.float64(1))
    exponent = _sum(graph, graph.cast(graph.op("Greater", raised, _POWERS[1:] - 1), np.float64))
    scale = graph.op("Gather", 256 / _POWERS, graph.cast(exponent, np.int32))
    mantissa = graph.op("Floor", graph.op("Mul", raised, scale))
    return graph.op("Add", graph.op("Mul", exponent, np.float64(256)), mantissa)


def _sum(graph: Graph, values: str) -> str:
    return graph.op("ReduceSum", values, np.array([2], np.int64))


def _floor(graph: Graph, values: str, divisor: int) -> str:
    return graph.op("Floor", graph.op("Div", values, np.float64(divisor)))


def _slice(graph: Graph, values: str, start: int, end: int | None) -> str:
    bounds = np.array([[start], [np.iinfo(np.int64).max if end is None else end]], np.int64)
    return graph.op("Slice", values, *bounds, _LAST)
