"""A board's image in QEMU or simavr, behind a pseudo-terminal that stands in for its serial port."""

import ctypes
import hashlib
import io
import math
import os
import select
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from filelock import FileLock
from intelhex import IntelHex, IntelHexError

from hdedge.backends.c.compiler import host_cc, run_tool
from hdedge.errors import TargetError
from hdedge.storage import cache_folder
from hdedge.targets.boards.description import BOARDS, DESCRIPTION, Board
from hdedge.targets.boards.link import HANDSHAKE_SECONDS, Link, open_port

_INSTALL_SIMAVR = "sudo apt install libsimavr-dev"
_PR_SET_PDEATHSIG = 1
_INCLUDE_FOLDERS = ("/usr/include", "/usr/local/include", "/opt/homebrew/include")


def missing_emulator(board: Board) -> str | None:
    program = board.emulator.program
    if not program:
        return f"name an emulator in {board.folder / DESCRIPTION}, or check the real board with --port"
    if os.name == "nt":
        return "move to WSL, as Windows has no pseudo-terminals"
    if program == "simavr":
        return None if _simavr_prefix() else _INSTALL_SIMAVR
    package = "qemu-system-arm" if board.family == "cortex_m" else "qemu-system-misc"
    return None if shutil.which(program) else f"sudo apt install {package}"


def ticks_per_step(board: Board) -> float:
    """How far the firmware's counter moves in one instruction or, on an AVR, one cycle."""
    return board.emulator.systick_mhz * 2 ** _icount_shift(board) / 1000 if board.family == "cortex_m" else 1


def _icount_shift(board: Board) -> int:
    """QEMU gives an instruction 2^shift ns. Three ticks of SysTick in that time make the count exact."""
    if board.family != "cortex_m":
        return 0
    if board.emulator.systick_mhz < 3:
        raise TargetError(f"counting needs emulator.systick_mhz in {board.folder / DESCRIPTION}")
    return max(0, math.ceil(math.log2(3000 / board.emulator.systick_mhz)))


def command_line(board: Board, hex_image: bytes, folder: Path, counting: bool = False) -> list[str]:
    """The emulator, with the UART on its standard input and output, to be run in the scratch `folder`."""
    if board.emulator.program == "simavr":
        try:
            (folder / "image.bin").write_bytes(IntelHex(io.StringIO(hex_image.decode())).tobinstr(start=0))
        except (IntelHexError, UnicodeDecodeError) as error:
            raise TargetError(f"the image is not Intel HEX: {error}") from None
        return [str(_simavr()), board.core, "image.bin"]
    (folder / "image.hex").write_bytes(hex_image)
    return [
        board.emulator.program,
        *board.emulator.arguments,
        *("-nodefaults", "-display", "none", "-device", "loader,file=image.hex"),
        *("-chardev", "stdio,id=uart,signal=off", "-serial", "chardev:uart"),
        *("-icount", f"shift={_icount_shift(board)},align=off,sleep=off") * counting,
    ]


@contextmanager
def emulate(board: Board, hex_image: bytes, patience: float, counting: bool = False) -> Iterator[Link]:
    with TemporaryDirectory() as scratch, (log := Path(scratch) / "log").open("wb") as complaints:
        command = command_line(board, hex_image, Path(scratch), counting)
        board_end, host_end = os.openpty()
        # The port is opened first: that makes the terminal raw, so that it echoes nothing back to the board.
        with open_port(os.ttyname(host_end)) as port:
            os.close(host_end)
            process = _start(command, scratch, board_end, complaints)
            os.close(board_end)
            try:
                if board.emulator.program != "simavr":
                    # QEMU sleeps through the moment when some UARTs begin to listen: wake it after the boot.
                    select.select([port], [], [], HANDSHAKE_SECONDS)
                    process.send_signal(signal.SIGIO)
                link = Link(port, f"the emulated {board.name}", patience)
                link.shake_hands()
                yield link
            except TargetError as error:
                said = [
                    line for line in log.read_text(errors="replace").splitlines() if "warning" not in line
                ]
                if not said:
                    raise
                raise TargetError(f"{error}\n{board.emulator.program} said: {said[0]}") from error
            finally:
                process.kill()
                process.wait()


def _start(command: list[str], folder: str, line: int, log: BinaryIO) -> subprocess.Popen[bytes]:
    # The firmware polls its UART, so a QEMU that outlived a killed hdedge would hold a core for ever.
    tie = (
        partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGKILL)
        if sys.platform == "linux"
        else None
    )
    return subprocess.Popen(command, cwd=folder, stdin=line, stdout=line, stderr=log, preexec_fn=tie)


def _simavr_prefix() -> Path | None:
    return next(
        (Path(each).parent for each in _INCLUDE_FOLDERS if Path(each, "simavr/sim_avr.h").exists()), None
    )


def _simavr() -> Path:
    source, prefix = BOARDS / "simavr.c", _simavr_prefix()
    program = cache_folder("simavr") / hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    with FileLock(program.with_suffix(".lock")):
        if not program.exists():
            draft = program.with_suffix(".draft")
            run_tool(
                [*host_cc(), "-O2", f"-I{prefix}/include", source, f"-L{prefix}/lib", "-lsimavr", "-o", draft]
            )
            draft.replace(program)
    return program
