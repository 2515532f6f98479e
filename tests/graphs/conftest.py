import os
from functools import cache
from pathlib import Path

import pytest
from graphs.extreme_models import EXTREMES
from random_models import SHAPES, random_model, random_rows

from hdedge.backends.bundle import write_bundle
from hdedge.targets.rows import rows_for


@pytest.fixture(scope="session")
def legacy_python(need):
    """An environment with onnxruntime 1.16, tflite-runtime 2.14 and NumPy 1, and no hdedge."""
    default = Path(__file__).parents[2] / ".venv-legacy" / "bin" / "python"
    return need(os.environ.get("HDEDGE_LEGACY_PYTHON", str(default)))


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """`exported(name)` is the bundle of one of `SHAPES` or `EXTREMES`, and its rows. Do not alter it."""

    @cache
    def export(name):
        model = EXTREMES[name]() if name in EXTREMES else random_model(**SHAPES[name])
        real = None if model.schema.n_features > 2**16 else random_rows(model)
        bundle = write_bundle(model, tmp_path_factory.mktemp("bundle"), "model")
        return bundle, rows_for(model, real).within(3e8)

    return export
