"""Finding a board on USB, and writing an image to it with pyocd, OpenOCD or avrdude."""

import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from serial.tools.list_ports import comports
from serial.tools.list_ports_common import ListPortInfo

from hdedge.errors import InputError, TargetError
from hdedge.targets.boards.description import DESCRIPTION, Board, Programmer
from hdedge.targets.boards.link import NO_PERMISSION

PROGRAMMING_SECONDS = 300


@dataclass(frozen=True)
class Connection:
    port: str
    probe: str | None
    """The debug probe's serial number, so that the board that is programmed is the one on `port`."""


def _pyocd(programmer: Programmer, image: str, to: Connection) -> list[str]:
    probe = [f"--uid={to.probe}"] if to.probe else []
    return ["load", "--no-wait", *programmer.arguments, *probe, image]


def _openocd(programmer: Programmer, image: str, to: Connection) -> list[str]:
    # Before the board's script, which may already open the adapter.
    probe = ["-c", "adapter serial " + re.sub(r"(\W)", r"\\\1", to.probe)] if to.probe else []
    return [*probe, *programmer.arguments, "-c", f"program {image} verify; {programmer.start}; shutdown"]


def _avrdude(programmer: Programmer, image: str, to: Connection) -> list[str]:
    return [*programmer.arguments, "-P", to.port, "-U", f"flash:w:{image}:i"]


@dataclass(frozen=True)
class _Tool:
    arguments: Callable[[Programmer, str, Connection], list[str]]
    install: str


_TOOLS = {
    "pyocd": _Tool(_pyocd, "pip install pyocd"),
    "openocd": _Tool(_openocd, "sudo apt install openocd"),
    "avrdude": _Tool(_avrdude, "sudo apt install avrdude"),
}

_PLUG_IN = "plug the board in by its debug USB socket, with a cable that carries data"

# By what the tools print. A probe without permission also reads as no probe, so the order matters.
_ADVICE = {
    r"udev rule|LIBUSB_ERROR_ACCESS|Access denied": (
        "there is no permission to use the probe: install the udev rules that come with {program}, "
        "join the group that they name (usually plugdev), log in again and plug the board in again"
    ),
    r"cannot open port.*Permission denied": "there is no permission to use the port: " + NO_PERMISSION,
    r"Enter the number of the debug probe|More than one debug probe": (
        "several probes are connected: choose one with --probe ID (`pyocd list` shows them)"
    ),
    r"No connected debug probe|open failed|no device found|No device matches|cannot open port": (
        "found no probe: " + _PLUG_IN
    ),
    r"not in sync|not responding|timeout communicating": (
        "the boot loader does not answer: check --board and --port, and close any serial monitor"
    ),
    r"expected signature": "the chip is not this board's: check --board",
}


def find_connection(
    board: Board, port: str | None, probe: str | None, *, required: bool = True
) -> Connection:
    """Where the board is. It never guesses between two, as programming erases what one holds."""
    ports = comports()
    matches = [each for each in ports if _belongs_to(board.programmer, each)]
    chosen = [
        each
        for each in matches
        if (port is None or Path(each.device).resolve() == Path(port).resolve())
        and (probe is None or probe in (each.serial_number or ""))
    ]
    if len(chosen) > 1:
        raise TargetError(f"several {board.name} boards are connected: choose with --port{_listed(chosen)}")
    if chosen:
        connection = Connection(chosen[0].device, chosen[0].serial_number)
    elif port:
        connection = Connection(str(Path(port).absolute()) if Path(port).exists() else port, probe)
    elif not required:
        connection = Connection("PORT", probe)
    else:
        others = f"; the ports here are:{_listed(ports)}" if ports else ""
        raise TargetError(f"found no {board.name}: {_PLUG_IN}, or name its serial port with --port{others}")
    if len(matches) > 1 and not connection.probe and board.programmer.program != "avrdude":
        raise TargetError(
            f"several {board.name} boards are connected, and nothing tells which probe is on {port}: "
            f"give --probe, or unplug the others{_listed(matches)}"
        )
    return connection


def _belongs_to(programmer: Programmer, port: ListPortInfo) -> bool:
    same_chip = f"{port.vid or 0:04x}:{port.pid or 0:04x}" in map(str.lower, programmer.usb_ids)
    # A location ends in the interface: 1-2.3:1.1
    interface = programmer.usb_interface
    return same_chip and (interface < 0 or (port.location or "").endswith(f".{interface}"))


def _listed(ports: list[ListPortInfo]) -> str:
    return "".join(f"\n  {each.device}  {each.description}  {each.serial_number or ''}" for each in ports)


def command_line(board: Board, image: Path, to: Connection) -> list[str]:
    """To be run in the image's folder: a bare file name needs none of Tcl's or avrdude's quoting."""
    programmer = board.programmer
    if programmer.program not in _TOOLS:
        raise InputError(
            f"{board.folder / DESCRIPTION}: programmer.program must be one of {', '.join(_TOOLS)}"
        )
    return [programmer.program, *_TOOLS[programmer.program].arguments(programmer, image.name, to)]


def program(board: Board, image: Path, to: Connection) -> None:
    name, *arguments = command_line(board, image, to)
    # pip puts pyocd beside this Python, in a folder that need not be on the PATH.
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")]))
    if path is None:
        raise TargetError(f"{name} programs the {board.name}, and is not installed: {_TOOLS[name].install}")
    try:
        run = subprocess.run(
            [path, *arguments],
            cwd=image.parent,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=PROGRAMMING_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise TargetError(f"{name} did not finish in {PROGRAMMING_SECONDS} s: {_PLUG_IN}") from error
    if run.returncode:
        causes = (advice for pattern, advice in _ADVICE.items() if re.search(pattern, run.stdout))
        advice = next(causes, "programming failed").format(program=name)
        raise TargetError(f"{advice}\n{name} said:\n" + "\n".join(run.stdout.strip().splitlines()[-12:]))
