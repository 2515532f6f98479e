"""A board is a folder: `board.toml`, and the C files and linker scripts that are its own."""

import re
import tomllib
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, get_origin

from hdedge.errors import InputError

BOARDS = Path(str(files("hdedge.boards")))
FIRMWARE = BOARDS / "firmware"
DESCRIPTION = "board.toml"


@dataclass(frozen=True)
class Emulator:
    program: str = ""
    """`simavr` or a `qemu-system-*`; none for a board that nothing emulates."""
    arguments: list[str] = field(default_factory=list)
    systick_mhz: int = 0
    """The clock of a Cortex-M's SysTick in QEMU, which `bench` counts instructions by."""


@dataclass(frozen=True)
class Programmer:
    program: str = ""
    """`pyocd`, `openocd` or `avrdude`; none for a board that is programmed by hand."""
    arguments: list[str] = field(default_factory=list)
    start: str = "reset run"
    """The OpenOCD command that starts the new firmware."""
    usb_ids: list[str] = field(default_factory=list)
    """`vendor:product` of the board's own USB chip, by which its serial port is found."""
    usb_interface: int = -1
    """Which port is the UART, where that chip has several."""


@dataclass(frozen=True)
class Board:
    folder: Path
    description: str
    core: str
    flash_bytes: int
    ram_bytes: int
    emulator: Emulator = Emulator()
    programmer: Programmer = Programmer()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def family(self) -> str:
        """Names the start-up code and the counter: `cortex_m`, `riscv` or `avr`."""
        return next(family for pattern, family in _FAMILIES.items() if re.fullmatch(pattern, self.core))


_FAMILIES = {r"cortex-m.+": "cortex_m", r"rv32.+": "riscv", r"atmega\w+": "avr"}


def built_in_boards() -> tuple[Board, ...]:
    return tuple(_read(path.parent) for path in sorted(BOARDS.glob(f"*/{DESCRIPTION}")))


def find_board(name_or_folder: str) -> Board:
    """A built-in board by its name, or the user's own by the path of its folder."""
    boards = {board.name: board for board in built_in_boards()}
    if name_or_folder in boards:
        return boards[name_or_folder]
    if (Path(name_or_folder) / DESCRIPTION).is_file():
        return _read(Path(name_or_folder).resolve())
    raise InputError(
        f"there is no board {name_or_folder!r}: name one of {', '.join(boards)}, "
        f"or a folder that holds a {DESCRIPTION}"
    )


def _read(folder: Path) -> Board:
    path = folder / DESCRIPTION
    try:
        board = _fill(Board, {**tomllib.loads(path.read_text("utf-8-sig")), "folder": folder})
        if not any(re.fullmatch(pattern, board.core) for pattern in _FAMILIES):
            raise ValueError(f"core {board.core!r} is not a cortex-m*, rv32* or atmega*")
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    return board


def _fill(kind: Any, table: dict[str, Any], prefix: str = "") -> Any:
    """The dataclass `kind` from a TOML table. A misspelt key is an error, not a silent default."""
    known = {each.name: each for each in fields(kind)}
    values = {}
    for key, value in table.items():
        if key not in known:
            raise ValueError(f"unknown key {prefix}{key}")
        expected: Any = known[key].type
        if is_dataclass(expected) and isinstance(value, dict):
            value = _fill(expected, value, f"{key}.")
        items = value if isinstance(value, list) else []
        if not isinstance(value, get_origin(expected) or expected) or not all(type(i) is str for i in items):
            raise ValueError(f"{prefix}{key} must be {_TYPE_NAMES.get(expected, 'a table')}")
        values[key] = value
    for key, each in known.items():
        if key not in values and each.default is MISSING and each.default_factory is MISSING:
            raise ValueError(f"{prefix}{key} is missing")
    return kind(**values)


_TYPE_NAMES = {str: "a string", int: "a whole number", list[str]: "a list of strings"}
