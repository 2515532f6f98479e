"""Every target, by name."""

from collections.abc import Sequence
from pathlib import Path

from hdedge.backends.bundle import Bundle
from hdedge.errors import InputError
from hdedge.targets import boards, cores, host, onnxruntime, raspberry_pi, tflite
from hdedge.targets.target import Target, Tools
from hdedge.targets.toolchain import CORES, machine_of

_MODULES = (host, onnxruntime, tflite, cores, boards, raspberry_pi)
TARGETS = {target.name: target for module in _MODULES for target in module.TARGETS}


def find_target(name: str) -> Target:
    if name in TARGETS:
        return TARGETS[name]
    if Path(name).is_dir():
        return boards.board_target(boards.find_board(name))
    raise InputError(f"there is no target {name!r}; choose from {', '.join(TARGETS)}, or a board's folder")


def choose_targets(names: Sequence[str], bundle: Bundle, tools: Tools) -> list[Target]:
    """Those named or, by default, those that need only pip and that this bundle and compiler suit."""
    if names or tools.port:
        on_port = [boards.port_target(tools.port)] if tools.port else []
        return [*map(find_target, dict.fromkeys(names)), *on_port]
    compiled = ["host", *(target.name for target in cores.TARGETS)]
    if tools.cc:
        machine = machine_of(tools.cc)
        bare = "none" in machine or "elf" in machine
        compiled = (
            [name for name in compiled[1:] if machine.startswith(CORES[name].family)] if bare else ["host"]
        )
    formats = bundle.formats
    by_format = {"c": compiled, "onnx": ["onnxruntime"], "tflite": ["tflite"] * (formats == ["tflite"])}
    chosen = [TARGETS[name] for form in formats for name in by_format[form]]
    if not chosen:
        raise InputError(f"no target suits {bundle.folder} by default: name one with --target")
    return chosen
