"""Files that are whole or absent, and the cache folder."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from platformdirs import user_cache_path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that an interrupt or a full disk leaves the earlier file."""
    draft = path.with_name(f".hdedge-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_files(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Fill a scratch folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def cache_folder(name: str) -> Path:
    """A folder for things that can be built again. `HDEDGE_CACHE` moves it."""
    folder = Path(os.environ.get("HDEDGE_CACHE") or user_cache_path("hdedge")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
