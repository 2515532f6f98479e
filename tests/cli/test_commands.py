"""The commands as a user runs them, on a model that needs no training."""

import re
import subprocess
import sys
from dataclasses import replace
from html import escape

import numpy as np
import pytest
from random_models import random_model, random_rows

from hdedge.cli import COMMANDS
from hdedge.model.file import write_model
from hdedge.model.schema import Column

LABELS = ("<script>alert(1)</script>", "[bold]b", "c", "d", "e")
MODEL = random_model(features=4)
MODEL = replace(
    MODEL,
    schema=replace(MODEL.schema, labels=LABELS, label_columns=LABELS, columns=tuple(map(Column, "wxyz"))),
)
ROWS = random_rows(MODEL, 30)
SCORES = MODEL.scores(ROWS)
ANSWERS = MODEL.stages[-1].apply(SCORES)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The model, and data whose truth is its own answers but for one row with labels c and d swapped."""
    monkeypatch.chdir(tmp_path)
    write_model(MODEL, tmp_path / "m.hdm")
    truth = ANSWERS.copy()
    truth[np.flatnonzero(ANSWERS[:, 2] & ~ANSWERS[:, 3])[0], 2:4] = False, True
    header = ",".join([*"wxyz", *LABELS])
    np.savetxt("data.csv", np.hstack([ROWS, truth]), "%.9g", ",", header=header, comments="")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command, hdedge):
    assert re.search(rf"Examples?:\s+hdedge {command}", hdedge(command, "--help").stdout)


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "hdedge", "--help"], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert not re.search(r"\| +(numpy|torch|rich|onnx)$", done.stderr, re.MULTILINE)


def test_predict_gives_names_and_scores(hdedge):
    lines = hdedge("predict", "m.hdm", "data.csv", "--scores", "--json").documents
    assert [line["scores"] for line in lines] == SCORES.tolist()
    assert [line["labels"] for line in lines] == [np.array(LABELS)[row].tolist() for row in ANSWERS]
    plain = hdedge("predict", "m.hdm", "data.csv").stdout.splitlines()
    assert plain == [",".join(line["labels"]) for line in lines]


def test_top_k_may_exceed_the_labels(hdedge):
    [first, *_] = hdedge("predict", "m.hdm", "data.csv", "--top-k", 9, "--scores", "--json").documents
    order = np.argsort(-SCORES[0], kind="stable")
    assert first == {"labels": [LABELS[n] for n in order], "scores": SCORES[0, order].tolist()}


def test_inspect_shows_sizes_and_thresholds(hdedge):
    [summary] = hdedge("inspect", "m.hdm", "--json").documents
    assert summary["model_bytes"] == sum(stage["bytes"] for stage in summary["stages"])
    assert summary["thresholds"] == MODEL.stages[-1].threshold.tolist()
    assert re.search(rf"\[bold\]b +{summary['thresholds'][1]:,}", hdedge("inspect", "m.hdm").stdout)


def test_eval_and_its_report(hdedge, tmp_path):
    [metrics] = hdedge("eval", "m.hdm", "data.csv", "--report", "r.html", "--json").documents
    assert (metrics["rows"], metrics["subset_accuracy"], metrics["hamming_accuracy"]) == (
        30,
        29 / 30,
        148 / 150,
    )
    page = (tmp_path / "r.html").read_text()
    assert escape(LABELS[0]) in page
    assert not re.search(r"<script|src=|href=|url\(", page)
    assert '<td class="name">d</td><td class="name">c</td><td>1</td>' in page
    assert all(f'<td class="name">{stage.kind}</td>' in page for stage in MODEL.stages)


def test_export_parity_and_bench(hdedge, tmp_path):
    hdedge("export", "m.hdm", "-o", "out", "--name", "tiny")
    [parity] = hdedge("parity", "out", "--data", "data.csv", "--json").documents
    names = ["host", "cortex-m0", "cortex-m4", "cortex-m33", "rv32imc", "onnxruntime"]
    assert parity["ok"]
    assert [(one["name"], one["rows"]) for one in parity["targets"]] == [
        (name, parity["rows"]) for name in names
    ]

    [bench] = hdedge("bench", "out", "--target", "cortex-m0", "--target", "host", "--json").documents
    core, host = bench["targets"]
    assert 4 * 40 < core["instructions"] < core["instructions_from_raw"]
    assert core["flash_bytes"] > MODEL.model_bytes
    assert core["ram_bytes"] > core["stack_bytes"] > 0 < host["us_per_row"]

    (tmp_path / "out/tiny.onnx").unlink()
    failure = hdedge("parity", "out", "--json", status=1)
    assert not failure.documents[0]["ok"]
    assert "onnxruntime:" in failure.stderr


def test_the_users_gcc_picks_the_cores_that_it_builds_for(hdedge, need):
    hdedge("export", "m.hdm", "-o", "out", "--format", "c")
    [parity] = hdedge("parity", "out", "--cc", need("arm-none-eabi-gcc"), "--rows", 20, "--json").documents
    assert [one["name"] for one in parity["targets"]] == ["cortex-m0", "cortex-m4", "cortex-m33"]
    refusal = hdedge("parity", "out", "--cc", "arm-none-eabi-gcc", "--target", "rv32imc", status=1)
    assert "not for rv32imc" in refusal.stderr


def test_targets_lists_what_can_run(hdedge):
    ready = {one["name"] for one in hdedge("targets", "--json").documents[0]["targets"] if one["available"]}
    assert {"host", "onnxruntime", "cortex-m0", "rv32imc"} <= ready


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect data.csv", "data.csv: not an hdedge model"),
        ("eval m.hdm absent.csv", "absent.csv"),
        ("eval m.hdm data.csv --report data.csv", "overwrite"),
        ("eval m.hdm data.csv --report absent/r.html", "absent/r.html"),
        ("export m.hdm -o data.csv", "needs a folder"),
        ("export m.hdm -o out --name a-b", "try 'a_b'"),
        ("export m.hdm -o out --format c,pdf", "the formats are"),
        ("parity .", "not a bundle"),
    ],
)
def test_bad_input_gets_one_clear_error(arguments, message, hdedge, tmp_path):
    assert message in hdedge(*arguments.split(), status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "m.hdm"]
