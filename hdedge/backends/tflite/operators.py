"""What the schema and TFLite Micro call each operator that the lowerings use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Builtin:
    resolver_method: str
    """Registers it with a `MicroMutableOpResolver`."""
    options: str
    """Its table of options in the schema, if it has one."""
    version: int = 1
    """The first that takes every type that the lowerings give it."""


BUILTINS = {
    "ADD": Builtin("AddAdd", "AddOptions"),
    "ARG_MAX": Builtin("AddArgMax", "ArgMaxOptions"),
    "CAST": Builtin("AddCast", "", 4),
    "CONV_2D": Builtin("AddConv2D", "Conv2DOptions", 4),
    "CUMSUM": Builtin("AddCumSum", "CumsumOptions"),
    "EQUAL": Builtin("AddEqual", ""),
    "FLOOR": Builtin("AddFloor", ""),
    "FULLY_CONNECTED": Builtin("AddFullyConnected", "FullyConnectedOptions", 7),
    "GATHER": Builtin("AddGather", "GatherOptions", 2),
    "GREATER": Builtin("AddGreater", ""),
    "GREATER_EQUAL": Builtin("AddGreaterEqual", ""),
    "MAXIMUM": Builtin("AddMaximum", "", 4),
    "MINIMUM": Builtin("AddMinimum", "", 4),
    "MUL": Builtin("AddMul", "MulOptions"),
    "PAD": Builtin("AddPad", "", 3),
    "REDUCE_MAX": Builtin("AddReduceMax", "ReducerOptions"),
    "RESHAPE": Builtin("AddReshape", ""),
    "ROUND": Builtin("AddRound", ""),
    "SELECT_V2": Builtin("AddSelectV2", ""),
    "STRIDED_SLICE": Builtin("AddStridedSlice", "StridedSliceOptions"),
    "SUB": Builtin("AddSub", "SubOptions"),
}
