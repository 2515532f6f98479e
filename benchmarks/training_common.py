"""What the training benchmarks share: the data sets, a timed `hdedge train`, and their results files."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from fnmatch import fnmatch
from pathlib import Path
from statistics import mean
from typing import Any

from common import DATA, RESULTS, processor

import hdedge
from hdedge.data import Dataset, read_matching, read_training
from hdedge.metrics import evaluate

MODELS = Path(__file__).parents[1] / "build" / "models"

FILES = {
    **{name: f"{name}/{name}-{{}}.arff.gz" for name in ("scene", "yeast", "genbase")},
    **{
        name: f"{name}/{name}_{{}}.txt.gz"
        for name in ("bibtex", "delicious", "citeulike-t", "mediamill-sample")
    },
    "extrasensory": "extrasensory/{}.csv.gz",
    "cooking": "stackexchange-cooking/{}.jsonl.gz",
    "reuters": "reuters21578/{}.jsonl.gz",
}
COLUMNS = {"extrasensory": {"labels": "label:*", "group": "user"}}

Figures = dict[str, Any]


def splits(name: str) -> tuple[Dataset, Dataset]:
    train = read_training(DATA / FILES[name].format("train"), **COLUMNS.get(name, {}))
    return train, read_matching(DATA / FILES[name].format("test"), train.schema, labelled=True)


def timed_command(*arguments: object) -> tuple[str, Figures]:
    """Run hdedge in a process of its own. Gives its output, time and peak memory."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "hdedge", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    seconds = time.perf_counter() - start
    return output, {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss / 1024,
    }


def model_path(name: str, flags: str, seed: int = 0) -> Path:
    MODELS.mkdir(parents=True, exist_ok=True)
    return MODELS / f"{'-'.join([name, *flags.replace('--', '').split(), str(seed)])}.hdm"


def trained(name: str, flags: str, seed: int = 0) -> Figures:
    """Train from the command line, and score the integer model on the test split."""
    path, columns = (
        model_path(name, flags, seed),
        (f"--{key}={value}" for key, value in COLUMNS.get(name, {}).items()),
    )
    data = DATA / FILES[name].format("train")
    _, usage = timed_command("train", data, "-o", path, *columns, *flags.split(), "--seed", seed)
    model = hdedge.load(path)
    test = model.read(DATA / FILES[name].format("test"), labelled=True)
    shape = {
        "method": model.integer.method,
        "dim": model.integer.dim,
        "model_bytes": model.integer.model_bytes,
    }
    return percentages(evaluate(model.integer, test, model.scores)) | shape | usage


def percentages(metrics: Figures) -> Figures:
    return {name: 100 * value for name, value in metrics.items() if name != "rows"}


def over_seeds(runs: list[Figures], metrics: Iterable[str]) -> Figures:
    """The means, and each seed's value where one matters alone."""
    averaged = [*metrics, "seconds", "cpu_seconds"]
    listed = [averaged[0], "method", "dim", "model_bytes", "peak_mb"]
    means = {key: mean(run[key] for run in runs) for key in averaged if key in runs[0]}
    return means | {"by_seed": {key: [run[key] for run in runs] for key in listed if key in runs[0]}}


def run_parts(title: str, description: str, parts: dict[str, Callable[[range], Figures]]) -> Figures:
    """Run the parts that the command line names, and put each in the results file as it finishes."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["*"], help="names or globs, of:\n" + "\n".join(parts))
    parser.add_argument("--seeds", type=int, default=3)
    arguments, path = parser.parse_args(), RESULTS / f"{title}.json"
    for name, part in parts.items():
        if any(fnmatch(name, pattern) for pattern in arguments.parts):
            figures = _rounded(part(range(arguments.seeds))) | {"machine": _machine()}
            print(name, json.dumps(figures), flush=True)
            results = _read(path) | {name: figures}
            lines = (f" {json.dumps(key)}: {json.dumps(results[key])}" for key in parts if key in results)
            path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return _read(path)


def _read(path: Path) -> Figures:
    return json.loads(path.read_text()) if path.exists() else {}


def _rounded(figures: Figures) -> Figures:
    return json.loads(json.dumps(figures), parse_float=lambda text: float(f"{float(text):.4g}"))


def _machine() -> str:
    import torch

    gpu = f", {torch.cuda.get_device_name()}" if torch.cuda.is_available() else ""
    return f"{processor()}, {torch.get_num_threads()} threads{gpu}"
