"""Every runtime gives the reference's bits, and one that cannot run is a failure."""

import json
import platform
import shutil
import sys
import venv
from dataclasses import replace

import pytest
from graphs.extreme_models import EXTREMES
from random_models import SHAPES

from hdedge.targets import runs
from hdedge.targets.catalog import TARGETS
from hdedge.targets.onnxruntime import ONNXRUNTIME
from hdedge.targets.target import Tools

MODELS = [*SHAPES, *EXTREMES]
GRAPH_TARGETS = ["onnxruntime", "tflite", "tflite-micro"]


def check(target, bundle, rows, python=None):
    return runs.check(TARGETS[target], bundle, rows, Tools(python=python), len(rows))


@pytest.fixture
def copy(exported, tmp_path):
    """A bundle to damage."""
    bundle, rows = exported("table")
    return replace(bundle, folder=shutil.copytree(bundle.folder, tmp_path / "copy")), rows


@pytest.mark.parametrize("name", MODELS)
def test_the_newest_runtimes_are_exact(exported, name):
    bundle, rows = exported(name)
    for target in GRAPH_TARGETS if "tflite" in bundle.formats else ["onnxruntime"]:
        verdict = check(target, bundle, rows)
        assert verdict.ok and verdict.rows == len(rows), verdict


@pytest.mark.parametrize("name", MODELS)
def test_the_oldest_runtimes_are_exact(exported, legacy_python, name):
    bundle, rows = exported(name)
    kernels = {"onnxruntime": "onnxruntime 1.16", "tflite": "tflite-runtime 2.14"}
    for target in kernels if "tflite" in bundle.formats else ["onnxruntime"]:
        verdict = check(target, bundle, rows, legacy_python)
        assert verdict.ok and verdict.kernel.startswith(kernels[target]), verdict


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it runs this machine's Python as an older x86")
def test_products_do_not_saturate_on_avx2_without_vnni(exported, need):
    bundle, rows = exported("saturating")
    haswell = [need("qemu-x86_64"), "-cpu", "Haswell", sys.executable]
    verdict = ONNXRUNTIME.check(bundle, rows.at_most(40), haswell)
    assert verdict.ok, verdict


@pytest.mark.parametrize("target", GRAPH_TARGETS)
def test_another_models_file_is_a_mismatch(copy, exported, target):
    bundle, rows = copy
    for suffix in ("onnx", "tflite", "tflite.json"):
        shutil.copy(exported("no-shift")[0].path_of(suffix), bundle.folder)
    verdict = check(target, bundle, rows)
    assert verdict.mismatches > 0 and "scores[" in verdict.first_mismatch


@pytest.mark.parametrize("target", GRAPH_TARGETS)
def test_a_damaged_or_lost_file_fails(copy, target):
    bundle, rows = copy
    file = bundle.path_of("onnx" if target == "onnxruntime" else "tflite")
    file.write_bytes(file.read_bytes()[:900])
    error = check(target, bundle, rows).error
    assert "could not run" in error and "Traceback" not in error
    file.unlink()
    assert "export with --format" in check(target, bundle, rows).error


def test_the_bundles_own_tokenizer_is_checked(exported, tmp_path):
    bundle, rows = exported("text")
    bundle = replace(bundle, folder=shutil.copytree(bundle.folder, tmp_path / "copy"))
    with (bundle.folder / "tokenizer.py").open("a") as file:
        file.write("\nsplit_words = bytes.split\n")
    assert check("onnxruntime", bundle, rows).mismatches > 0


@pytest.mark.parametrize(
    ("stated", "complaint"), [({"arena_bytes": 4000}, "could not run"), ({"operators": ["ADD"]}, "CONV_2D")]
)
def test_tflite_micro_gets_only_what_the_bundle_states(copy, stated, complaint):
    bundle, rows = copy
    file = bundle.path_of("tflite.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | stated))
    assert complaint in check("tflite-micro", bundle, rows).error


def test_a_missing_runtime_fails_with_its_install_command(exported, tmp_path):
    venv.create(tmp_path, symlinks=True)
    python = str(tmp_path / "bin" / "python")
    for target, package in zip(GRAPH_TARGETS, ["onnxruntime", "ai-edge-litert", "tflite-micro"], strict=True):
        assert f"{python} -m pip install {package}" in check(target, *exported("table"), python).error


@pytest.mark.parametrize("python", ["no-such-python", "true"])
def test_what_is_not_a_python_fails(exported, python):
    assert check("onnxruntime", *exported("table"), python).error


@pytest.mark.parametrize(("target", "name"), [("onnxruntime", "text"), ("tflite-micro", "table")])
def test_measuring_gives_a_time_and_leaves_the_bundle_alone(exported, target, name):
    bundle, rows = exported(name)
    before = sorted(bundle.folder.rglob("*"))
    assert runs.measure(TARGETS[target], bundle, rows, Tools())["us_per_row"] > 0
    assert sorted(bundle.folder.rglob("*")) == before
