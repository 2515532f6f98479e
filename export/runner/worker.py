"""Runs a bundle's graph for `hdedge parity` and `hdedge bench`, in an interpreter that needs no hdedge.

    python worker.py RUNTIME check|measure MODEL ROWS.npz RESULT.npz

It is not part of a bundle. A process of its own also keeps a runtime's crash away from the caller.
"""

import json
import runpy
import sys
import time
from collections.abc import Callable
from importlib import import_module, metadata
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

TIMED_SECONDS = 0.3


class Onnxruntime:
    """Goes through the bundle's own runner and tokenizer, so that they are checked too."""

    def __init__(self, model: Path) -> None:
        classifier = runpy.run_path(str(model.with_name("runner.py")))["Classifier"]
        self.classifier, by_paper = classifier(model, threads=1), model.parent / "paper" / model.name
        self.by_paper = classifier(by_paper, threads=1) if by_paper.exists() else None
        self.kernel = f"onnxruntime {import_module('onnxruntime').__version__}"

    def run(self, rows: Any) -> dict[str, np.ndarray]:
        further = self.by_paper.run(rows) if self.by_paper else {}
        return self.classifier.run(rows) | {f"paper_{name}": one for name, one in further.items()}

    def one_row(self, row: Any) -> Callable[[], object]:
        inputs = next(self.classifier.batches(row))
        return lambda: self.classifier.session.run(None, inputs)


class RowByRow:
    def one_row(self, row: np.ndarray) -> Callable[[], list[np.ndarray]]:
        raise NotImplementedError

    def run(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        scores, labels = zip(*(self.one_row(row[None])() for row in rows), strict=True)
        return {"scores": np.concatenate(scores), "labels": np.concatenate(labels)}


class Tflite(RowByRow):
    def __init__(self, model: Path) -> None:
        package = "ai_edge_litert" if find_spec("ai_edge_litert") else "tflite_runtime"
        self.interpreter = import_module(f"{package}.interpreter").Interpreter(str(model), num_threads=1)
        self.interpreter.allocate_tensors()
        [self.input] = [tensor["index"] for tensor in self.interpreter.get_input_details()]
        self.outputs = [tensor["index"] for tensor in self.interpreter.get_output_details()]
        self.kernel = f"{package.replace('_', '-')} {metadata.version(package)}"

    def one_row(self, row: np.ndarray) -> Callable[[], list[np.ndarray]]:
        def call() -> list[np.ndarray]:
            self.interpreter.set_tensor(self.input, row)
            self.interpreter.invoke()
            return [self.interpreter.get_tensor(index) for index in self.outputs]

        return call


class TfliteMicro(RowByRow):
    """Gets exactly the arena that the bundle states."""

    def __init__(self, model: Path) -> None:
        arena = json.loads(Path(f"{model}.json").read_bytes())["arena_bytes"]
        runtime = import_module("tflite_micro.python.tflite_micro.runtime")
        self.interpreter = runtime.Interpreter.from_file(str(model), arena_size=arena)
        self.kernel = f"tflite-micro {metadata.version('tflite_micro')}, arena of {arena} bytes"

    def one_row(self, row: np.ndarray) -> Callable[[], list[np.ndarray]]:
        def call() -> list[np.ndarray]:
            self.interpreter.set_input(row, 0)
            self.interpreter.invoke()
            return [self.interpreter.get_output(index).copy() for index in range(2)]

        return call


RUNTIMES: dict[str, Any] = {"onnxruntime": Onnxruntime, "tflite": Tflite, "tflite-micro": TfliteMicro}


def read_rows(path: str) -> Any:
    with np.load(path) as file:
        arrays = dict(file)
    if "table" in arrays:
        return arrays["table"]
    spans = [slice(start, end) for start, end in pairwise(arrays["starts"])]
    if "text" in arrays:
        return [arrays["text"][span].tobytes() for span in spans]
    return [
        dict(zip(arrays["ids"][span].tolist(), arrays["values"][span].tolist(), strict=True))
        for span in spans
    ]


def microseconds_a_row(runtime: Any, rows: Any) -> float:
    """The fastest pass over the rows, one row a call."""
    calls = [runtime.one_row(rows[row : row + 1]) for row in range(len(rows))]
    passes: list[float] = []
    while len(passes) < 2 or sum(passes) < TIMED_SECONDS:
        start = time.perf_counter()
        for call in calls:
            call()
        passes.append(time.perf_counter() - start)
    return 1e6 * min(passes) / len(calls)


def main(runtime_name: str, job: str, model: str, rows_path: str, result_path: str) -> None:
    runtime, rows = RUNTIMES[runtime_name](Path(model)), read_rows(rows_path)
    result = runtime.run(rows) if job == "check" else {"us_per_row": microseconds_a_row(runtime, rows)}
    np.savez(result_path, kernel=runtime.kernel, **result)


if __name__ == "__main__":
    main(*sys.argv[1:])
