"""Updating a folder that is shared with the user: only our own files, and all of them or none.

The manifest lists the files that we wrote, by hash. An update is drafted in full beside them, and takes
effect when the draft's manifest appears. After that only renames are left, which need no space, and
which the next visit finishes if the process is killed among them.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from hdedge.errors import InputError
from hdedge.storage import cache_folder, write_atomically, write_files

MANIFEST = "hdedge.json"
_DRAFT = ".hdedge-draft"


@dataclass(frozen=True)
class Manifest:
    name: str
    files: dict[str, str]
    """The SHA-256 of each file as we wrote it."""


def read_manifest(folder: Path) -> Manifest:
    if (folder / _DRAFT / MANIFEST).exists():
        with _visit(folder):
            pass
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a bundle: `hdedge export` makes one")
    return _parse(folder / MANIFEST)


def update_folder(folder: Path, name: str, files: Mapping[str, bytes]) -> None:
    """Make our files in `folder` exactly these."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a bundle needs a folder")
    with _visit(folder):
        ours, ours_next = _untouched(folder), {}
        for path, content in files.items():
            _check_parents(folder, path)
            if path in ours or not (folder / path).exists():
                ours_next[path] = content
            elif _digest_of(folder / path) != _digest(content):
                raise InputError(
                    f"{folder / path} would be overwritten, but export did not write it or it has been "
                    "edited since: move it away, or export to another folder"
                )
        manifest = Manifest(name, {path: _digest(content) for path, content in sorted(ours_next.items())})
        try:
            write_files(folder / _DRAFT, {_drafted(path): content for path, content in ours_next.items()})
            (folder / _DRAFT).mkdir(exist_ok=True)
            write_atomically(folder / _DRAFT / MANIFEST, json.dumps(asdict(manifest), indent=1).encode())
        finally:
            _settle(folder)


@contextmanager
def _visit(folder: Path) -> Iterator[None]:
    with FileLock(cache_folder("locks") / _digest(bytes(folder.resolve()))[:20]):
        _settle(folder)
        yield


def _settle(folder: Path) -> None:
    """Put a complete draft in place, or drop an incomplete one."""
    draft = folder / _DRAFT
    if (draft / MANIFEST).exists():
        files = _parse(draft / MANIFEST).files
        stale = _untouched(folder) - files.keys()
        moves = [
            (draft / _drafted(path), folder / path) for path in files if (draft / _drafted(path)).exists()
        ]
        for _, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
        for source, target in moves:
            source.replace(target)
        for path in stale:
            _remove(folder, Path(path))
        (draft / MANIFEST).replace(folder / MANIFEST)
    shutil.rmtree(draft, ignore_errors=True)


def _remove(folder: Path, path: Path) -> None:
    (folder / path).unlink()
    for parent in path.parents[:-1]:
        if not any((folder / parent).iterdir()):
            (folder / parent).rmdir()


def _check_parents(folder: Path, path: str) -> None:
    for parent in Path(path).parents[:-1]:
        if (folder / parent).exists() and not (folder / parent).is_dir():
            raise InputError(f"{folder / parent} is a file where the bundle needs a folder: move it away")


def _untouched(folder: Path) -> set[str]:
    """The files that are still as we wrote them."""
    files = _parse(folder / MANIFEST).files if (folder / MANIFEST).exists() else {}
    return {path for path, digest in files.items() if _digest_of(folder / path) == digest}


def _parse(path: Path) -> Manifest:
    try:
        manifest = Manifest(**json.loads(path.read_bytes()))
        inside = all(not Path(file).anchor and ".." not in Path(file).parts for file in manifest.files)
        if inside and manifest.name.isidentifier() and isinstance(manifest.files, dict):
            return manifest
    except (AttributeError, TypeError, ValueError):
        pass
    raise InputError(f"{path} is damaged, or hdedge did not write it: move it away, or use another folder")


def _drafted(path: str) -> str:
    """A name without the suffix by which a build would pick the draft up."""
    return _digest(path.encode())[:20]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _digest_of(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() else None
