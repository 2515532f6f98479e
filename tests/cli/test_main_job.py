"""From a data file to proven parity on every default target."""

import numpy as np
import pytest


@pytest.mark.parametrize(("name", "least_f1"), [("scene", 0.7), ("yeast", 0.6), ("genbase", 0.95)])
def test_train_export_parity(name, least_f1, data, hdedge, tmp_path):
    model, bundle, test = tmp_path / "m.hdm", tmp_path / "out", data / name / f"{name}-test.arff.gz"
    hdedge("train", data / name / f"{name}-train.arff.gz", "-o", model, "--method", "ova", "--dim", 64)
    [metrics] = hdedge("eval", model, test, "--json").documents
    assert metrics["micro_f1"] > least_f1
    hdedge("export", model, "-o", bundle, "--name", name)
    [parity] = hdedge("parity", bundle, "--data", test, "--json").documents
    assert len(parity["targets"]) == 6
    assert all(target["rows"] > metrics["rows"] and target["mismatches"] == 0 for target in parity["targets"])


def test_raw_scales_and_offsets_reach_every_back_end(hdedge, tmp_path):
    """Each label follows one feature: a tiny one, a huge one, and one far from 0 that barely varies."""
    noise = np.random.default_rng(0).standard_normal((300, 3))
    table = np.hstack([noise * [1e-8, 1e8, 0.5] + [0, 0, 1e5], noise > 0])
    data, model, bundle = tmp_path / "data.csv", tmp_path / "m.hdm", tmp_path / "out"
    np.savetxt(data, table, "%.9g", ",", header="tiny,huge,far,label:a,label:b,label:c", comments="")
    hdedge("train", data, "-o", model, "--method", "ova", "--dim", 64, "--epochs", 200)
    assert hdedge("eval", model, data, "--json").documents[0]["subset_accuracy"] > 0.85
    hdedge("export", model, "-o", bundle)
    targets = [f"--target={name}" for name in ("host", "cortex-m0", "onnxruntime", "tflite")]
    assert hdedge("parity", bundle, "--data", data, *targets, "--json").documents[0]["ok"]


@pytest.mark.parametrize(("budget", "most"), [("3KB", 3 * 2**10), ("512MB", 64 * 2**10)])
def test_three_rows_meet_a_tiny_budget_and_waste_no_huge_one(budget, most, hdedge, tmp_path):
    (data := tmp_path / "data.csv").write_text("x,y,label\n1.5,2,a\n-3,0.5,b\n0.25,-4,c\n")
    hdedge("train", data, "-o", tmp_path / "m.hdm", "--max-flash", budget, "--epochs", 20)
    hdedge("export", tmp_path / "m.hdm", "-o", tmp_path / "out", "--format", "c")
    [report] = hdedge("bench", tmp_path / "out", "--target", "cortex-m4", "--json").documents
    assert report["targets"][0]["flash_bytes"] <= most
