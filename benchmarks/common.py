"""What all benchmarks share: where the data and the results are, and the processor's name."""

import json
import os
import platform
import re
from pathlib import Path

DATA = Path(os.environ.get("HDEDGE_DATA", Path(__file__).parents[2] / "shared" / "data"))
RESULTS = Path(__file__).parent / "results"


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.machine()


def save(name: str, results: object, folder: Path = RESULTS) -> None:
    (folder / f"{name}.json").write_text(json.dumps(results, indent=1) + "\n")
