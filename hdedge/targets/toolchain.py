"""Microcontroller cores, and compiling a bundle for one with zig or with the user's GCC."""

import shlex
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from hdedge.backends.bundle import Bundle
from hdedge.backends.c.compiler import run_tool, with_flags, zig_cc
from hdedge.backends.c.probe import probe_files
from hdedge.errors import TargetError
from hdedge.storage import write_files


@dataclass(frozen=True)
class Core:
    name: str
    family: str
    """How a GCC for it begins its `-dumpmachine`."""
    zig: str
    gcc: str


def _arm(name: str, features: str = "", fpu: str = "") -> Core:
    zig = f"-target thumb-freestanding-eabi{'hf' * bool(fpu)} -mcpu={name.replace('-', '_')}{features}"
    return Core(name, "arm", zig, f"-mthumb -mcpu={name}" + f" -mfloat-abi=hard -mfpu={fpu}" * bool(fpu))


def _riscv(name: str, features: str) -> Core:
    zig = f"-target riscv32-freestanding-none -mcpu=generic_rv32{features}"
    return Core(name, "riscv", zig, f"-march={name} -mabi=ilp32")


CORES = {
    core.name: core
    for core in (
        _arm("cortex-m0"),
        _arm("cortex-m4"),
        _arm("cortex-m7"),
        _arm("cortex-m33", "+dsp"),
        _arm("cortex-m55", "+mve_fp", "auto"),
        _riscv("rv32imc", "+m+c"),
        _riscv("rv32imc_zbb", "+m+c+zbb"),
    )
}

_BARE = ("-O2", "-ffreestanding", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")


def core_cc(core: Core, cc: str | None = None) -> list[str]:
    """The command that compiles and links for a bare core. End the sources with `core_libraries`."""
    if cc is None:
        return [*zig_cc(), *core.zig.split(), *_BARE, "-fomit-frame-pointer"]
    if not machine_of(cc).startswith(core.family):
        raise TargetError(f"{cc} builds for {machine_of(cc)}, not for {core.name}")
    return with_flags(shlex.split(cc), *core.gcc.split(), *_BARE, "-nostdlib")


def core_libraries(cc: str | None) -> list[str]:
    """The compiler's helpers, such as division. Zig adds its own."""
    return ["-lgcc"] if cc else []


@cache
def machine_of(cc: str) -> str:
    return run_tool([*shlex.split(cc), "-dumpmachine"]).strip()


@cache
def compiler_name(cc: str | None) -> str:
    return run_tool([*(shlex.split(cc) if cc else zig_cc()), "--version"]).splitlines()[0]


def probe_sources(bundle: Bundle, folder: Path, capacity: int | None = None) -> list[str]:
    """Write the probe into a scratch folder, and return the arguments that compile it with the bundle."""
    source = bundle.path_of("c").resolve()
    if not source.is_file():
        raise TargetError(f"{bundle.path_of('c')} is missing: export with --format c")
    write_files(folder, probe_files(bundle.model, bundle.name, capacity))
    return [f"-I{source.parent}", str(source), str(folder / "probe.c")]


@dataclass(frozen=True)
class Image:
    """A linked program."""

    sections: dict[int, bytes]
    """By address."""
    symbols: dict[str, tuple[int, int]]
    """Address and size."""
    flash_bytes: int
    ram_bytes: int


def read_image(path: Path) -> Image:
    with path.open("rb") as file:
        elf = ELFFile(file)
        used = [section for section in elf.iter_sections() if section["sh_flags"] & SH_FLAGS.SHF_ALLOC]
        table = next(elf.iter_sections("SHT_SYMTAB"))
        return Image(
            {section["sh_addr"]: section.data() for section in used},
            {symbol.name: (symbol["st_value"], symbol["st_size"]) for symbol in table.iter_symbols()},  # type: ignore[attr-defined]
            sum(section["sh_size"] for section in used if section["sh_type"] != "SHT_NOBITS"),
            sum(section["sh_size"] for section in used if section["sh_flags"] & SH_FLAGS.SHF_WRITE),
        )
