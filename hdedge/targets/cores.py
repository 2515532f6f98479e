"""Emulated microcontroller cores. They need nothing that pip does not install."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from importlib.resources import as_file, files
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from hdedge.backends.bundle import Bundle
from hdedge.backends.c.compiler import run_tool
from hdedge.backends.c.probe import Call, response_bytes
from hdedge.errors import TargetError
from hdedge.targets.calls import check_calls, messages_for, request_bytes
from hdedge.targets.emulator import MODELS, TRACE, Cost, Emulator
from hdedge.targets.expectations import timed_calls
from hdedge.targets.rows import Rows
from hdedge.targets.target import Target, Tools, Verdict
from hdedge.targets.toolchain import (
    CORES,
    Core,
    Image,
    compiler_name,
    core_cc,
    core_libraries,
    probe_sources,
    read_image,
)

_TIMED_ROWS, _TIMED_PRODUCTS = 32, 2e7


def link(
    bundle: Bundle,
    core: Core,
    cc: str | None,
    entry: str,
    capacity: int | None = None,
    flags: Sequence[str] = (),
) -> Image:
    """The bundle and the probe, less all that `entry` does not reach."""
    with TemporaryDirectory() as scratch, as_file(files("hdedge.export") / "c" / "bare.ld") as script:
        folder = Path(scratch)
        sources = probe_sources(bundle, folder, capacity)
        layout: list[str | Path] = ["-g", "-T", script, f"-Wl,--entry={entry}", "-o", folder / "image.elf"]
        run_tool([*core_cc(core, cc), *flags, *sources, *core_libraries(cc), *layout])
        return read_image(folder / "image.elf")


def flash_bytes(bundle: Bundle, rows: Rows, core: Core, cc: str | None) -> int:
    """What a call of the model on raw input links in: constants, runtime and the compiler's helpers."""
    entry = next(iter(timed_calls(rows.at_most(1)).values()))[0].entry
    return link(bundle, core, cc, f"{bundle.name}_{entry}").flash_bytes


def timed_rows(rows: Rows) -> Rows:
    return rows.at_most(_TIMED_ROWS).within(_TIMED_PRODUCTS)


def _boot(core: Core, bundle: Bundle, rows: Rows, cc: str | None, *flags: str) -> Emulator:
    capacity = request_bytes(rows)
    image = link(bundle, core, cc, "probe_call", capacity, flags)
    return Emulator(core.name, image, capacity + response_bytes(bundle.model))


def _costs(emulator: Emulator, bundle: Bundle, calls: list[Call]) -> list[Cost]:
    costs = []
    for call, message in zip(calls, messages_for(bundle, calls), strict=True):
        response, cost = emulator.measure(message.request, f"{bundle.name}_{call.entry}")
        if response != message.response:
            raise TargetError("its answers are wrong: run `hdedge parity`")
        costs.append(cost)
    return costs


def instructions_by_stage(bundle: Bundle, rows: Rows, core: Core) -> dict[int, int]:
    """Mean instructions from raw input, by a stage's position. Interleaved stages count as their first."""
    rows = timed_rows(rows)
    emulator = _boot(core, bundle, rows, None, f"-DHD_TRACE(stage)=(*(volatile int *){TRACE:#x} = stage)")
    costs = _costs(emulator, bundle, next(iter(timed_calls(rows).values())))
    totals = sum((cost.by_stage for cost in costs), Counter[int]())
    return {stage: round(total / len(costs)) for stage, total in totals.items()}


def _check(core: Core, bundle: Bundle, rows: Rows, tools: Tools) -> Verdict:
    return check_calls(core.name, bundle, rows, _boot(core, bundle, rows, tools.cc).exchange)


def _measure(core: Core, bundle: Bundle, rows: Rows, tools: Tools) -> dict[str, Any]:
    rows = timed_rows(rows)
    emulator = _boot(core, bundle, rows, tools.cc)
    costs = {key: _costs(emulator, bundle, calls) for key, calls in timed_calls(rows).items()}
    stack_bytes = max(cost.stack_bytes for some in costs.values() for cost in some)
    return {
        **{key: round(mean(cost.by_stage.total() for cost in some)) for key, some in costs.items()},
        "compiler": compiler_name(tools.cc),
        "flash_bytes": flash_bytes(bundle, rows, core, tools.cc),
        "ram_bytes": emulator.image.ram_bytes + stack_bytes,
        "stack_bytes": stack_bytes,
    }


TARGETS = tuple(
    Target(
        name,
        "bare core under Unicorn",
        lambda tools: None,
        partial(_check, CORES[name]),
        partial(_measure, CORES[name]),
    )
    for name in MODELS
)
