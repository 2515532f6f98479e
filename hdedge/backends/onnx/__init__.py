"""The ONNX back end: opset 13, standard operators, and the same integers as the reference."""

from importlib.resources import files

from onnx.checker import MAXIMUM_PROTOBUF

from hdedge.backends.onnx.factor.variants import variant_files
from hdedge.backends.onnx.lowering import lower
from hdedge.errors import InputError
from hdedge.model.chain import IntegerModel
from hdedge.model.inputs import Text


def onnx_files(model: IntegerModel, name: str) -> dict[str, bytes]:
    """The graph, and the Python that runs it."""
    if model.model_bytes > MAXIMUM_PROTOBUF // 2:
        raise InputError(f"{model.model_bytes:,} bytes of constants are too many for an ONNX file: use the C")
    # The runner splits words, or matches names, with a copy of the module that training used.
    package, module = ("hdedge.model", "tokenizer.py") if model.find(Text) else ("hdedge.data", "names.py")
    return {
        f"{name}.onnx": lower(model, name).SerializeToString(deterministic=True),
        "runner.py": files("hdedge.export").joinpath("runner/runner.py").read_bytes(),
        module: files(package).joinpath(module).read_bytes(),
        **variant_files(model, name),
    }
