"""Compiling and linking the firmware: the shared part, the board's files, the probe and the bundle's C."""

import shlex
from pathlib import Path

from hdedge.backends.bundle import Bundle
from hdedge.backends.c.compiler import run_tool, with_flags
from hdedge.errors import InputError, TargetError
from hdedge.targets.boards.description import DESCRIPTION, FIRMWARE, Board
from hdedge.targets.toolchain import CORES, core_cc, core_libraries, machine_of, probe_sources

AVR_GCC = "avr-gcc"
INSTALL_AVR_GCC = "sudo apt install gcc-avr avr-libc"

# -Os, as the Arduino tools build. The linker's regions are widened so that an image that is too large links.
_AVR_FLAGS = (
    *("-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"),
    "-Wl,--defsym=__TEXT_REGION_LENGTH__=1M,--defsym=__DATA_REGION_LENGTH__=0xfe00",
)
_LONGEST_REQUEST = 16 * 1024


def compiler(board: Board, cc: str | None) -> list[str]:
    if board.family == "avr":
        if cc and machine_of(cc) != "avr":
            raise TargetError(f"{cc} builds for {machine_of(cc)}, not for {board.core}")
        return with_flags(shlex.split(cc or AVR_GCC), f"-mmcu={board.core}", *_AVR_FLAGS)
    if board.core not in CORES:
        raise InputError(f"{board.folder / DESCRIPTION}: core must be an atmega or one of {', '.join(CORES)}")
    return core_cc(CORES[board.core], cc)


def compile_objects(bundle: Bundle, board: Board, cc: str | None, folder: Path, measured: bool) -> list[Path]:
    """Each object has its functions' stack frames beside it. The bundle's and the probe's come first."""
    # Sparse rows and texts have no fixed length, so their buffer follows the board's RAM.
    varies = bundle.model.stages[0].takes.kind in ("sparse", "text")
    capacity = min(board.ram_bytes // 4, _LONGEST_REQUEST) if varies else None
    bundle_include, model, probe = probe_sources(bundle, folder, capacity)
    hooks = ["-include", str(FIRMWARE / "bench" / "measure.h")] if measured else []
    # The bundle's folder and the firmware's never share a path, as a model may be named `board` or `link`.
    sources = {Path(model): [bundle_include], Path(probe): [bundle_include, *hooks]}
    sources |= {path: [f"-I{FIRMWARE}", f"-I{folder}", *hooks] for path in _firmware_sources(board, measured)}

    objects = [folder / f"{number}.o" for number in range(len(sources))]
    # Zig would apply --gc-sections to each object, and it leaves the frames in its cache unless told where.
    command = [word for word in compiler(board, cc) if not word.startswith("-Wl,")]
    is_zig = cc is None and board.family != "avr"
    for (source, flags), output in zip(sources.items(), objects, strict=True):
        report = ["-Xclang", "-stack-usage-file", "-Xclang", str(output.with_suffix(".su"))] if is_zig else []
        run_tool([*command, *flags, "-fno-lto", "-fstack-usage", *report, "-c", source, "-o", output])
    return objects


def _firmware_sources(board: Board, measured: bool) -> list[Path]:
    own = sorted(board.folder.glob("*.c"))
    shared = ["main.c", "link.c"]
    if board.family != "avr" and board.folder / "startup.c" not in own:  # avr-libc brings the AVR's
        shared.append(f"{board.family}.c")
    if measured:
        shared += ["bench/measure.c", f"bench/{board.family}.c"]
    return [*own, *(FIRMWARE / name for name in shared)]


def link(objects: list[Path], board: Board, cc: str | None, entry: str | None = None) -> Path:
    """The firmware or, to weigh a part of it, only what `entry` reaches."""
    output, script = objects[0].with_name("image.elf"), objects[0].with_name("image.ld")
    if board.family == "avr":
        layout = ["-nostartfiles", f"-Wl,--entry={entry}"] if entry else []
    else:
        script.write_bytes(_linker_script(board))
        layout = [*core_libraries(cc), "-T", str(script), f"-Wl,--entry={entry or 'reset'}"]
    run_tool([*compiler(board, cc), *objects, *layout, "-g", "-o", output])  # or zig drops the symbols
    return output


def _linker_script(board: Board) -> bytes:
    own = sorted(board.folder.glob("*.ld"))
    if not own:
        raise InputError(f"{board.folder} needs a memory.ld that sets FLASH_START and RAM_START")
    shared = [] if board.folder / "sections.ld" in own else [FIRMWARE / "sections.ld"]
    return b"\n".join([b"RAM_BYTES = %d;" % board.ram_bytes, *(path.read_bytes() for path in own + shared)])
