"""Centroids and decisions: the stages that give the graph its outputs."""

import numpy as np

from hdedge.backends.onnx.graph import Graph
from hdedge.backends.onnx.vectors import dots
from hdedge.model.centroids import Centroids
from hdedge.model.decisions import LabelSets, Thresholds

_LARGEST_ANSWER_TABLE = 2**16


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
    n_sets = sets.takes.width
    owner = np.repeat(np.arange(n_sets, dtype=np.int32), np.diff(sets.starts))
    if n_sets * sets.n_labels <= _LARGEST_ANSWER_TABLE:
        answers = np.zeros((n_sets, sets.n_labels), bool)
        answers[owner, sets.members] = True
        labels = graph.op("Gather", answers, graph.op("ArgMax", scores, axis=1, keepdims=0))
    else:
        # List the memberships by label. A label is present if the count of the best set's rises over its run.
        by_label = np.append(np.int32(-1), owner[np.argsort(sets.members, kind="stable")])
        edges = np.cumsum(np.bincount(sets.members + 1, minlength=sets.n_labels + 1), dtype=np.int32)
        best = graph.cast(graph.op("ArgMax", scores, axis=1), np.int32)
        count = graph.op("CumSum", graph.cast(graph.op("Equal", best, by_label), np.int32), np.int32(1))
        after, before = (graph.op("Gather", count, places, axis=1) for places in (edges[1:], edges[:-1]))
        labels = graph.op("Greater", after, before)
    return graph.output(labels, bool, ["rows", sets.n_labels], "labels")
