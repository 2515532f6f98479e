"""The ONNX back end: opset 13, standard operators, and the same integers as the reference."""

from hdedge.backends.onnx.lowering import lower
from hdedge.model.chain import IntegerModel


def onnx_files(model: IntegerModel, name: str) -> dict[str, bytes]:
    """The graph, and the Python that runs it."""
    return {f"{name}.onnx": lower(model, name).SerializeToString(deterministic=True)}
