"""A graph to the bytes of a `.tflite` file, through the code that is generated from TFLite's schema."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tflite
from flatbuffers import Builder

from hdedge.backends.tflite.graph import Graph, Operator, Tensor
from hdedge.backends.tflite.operators import BUILTINS
from hdedge.model.stage import Array

_SCHEMA_VERSION = 3
_DATA_ALIGNMENT = 16
_PLAN_VERSION, _UNPLANNED = 1, -1


def serialize(graph: Graph, offsets: dict[Tensor, int], description: str) -> bytes:
    """`offsets` says where in TFLite Micro's arena each tensor lies."""
    builder = Builder()
    index = {tensor: place for place, tensor in enumerate(graph.tensors)}
    kinds = sorted({operator.kind for operator in graph.operators})
    names = {tensor: name for name, tensor in (graph.inputs | graph.outputs).items()}

    plan = np.array(
        [_PLAN_VERSION, 0, len(index), *(offsets.get(one, _UNPLANNED) for one in index)], np.int32
    )
    constants = {tensor: tensor.data for tensor in index if tensor.data is not None}
    buffer_of = {tensor: place for place, tensor in enumerate(constants, 1)}  # buffer 0 stands for none
    buffers = [_table(builder, "Buffer"), *(_buffer(builder, data) for data in (*constants.values(), plan))]

    def places(tensors: Any) -> Array:
        return np.array([index[tensor] for tensor in tensors], np.int32)

    def signature(ends: dict[str, Tensor]) -> list[int]:
        return [_table(builder, "TensorMap", Name=name, TensorIndex=index[one]) for name, one in ends.items()]

    subgraph = _table(
        builder,
        "SubGraph",
        Tensors=[_tensor(builder, one, names.get(one), buffer_of.get(one, 0)) for one in index],
        Inputs=places(graph.inputs.values()),
        Outputs=places(graph.outputs.values()),
        Operators=[
            _operator(builder, one, kinds.index(one.kind), places(one.inputs), places([one.output]))
            for one in graph.operators
        ],
    )
    ends = {"Inputs": signature(graph.inputs), "Outputs": signature(graph.outputs)}
    model = _table(
        builder,
        "Model",
        Version=_SCHEMA_VERSION,
        OperatorCodes=[_operator_code(builder, kind) for kind in kinds],
        Subgraphs=[subgraph],
        Description=description,
        Buffers=buffers,
        Metadata=[_table(builder, "Metadata", Name="OfflineMemoryAllocation", Buffer=len(buffers) - 1)],
        SignatureDefs=[_table(builder, "SignatureDef", SignatureKey="serving_default", **ends)],
    )
    builder.Finish(model, b"TFL3")
    return bytes(builder.Output())


def operators_in(file: bytes) -> set[str]:
    model = tflite.Model.GetRootAs(file)
    codes = (model.OperatorCodes(place) for place in range(model.OperatorCodesLength()))
    return {tflite.opcode2name(code.BuiltinCode()) for code in codes}


def _tensor(builder: Builder, tensor: Tensor, name: str | None, buffer: int) -> int:
    quantization = None
    if tensor.dtype.name in ("int8", "int16", "int64"):
        scales = np.ones(1, np.float32) if tensor.scales is None else tensor.scales
        zeros = np.zeros(scales.size, np.int64)
        quantization = _table(builder, "QuantizationParameters", Scale=scales, ZeroPoint=zeros)
    return _table(
        builder,
        "Tensor",
        Shape=np.array(tensor.shape, np.int32),
        ShapeSignature=np.array([-1, *tensor.shape[1:]], np.int32) if name else None,
        Type=getattr(tflite.TensorType, tensor.dtype.name.upper()),
        Buffer=buffer,
        Name=name,
        Quantization=quantization,
    )


def _operator(builder: Builder, operator: Operator, code: int, inputs: Array, outputs: Array) -> int:
    options = BUILTINS[operator.kind].options
    return _table(
        builder,
        "Operator",
        OpcodeIndex=code,
        Inputs=inputs,
        Outputs=outputs,
        BuiltinOptionsType=getattr(tflite.BuiltinOptions, options) if options else None,
        BuiltinOptions=_table(builder, options, **operator.options) if options else None,
    )


def _operator_code(builder: Builder, kind: str) -> int:
    code = getattr(tflite.BuiltinOperator, kind)
    short = min(code, tflite.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES)
    version = BUILTINS[kind].version
    return _table(builder, "OperatorCode", DeprecatedBuiltinCode=short, BuiltinCode=code, Version=version)


def _buffer(builder: Builder, data: Array) -> int:
    builder.Prep(_DATA_ALIGNMENT, data.nbytes)  # kernels read constants in place
    return _table(builder, "Buffer", Data=builder.CreateByteVector(data.tobytes()))


def _table(builder: Builder, table: str, **fields: Any) -> int:
    """Write one of the schema's tables. A list holds tables that are already written."""
    written = {name: _field(builder, value) for name, value in fields.items() if value is not None}
    getattr(tflite, f"{table}Start")(builder)
    for name, value in written.items():
        getattr(tflite, f"{table}Add{name}")(builder, value)
    return getattr(tflite, f"{table}End")(builder)


def _field(builder: Builder, value: str | Array | Sequence[int] | int) -> int:
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, int):
        return value
    builder.StartVector(4, len(value), 4)
    for table in reversed(value):
        builder.PrependUOffsetTRelative(table)
    return builder.EndVector()
