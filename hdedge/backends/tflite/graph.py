"""A small builder of TFLite graphs. A NumPy operand becomes a constant."""

from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hdedge.model.stage import Array


@dataclass(frozen=True, eq=False)
class Tensor:
    """A constant if it has `data`. Otherwise its first axis is the batch, of one row."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    data: Array | None = None
    scales: Array | None = None
    """One for each output channel of a convolution. Every other integer stands for itself."""

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize


Operand = Tensor | Array | np.generic


@dataclass(frozen=True)
class Operator:
    kind: str
    inputs: tuple[Tensor, ...]
    output: Tensor
    options: dict[str, Any]
    """Fields of the operator's options table, by their names in the schema's Python."""


def constant(values: Array | np.generic, scales: Array | None = None) -> Tensor:
    array = np.asarray(values)
    return Tensor(array.dtype, array.shape, array, scales)


@dataclass
class Graph:
    """Operators in the order that they run."""

    operators: list[Operator] = field(default_factory=list)
    inputs: dict[str, Tensor] = field(default_factory=dict)
    outputs: dict[str, Tensor] = field(default_factory=dict)

    @property
    def tensors(self) -> list[Tensor]:
        used = (tensor for one in self.operators for tensor in (*one.inputs, one.output))
        return list(dict.fromkeys(used))

    def op(
        self,
        kind: str,
        *operands: Operand,
        dtype: DTypeLike | None = None,
        shape: tuple[int, ...] | None = None,
        **options: Any,
    ) -> Tensor:
        """Add an operator. Unless told otherwise, its result is like its first operand."""
        inputs = tuple(one if isinstance(one, Tensor) else constant(one) for one in operands)
        output = Tensor(np.dtype(inputs[0].dtype if dtype is None else dtype), shape or inputs[0].shape)
        self.operators.append(Operator(kind, inputs, output, options))
        return output

    def cast(self, tensor: Tensor, dtype: DTypeLike) -> Tensor:
        return self.op("CAST", tensor, dtype=dtype)

    def clip(self, tensor: Tensor, limit: int) -> Tensor:
        number = tensor.dtype.type
        return self.op("MINIMUM", self.op("MAXIMUM", tensor, number(-limit)), number(limit))

    def reshape(self, tensor: Tensor, *row_shape: int) -> Tensor:
        return self.op("RESHAPE", tensor, np.array([-1, *row_shape], np.int32), shape=(1, *row_shape))

    def look_up(self, table: Array, places: Tensor) -> Tensor:
        return self.op("GATHER", table, places, shape=places.shape + table.shape[1:])

    def columns(self, tensor: Tensor, places: Array) -> Tensor:
        return self.op("GATHER", tensor, places, shape=(1, places.size), Axis=1)
