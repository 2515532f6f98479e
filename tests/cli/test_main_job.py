"""From a public data file to proven parity on every default target."""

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
