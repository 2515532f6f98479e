"""One row through hdedge's ONNX graph, beside a float MLP's graph, in onnxruntime on one thread.

    python benchmarks/onnx_speed.py DATA_FOLDER --models build/models

The MLP is the shortest graph that gives the same two outputs, with each layer fused into one node. Its
weights are random, which does not change its time.
"""

import argparse
import json
import platform
import runpy
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime

import hdedge
from hdedge.backends.onnx.graph import Graph
from hdedge.data import read_matching, read_training
from hdedge.model.file import write_model
from hdedge.model.stage import Port
from hdedge.training import Options, train

ROWS, ROUNDS = 200, 100


@dataclass(frozen=True)
class Case:
    name: str
    files: str
    optimize: str
    hidden: int
    scaler: bool


CASES = (
    Case("scene", "scene/scene-{}.arff.gz", "micro_f1", hidden=64, scaler=True),
    Case("bibtex", "bibtex/bibtex_{}.txt.gz", "p_at_1", hidden=128, scaler=False),
)


def mlp_graph(case: Case, features: int, labels: int) -> bytes:
    rng, graph = np.random.default_rng(0), Graph()

    def weights(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape, np.float32)

    rows = graph.input(np.float32, ["rows", features], "features")
    if case.scaler:
        rows = graph.op("Mul", graph.op("Sub", rows, weights(features)), weights(features))
    hidden = graph.op("Relu", graph.op("Gemm", rows, weights(features, case.hidden), weights(case.hidden)))
    logits = graph.op("Gemm", hidden, weights(case.hidden, labels), weights(labels))
    scores = graph.output(graph.op("Sigmoid", logits), np.float32, ["rows", labels], "scores")
    graph.output(graph.op("Greater", scores, np.float32(0.5)), bool, ["rows", labels], "labels")
    return graph.to_model("mlp", {}).SerializeToString()


def microseconds_a_row(*contestants: tuple[Any, list[dict[str, np.ndarray]]]) -> list[float]:
    """The median round of each session. They take turns, so that a busy moment hits both."""
    seconds = np.empty((ROUNDS, len(contestants)))
    for turn, place in np.ndindex(seconds.shape):
        session, calls = contestants[place]
        start = time.perf_counter()
        for inputs in calls:
            session.run(None, inputs)
        seconds[turn, place] = (time.perf_counter() - start) / len(calls)
    return (1e6 * np.median(seconds, axis=0)).tolist()


def measure(case: Case, data: Path, models: Path, scratch: Path) -> dict[str, Any]:
    path = models / f"{case.name}.hdm"
    if not path.exists():
        dataset = read_training(data / case.files.format("train"))
        write_model(train(dataset, Options(optimize=case.optimize)).model, path)
    model = hdedge.load(path)
    schema = model.integer.schema
    features = read_matching(data / case.files.format("test"), schema, labelled=False).features
    rows = Port("features", schema.n_features).adapt(features[:ROWS])[:, None]

    model.export(scratch / case.name, case.name, ["onnx"])
    ours = runpy.run_path(str(scratch / case.name / "runner.py"))["Classifier"](threads=1)
    mlp = mlp_graph(case, schema.n_features, len(schema.labels))
    peer = onnxruntime.InferenceSession(mlp, ours.session.get_session_options())
    hdedge_us, mlp_us = microseconds_a_row(
        (ours.session, [next(ours.batches(row)) for row in rows]), (peer, [{"features": row} for row in rows])
    )
    return {
        "method": model.integer.method,
        "dim": model.integer.dim,
        "hdedge_us": round(hdedge_us, 1),
        "mlp_us": round(mlp_us, 1),
        "ratio": round(hdedge_us / mlp_us, 2),
        "hdedge_bytes": (scratch / case.name / f"{case.name}.onnx").stat().st_size,
        "mlp_bytes": len(mlp),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds scene/ and bibtex/")
    parser.add_argument("--models", type=Path, help="where scene.hdm and bibtex.hdm are kept between runs")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        models = arguments.models or Path(scratch)
        models.mkdir(parents=True, exist_ok=True)
        figures = {case.name: measure(case, arguments.data, models, Path(scratch)) for case in CASES}
    report = json.dumps(
        {"machine": platform.machine(), "onnxruntime": onnxruntime.__version__, **figures}, indent=2
    )
    (Path(__file__).parent / "results" / "onnx_speed.json").write_text(report + "\n")
    print(report)


if __name__ == "__main__":
    main()
