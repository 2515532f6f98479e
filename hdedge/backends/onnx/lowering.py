"""An integer model to an ONNX graph: its inputs, then one lowering for each stage."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from onnx import ModelProto

from hdedge.backends.onnx.convhd import lower_block
from hdedge.backends.onnx.decisions import lower_centroids, lower_label_sets, lower_thresholds
from hdedge.backends.onnx.encoders import lower_bundling, lower_projection
from hdedge.backends.onnx.factor.lowering import lower_factorization
from hdedge.backends.onnx.graph import Graph
from hdedge.backends.onnx.inputs import lower_sparse, lower_table
from hdedge.backends.onnx.window import lower_window, window_input
from hdedge.model.centroids import Centroids
from hdedge.model.chain import IntegerModel
from hdedge.model.convhd import ConvBlock
from hdedge.model.decisions import LabelSets, Thresholds
from hdedge.model.encoders import Bundling, Projection
from hdedge.model.factor.stage import Factorization
from hdedge.model.file import identity
from hdedge.model.inputs import Sparse, Table, Text
from hdedge.model.stage import Stage
from hdedge.model.window import Window

LOWERINGS: dict[type[Stage], Callable[[Graph, Any, Any], Any]] = {
    Text: lambda graph, text, counts: counts,  # the runner tokenizes
    Sparse: lower_sparse,
    Table: lower_table,
    Window: lower_window,
    Bundling: lower_bundling,
    Projection: lower_projection,
    ConvBlock: lower_block,
    Centroids: lower_centroids,
    Thresholds: lower_thresholds,
    LabelSets: lower_label_sets,
    Factorization: lower_factorization,
}
"""`lower(graph, stage, what the stage takes)` is what the stage gives."""


def _features(graph: Graph, stage: Stage) -> str:
    return graph.input(np.float32, ["rows", stage.takes.width], "features")


def _ids_and_values(graph: Graph, stage: Stage) -> tuple[str, str]:
    shape = ["rows", "slots"]
    return graph.input(np.int64, shape, "ids"), graph.input(np.float32, shape, "values")


INPUTS: dict[str, Callable[[Graph, Any], Any]] = {
    "features": _features,
    "windows": window_input,
    "sparse": _ids_and_values,
    "text": _ids_and_values,
}
"""Declares the graph's inputs, by the kind of port that the first stage takes."""


def lower(
    model: IntegerModel,
    name: str,
    inputs: Mapping[str, Callable] = INPUTS,
    lowerings: Mapping[type[Stage], Callable] = LOWERINGS,
) -> ModelProto:
    graph, first = Graph(), model.stages[0]
    value = inputs[first.takes.kind](graph, first)
    for stage in model.stages:
        value = lowerings[type(stage)](graph, stage, value)
    return graph.to_model(
        name, {key: json.dumps(fact, separators=(",", ":")) for key, fact in _metadata(model).items()}
    )


def _metadata(model: IntegerModel) -> dict[str, Any]:
    """What a caller needs beside the graph, so that the file stands alone."""
    schema = model.schema
    facts: dict[str, Any] = {
        "identity": identity(model),
        "takes": model.stages[0].takes.kind,
        "n_features": schema.n_features,
        "index_base": schema.index_base,
        "labels": schema.labels,
    }
    if text := model.find(Text):
        facts |= {"prefix": text.prefix, "max_words": text.max_words, "hashes": text.hashes.tolist()}
    elif schema.columns:
        facts["columns"] = [column.name for column in schema.columns]
        facts["categories"] = {one.name: one.categories for one in schema.columns if one.categories}
    if schema.window:
        facts |= {"window": schema.window, "hop": schema.hop, "groups": schema.group_columns}
    if sets := model.find(LabelSets):
        facts["label_sets"] = [members.tolist() for members in np.split(sets.members, sets.starts[1:-1])]
    return facts
