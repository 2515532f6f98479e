"""Centroids and decisions: the stages that give the graph its outputs."""

import numpy as np

from hdedge.backends.lookups import answer_table, runs_by_label
from hdedge.backends.onnx.graph import Graph
from hdedge.backends.onnx.vectors import dots
from hdedge.model.centroids import Centroids
from hdedge.model.decisions import LabelSets, Thresholds


def lower_centroids(graph: Graph, centroids: Centroids, query: str) -> str:
    signs = centroids.matrix.signs()
    if centroids.paired:
        sums = graph.op("Sub", dots(graph, query, signs[0::2]), dots(graph, query, signs[1::2]))
    else:
        sums = dots(graph, query, signs)
    scores = graph.op("Add", graph.op("Mul", sums, centroids.gain), centroids.bias)
    return graph.output(scores, np.int32, ["rows", centroids.gives.width], "scores")


def lower_thresholds(graph: Graph, thresholds: Thresholds, scores: str) -> str:
    labels = graph.op("GreaterOrEqual", scores, thresholds.threshold)
    return graph.output(labels, bool, ["rows", thresholds.gives.width], "labels")


def lower_label_sets(graph: Graph, sets: LabelSets, scores: str) -> str:
    if (answers := answer_table(sets)) is not None:
        labels = graph.op("Gather", answers, graph.op("ArgMax", scores, axis=1, keepdims=0))
    else:
        holders, edges = runs_by_label(sets)
        best = graph.cast(graph.op("ArgMax", scores, axis=1), np.int32)
        count = graph.op("CumSum", graph.cast(graph.op("Equal", best, holders), np.int32), np.int32(1))
        after, before = (graph.op("Gather", count, places, axis=1) for places in (edges[1:], edges[:-1]))
        labels = graph.op("Greater", after, before)
    return graph.output(labels, bool, ["rows", sets.n_labels], "labels")
