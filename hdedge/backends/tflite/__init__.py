"""The TFLite back end, for table models. It writes the flatbuffer itself, so TensorFlow is not needed."""

import json

from hdedge.backends.tflite.arena import plan_arena
from hdedge.backends.tflite.flatbuffer import serialize
from hdedge.backends.tflite.lowering import LOWERINGS, lower
from hdedge.backends.tflite.operators import BUILTINS
from hdedge.errors import InputError
from hdedge.model.chain import IntegerModel
from hdedge.model.file import identity

_MOST_WEIGHTS = 2**30  # at a byte each, they leave room for the rest within a flatbuffer's 2 GiB


def obstacle(model: IntegerModel) -> str | None:
    """Why this model has no TFLite form, if it has none."""
    for stage in model.stages:
        if type(stage) not in LOWERINGS:
            return (
                f"TFLite cannot express this model's {stage.kind} stage, only models that take a row of "
                "a table: use the C or the ONNX file"
            )
    matrices = [stage.matrix for stage in model.stages if hasattr(stage, "matrix")]
    weights = sum(matrix.rows * matrix.columns for matrix in matrices)
    weights += sum(layer.weights.size for block in model.blocks for layer in block.layers)
    if weights > _MOST_WEIGHTS:
        return (
            f"{weights:,} weights at a byte each are too many for a TFLite file: use the C or the ONNX file"
        )
    return None


def tflite_files(model: IntegerModel, name: str) -> dict[str, bytes]:
    """The model, and what TFLite Micro needs to load it."""
    if reason := obstacle(model):
        raise InputError(reason)
    graph = lower(model)
    arena = plan_arena(graph)
    operators = sorted({operator.kind for operator in graph.operators})
    needs = {
        "arena_bytes": arena.size,
        "operators": operators,
        "resolver_methods": [BUILTINS[kind].resolver_method for kind in operators],
        "labels": model.schema.labels,
    }
    return {
        f"{name}.tflite": serialize(graph, arena.offsets, f"hdedge model {identity(model)}"),
        f"{name}.tflite.json": f"{json.dumps(needs, indent=2)}\n".encode(),
    }
