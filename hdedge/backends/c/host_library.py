"""The runtime, compiled once for this processor and cached."""

import ctypes
import hashlib
import platform
import tempfile
from functools import cache
from pathlib import Path

from numpy._core._multiarray_umath import __cpu_features__

from hdedge.backends.c.compiler import host_cc, run_tool, with_flags
from hdedge.backends.c.runtime import runtime_files
from hdedge.storage import cache_folder, write_files

NATIVE = "-march=native" if platform.machine() in ("x86_64", "AMD64") else "-mcpu=native"


@cache
def host_library(source: str) -> ctypes.CDLL:
    """Load the shared library that this file of the runtime builds."""
    sources = runtime_files([source])
    command = with_flags(host_cc(), "-O3", NATIVE, "-shared", "-fPIC", "-DHD_WIDE_INTS")
    # The processor is part of the key, because machines can share a home folder.
    key = hashlib.sha256(repr((sources, command, platform.system(), __cpu_features__)).encode()).hexdigest()
    library = cache_folder("host") / f"{Path(source).stem}-{key[:20]}.so"
    if not library.exists():
        # Built aside and moved in whole, so that processes can share the cache.
        with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
            folder = Path(scratch)
            write_files(folder, sources)
            run_tool([*command, folder / source, "-o", folder / "library.so"])
            (folder / "library.so").replace(library)
    return ctypes.CDLL(str(library))
