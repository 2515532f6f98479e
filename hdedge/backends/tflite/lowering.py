"""An integer model to a TFLite graph, with only operators and types that TFLite Micro has too.

A vector travels as int16, with the largest magnitude that it can hold.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from tflite.TensorType import TensorType

from hdedge.backends.lookups import MISSING_STEP, answer_table, role_table, runs_by_label
from hdedge.backends.tflite.convolution import convolve
from hdedge.backends.tflite.graph import Graph, Tensor
from hdedge.model.centroids import Centroids
from hdedge.model.chain import IntegerModel
from hdedge.model.convhd import SIGNAL_LIMIT, ConvBlock
from hdedge.model.decisions import LabelSets, Thresholds
from hdedge.model.encoders import Projection
from hdedge.model.inputs import Role, Table
from hdedge.model.stage import VECTOR_LIMIT, Array, Stage


class Bounded(NamedTuple):
    tensor: Tensor
    limit: int


def lower(model: IntegerModel) -> Graph:
    graph = Graph()
    value = graph.inputs["features"] = Tensor(np.dtype(np.float32), (1, model.schema.n_features))
    for stage in model.stages:
        value = LOWERINGS[type(stage)](graph, stage, value)
    graph.outputs["labels"] = value
    return graph


def _table(graph: Graph, table: Table, features: Tensor) -> Bounded:
    if not np.array_equal(table.source, np.arange(table.n_features)):
        features = graph.columns(features, table.source)
    # Look for NaN first: XNNPACK's arithmetic may turn it into an infinity.
    present = graph.op("EQUAL", features, features, dtype=bool)
    rounded = graph.op("ROUND", graph.op("MUL", features, np.ldexp(np.float32(1), table.shift)))
    clipped = graph.clip(graph.op("SUB", rounded, table.zero.astype(np.float32)), VECTOR_LIMIT)
    if (table.role == Role.NUMBER).all():
        inputs = graph.op("SELECT_V2", present, clipped, np.float32(0), dtype=np.float32)
    else:
        entries, origin = role_table(table)
        step = graph.op("SELECT_V2", present, clipped, np.float32(MISSING_STEP), dtype=np.float32)
        inputs = graph.look_up(entries, graph.op("ADD", graph.cast(step, np.int32), origin))
    return Bounded(graph.cast(inputs, np.int16), VECTOR_LIMIT)


def _projection(graph: Graph, projection: Projection, vector: Bounded) -> Bounded:
    matrix, activation = projection.matrix, projection.activation
    weights, bias, scale = matrix.signs()[:, :, None], activation.bias, activation.gain / 2**activation.shift
    if activation.bits == 1:  # 2 * (sum + bias) + 1 is odd, so clipping it leaves its sign
        weights, bias, scale = 2 * weights, 2 * bias + 1, np.ones(matrix.rows)
    signal = graph.reshape(vector.tensor, 1, 1, matrix.columns)
    query = convolve(graph, signal, weights, bias, scale, activation.limit)
    return Bounded(graph.reshape(query, matrix.rows), activation.limit)


def _block(graph: Graph, block: ConvBlock, query: Bounded) -> Bounded:
    signal = graph.reshape(query.tensor, 1, block.dim, 1)
    for layer in block.layers:
        scale = np.ldexp(layer.multiplier, -layer.shift)
        signal = convolve(graph, signal, layer.weights, layer.bias, scale, SIGNAL_LIMIT, block.dilation)
        if layer.table is not None:
            places = graph.op("ADD", graph.cast(signal, np.int32), np.int32(SIGNAL_LIMIT))
            signal = graph.cast(graph.look_up(layer.table, places), np.int16)
    gate = graph.cast(graph.reshape(signal, block.dim), np.float32)
    bound = graph.op("MUL", gate, graph.cast(query.tensor, np.float32))  # 13 bits, so float32 stays exact
    raised = graph.op("ADD", graph.op("MUL", bound, np.float32(2.0**-block.shift)), np.float32(0.5))
    return Bounded(graph.cast(graph.clip(graph.op("FLOOR", raised), VECTOR_LIMIT), np.int16), VECTOR_LIMIT)


def _centroids(graph: Graph, centroids: Centroids, query: Bounded) -> Bounded:
    signs, dim = centroids.matrix.signs(), centroids.matrix.columns
    weights = signs[0::2] - signs[1::2] if centroids.paired else signs
    largest_term = query.limit * (1 + centroids.paired)
    width = np.iinfo(np.int16).max // largest_term  # the most columns whose sum fits the operator's result
    parts = [
        _partial_dots(graph, query.tensor, weights[:, at : at + width], at) for at in range(0, dim, width)
    ]
    dots = reduce(lambda total, part: graph.op("ADD", total, part), parts)
    scores = graph.outputs["scores"] = graph.op("ADD", graph.op("MUL", dots, centroids.gain), centroids.bias)
    return Bounded(scores, int((largest_term * dim * centroids.gain + np.abs(centroids.bias)).max()))


def _partial_dots(graph: Graph, query: Tensor, weights: Array, start: int) -> Tensor:
    rows, columns = weights.shape
    if columns < query.shape[1]:
        begin_end_step = np.array([[0, start], [1, start + columns], [1, 1]], np.int32)
        query = graph.op("STRIDED_SLICE", query, *begin_end_step, shape=(1, columns), EndMask=1)  # all rows
    return graph.cast(graph.op("FULLY_CONNECTED", query, weights, shape=(1, rows)), np.int32)


def _thresholds(graph: Graph, thresholds: Thresholds, scores: Bounded) -> Tensor:
    return graph.op("GREATER_EQUAL", scores.tensor, thresholds.threshold, dtype=bool)


def _label_sets(graph: Graph, sets: LabelSets, scores: Bounded) -> Tensor:
    best = _arg_max(graph, scores)
    if (answers := answer_table(sets)) is not None:
        answer = graph.cast(graph.look_up(answers.view(np.int8), best), np.float32)
        return graph.op("GREATER", answer, np.float32(0), dtype=bool)  # comparing int8 at scale 1 aborts
    holders, edges = runs_by_label(sets)
    is_best = graph.op("EQUAL", graph.reshape(best, 1), holders, dtype=bool, shape=(1, holders.size))
    count = graph.op("CUMSUM", graph.cast(is_best, np.float32), np.int32(1))
    return graph.op("GREATER", graph.columns(count, edges[1:]), graph.columns(count, edges[:-1]), dtype=bool)


def _arg_max(graph: Graph, scores: Bounded) -> Tensor:
    """TFLite Micro's ARG_MAX takes no int32, and float32 merges neighbours past 2**24."""
    ranks, axis = graph.cast(scores.tensor, np.float32), np.array([1], np.int32)
    if scores.limit > 2**24:  # take off the rounded top score, so that those near it become small
        top = graph.op("REDUCE_MAX", ranks, axis, shape=(1, 1), KeepDims=True)
        less_top = graph.cast(graph.op("MUL", top, np.float32(-1)), np.int32)
        ranks = graph.cast(graph.op("ADD", scores.tensor, less_top), np.float32)
    return graph.op("ARG_MAX", ranks, axis, dtype=np.int32, shape=(1,), OutputType=TensorType.INT32)


LOWERINGS: dict[type[Stage], Callable[[Graph, Any, Any], Any]] = {
    Table: _table,
    Projection: _projection,
    ConvBlock: _block,
    Centroids: _centroids,
    Thresholds: _thresholds,
    LabelSets: _label_sets,
}
