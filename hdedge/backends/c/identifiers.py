"""Users' names as C identifiers."""

import re
import unicodedata
from collections.abc import Iterable

from hdedge.errors import InputError

# NAME.h sits on the include path, where one of these names would hide a header that a build needs.
_HEADERS = (
    "alloca arduino assert complex cpuid ctype endian errno features fenv float immintrin inttypes limits "
    "locale malloc math memory newlib probe setjmp signal stdarg stdbool stddef stdint stdio stdlib "
    "string strings time unistd wchar"
)
_MAX_NAME = 48


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())


def library_name(text: str) -> str:
    """The nearest name to `text` that can prefix symbols and name files."""
    name = "_".join(_words(text))[:_MAX_NAME].rstrip("_")
    taken = name.lower() in _HEADERS.split() or re.match(r"(hd|hdedge|probe)(_|$)", name, re.IGNORECASE)
    return name if name[:1].isalpha() and not taken else f"model_{name}"[:_MAX_NAME].rstrip("_")


def check_library_name(name: str) -> None:
    if name != library_name(name):
        raise InputError(f"{name!r} cannot name a C library and its header; try {library_name(name)!r}")


def macro_names(texts: Iterable[str]) -> list[str]:
    """A different upper-case identifier for each text. Two underscores and a position settle a clash."""
    seen: set[str] = set()
    names = []
    for position, text in enumerate(texts):
        name = "_".join(_words(text)).upper()
        names.append(name if name and name not in seen else f"{name or 'X'}__{position}")
        seen.add(name)
    return names
