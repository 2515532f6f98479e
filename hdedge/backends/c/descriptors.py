"""A stage as the C struct that mirrors it: as source text for a bundle, or in memory for the host.

| field                | struct member                 |
|----------------------|-------------------------------|
| int, bool            | `int32_t`                     |
| int32 array          | `hd_ints`                     |
| other array, or None | a pointer                     |
| dataclass            | that struct                   |
| tuple of dataclasses | a pointer, and `int32_t` count |
| str                  | nothing                       |
"""

import ctypes
import re
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np

from hdedge.model.footprint import narrow
from hdedge.model.stage import Array


def _members(part: Any) -> list[tuple[str, Any]]:
    values = ((field.name, getattr(part, field.name)) for field in fields(part))
    return [(name, value) for name, value in values if not isinstance(value, str)]


def _struct_name(part: Any) -> str:
    return "hd_" + getattr(part, "kind", re.sub(r"(?<!^)(?=[A-Z])", "_", type(part).__name__).lower())


def definition(name: str, part: object) -> str:
    """C that defines `name` as this stage, after the arrays that it points to."""
    definitions: list[str] = []

    def pointer(symbol: str, array: Array | None) -> str:
        if array is None or array.size == 0:
            return "NULL"
        definitions.append(_array_definition(symbol, array))
        return symbol

    def initializer(symbol: str, value: Any) -> str:
        if isinstance(value, int | np.integer):
            return str(int(value))
        if isinstance(value, np.ndarray) and value.dtype == np.int32:
            form = narrow(value)
            return (
                f"{{{pointer(symbol, form.offsets)}, {form.count}, {form.base}, {form.step}, {form.width}}}"
            )
        if isinstance(value, np.ndarray | None):
            return pointer(symbol, value)
        if isinstance(value, tuple):
            items = ",\n    ".join(initializer(f"{symbol}_{n}", item) for n, item in enumerate(value))
            definitions.append(f"static const {_struct_name(value[0])} {symbol}[] = {{\n    {items}}};")
            return f"{symbol}, {len(value)}"
        return "{" + ", ".join(initializer(f"{symbol}_{key}", item) for key, item in _members(value)) + "}"

    lines = (f"    /* {key} */ {initializer(f'{name}_{key}', value)},\n" for key, value in _members(part))
    struct = f"static const {_struct_name(part)} {name} = {{\n{''.join(lines)}}};"
    return "\n".join([*definitions, struct])


def _array_definition(symbol: str, array: Array) -> str:
    spell, per_line = ("0x{:08x}".format, 8) if array.dtype == np.uint32 else (str, 16)
    values = list(map(spell, array.ravel().tolist()))
    lines = (", ".join(values[start : start + per_line]) for start in range(0, len(values), per_line))
    body = ",\n    ".join(lines)
    return f"static const {array.dtype.name}_t {symbol}[{array.size}] HD_FLASH = {{\n    {body}}};"


@cache
def _structure(*types: Any) -> Any:
    members = [(f"member{n}", ctype) for n, ctype in enumerate(types)]
    return type("Descriptor", (ctypes.Structure,), {"_fields_": members})


def structure(*members: Any) -> Any:
    """A C struct of these ctypes values. It keeps alive what they point to."""
    struct = _structure(*map(type, members))(*members)
    struct.members = members
    return struct


def address(target: Any) -> ctypes.c_void_p:
    """A pointer to an array or a struct, or NULL, that keeps its target alive."""
    if isinstance(target, np.ndarray):
        return np.ascontiguousarray(target).ctypes.data_as(ctypes.c_void_p)
    pointer = ctypes.c_void_p(None if target is None else ctypes.addressof(target))
    pointer.target = target  # type: ignore[attr-defined]
    return pointer


def bound(value: Any) -> list[Any]:
    """The struct members, in memory, of any value in the table above. Integers stay wide (`HD_WIDE_INTS`)."""
    if isinstance(value, int | np.integer):
        return [ctypes.c_int32(int(value))]
    if isinstance(value, np.ndarray) and value.dtype == np.int32:
        form = narrow(value)
        return [
            structure(address(value), *map(ctypes.c_int32, (form.count, form.base, form.step, form.width)))
        ]
    if isinstance(value, np.ndarray | None):
        return [address(value)]
    if isinstance(value, tuple):  # a struct of equal structs is laid out as an array of them
        return [address(structure(*(bound(item)[0] for item in value))), ctypes.c_int32(len(value))]
    return [structure(*(member for _, item in _members(value) for member in bound(item)))]
