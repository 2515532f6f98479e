"""The probe as a program on standard input and output."""

import struct
import subprocess
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from hdedge.backends.bundle import Bundle
from hdedge.backends.c.compiler import run_tool
from hdedge.errors import TargetError
from hdedge.storage import write_files
from hdedge.targets.calls import Exchange
from hdedge.targets.toolchain import probe_sources

_PATIENCE = 1800  # seconds; the rows of a check are chosen to take about one minute


def build_probe(bundle: Bundle, compiler: Sequence[str], folder: Path, capacity: int | None = None) -> Path:
    """Build the program in a scratch folder, with a compiler's command and flags."""
    write_files(folder, {"probe_main.c": files("hdedge.export").joinpath("c/probe_main.c").read_bytes()})
    program = folder / "probe.exe"
    run_tool([*compiler, *probe_sources(bundle, folder, capacity), folder / "probe_main.c", "-o", program])
    return program


def process_exchange(command: Sequence[str | Path]) -> Exchange:
    """Each exchange is one run of the program."""

    def exchange(requests: Sequence[bytes]) -> list[bytes]:
        stream = b"".join(struct.pack("<I", len(request)) + request for request in requests)
        try:
            done = subprocess.run(command, input=stream, capture_output=True, timeout=_PATIENCE)
        except subprocess.TimeoutExpired:
            raise TargetError(f"the compiled bundle did not finish in {_PATIENCE} s") from None
        if done.returncode != 0:
            complaint = done.stderr.decode(errors="replace").strip()[:1000]
            raise TargetError(f"the compiled bundle stopped with status {done.returncode}. {complaint}")
        responses, at = [], 0
        for _ in requests:
            length = int.from_bytes(done.stdout[at : at + 4], "little")
            responses.append(done.stdout[at + 4 : at + 4 + length])
            at += 4 + length
        return responses

    return exchange
