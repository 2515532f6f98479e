"""A small builder of ONNX graphs. A value is its name; a NumPy operand becomes a constant."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from hdedge.model.stage import Array

# onnx's own defaults are newer than any onnxruntime. These load from 1.16 on.
OPSET, IR_VERSION = 13, 7

Operand = str | Array | np.generic
Shape = Sequence[int | str] | None
"""A name stands for a size that varies. A subgraph may leave its shapes out."""

_BYTE_TO_SIGNS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).view(np.int8) * 2 - 1


@dataclass
class Graph:
    """Nodes in the order that they run. A subgraph shares its parent's constants and numbering."""

    nodes: list[NodeProto] = field(default_factory=list)
    inputs: list[ValueInfoProto] = field(default_factory=list)
    outputs: list[ValueInfoProto] = field(default_factory=list)
    constants: dict[tuple[str, tuple[int, ...], bytes], TensorProto] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=count)

    def input(self, dtype: DTypeLike, shape: Shape, name: str = "") -> str:
        name = name or self._fresh("input")
        self.inputs.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))
        return name

    def output(self, value: str, dtype: DTypeLike, shape: Shape, name: str = "") -> str:
        """Give `value` out. Later nodes must use the returned name, which may have replaced it."""
        if name and self.nodes and list(self.nodes[-1].output) == [value]:
            self.nodes[-1].output[0] = name  # every node costs a microsecond, an Identity included
        else:
            name = name or self._fresh("output")
            self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))
        return name

    def constant(self, values: Array | np.generic, name: str = "constant") -> str:
        array = np.asarray(values)
        key = (array.dtype.name, array.shape, array.tobytes())
        if key not in self.constants:
            self.constants[key] = numpy_helper.from_array(array, self._fresh(name))
        return self.constants[key].name

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Add a node with one result. An optional operand that is left out is `""`."""
        return self.multiple(kind, 1, *operands, **attributes)[0]

    def multiple(self, kind: str, results: int, *operands: Operand, **attributes: Any) -> list[str]:
        """Add a node with several results. An attribute may be a `subgraph`."""
        inputs = [one if isinstance(one, str) else self.constant(one) for one in operands]
        outputs = [self._fresh(kind.lower()) for _ in range(results)]
        plain = {key: one._proto(key) if isinstance(one, Graph) else one for key, one in attributes.items()}
        self.nodes.append(helper.make_node(kind, inputs, outputs, **plain))
        return outputs

    def cast(self, value: Operand, dtype: DTypeLike) -> str:
        return self.op("Cast", value, to=_element_type(dtype))

    def reshape(self, value: Operand, *shape: int) -> str:
        return self.op("Reshape", value, np.array(shape, np.int64))

    def signs(self, signs: Array) -> str:
        """An int8 constant of +1 and -1 that takes one bit an element in the file.

        The runtime folds these nodes as it loads the graph.
        """
        packed = self.constant(np.packbits(signs > 0), "bits")
        flat = self.reshape(self.op("Gather", _BYTE_TO_SIGNS, self.cast(packed, np.int32)), -1)
        if signs.size % 8:
            flat = self.op("Slice", flat, np.array([0], np.int64), np.array([signs.size], np.int64))
        return self.reshape(flat, *signs.shape)

    def subgraph(self) -> "Graph":
        """An empty body for Loop, If or Scan. It can use any value that this graph has so far."""
        return Graph(constants=self.constants, numbers=self.numbers)

    def to_model(self, name: str, metadata: Mapping[str, str]) -> ModelProto:
        model = helper.make_model(
            self._proto(name),
            producer_name="hdedge",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET)],
        )
        model.graph.initializer.extend(self.constants.values())
        helper.set_model_props(model, dict(metadata))
        return model

    def _proto(self, name: str) -> GraphProto:
        return helper.make_graph(self.nodes, name, self.inputs, self.outputs)

    def _fresh(self, stem: str) -> str:
        return f"{stem}_{next(self.numbers)}"


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
