"""Parity on a board, emulated or at the end of a cable, and `bench`'s figures from an emulated one."""

import struct
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from hdedge.backends.bundle import Bundle
from hdedge.errors import InputError, TargetError
from hdedge.model.chain import IntegerModel
from hdedge.targets import cores
from hdedge.targets.boards.build import AVR_GCC, compile_objects, link
from hdedge.targets.boards.description import Board
from hdedge.targets.boards.emulators import emulate, missing_emulator, ticks_per_step
from hdedge.targets.boards.firmware import Firmware, build_firmware, image_path, missing_compiler
from hdedge.targets.boards.link import SECONDS_PER_BYTE, connect
from hdedge.targets.calls import check_calls, messages_for
from hdedge.targets.expectations import expected_calls, timed_calls
from hdedge.targets.rows import Rows
from hdedge.targets.target import Target, Tools, Verdict
from hdedge.targets.toolchain import compiler_name, read_image

_COST = struct.Struct("<QI")  # ticks and stack bytes, after each response of a measured build

_SLOW_CHIP, _QEMU = 3e7, 1e9  # products a minute
_CALL_BYTES = 48  # a call's two frames, less its arrays


def patience(model: IntegerModel) -> float:
    """Seconds after which a board counts as hung: several times what a chip at 16 MHz would need."""
    # An AVR takes up to 20 µs a product, but cannot hold a model with many of them.
    computing = 60e-6 * min(model.products, 1e6) + 5e-6 * model.products
    return 10 + computing + 16 * SECONDS_PER_BYTE * model.n_scores


def rows_in_a_minute(rows: Rows) -> int:
    """The serial line, and not the processor, is what limits most checks."""
    sample = rows.at_most(16).within(_SLOW_CHIP)
    calls = [call for call in expected_calls(sample) if call.row is not None]
    line_bytes = sum(
        _CALL_BYTES + sum(getattr(each, "nbytes", 0) for each in call.arguments) for call in calls
    )
    return max(4, int(60 * len(sample) / (line_bytes * SECONDS_PER_BYTE)))


def board_target(board: Board) -> Target:
    return Target(
        board.name,
        f"{board.description}, in {board.emulator.program or 'no emulator'}",
        lambda tools: missing_compiler(board, tools.cc) or missing_emulator(board),
        partial(_check_emulated, board),
        partial(_measure, board),
        speed=_SLOW_CHIP if board.family == "avr" else _QEMU,
        most_rows=rows_in_a_minute,
    )


def port_target(port: str) -> Target:
    """Whichever board is on this serial port, with the firmware that it already holds."""

    def check(bundle: Bundle, rows: Rows, tools: Tools) -> Verdict:
        with connect(port, patience(bundle.model)) as board:
            return check_calls(port, bundle, rows, board.exchange)

    def measure(bundle: Bundle, rows: Rows, tools: Tools) -> dict[str, Any]:
        raise TargetError("only an emulated board is measured")

    return Target(port, "a real board", lambda tools: None, check, measure, _SLOW_CHIP, rows_in_a_minute)


def _check_emulated(board: Board, bundle: Bundle, rows: Rows, tools: Tools) -> Verdict:
    """The C on disk, and the exported image too, unless that is what the C builds."""
    exported = bundle.folder / image_path(board, bundle.name, "hex")
    images = [_build(bundle, board, tools).hex, *([exported.read_bytes()] if exported.exists() else [])]
    for image in dict.fromkeys(images):
        with emulate(board, image, patience(bundle.model)) as emulated:
            verdict = check_calls(board.name, bundle, rows, emulated.exchange)
        if not verdict.ok:
            break
    return verdict


def _build(bundle: Bundle, board: Board, tools: Tools, measured: bool = False) -> Firmware:
    try:
        return build_firmware(bundle, board, tools.cc, measured=measured)
    except InputError as error:  # one board that is too small fails alone, and the other targets still run
        raise TargetError(str(error)) from error


def _measure(board: Board, bundle: Bundle, rows: Rows, tools: Tools) -> dict[str, Any]:
    rows, unit = cores.timed_rows(rows), "cycles" if board.family == "avr" else "instructions"
    counts, stack_bytes = {}, 0
    firmware = _build(bundle, board, tools, measured=True)
    with emulate(board, firmware.hex, patience(bundle.model), counting=True) as emulated:
        for key, calls in timed_calls(rows).items():
            messages = messages_for(bundle, calls)
            responses = emulated.exchange([message.request for message in messages])
            if [each[: -_COST.size] for each in responses] != [message.response for message in messages]:
                raise TargetError(f"{board.name} gives wrong answers: run `hdedge parity`")
            ticks, depths = zip(*(_COST.unpack(each[-_COST.size :]) for each in responses), strict=True)
            counts[key.replace("instructions", unit)] = round(mean(ticks) / ticks_per_step(board))
            stack_bytes = max(stack_bytes, *depths)
    flash_bytes, static_bytes = _model_bytes(board, bundle, rows, tools)
    return {
        **counts,
        "compiler": compiler_name(tools.cc or (AVR_GCC if board.family == "avr" else None)),
        "flash_bytes": flash_bytes,
        "ram_bytes": static_bytes + stack_bytes,
        "stack_bytes": stack_bytes,
    }


def _model_bytes(board: Board, bundle: Bundle, rows: Rows, tools: Tools) -> tuple[int, int]:
    """The model's flash and static RAM, less the firmware around it, as they are counted on a bare core."""
    entry = next(iter(timed_calls(rows.at_most(1)).values()))[0].entry
    with TemporaryDirectory() as scratch:
        objects = compile_objects(bundle, board, tools.cc, Path(scratch), measured=False)[:2]
        return (
            read_image(link(objects, board, tools.cc, f"{bundle.name}_{entry}")).flash_bytes,
            read_image(link(objects, board, tools.cc, "probe_call")).ram_bytes,
        )
