"""The bundle's C, compiled for this machine."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hdedge.backends.bundle import Bundle
from hdedge.backends.c.compiler import host_cc, with_flags
from hdedge.backends.c.host_library import NATIVE
from hdedge.targets.calls import check_calls, messages_for, request_bytes
from hdedge.targets.expectations import timed_calls
from hdedge.targets.process import build_probe, process_exchange
from hdedge.targets.rows import Rows
from hdedge.targets.target import Target, Tools, Verdict

_TIMED_SECONDS = 0.3


def _build(bundle: Bundle, rows: Rows, tools: Tools, scratch: str) -> Path:
    return build_probe(
        bundle, with_flags(host_cc(tools.cc), "-O2", NATIVE), Path(scratch), request_bytes(rows)
    )


def _check(bundle: Bundle, rows: Rows, tools: Tools) -> Verdict:
    with TemporaryDirectory() as scratch:
        return check_calls("host", bundle, rows, process_exchange([_build(bundle, rows, tools, scratch)]))


def _measure(bundle: Bundle, rows: Rows, tools: Tools) -> dict[str, Any]:
    rows = rows.at_most(256).within(1e9)
    requests = [message.request for message in messages_for(bundle, next(iter(timed_calls(rows).values())))]
    with TemporaryDirectory() as scratch:
        program = _build(bundle, rows, tools, scratch)

        def seconds(repeats: int) -> float:
            start = time.perf_counter()
            process_exchange([program, str(repeats)])(requests)
            return time.perf_counter() - start

        once, repeats = min(seconds(1), seconds(1)), 2
        while (extra := seconds(repeats) - once) < _TIMED_SECONDS:
            repeats *= 4
    return {"us_per_row": 1e6 * extra / ((repeats - 1) * len(requests))}


TARGETS = (
    Target("host", "the C, compiled for this machine", lambda tools: None, _check, _measure, speed=1e11),
)
