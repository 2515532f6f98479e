"""A file's bytes, unpacked, and its text."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from hdedge.data.origin import Origin
from hdedge.model.schema import Schema

DAMAGE = (EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
"""What the standard library raises for a damaged archive."""

_UNPACKERS = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    suffix: str
    """In lower case, and of the unpacked file."""
    content: bytes
    schema: Schema | None

    @property
    def origin(self) -> Origin:
        return Origin(str(self.path))

    def text(self) -> str:
        """The content, with every kind of line end made a line feed."""
        content = self.content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.origin.error("this is not UTF-8 text: save the file as UTF-8", line=line) from None

    def lines(self, comment: str | tuple[str, ...] = ()) -> tuple[list[str], Origin]:
        """The lines that are neither blank nor comments, and their numbers."""
        lines = self.text().split("\n")
        kept = [
            n for n, line in enumerate(lines, 1) if (bare := line.lstrip()) and not bare.startswith(comment)
        ]
        return [lines[n - 1] for n in kept], Origin(str(self.path), kept)


def open_source(path: Path, schema: Schema | None = None) -> Source:
    origin, suffix = Origin(str(path)), path.suffix.lower()
    try:
        content = path.read_bytes()
    except OSError as error:
        raise origin.error(error.strerror or "it cannot be read") from None
    try:
        if suffix in _UNPACKERS:
            return Source(path, Path(path.stem).suffix.lower(), _UNPACKERS[suffix](content), schema)
        if suffix != ".zip":
            return Source(path, suffix, content, schema)
        archive = zipfile.ZipFile(io.BytesIO(content))
        members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(members) == 1:
            return Source(path, Path(members[0]).suffix.lower(), archive.read(members[0]), schema)
    except DAMAGE as error:
        raise origin.error(f"it is not a whole {suffix} file ({error})") from None
    raise origin.error(f"it holds {len(members)} files: unpack it, and name the one to read")
