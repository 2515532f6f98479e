"""The probe: a C function that calls any entry of a bundle on request, wherever the bundle runs.

A request is little-endian words, then the input arrays: the entry's number, the length of the response,
and a word for each parameter but states. That word is a value, an input's offset in the request, or an
output's offset in the response. A response is the entry's result as an int32, then the outputs.
Request 0 is a greeting, answered with the request buffer's size, the model's identity and the kernel's name.
"""

import struct
from dataclasses import dataclass

import numpy as np

from hdedge.backends.c.library import Library
from hdedge.backends.c.lowering import lower
from hdedge.backends.templates import render
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.stage import Factorization
from hdedge.model.stage import Array

GREETING_BYTES = 64
GREETING = struct.pack("<II", 0, GREETING_BYTES)
UNWRITTEN = b"\xa5"
"""Fills the response before a call, so that an output left unwritten, or a write past it, shows."""

_HEADER_BYTES = 48  # room for the words before the arrays, and for alignment
_SLOTS = 512


@dataclass(frozen=True, eq=False)
class Call:
    """One call of an entry, with what it must give."""

    entry: str
    arguments: tuple[Array | int, ...]
    """One for each parameter but states. For an output it is the expected content."""
    result: int = 0
    row: int | None = None
    misaligned: bool = False
    """Put the input arrays at odd addresses."""


@dataclass(frozen=True)
class Message:
    request: bytes
    response: bytes
    """The one that is expected."""
    outputs: tuple[tuple[str, int, Array], ...]
    """Each output's name, offset in the response and expected content."""


def encode(library: Library, call: Call) -> Message:
    number, entry = next((n, e) for n, e in enumerate(library.entries, 1) if e.name == call.entry)
    parameters = [parameter for parameter in entry.parameters if parameter.role != "state"]
    start = 4 * (2 + len(parameters))
    words, arrays, response, outputs = [], b"", struct.pack("<i", call.result), []
    for parameter, argument in zip(parameters, call.arguments, strict=True):
        if not isinstance(argument, np.ndarray):
            words.append(argument % 2**32)
        elif parameter.role == "in":
            arrays += bytes(-len(arrays) % 4 + call.misaligned)
            words.append(start + len(arrays))
            arrays += argument.tobytes()
        else:
            words.append(len(response))
            outputs.append((parameter.name, len(response), argument))
            response += argument.tobytes() + UNWRITTEN * (4 + -argument.nbytes % 4)
    request = struct.pack(f"<{2 + len(words)}I", number, len(response), *words) + arrays
    return Message(request, response, tuple(outputs))


def response_bytes(model: IntegerModel) -> int:
    """Room for the longest response: scores, flags, the top 8, quantized inputs or a name."""
    labels = model.schema.labels
    longest_name = max((len(label.encode()) for label in labels), default=0)
    inputs = model.stages[0].gives.width if model.stages[0].gives.kind == "vector" else 0
    longest = max(4 * model.n_scores, len(labels), 8 * min(len(labels), 8), inputs, longest_name)
    if stage := model.find(Factorization):  # the objects' items, and how well they explain the vector
        longest = max(longest, 4 * stage.max_objects * stage.codebook.n_classes + 8)
    return max(GREETING_BYTES, (longest + 24) // 4 * 4)


def probe_files(model: IntegerModel, name: str, capacity: int | None = None) -> dict[str, str]:
    """`probe.h` and `probe.c`. By default a request holds a dense row, or 512 slots, or 4 KB of text."""
    library, port = lower(model, name), model.stages[0].takes
    dense_bytes = 4 * port.width * (model.schema.window or 1)
    row_bytes = {"sparse": 8 * min(port.width, _SLOTS), "text": 8 * _SLOTS}.get(port.kind, dense_bytes)
    row_bytes += len(model.schema.labels) * bool(model.learning and model.learning.exported)
    context = {
        "name": name,
        "NAME": name.upper(),
        "library": library,
        "states": sorted(
            {str(p).replace("*", "") for e in library.entries for p in e.parameters if p.role == "state"}
        ),
        "request_bytes": -(-(capacity or row_bytes + _HEADER_BYTES) // 4) * 4,
        "response_bytes": response_bytes(model),
    }
    return {file: render(f"c/{file}.j2", **context) for file in ("probe.h", "probe.c")}
