"""From a file of samples to windows: where they fall, their labels, the split, and the commands."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from window_models import recording, window_model

from hdedge import InputError
from hdedge.api import Model
from hdedge.data import read_training
from hdedge.model.window import Statistic
from hdedge.training.split import split_rows
from hdedge.training.window import fit_window, keep_inputs


@pytest.fixture
def read(tmp_path):
    def read_frame(columns, labels="label", **options):
        pd.DataFrame(columns).to_csv(tmp_path / "samples.csv", index=False)
        return read_training(tmp_path / "samples.csv", labels=labels, **options)

    return read_frame


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count).round(3)


def test_windows_start_afresh_wherever_any_group_column_changes(read):
    who, take = list("aaaaaaaaaabbbbbaaaa"), [1] * 7 + [2] * 12
    dataset = read(
        {"x": noise(19), "label": "on", "who": who, "take": take}, group="who,take", window=4, hop=2
    )
    assert dataset.features.starts.tolist() == [0, 2, 10, 15]
    assert dataset.groups.tolist() == [[0, 0], [0, 0], [1, 1], [0, 1]]
    np.testing.assert_array_equal(np.asarray(dataset.features)[2, :, 0], noise(19)[10:14].astype(np.float32))


def test_a_window_takes_its_commonest_labels(read):
    labels = [*"abbcb", *"ccaab", "a", "a", None, None, None]
    dataset = read({"x": noise(15), "label": labels}, window=5, hop=5)
    assert dataset.labels.toarray().tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    assert dataset.unknown.toarray().all(axis=1).tolist() == [False, False, True]
    flags = {"x": noise(5), "label:a": [1, 0, 1, 0, 1], "label:b": [0, 1, 1, 0, 1]}
    assert read(flags, "label:*", window=5).labels.toarray().tolist() == [[True, True]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 9}, "samples.csv: a window needs 9 samples, and there are 8"),
        ({"window": 5, "group": "side"}, "longest run of rows in one group has 4"),
        ({"window": 4, "ignore": None}, "words in 'side'"),
        ({"hop": 4}, "--hop needs --window"),
        ({"window": 1}, "at least 2 samples"),
        ({"window": 4, "hop": 0}, "hop at least 1"),
        ({"window": 10**6}, "past the limit"),
    ],
)
def test_what_cannot_be_cut_is_refused_with_its_cause(read, options, message):
    with pytest.raises(InputError, match=message):
        read({"x": noise(8), "label": "on", "side": list("llllrrrr")}, **{"ignore": "side"} | options)


@pytest.mark.parametrize("group", [None, "who"])
def test_the_split_shares_no_sample_and_loses_no_label(read, group):
    columns = {"x": noise(3000), "label": np.repeat(list("abc"), 1000), "who": np.arange(3000) // 100 % 5}
    dataset = read(columns, group=group, ignore=None if group else "who", window=32, hop=4)
    sides = split_rows(dataset, 0)
    fitting, held = (set((dataset.features.starts[rows, None] + np.arange(32)).flat) for rows in sides)
    assert not fitting & held
    assert len(fitting) > 3 * len(held) > 0
    assert all(dataset.labels[rows].sum(axis=0).all() for rows in sides)
    if group:
        assert not set(dataset.groups[sides[0], 0]) & set(dataset.groups[sides[1], 0])


def test_statistics_and_channels_that_do_not_pay_are_dropped(read):
    pitch = np.repeat([0.3, 1.2] * 10, 320)
    columns = {f"noise {n}": noise(pitch.size, n) for n in range(3)}
    dataset = read(columns | {"hum": np.sin(pitch.cumsum()), "label": pitch > 1}, window=32)
    assert fit_window(dataset).statistic.size == 32
    best = fit_window(dataset, max_inputs=1)
    assert (best.source.tolist(), best.statistic.min() > Statistic.SKEW) == ([3], True)


def test_dropping_inputs_leaves_the_others_as_they_were():
    window, kept = window_model(channels=6).stages[0], np.array([3, 14])
    rows = recording(60, 6).reshape(3, 20, 6)
    assert keep_inputs(window, kept).source.size < window.source.size
    np.testing.assert_array_equal(keep_inputs(window, kept).apply(rows), window.apply(rows)[:, kept])


@pytest.mark.parametrize(("scale", "offset"), [(1e-8, 0), (1e8, 0), (0.1, 1e4)])
def test_any_unit_and_a_glitch_leave_the_signal_its_resolution(read, scale, offset):
    loud = np.repeat([1, 4] * 8, 320)
    samples = noise(loud.size) * loud * scale + offset
    samples[7] = 1e30
    dataset = read({"x": samples, "label": loud > 1}, window=32, hop=32)
    [inputs] = fit_window(dataset, max_inputs=1).apply(dataset.features).T
    assert abs(np.corrcoef(inputs[1:], loud[32::32])[0, 1]) > 0.8


def test_every_way_in_gives_the_same_windows(tmp_path, hdedge):
    model = Model(window_model(ending="single"))
    frame = pd.DataFrame(recording(100), columns=["axis 0", "axis 1", "axis 2"])
    frame = frame.assign(take=np.repeat(["a", "b"], [45, 55]), label="label 1").iloc[:, ::-1]
    starts = [0, 7, 14, 21, *range(45, 81, 7)]
    expected = model.integer.scores(recording(100)[np.add.outer(starts, np.arange(20))])
    np.testing.assert_array_equal(model.scores(frame), expected)
    np.testing.assert_array_equal(model.scores(recording(100)[:45]), expected[:4])

    frame.to_csv(data := tmp_path / "samples.csv", index=False)
    model.save(saved := tmp_path / "m.hdm")
    answers = hdedge("predict", saved, data, "--scores", "--json").documents
    assert [(answer["start"], answer["scores"]) for answer in answers] == [
        *zip(starts, expected.tolist(), strict=True)
    ]
    [metrics] = hdedge("eval", saved, data, "--json").documents
    assert (metrics["rows"], metrics["p_at_1"]) == (len(starts), (expected.argmax(axis=1) == 1).mean())
    [summary] = hdedge("inspect", saved, "--json").documents
    assert (summary["window"], summary["hop"], list(summary["statistics"])) == (20, 7, ["axis 1", "axis 2"])

    model.export(tmp_path / "out")
    lines = subprocess.check_output(
        [sys.executable, tmp_path / "out/runner.py", data, "--scores"]
    ).splitlines()
    assert [json.loads(line)["scores"] for line in lines] == expected.tolist()
    [costs] = hdedge("bench", tmp_path / "out", "--data", data, "--target", "cortex-m4", "--json").documents
    assert costs["targets"][0]["instructions"] > 20 * 40


def test_windows_of_another_shape_are_refused():
    model = window_model()
    with pytest.raises(InputError, match="20 samples by 3"):
        Model(model).scores(np.zeros((2, 3, 20)))
    with pytest.raises(InputError, match="differ in window"):
        replace(model, schema=replace(model.schema, window=19))
