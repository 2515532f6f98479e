"""An image model's float backbone, from uint8 images to hypervectors."""

import numpy as np

from hdedge.backends.onnx.graph import Graph
from hdedge.model.factor.backbone import MEAN, SPREAD, WIDTHS, Backbone, Layer, block_strides
from hdedge.model.stage import Array

_IMAGES_AT_ONCE = 16


def lower_backbone(graph: Graph, backbone: Backbone) -> str:
    """Declares the input `images`, and gives out the `features` that the integer model takes."""

    def convolve(value: str, layer: Layer, stride: int = 1) -> str:
        weights, bias = (graph.cast(array, np.float32) for array in (layer.weights, layer.bias))
        return graph.op(
            "Conv", value, weights, bias, strides=[stride] * 2, pads=[layer.weights.shape[-1] // 2] * 4
        )

    images = graph.input(np.uint8, ["rows", backbone.given, backbone.given, 3], "images")
    value = graph.op("Div", graph.op("Sub", graph.cast(images, np.float32), MEAN), SPREAD)
    value = graph.op("Transpose", value, perm=[0, 3, 1, 2])
    if backbone.side > backbone.given:
        rows = graph.op("Gather", graph.op("Shape", images), np.array([0]))
        size = graph.op("Concat", rows, np.array([3, backbone.side, backbone.side]), axis=0)
        value = graph.op("Resize", value, "", "", size, mode="linear")
    layers = iter(backbone.layers)
    value = graph.op("Relu", convolve(value, next(layers), 2))
    value = graph.op("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for before, width, stride in zip(
        (WIDTHS[0], *WIDTHS), WIDTHS, block_strides(backbone.stride), strict=False
    ):
        inner = convolve(graph.op("Relu", convolve(value, next(layers), stride)), next(layers))
        shortcut = convolve(value, next(layers), stride) if width > before else value
        value = graph.op("Relu", graph.op("Add", inner, shortcut))
    terms = (_detected if backbone.clauses else _regressed)(graph, convolve(value, backbone.head), backbone)
    dim = backbone.clauses[0].shape[1] if backbone.clauses else len(backbone.cells)
    return graph.output(
        graph.op("ReduceSum", terms, np.array([2]), keepdims=0), np.float32, ["rows", dim], "features"
    )


def _regressed(graph: Graph, outputs: str, backbone: Backbone) -> str:
    """Rows by dimensions by cells."""
    clauses = graph.reshape(outputs, 0, -1, *backbone.cells.shape)
    objects = graph.op("ReduceProd", clauses, axes=[1], keepdims=0)
    return graph.op("Mul", objects, graph.cast(backbone.cells, np.float32))


def _detected(graph: Graph, outputs: str, backbone: Backbone) -> str:
    """Rows by dimensions by slots."""
    offsets, sizes = graph.cast(backbone.cells, np.float32), np.array([1, *map(len, backbone.clauses)])
    scores = graph.op("Add", graph.reshape(outputs, 0, *backbone.cells.shape), offsets)
    presence, *classes = graph.multiple("Split", sizes.size, scores, sizes, axis=1)
    objects = graph.op("Sigmoid", presence)
    for leaves, clauses in zip(classes, backbone.clauses, strict=True):
        clause = graph.op("MatMul", graph.cast(clauses.T, np.float32), graph.op("Softmax", leaves, axis=1))
        objects = graph.op("Mul", objects, clause)
    return objects


class ImageEncoder:
    """Runs a backbone in onnxruntime."""

    def __init__(self, backbone: Backbone) -> None:
        import onnxruntime  # exporting does not need it

        graph = Graph()
        lower_backbone(graph, backbone)
        model = graph.to_model("backbone", {}).SerializeToString()
        self._session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])

    def __call__(self, images: Array) -> Array:
        starts = range(0, len(images), _IMAGES_AT_ONCE)
        return np.concatenate(
            [self._session.run(None, {"images": images[n : n + _IMAGES_AT_ONCE]})[0] for n in starts]
        )
