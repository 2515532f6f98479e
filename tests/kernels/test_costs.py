"""Instruction counts and flash sizes are deterministic, so none may grow by more than 3% unnoticed.

After a change that is worth its cost, or a new ziglang, rewrite costs.json:

    PYTHONPATH=tests python tests/kernels/test_costs.py
"""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from random_models import random_model, random_rows
from scipy.sparse import csr_array

from hdedge.backends.bundle import write_bundle
from hdedge.targets.catalog import TARGETS
from hdedge.targets.rows import rows_for
from hdedge.targets.target import Tools

COSTS = Path(__file__).with_name("costs.json")
ALLOWED = 1.03

MODELS = {
    "scene": {"features": 294, "dim": 64, "labels": 6, "bits": 7},
    "bibtex": {"kind": "sparse", "features": 1836, "dim": 256, "labels": 159, "bits": 7},
    "paper": {"features": 103, "dim": 1024, "labels": 14, "bits": 1, "seeded": True, "paired": True},
    "convhd": {"dim": 256, "blocks": 1, "channels": (8, 4), "taps": 63, "dilation": 3},
    "text": {"kind": "text", "features": 600, "dim": 64, "labels": 20, "ending": "sets"},
}
CASES = [
    *((model, target) for model in MODELS for target in ("cortex-m0", "cortex-m4", "rv32imc")),
    *((model, "mps3-an547") for model in ("scene", "bibtex", "convhd")),
]


def measure(name, target, folder):
    model = random_model(**MODELS[name])
    features = random_rows(model, 2)
    if name == "bibtex":  # 68 words a row, each present or not
        model = replace(model, stages=(replace(model.stages[0], levels=np.int32([0, 1])), *model.stages[1:]))
        features = csr_array(np.float32(np.random.default_rng(0).random((2, 1836)) < 68 / 1836))
    bundle = write_bundle(model, folder, "model", ["c"])
    figures = TARGETS[target].measure(bundle, rows_for(model, features, made_up=False), Tools())
    return {key: value for key, value in figures.items() if key.startswith(("instructions", "flash"))}


@pytest.mark.parametrize(("name", "target"), CASES)
def test_no_cost_has_grown(name, target, need, tmp_path):
    if target == "mps3-an547":
        need("qemu-system-arm")
    before, now = json.loads(COSTS.read_text())[f"{name} {target}"], measure(name, target, tmp_path)
    grown = {key: f"{cost} -> {now[key]}" for key, cost in before.items() if now[key] > ALLOWED * cost}
    assert not grown, f"{grown}\n{__doc__}"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        costs = {f"{name} {target}": measure(name, target, Path(scratch, name)) for name, target in CASES}
    lines = (f" {json.dumps(case)}: {json.dumps(figures)}" for case, figures in costs.items())
    COSTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
