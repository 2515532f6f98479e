"""The bundle's ONNX file and its C on a Raspberry Pi 4 and 5, whose processors take different kernels."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hdedge.backends.bundle import Bundle
from hdedge.backends.c.compiler import with_flags, zig_cc
from hdedge.errors import TargetError
from hdedge.targets.calls import check_calls, request_bytes
from hdedge.targets.onnxruntime import ONNXRUNTIME
from hdedge.targets.process import build_probe, process_exchange
from hdedge.targets.raspberry_pi_sysroot import INSTALL_QEMU, PIS, QEMU, Pi, sysroot_folder
from hdedge.targets.rows import Rows
from hdedge.targets.target import Target, Tools, Verdict
from hdedge.targets.toolchain import machine_of

NAME = "raspberry-pi"


def _missing(tools: Tools) -> str | None:
    steps = [] if shutil.which(QEMU) else [INSTALL_QEMU]
    steps += [] if sysroot_folder().exists() else ["hdedge setup-pi"]
    return " && ".join(steps) or None


def _check(bundle: Bundle, rows: Rows, tools: Tools) -> Verdict:
    """Adds up the mismatches of each format on each Pi."""
    parts = [(pi, verdict) for pi in PIS for verdict in _verdicts(pi, bundle, rows, tools)]
    if not parts:
        raise TargetError("a Raspberry Pi runs the C or the ONNX file: export with --format c,onnx")
    kernels = (f"{pi.name}: {', '.join(one.kernel for on, one in parts if on is pi)}" for pi in PIS)
    firsts = (f"{pi.name}, {one.kernel}: {one.first_mismatch}" for pi, one in parts if one.mismatches)
    checked, mismatches = min(one.rows for _, one in parts), sum(one.mismatches for _, one in parts)
    return Verdict(NAME, checked, mismatches, "; ".join(kernels), next(firsts, None))


def _verdicts(pi: Pi, bundle: Bundle, rows: Rows, tools: Tools) -> Iterator[Verdict]:
    if "onnx" in bundle.formats:
        yield ONNXRUNTIME.check(bundle, rows, pi.python(sysroot_folder()))
    if "c" in bundle.formats:
        with TemporaryDirectory() as scratch:
            program = build_probe(bundle, _compiler(pi, tools.cc), Path(scratch), request_bytes(rows))
            yield check_calls(NAME, bundle, rows, process_exchange([*pi.qemu(sysroot_folder()), program]))


def _compiler(pi: Pi, cc: str | None) -> list[str]:
    if cc is None:
        return [*zig_cc(), "-target", "aarch64-linux-gnu.2.31", f"-mcpu={pi.cpu.replace('-', '_')}", "-O2"]
    if not machine_of(cc).startswith("aarch64"):
        raise TargetError(f"{cc} builds for {machine_of(cc)}, not for a Raspberry Pi")
    return with_flags(shlex.split(cc), f"-mcpu={pi.cpu}", "-O2", "-static")


def _measure(bundle: Bundle, rows: Rows, tools: Tools) -> dict[str, Any]:
    figures = ONNXRUNTIME.measure(bundle, rows.at_most(16), PIS[-1].python(sysroot_folder()))
    return figures | {"kernel": f"{figures['kernel']} under QEMU: this is the emulator's time, not a Pi's"}


TARGETS = (Target(NAME, "the ONNX file and the C, on an emulated Pi 4 and Pi 5", _missing, _check, _measure),)
