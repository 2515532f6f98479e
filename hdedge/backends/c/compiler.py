"""Running a C compiler: the one in the ziglang package, or the user's own."""

import importlib.util
import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from hdedge.errors import TargetError


def zig_cc() -> list[str]:
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise TargetError("the C compiler is missing: pip install ziglang")
    # Left to itself, zig adds debug information and, in places, a sanitizer.
    return [str(Path(spec.origin).with_name("zig")), "cc", "-g0", "-fno-sanitize=undefined"]


def host_cc(cc: str | None = None) -> list[str]:
    """The command that compiles for this machine: `cc`, else `HDEDGE_CC`, else zig."""
    return shlex.split(cc or os.environ.get("HDEDGE_CC", "")) or zig_cc()


def with_flags(command: Sequence[str], *flags: str) -> list[str]:
    """Put our flags before those that the user gave with the compiler, so that the user's win."""
    own = next((position for position, word in enumerate(command) if word.startswith("-")), len(command))
    return [*command[:own], *flags, *command[own:]]


def run_tool(command: Sequence[str | Path]) -> str:
    """Run a compiler or another build tool, and return what it printed."""
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL
        )
    except OSError as error:
        raise TargetError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode != 0:
        raise TargetError(f"{Path(command[0]).name} failed:\n{(done.stderr or done.stdout).strip()[:2000]}")
    return done.stdout
