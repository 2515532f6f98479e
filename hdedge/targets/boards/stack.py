"""The deepest that a firmware's stack can get, without running it.

The compiler reports each function's frame (-fstack-usage). With each function in a section of its own, an
object's relocations say who calls whom, in the same way on every architecture.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection

Part = tuple[Path, int] | str
"""A section of an object file, or a global name."""


def peak_stack(objects: Iterable[Path], root: str) -> int:
    """Bytes on the deepest chain of calls from `root`. `x.su` lies beside each `x.o`.

    The compiler's own helpers are in no object, and so count for nothing here.
    """
    frames: dict[Part, int] = {}
    uses: dict[Part, set[Part]] = defaultdict(set)
    for path in objects:
        _read_object(path, frames, uses)

    def depth(part: Part, callers: frozenset[Part]) -> int:
        # Nothing recurses, so a way back is only a label or a jump table of the same function.
        below = (depth(used, callers | {part}) for used in uses[part] - callers - {part})
        return frames.get(part, 0) + max(below, default=0)

    return depth(root, frozenset())


def _read_object(path: Path, frames: dict[Part, int], uses: dict[Part, set[Part]]) -> None:
    frame_of = _read_frames(path.with_suffix(".su"))
    with path.open("rb") as file:
        elf = ELFFile(file)
        parts: list[Part] = []
        [table] = (section for section in elf.iter_sections() if isinstance(section, SymbolTableSection))
        for symbol in table.iter_symbols():
            defined = isinstance(symbol["st_shndx"], int)
            parts.append((path, symbol["st_shndx"]) if defined else symbol.name)
            if symbol["st_info"]["type"] == "STT_FUNC" and defined:
                frames[parts[-1]] = frame_of[_source_name(symbol.name)]
            if symbol["st_info"]["bind"] != "STB_LOCAL" and defined:
                uses[symbol.name].add(parts[-1])
        for section in elf.iter_sections():
            if isinstance(section, RelocationSection) and ".debug" not in section.name:
                targets = {each["r_info_sym"] for each in section.iter_relocations()} - {0}
                uses[path, section["sh_info"]] |= {parts[target] for target in targets}


def _read_frames(path: Path) -> dict[str, int]:
    frame_of: dict[str, int] = defaultdict(int)
    for line in path.read_text().splitlines() if path.exists() else ():  # no function, no file
        place, size, _ = line.rsplit("\t", 2)
        name = _source_name(place.rpartition(":")[2])
        frame_of[name] = max(frame_of[name], int(size))
    return frame_of


def _source_name(function: str) -> str:
    """GCC spells its clones (`f.constprop.0`) one way in the report and another in the object."""
    return function.partition(".")[0]
