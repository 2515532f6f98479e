"""Parity passes on what export wrote, and fails on anything else."""

import re
from dataclasses import replace

import numpy as np
import pytest
from bundles import assert_exact, c_bundle, verdict_of
from random_models import SHAPES, random_model, random_rows

from hdedge.backends.bundle import write_bundle
from hdedge.backends.c.lowering import lower
from hdedge.backends.c.native import NativeModel
from hdedge.model.bits import BitMatrix
from hdedge.model.encoders import Bundling
from hdedge.targets.expectations import expected_calls
from hdedge.targets.rows import rows_for

TARGETS = ["host", "onnxruntime", "cortex-m0", "cortex-m4", "cortex-m33", "rv32imc"]


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


@pytest.mark.parametrize("seed", range(6))
def test_a_randomly_drawn_shape_is_exact_on_every_target(seed, tmp_path):
    rng = np.random.default_rng(seed)
    model = random_model(
        seed,
        kind=["table", "sparse", "text"][seed % 3],
        ending=str(rng.choice(["thresholds", "sets", "single"])),
        features=1 if seed == 0 else int(rng.integers(2, 150)),
        labels=1 if seed == 1 else int(rng.integers(2, 80)),
        dim=int(rng.integers(1, 200)),
        bits=int(rng.integers(1, 8)),
        **{option: bool(rng.integers(2)) for option in ("blocks", "seeded", "paired", "mixed")},
    )
    bundle = write_bundle(model, tmp_path, "m", ["c", "onnx"])
    for target in TARGETS:
        assert_exact(bundle, target, most_rows=100)


@pytest.mark.parametrize("size", [127, 128, 129, 255, 256, 257, 32767, 32769, 65535, 65536])
@pytest.mark.parametrize("axis", ["features", "labels", "dim"])
def test_sizes_around_the_ends_of_index_types(axis, size):
    for kind in ("table", "sparse"):
        model = random_model(**{"features": 9, "labels": 3, "dim": 9, axis: size}, kind=kind, mixed=True)
        rows, native = random_rows(model, 2), NativeModel(model)
        scores = model.scores(rows)
        assert np.array_equal(native.scores(rows), scores)
        assert np.array_equal(native.top_k(rows, 4), model.stages[-1].top_k(scores, 4))


@pytest.mark.parametrize("axis", ["features", "labels", "dim"])
def test_generated_c_just_past_16_bit_indices(axis, tmp_path):
    size = 65536 + (axis != "dim")
    model = random_model(**{"features": 9, "labels": 3, "dim": 9, axis: size}, kind="sparse", mixed=True)
    assert_exact(c_bundle(model, tmp_path), most_rows=8)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_exported_entry_is_called(shape):
    model = random_model(**SHAPES[shape])
    called = {call.entry for call in expected_calls(rows_for(model))}
    assert called == {entry.name for entry in lower(model, "m").entries}


@pytest.mark.parametrize("shape", ["table", "categories-sets", "one-bit-classes", "sparse", "text"])
def test_made_up_rows_show_any_flipped_weight_in_a_score(shape):
    model, rng = random_model(**SHAPES[shape]), np.random.default_rng(0)
    rows = rows_for(model)
    owners = [n for n, stage in enumerate(model.stages) if hasattr(stage, "matrix")]
    for position in rng.choice(owners, 100):
        stage = model.stages[position]
        signs = stage.matrix.signs()
        signs[tuple(rng.integers(signs.shape))] *= -1
        stages = list(model.stages)
        stages[position] = replace(stage, matrix=BitMatrix.from_signs(signs))
        flipped = NativeModel(replace(model, stages=tuple(stages)))
        assert not np.array_equal(flipped.scores(rows.features), rows.scores), isinstance(stage, Bundling)


@pytest.mark.parametrize("target", ["host", "cortex-m4"])
@pytest.mark.parametrize("array", ["projection_matrix_stored", "centroids_matrix_stored"])
def test_a_flip_in_the_source_is_named_by_row_and_score(array, target, tmp_path):
    bundle = c_bundle(random_model(features=32, dim=32), tmp_path)
    word = re.search(array + r"\[.*?(0x\w{8})", bundle.path_of("c").read_text(), re.DOTALL)[1]
    edit(bundle.path_of("c"), word, f"{int(word, 16) ^ 0x400:#010x}")
    verdict = verdict_of(bundle, target)
    assert not verdict.ok
    assert re.fullmatch(
        r".*row \d+, m_scores: scores\[\d\] is -?\d+, and the reference gives -?\d+", verdict.first_mismatch
    )


def test_a_fault_in_one_entry_is_caught(tmp_path):
    bundle = c_bundle(random_model(), tmp_path)
    edit(
        bundle.path_of("c"),
        "hd_name_copy(&hd_model_names, label,",
        "hd_name_copy(&hd_model_names, label / 2,",
    )
    assert "m_label_name" in verdict_of(bundle).first_mismatch


def test_a_target_that_cannot_run_fails(tmp_path):
    bundle = c_bundle(random_model(), tmp_path)
    assert "cannot run no-such-cc" in verdict_of(bundle, cc="no-such-cc").error
    assert not verdict_of(bundle, "onnxruntime").ok
    edit(bundle.path_of("c"), "return 0;", "__builtin_trap();")
    assert "stopped with status" in verdict_of(bundle).error
    assert "faulted" in verdict_of(bundle, "cortex-m0").error


def test_an_answer_depends_on_neither_its_batch_nor_the_thread_count(monkeypatch):
    model = random_model(features=300, dim=512, labels=40)
    rows, native = random_rows(model, 1001), NativeModel(model)
    monkeypatch.setenv("HDEDGE_THREADS", "3")
    together = native.scores(rows)
    assert np.array_equal(together, model.scores(rows))
    assert all(np.array_equal(native.scores(rows[n : n + 1])[0], together[n]) for n in range(0, 1001, 50))


def test_a_megabyte_of_text_and_invalid_utf8(tmp_path):
    model = random_model(**SHAPES["text"])
    texts = [b"", b"unknown words", b"w1 \xff\xe2\x80 w2\xc2", b"w1 W2, longer3 " * 70_000]
    assert np.array_equal(NativeModel(model).scores(texts), model.scores(texts))
    assert_exact(c_bundle(model, tmp_path), real=texts, most_rows=8)
