"""Running a bundle's ONNX or TFLite file, as it is on disk, in a Python of the user's choice."""

import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import as_file, files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from hdedge.backends.bundle import Bundle
from hdedge.data.dataset import Features
from hdedge.errors import TargetError
from hdedge.model.stage import Array
from hdedge.targets.rows import Rows
from hdedge.targets.target import Target, Tools, Verdict, compare_outputs

_PATIENCE = 1800  # seconds; the rows of a check are chosen to take about one minute
_HAS_ANY = "import importlib.util as u, sys; sys.exit(not any(map(u.find_spec, sys.argv[1:])))"


@dataclass(frozen=True)
class GraphRuntime:
    name: str
    """The target's, and the runtime's in `export/runner/worker.py`."""
    form: str
    modules: tuple[str, ...]
    """Any one will do. The first is the one to install."""

    def target(self, description: str, speed: float) -> Target:
        return Target(
            self.name,
            description,
            self.missing,
            lambda bundle, rows, tools: self.check(bundle, rows, [_python(tools)]),
            lambda bundle, rows, tools: self.measure(bundle, rows, [_python(tools)]),
            speed,
        )

    def missing(self, tools: Tools) -> str | None:
        python = _python(tools)
        if _run([python, "-c", _HAS_ANY, *self.modules]).returncode == 0:
            return None
        return shlex.join([python, "-m", "pip", "install", self.modules[0].replace("_", "-")])

    def check(self, bundle: Bundle, rows: Rows, python: Sequence[str]) -> Verdict:
        result = self._work("check", bundle, rows.features, python)
        return compare_outputs(self.name, bundle.model, rows, result, str(result["kernel"]))

    def measure(self, bundle: Bundle, rows: Rows, python: Sequence[str]) -> dict[str, Any]:
        result = self._work("measure", bundle, rows.at_most(256).within(1e8).features, python)
        return {"us_per_row": float(result["us_per_row"]), "kernel": str(result["kernel"])}

    def _work(self, job: str, bundle: Bundle, features: Features, python: Sequence[str]) -> dict[str, Array]:
        model = bundle.path_of(self.form)
        if not model.is_file():
            raise TargetError(f"{model} is missing: export with --format {self.form}")
        script = files("hdedge.export").joinpath("runner/worker.py")
        with TemporaryDirectory() as scratch, as_file(script) as worker:
            given, result = Path(scratch, "rows.npz"), Path(scratch, "result.npz")
            np.savez(given, **_as_arrays(features))
            done = _run([*python, worker, self.name, job, model.absolute(), given, result])
            if done.returncode != 0 or not result.exists():
                raise TargetError(f"{self.name} could not run {model}: {_complaint(done)}")
            with np.load(result) as arrays:
                return dict(arrays)


def _python(tools: Tools) -> str:
    return tools.python or sys.executable


def _as_arrays(features: Features) -> dict[str, Any]:
    if isinstance(features, np.ndarray):
        return {"table": features}
    if isinstance(features, list):
        return {
            "text": np.frombuffer(b"".join(features), np.uint8),
            "starts": np.cumsum([0, *map(len, features)]),
        }
    return {"ids": features.indices, "values": features.data, "starts": features.indptr}


def _run(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_PATIENCE
        )
    except OSError as error:
        raise TargetError(f"cannot run {command[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise TargetError(f"{command[0]} did not finish in {_PATIENCE} s") from None


def _complaint(done: subprocess.CompletedProcess[str]) -> str:
    """The runtime's last words, without Python's traceback."""
    if "compiled using NumPy 1.x" in done.stderr:
        return f"it was built for NumPy 1: {shlex.join([done.args[0], '-m', 'pip', 'install', 'numpy<2'])}"
    said = [
        line
        for line in done.stderr.splitlines()
        if line.strip() and not line.startswith((" ", "Traceback", "INFO"))
    ]
    return " ".join(said[-3:])[:1000] or f"it stopped with status {done.returncode}"
