"""Parity for any target that runs the C: send the probe each call, and compare every byte that it returns."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hdedge import limits
from hdedge.backends.bundle import Bundle
from hdedge.backends.c.lowering import lower
from hdedge.backends.c.probe import GREETING, GREETING_BYTES, UNWRITTEN, Call, Message, encode
from hdedge.errors import TargetError
from hdedge.model.file import identity
from hdedge.targets.expectations import expected_calls
from hdedge.targets.learning import learning_calls
from hdedge.targets.rows import Rows
from hdedge.targets.target import Verdict, first_difference
from hdedge.targets.window import window_calls

Exchange = Callable[[Sequence[bytes]], list[bytes]]
"""Runs requests in order, and returns their responses."""


@dataclass(frozen=True)
class Greeting:
    identity: str
    kernel: str
    self_test_passed: bool
    request_bytes: int


def messages_for(bundle: Bundle, calls: Sequence[Call]) -> list[Message]:
    library = lower(bundle.model, bundle.name)
    return [encode(library, call) for call in calls]


def request_bytes(rows: Rows) -> int:
    """A size of request buffer that holds any of these rows, in any form."""
    beside = 64 + len(rows.model.schema.labels)
    if isinstance(rows.features, list):
        return beside + max(map(len, rows.features))
    return beside + 8 * min(rows.features.shape[-1], limits.TABLE_FEATURES.most) * (
        rows.model.schema.window or 1
    )


def greet(bundle: Bundle, exchange: Exchange) -> Greeting:
    """Ask who is there. Only the bundle's own model is asked for its self-test."""
    [response] = exchange([GREETING])
    if len(response) != GREETING_BYTES:
        raise TargetError("the target does not answer as hdedge's probe does")
    capacity, name, kernel = struct.unpack("<I16s44s", response)
    found, passed = name.decode(errors="replace"), False
    if found == identity(bundle.model):
        [test] = messages_for(bundle, [Call("self_test", ())])
        passed = exchange([test.request]) == [test.response]
    return Greeting(found, kernel.split(b"\0")[0].decode(errors="replace"), passed, capacity)


def check_calls(target_name: str, bundle: Bundle, rows: Rows, exchange: Exchange) -> Verdict:
    greeting, own = greet(bundle, exchange), identity(bundle.model)
    if greeting.identity != own:
        return Verdict(target_name, 0, 1, greeting.kernel, f"it holds model {greeting.identity}, not {own}")
    library = lower(bundle.model, bundle.name)
    lessons = learning_calls(rows, lambda call: len(encode(library, call).request) <= greeting.request_bytes)
    calls = [*expected_calls(rows), *window_calls(rows), *lessons]
    # A board's buffer may be too small for a long row, which then does not count as checked.
    pairs = zip(calls, messages_for(bundle, calls), strict=True)
    sent = [(call, message) for call, message in pairs if len(message.request) <= greeting.request_bytes]
    responses = exchange([GREETING, *(message.request for _, message in sent)])[1:]
    wrong = [
        (call, message, response)
        for (call, message), response in zip(sent, responses, strict=True)
        if response != message.response
    ]
    first = None
    if wrong:
        call, message, response = wrong[0]
        where = "" if call.row is None else f"{rows.describe(call.row)}, "
        first = f"{where}{bundle.name}_{call.entry}: {_explain(call, message, response)}"
    checked = {call.row for call, _ in sent} - {None}
    mismatches = {call.entry if call.row is None else call.row for call, _, _ in wrong}
    return Verdict(target_name, len(checked), len(mismatches), greeting.kernel, first)


def _explain(call: Call, message: Message, response: bytes) -> str:
    if len(response) != len(message.response):
        return f"the response has {len(response)} bytes, not {len(message.response)}"
    if (result := int.from_bytes(response[:4], "little", signed=True)) != call.result:
        return f"it returned {result}, not {call.result}"
    for name, offset, expected in message.outputs:
        got = np.frombuffer(response, expected.dtype, expected.size, offset)
        if difference := first_difference(name, got, expected.ravel()):
            return difference
    return f"it wrote past an output, over the {UNWRITTEN.hex()} bytes that follow it"
