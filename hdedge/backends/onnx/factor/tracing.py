"""Graphs with loops, written as ordinary expressions, so that they read like the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdedge.backends.onnx.graph import Graph


class Tracer:
    """Adds nodes to the graph, or to the body of the loop or branch that is being traced."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def value(self, given: Any, dtype: Any = np.int64) -> "Value":
        """A plain number or array becomes a constant."""
        if isinstance(given, Value):
            return given
        return Value(self, self.graph.constant(np.asarray(given, dtype)), dtype)

    def op(self, kind: str, dtype: Any, *operands: Any, **attributes: Any) -> "Value":
        names = (self.value(operand).name for operand in operands)
        return Value(self, self.graph.op(kind, *names, **attributes), dtype)

    def where(self, condition: "Value", chosen: Any, other: Any) -> "Value":
        """For integers: onnxruntime has no Where for bool."""
        return self.op("Where", np.int64, condition, chosen, other)

    def join(self, *parts: Any) -> "Value":
        return self.op("Concat", np.int64, *parts, axis=0)

    def loop(
        self, trips: Any, go_on: Any, state: Sequence[Any], step: Callable[..., Sequence[Any]]
    ) -> list["Value"]:
        """`step(index, *state)` gives whether to go on, the next state, and any values to stack up.

        The result is the last state, then the stacks.
        """
        first = [self.value(part) for part in state]

        def traced() -> Sequence[Any]:
            index, _ = (Value(self, self.graph.input(dtype, []), dtype) for dtype in (np.int64, bool))
            return step(index, *(Value(self, self.graph.input(one.dtype, None), one.dtype) for one in first))

        body, (_, *dtypes) = self._body(traced)
        return self._several("Loop", dtypes, self.value(trips), self.value(go_on, bool), *first, body=body)

    def branch(
        self, condition: "Value", then: Callable[[], Sequence[Any]], otherwise: Callable[[], Sequence[Any]]
    ) -> list["Value"]:
        (then_body, dtypes), (else_body, _) = self._body(then), self._body(otherwise)
        return self._several("If", dtypes, condition, then_branch=then_body, else_branch=else_body)

    def _body(self, trace: Callable[[], Sequence[Any]]) -> tuple[Graph, list[Any]]:
        outer, self.graph = self.graph, self.graph.subgraph()
        results = [self.value(result, bool if result is True else np.int64) for result in trace()]
        for result in results:
            self.graph.output(result.name, result.dtype, None)
        body, self.graph = self.graph, outer
        return body, [result.dtype for result in results]

    def _several(self, kind: str, dtypes: list[Any], *operands: "Value", **bodies: Graph) -> list["Value"]:
        names = self.graph.multiple(kind, len(dtypes), *(one.name for one in operands), **bodies)
        return [Value(self, name, dtype) for name, dtype in zip(names, dtypes, strict=True)]


def _operator(kind: str, gives: Any = None) -> Callable[["Value", Any], "Value"]:
    return lambda left, right: left.tracer.op(
        kind, gives or left.dtype, left, left.tracer.value(right, left.dtype)
    )


@dataclass(frozen=True, eq=False)
class Value:
    tracer: Tracer
    name: str
    dtype: Any

    __add__, __sub__, __mul__ = _operator("Add"), _operator("Sub"), _operator("Mul")
    __floordiv__, __mod__ = _operator("Div"), _operator("Mod")  # Div truncates: keep both sides positive
    __matmul__ = _operator("MatMul")
    __and__, __or__ = _operator("And"), _operator("Or")
    __gt__, __lt__, equals = _operator("Greater", bool), _operator("Less", bool), _operator("Equal", bool)

    def __ge__(self, other: Any) -> "Value":
        return ~(self < other)

    def __invert__(self) -> "Value":
        return self.tracer.op("Not", bool, self)

    def __abs__(self) -> "Value":
        return self.tracer.op("Abs", self.dtype, self)

    def __getitem__(self, rows: Any) -> "Value":
        return self.tracer.op("Gather", self.dtype, self, rows)

    def to(self, dtype: Any = np.int64) -> "Value":
        return Value(self.tracer, self.tracer.graph.cast(self.name, dtype), dtype)

    def reshape(self, *shape: int) -> "Value":
        return self.tracer.op("Reshape", self.dtype, self, shape)

    def sum(self) -> "Value":
        return self.tracer.op("ReduceSum", self.dtype, self, keepdims=0)

    def all(self) -> "Value":
        return (~self).to().sum().equals(0)

    def nonzero(self) -> "Value":
        return self.tracer.op("NonZero", np.int64, self).reshape(-1)

    def at_least(self, low: Any) -> "Value":
        return self.tracer.where(self < low, low, self)

    def at_most(self, high: Any) -> "Value":
        return self.tracer.where(self > high, high, self)
