"""Learning after training: that it helps, that its state is safe, and that the C is exact with Python."""

import ctypes
import pickle
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bundles import assert_exact, c_bundle, verdict_of
from random_models import SHAPES, random_model, random_rows
from sklearn.datasets import load_digits
from window_models import recording, window_model, windows_for

from hdedge import InputError, OneVsAllHD, load
from hdedge.api import Model
from hdedge.backends.c.compiler import zig_cc
from hdedge.backends.c.source import c_files
from hdedge.data import DataWarning
from hdedge.model.learner import calibrate, for_export, memory_of

STRICT = "-Wall -Wextra -Wconversion -pedantic -Werror"
SANITIZED = f"gcc -std=c99 -O1 {STRICT} -fsanitize=address,undefined -fno-sanitize-recover=all"


def rows_of(model, count=40):
    return windows_for(model.stages[0], count) if model.schema.window else random_rows(model, count)


def able(model=None, **shape):
    model = model or random_model(**shape)
    return calibrate(model, rows_of(model))


@pytest.mark.parametrize("shape", ["categories-sets", "paper-ova", "one-feature-one-label", "text", "window"])
def test_the_c_learns_exactly_as_the_reference_does(shape, tmp_path, need):
    need("gcc")
    model = able(window_model(ending="single")) if shape == "window" else able(**SHAPES[shape])
    bundle = c_bundle(for_export(model, spare=2), tmp_path)
    assert_exact(bundle, cc=SANITIZED, real=rows_of(model), most_rows=160)


@pytest.mark.parametrize(("target", "ending"), [("cortex-m0", "thresholds"), ("arduino-uno", "sets")])
def test_microcontrollers_go_on_from_what_python_has_learned(target, ending, tmp_path, need):
    need("avr-gcc")
    model = Model(able(ending=ending))
    rows = random_rows(model.integer)
    model.partial_fit(rows, model.predict(rows)[::-1])
    assert memory_of(model.integer).any()
    assert_exact(c_bundle(for_export(model.integer, spare=1), tmp_path), target, most_rows=40)


@pytest.mark.parametrize(
    ("ending", "extreme"),
    [
        ("sets", {"gain": 2**29, "shift": 0, "margin": 2**29}),
        ("thresholds", {"gain": 1, "shift": 20, "margin": 1}),
    ],
)
def test_no_state_and_no_valid_setting_overflows(ending, extreme, tmp_path, need):
    need("gcc")
    model = for_export(able(ending=ending), spare=2)
    memory = np.random.default_rng(0).choice(np.array([-128, 127, 0], np.int8), memory_of(model).shape)
    learning = replace(model.learning, scale=63, resting=2**30 - 1, memory=memory, **extreme)
    assert_exact(c_bundle(replace(model, learning=learning), tmp_path), cc=SANITIZED, most_rows=160)


def test_parity_sees_a_wrong_update(tmp_path):
    bundle, header = c_bundle(for_export(able(), learn=True), tmp_path), tmp_path / "src/hdedge/learning.h"
    header.write_text(header.read_text().replace("HD_MOST_MARGINS 2", "HD_MOST_MARGINS 3"))
    assert "m_learner_check" in verdict_of(bundle, most_rows=40).first_mismatch


def test_learning_costs_nothing_unless_it_is_exported():
    model = able()
    assert not any(b"learn" in text for text in c_files(for_export(model), "m").values())
    assert model.model_bytes == replace(model, learning=None).model_bytes


@pytest.fixture(scope="module")
def device(tmp_path_factory, need):
    """A bundle with a spare label, compiled as C++ and loaded, with a function that calls its entries."""
    folder = tmp_path_factory.mktemp("device")
    Model(able(ending="single")).export(folder, "m", ["c"], spare=1)
    flags = ["-x", "c++", "-std=c++11", *STRICT.split(), "-O1", "-shared", "-fPIC"]
    subprocess.run([need("g++"), *flags, folder / "src/m.c", "-o", folder / "m.so"], check=True)
    library = ctypes.CDLL(str(folder / "m.so"))

    def call(entry, *arrays):
        return getattr(library, f"m_{entry}")(*(array.ctypes for array in arrays))

    return folder / "m.hdm", call


def test_untaught_spares_rank_last_in_order(tmp_path):
    bundle = c_bundle(for_export(able(), spare=3), tmp_path)
    flags = ["-shared", "-fPIC", "-O1", bundle.path_of("c"), "-o", tmp_path / "m.so"]
    subprocess.run([*zig_cc(), *flags], check=True)
    library, row = ctypes.CDLL(str(tmp_path / "m.so")), random_rows(bundle.model, 1)
    state, workspace, labels, scores = np.zeros((4, 4096), np.int32)
    library.m_learner_reset(state.ctypes)
    arguments = (labels.ctypes, scores.ctypes, state.ctypes, workspace.ctypes)
    assert library.m_top_k_learned(row.ctypes, ctypes.c_size_t(9), *arguments) == 8
    assert labels[:8].tolist() == [*Model(able()).top_k(row, 5)[0], 5, 6, 7]


