"""Time and memory to train for an epoch, export and predict, on made-up data with as many labels as rows.

python benchmarks/scale.py 500000
"""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from training_common import Figures, run_parts, timed_command

FEATURES, LABELS_A_ROW, FEATURES_A_LABEL, TEST_ROWS = 100_000, 4, 5, 2000


def write_rows(path: Path, rows: int, labels: int, seed: int) -> None:
    """One label of a row is drawn evenly, so that all occur, and the others by Zipf's law."""
    signatures = np.random.default_rng(0).integers(FEATURES, size=(labels, FEATURES_A_LABEL))
    rng = np.random.default_rng(seed)
    drawn = (labels ** rng.random((rows, LABELS_A_ROW))).astype(int) - 1
    drawn[:, 0] = rng.permutation(labels)[:rows]
    with path.open("w") as file:
        file.write(f"{rows} {FEATURES} {labels}\n")
        for own in drawn:
            features = " ".join(f"{index}:1" for index in np.unique(signatures[own]))
            file.write(f"{','.join(map(str, np.unique(own)))} {features}\n")


def measured(size: int, seeds: range) -> Figures:
    with TemporaryDirectory() as scratch:
        train, test, model, bundle = (
            Path(scratch, name) for name in ("train.txt", "test.txt", "m.hdm", "out")
        )
        write_rows(train, size, size, seed=1)
        write_rows(test, TEST_ROWS, size, seed=2)
        report, training = timed_command(
            "train", train, "-o", model, "--epochs", 1, "--optimize", "p_at_1", "--json"
        )
        metrics, evaluation = timed_command("eval", model, test, "--json")
        return {
            **{key: json.loads(report)[key] for key in ("dim", "model_bytes")},
            "p_at_1": 100 * json.loads(metrics)["p_at_1"],
            "train": training,
            "export": timed_command("export", model, "-o", bundle)[1],
            "predict": timed_command("predict", model, test, "--top-k", 5)[1],
            "eval": evaluation,
        }


if __name__ == "__main__":
    run_parts("scale", __doc__, {str(size): partial(measured, size) for size in (50_000, 500_000)})
