"""The files of `runtime_c`."""

import posixpath
import re
from collections.abc import Iterable
from importlib.resources import files


def runtime_files(roots: Iterable[str]) -> dict[str, bytes]:
    """These files and all that they may include on any architecture, by path within the runtime."""
    found: dict[str, bytes] = {}
    waiting = list(roots)
    while waiting:
        path = waiting.pop()
        if path not in found:
            found[path] = files("hdedge.runtime_c").joinpath(path).read_bytes()
            for included in re.findall(r'^\s*#\s*include "(.+)"', found[path].decode(), re.MULTILINE):
                waiting.append(posixpath.normpath(posixpath.join(posixpath.dirname(path), included)))
    return dict(sorted(found.items()))
