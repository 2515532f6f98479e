"""The firmware of one model on one board: its files, its size, and the refusal of what does not fit."""

import io
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from elftools.elf.elffile import ELFFile
from intelhex import IntelHex

from hdedge.backends.bundle import Bundle
from hdedge.backends.c.lowering import lower
from hdedge.backends.c.source import c_files
from hdedge.errors import InputError, TargetError
from hdedge.model.chain import IntegerModel
from hdedge.model.footprint import constant_bytes
from hdedge.model.window import Window
from hdedge.storage import write_files
from hdedge.targets.boards.build import AVR_GCC, INSTALL_AVR_GCC, compile_objects, link
from hdedge.targets.boards.description import Board
from hdedge.targets.boards.stack import peak_stack
from hdedge.targets.toolchain import read_image

# An AVR's pointers reach 64 KB, with the vectors first, and no one C object there may reach 32 KB.
_AVR_CONSTANT_BYTES, _AVR_OBJECT_BYTES = 63 * 1024, 32_767
_AVR_OBJECT_TOO_LARGE = r"is too large|than this processor can address"

# Stack for the start-up code, and for the deepest of the compiler's helpers.
_SPARE_STACK_BYTES = {"cortex_m": 96, "riscv": 96, "avr": 24}


@dataclass(frozen=True)
class Firmware:
    board: Board
    elf: bytes
    hex: bytes
    bin: bytes
    static_bytes: int
    stack_bytes: int
    """The deepest that any call can reach."""

    @property
    def flash_bytes(self) -> int:
        return len(self.bin)

    @property
    def ram_bytes(self) -> int:
        return self.static_bytes + self.stack_bytes

    def files(self, name: str) -> dict[str, bytes]:
        """By their paths in the bundle."""
        images = {"elf": self.elf, "hex": self.hex, "bin": self.bin}
        return {image_path(self.board, name, form): content for form, content in images.items()}

    def sizes(self) -> dict[str, int | str]:
        return {
            "name": self.board.name,
            "flash_bytes": self.flash_bytes,
            "board_flash_bytes": self.board.flash_bytes,
            "ram_bytes": self.ram_bytes,
            "board_ram_bytes": self.board.ram_bytes,
            "stack_bytes": self.stack_bytes,
        }

    def usage(self) -> str:
        return (
            f"flash {self.flash_bytes:,} of {self.board.flash_bytes:,} bytes, "
            f"RAM {self.ram_bytes:,} of {self.board.ram_bytes:,} (peak stack {self.stack_bytes:,})"
        )

    def summary(self) -> str:
        return f"{self.board.name}: {self.usage()}"


def image_path(board: Board, name: str, form: str) -> str:
    return f"firmware/{board.name}/{name}.{form}"


def missing_compiler(board: Board, cc: str | None) -> str | None:
    return INSTALL_AVR_GCC if board.family == "avr" and not cc and not shutil.which(AVR_GCC) else None


def firmware_for_model(model: IntegerModel, name: str, board: Board, cc: str | None = None) -> Firmware:
    """For `export`, which writes nothing until it knows that the model fits."""
    _refuse_constants(model, board)
    with TemporaryDirectory() as scratch:
        write_files(Path(scratch), c_files(model, name))
        return build_firmware(Bundle(Path(scratch), name, model), board, cc)


def build_firmware(
    bundle: Bundle, board: Board, cc: str | None = None, *, measured: bool = False
) -> Firmware:
    """From the bundle's C as it is on disk. A `measured` build follows each response with its cost."""
    model = bundle.model
    _refuse_constants(model, board)
    if install := missing_compiler(board, cc):
        raise TargetError(f"the {board.name} needs {AVR_GCC}: {install}")
    with TemporaryDirectory() as scratch:
        try:
            objects = compile_objects(bundle, board, cc, Path(scratch), measured)
        except TargetError as error:
            if board.family == "avr" and re.search(_AVR_OBJECT_TOO_LARGE, str(error)):
                problem = f"one of its arrays passes the {_AVR_OBJECT_BYTES:,} bytes that an AVR allows"
                raise _refusal(model, board, problem, f"--max-flash {_AVR_OBJECT_BYTES}") from None
            raise
        elf = link(objects, board, cc)
        stack_bytes = peak_stack(objects, "main") + _SPARE_STACK_BYTES[board.family]
        firmware = Firmware(
            board, elf.read_bytes(), *_hex_and_bin(elf), read_image(elf).ram_bytes, stack_bytes
        )
    _refuse_sizes(model, firmware)
    return firmware


def _hex_and_bin(elf: Path) -> tuple[bytes, bytes]:
    flash, text = IntelHex(), io.StringIO()
    with elf.open("rb") as file:
        for segment in ELFFile(file).iter_segments("PT_LOAD"):
            flash.puts(segment["p_paddr"], segment.data())
    flash.write_hex_file(text, eolstyle="CRLF")
    return text.getvalue().encode(), flash.tobinstr()


def _refuse_constants(model: IntegerModel, board: Board) -> None:
    """What is plainly too large is refused without the minutes that compiling it could take."""
    constants = sum(constant_bytes(part) for _, part in lower(model, "model").constants)
    room, which = board.flash_bytes, "the board has"
    if board.family == "avr" and room > _AVR_CONSTANT_BYTES:
        room, which = _AVR_CONSTANT_BYTES, "an AVR's pointers reach"
    if constants > room:
        problem = f"its constants alone take {constants:,} bytes of flash, and {which} {room:,}"
        raise _refusal(model, board, problem, f"--target {board.name}")


def _refuse_sizes(model: IntegerModel, firmware: Firmware) -> None:
    board, takes = firmware.board, model.stages[0].takes
    problem, advice = firmware.usage(), f"--target {board.name}"
    window = model.find(Window)
    if firmware.ram_bytes > board.ram_bytes and (window or takes.kind == "features"):
        # No budget shrinks this, as a feature that the model drops keeps its place in the input.
        problem += f", of which the raw input takes {4 * takes.width * (window.length if window else 1):,}"
        advice += ", with a shorter --window" if window else ", with fewer columns (--ignore)"
    if firmware.flash_bytes > board.flash_bytes or firmware.ram_bytes > board.ram_bytes:
        raise _refusal(model, board, problem, advice)


def _refusal(model: IntegerModel, board: Board, problem: str, budget: str) -> InputError:
    return InputError(
        f"the model does not fit the {board.name}: {problem}. "
        f"Train it again with {budget}, or with a --dim below {model.dim:,}"
    )
