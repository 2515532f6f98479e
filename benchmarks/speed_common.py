"""What the speed benchmarks share: their trained models."""

from pathlib import Path

from training_common import DATA, FILES, model_path, timed_command

import hdedge
from hdedge.api import Model
from hdedge.data import Dataset
from hdedge.metrics import evaluate

MODELS = {
    "scene": ("scene", "--method ova --dim 64"),
    "yeast": ("yeast", "--method ova --dim 64"),
    **{name: (name, "--optimize p_at_1") for name in ("bibtex", "delicious", "citeulike-t", "cooking")},
    "convhd": ("yeast", "--recipe paper --method tinyxml --channels 8"),
    # A block's time does not depend on its weights, so one epoch will do.
    "paper convhd": ("yeast", "--recipe paper --method tinyxml --epochs 1"),
    "paper centroids": ("scene", "--recipe paper --method powerset --dim 10000"),
}
"""Each one's data set, and its flags for `hdedge train`."""


def trained_model(name: str, folder: Path) -> tuple[Model, Dataset]:
    """The model in `folder`, trained now if it is not there, and its test rows."""
    data, flags = MODELS[name]
    path = folder / model_path(data, flags).name
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        timed_command("train", DATA / FILES[data].format("train"), "-o", path, *flags.split())
    model = hdedge.load(path)
    return model, model.read(DATA / FILES[data].format("test"), labelled=True)


def description(model: Model, test: Dataset) -> dict:
    metrics = evaluate(model.integer, test, model.scores)
    shape = {"dim": model.integer.dim, "model_bytes": model.integer.model_bytes}
    return shape | {key: 100 * metrics[key] for key in ("micro_f1", "p_at_1", "p_at_5")}
