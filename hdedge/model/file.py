"""The `.hdm` file: safetensors, with everything but the arrays in one metadata key of sorted JSON.

A file is untrusted. Each value is checked against its field's type here, and each stage checks its own
ranges, before any C sees it.
"""

import hashlib
import json
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import safetensors
import safetensors.numpy

from hdedge.errors import InputError
from hdedge.model.chain import STAGES, IntegerModel
from hdedge.model.stage import Array, Stage, require
from hdedge.storage import write_atomically

FORMAT_VERSION = 1
_KEY = "hdedge"
_field_types = cache(get_type_hints)


def write_model(model: IntegerModel, path: Path) -> None:
    write_atomically(path, model_to_bytes(model))


def model_to_bytes(model: IntegerModel) -> bytes:
    arrays: dict[str, Array] = {}
    tree = _flatten(model, "model", arrays)
    header = {"format": FORMAT_VERSION, "sha256": _digest(tree, arrays), "model": tree}
    return safetensors.numpy.save(arrays, {_KEY: _canonical(header)})


def identity(model: IntegerModel) -> str:
    """16 hex digits that tell this model from any other."""
    arrays: dict[str, Array] = {}
    return _digest(_flatten(model, "model", arrays), arrays)[:16]


def read_model(path: Path) -> IntegerModel:
    path.open("rb").close()  # lets the system name a missing or unreadable file
    try:
        with safetensors.safe_open(path, "np") as file:
            header = json.loads(file.metadata()[_KEY])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] != FORMAT_VERSION:
            raise InputError(f"format {header['format']!r} is newer than {FORMAT_VERSION}: upgrade hdedge")
        if header["sha256"] != _digest(header["model"], arrays):
            raise InputError("its checksum is wrong: the file was damaged or altered")
        return _rebuild(IntegerModel, header["model"], arrays)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (safetensors.SafetensorError, AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise InputError(f"{path}: not an hdedge model, or a truncated or damaged one") from None


def _canonical(tree: Any) -> str:
    return json.dumps(tree, sort_keys=True, separators=(",", ":"))


def _digest(tree: Any, arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(_canonical(tree).encode())
    for name, array in sorted(arrays.items()):
        digest.update(_canonical([name, array.dtype.name, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _flatten(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """The JSON form of `value`. Its arrays move to `arrays`, and leave their names behind."""
    if isinstance(value, np.ndarray):
        arrays[name] = np.ascontiguousarray(value)
        return name
    if isinstance(value, tuple):
        return [_flatten(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    if is_dataclass(value):
        # A field at its default is left out, so that adding one changes no existing model's identity.
        members = ((field.name, field.default, getattr(value, field.name)) for field in fields(value))
        tree = {
            key: _flatten(member, f"{name}.{key}", arrays)
            for key, default, member in members
            if isinstance(member, np.ndarray) or member != default
        }
        return {"kind": value.kind, **tree} if isinstance(value, Stage) else tree
    return value.item() if isinstance(value, np.generic) else value


def _rebuild(expected: Any, tree: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(expected, UnionType):  # always `X | None`
        return None if tree is None else _rebuild(get_args(expected)[0], tree, arrays)
    if expected in (bool, int, float, str):
        require(type(tree) is expected, f"{tree!r:.40} is not of type {expected.__name__}")
        return tree
    if get_origin(expected) is tuple:
        require(isinstance(tree, list), f"{tree!r:.40} is not a list")
        return tuple(_rebuild(get_args(expected)[0], item, arrays) for item in tree)
    if expected is Stage:
        kinds = {stage.kind: stage for stage in STAGES}
        kind = tree.pop("kind")
        require(kind in kinds, f"this hdedge has no stage {kind!r:.40}")
        expected = kinds[kind]
    if get_origin(expected) is None:  # a dataclass, since an array's type is generic
        types = _field_types(expected)
        return expected(**{name: _rebuild(types[name], item, arrays) for name, item in tree.items()})
    return arrays[tree]