def test_a_long_life_of_contradictions_ends_in_the_same_bytes(device):
    model, call = load(device[0]), device[1]
    rng, workspace = np.random.default_rng(0), np.zeros(4096, np.uint32)
    rows = random_rows(model.integer, 9)[rng.integers(9, size=4000)]
    flags = np.eye(6, dtype=np.uint8)[rng.integers(6, size=4000) * (rng.random(4000) < 0.9)]
    state = np.zeros(len(model.state), np.uint8)
    call("learner_reset", state)
    assert state.tobytes() == model.state
    assert {
        call("learn", row, labels, state, workspace) for row, labels in zip(rows, flags, strict=True)
    } == {0}
    model.partial_fit(rows[:7], flags[:7]).partial_fit(rows[7:], flags[7:])
    assert state.tobytes() == model.state
    assert np.abs(memory_of(model.integer)).max() == 127, "the test never reached saturation"


def test_a_state_that_is_erased_damaged_or_another_models_is_refused(device):
    model, call = load(device[0]), device[1]
    whole, other = model.state, Model(for_export(able(seed=1, ending="single"), spare=1)).state
    row, flags, workspace = np.zeros(21, np.float32), np.eye(6, dtype=np.uint8)[0], np.zeros(4096, np.uint32)
    assert call("learner_check", workspace, np.frombuffer(whole, np.uint8)) == 0
    for state in (bytes(len(whole)), b"\xff" * len(whole), whole[:-1] + b"\1", other):
        copy = np.frombuffer(bytearray(state), np.uint8)
        assert call("learner_check", workspace, copy) == call("learn", row, flags, copy, workspace) == -4
        assert copy.tobytes() == state
        with pytest.raises(InputError, match="state"):
            model.state = state
    with pytest.raises(InputError, match="truncated"):
        model.state = whole[:-1]


def test_a_new_name_takes_a_spare_slot_and_keeps_the_state_usable(device):
    taught, fresh = load(device[0]), load(device[0])
    rows = random_rows(taught.integer, 200)
    assert not taught.predict(rows)[:, -1].any()
    taught.partial_fit(np.repeat(rows[:1], 20, axis=0), ["jump"] * 20)
    fresh.state = taught.state
    assert (taught.labels[-1], fresh.labels[-1], len(taught.labels)) == ("jump", "spare 0", 6)
    assert fresh.predict(rows[:1])[0, -1]


def test_what_was_learned_is_saved_and_never_exported_away(tmp_path, hdedge):
    model = Model(able(ending="single"))
    rows = random_rows(model.integer)
    before = model.scores(rows)
    model.partial_fit(rows, ["label 1", "new"] * 10).save(tmp_path / "m.hdm")
    for copy in (load(tmp_path / "m.hdm"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.scores(rows), model.scores(rows))
    assert "--learn" in hdedge("export", tmp_path / "m.hdm", "-o", tmp_path / "out", status=2).output
    [result] = hdedge("export", tmp_path / "m.hdm", "-o", tmp_path / "out", "--learn", "--json").documents
    assert (result["formats"], set(result["skipped"])) == (["c"], {"onnx", "tflite"})
    assert (model.scores(rows)[:, :5] != before).any()
    model.state = None
    np.testing.assert_array_equal(model.scores(rows)[:, :5], before)


def test_labels_that_are_unknown_or_have_no_column_are_left_alone():
    model = Model(able())
    rows = random_rows(model.integer)
    wrong = pd.DataFrame(~model.predict(rows)[:, :2], columns=model.labels[:2]).astype(float)
    model.partial_fit(rows, wrong.assign(**{"label 1": np.nan}))
    assert memory_of(model.integer).any(axis=1).tolist() == [True, False, False, False, False]


def test_a_label_set_that_the_model_lacks_is_skipped_with_a_warning():
    model = Model(able(ending="single"))
    with pytest.warns(DataWarning, match="skipped 2 of 2"):
        model.partial_fit(random_rows(model.integer, 2), [[1, 1, 0, 0, 0], [0] * 5])
    assert not memory_of(model.integer).any()


def test_a_window_model_learns_the_same_from_samples_as_from_their_windows():
    by_sample, by_window = (Model(able(window_model(ending="single"))) for _ in range(2))
    samples, windows = recording(20 + 7 * 9), np.asarray(windows_for(by_window.integer.stages[0], 10))
    by_sample.partial_fit(samples, ["label 2"] * 40 + ["label 4"] * 43)
    by_window.partial_fit(windows, ["label 2"] * 5 + ["label 4"] * 5)
    assert by_sample.state == by_window.state
    assert memory_of(by_sample.integer).any()


def test_an_estimator_learns_a_digit_that_training_never_saw():
    X, y = load_digits(return_X_y=True)
    names = np.array(list("jihgfedcba"))[y]
    fitted, new = np.flatnonzero(y[:900] != 6), np.flatnonzero(y[:900] == 6)[::9]
    classifier = OneVsAllHD(dim=64, epochs=40).partial_fit(X[fitted], names[fitted])
    before = classifier.predict(X[900:]) == names[900:]
    after = classifier.partial_fit(X[new], names[new]).predict(X[900:]) == names[900:]
    assert after[y[900:] == 6].mean() > 0.6
    assert after[y[900:] != 6].mean() > before[y[900:] != 6].mean() - 0.03 > 0.8
