"""The host library: rearranged matrices, screened rankings, threads, and the ends of the input ranges."""

from dataclasses import replace

import numpy as np
import pytest
from random_models import ints, random_model, random_rows
from scipy.sparse import csr_array

from hdedge import limits
from hdedge.backends.c import native
from hdedge.backends.c.native import NativeModel
from hdedge.errors import InputError
from hdedge.model.bits import BitMatrix
from hdedge.model.chain import IntegerModel
from hdedge.model.inputs import MAX_SHIFT, MAX_ZERO, MIN_SHIFT


def changed(model, position, **fields):
    stages = list(model.stages)
    stages[position] = replace(stages[position], **fields)
    return IntegerModel(model.method, model.recipe, model.schema, tuple(stages))


def assert_agrees(model, rows, ks=(1, 5)):
    engine, scores, decision = NativeModel(model), model.scores(rows), model.stages[-1]
    np.testing.assert_array_equal(engine.scores(rows), scores)
    np.testing.assert_array_equal(engine.predict(rows), decision.apply(scores))
    for k in ks:
        np.testing.assert_array_equal(engine.top_k(rows, k), decision.top_k(scores, k))


@pytest.mark.parametrize("ending", ["thresholds", "sets", "single"])
@pytest.mark.parametrize("labels", [31, 32, 64, 97, 1025, 2100])
def test_tall_matrices_and_long_rankings(ending, labels):
    shape = {"bits": 1 + 6 * (labels % 2), "seeded": labels % 3 == 1, "paired": labels % 5 == 0}
    model = random_model(labels, ending=ending, labels=labels, dim=1100 if labels == 97 else 70, **shape)
    assert_agrees(model, random_rows(model, 8), ks=(1, 5, 32, 33))


@pytest.mark.parametrize("ending", ["thresholds", "sets"])
@pytest.mark.parametrize("order", ["few values", "rising", "falling", "one lane"])
def test_ties_and_sorted_scores_rank_as_in_the_reference(ending, order):
    model = random_model(ending=ending, labels=1200)
    places = np.arange(model.n_scores, dtype=np.int32)
    biases = {
        "few values": places * 7 % 3,
        "rising": places,
        "falling": -places,
        "one lane": places * (places % 32 == 3),
    }
    model = changed(model, -2, gain=0 * places, bias=biases[order])
    assert_agrees(model, random_rows(model, 1), ks=(1, 5, 32, 100))


@pytest.mark.parametrize("dropped", [1, 2, 49, 50, 51, 99])
def test_kept_features_are_found_wherever_others_were_dropped(dropped):
    model = random_model(kind="sparse", features=100 - dropped)
    model = replace(
        model,
        schema=replace(model.schema, n_features=100),
        stages=(replace(model.stages[0], n_features=100), *model.stages[1:]),
    )
    for order in (np.arange(100), np.arange(100)[::-1], np.random.default_rng(0).permutation(100)):
        ids = np.sort(order[dropped:]).astype(np.int32)
        assert_agrees(changed(model, 0, ids=ids), csr_array(np.eye(100, dtype=np.float32)))


@pytest.mark.parametrize("dim", [1, 300])
def test_the_heaviest_sparse_row_does_not_overflow(dim):
    slots = limits.ROW_SLOTS.most
    model = random_model(kind="sparse", features=slots, dim=dim, bits=7)
    model = changed(model, 0, weight=np.full(slots, 255, np.int32), levels=np.int32([0, 1]))
    model = changed(
        model, 1, matrix=BitMatrix.from_signs(np.ones((slots, 1), np.int8) * np.int8(np.arange(dim) % 3 - 1))
    )
    assert_agrees(model, csr_array(np.float32([[1], [-1]]) * np.ones(slots, np.float32)))


def test_the_quantizer_rounds_every_kind_of_float_as_the_reference_does():
    rng, width = np.random.default_rng(0), 64
    shift = np.append(np.int32([MIN_SHIFT, MAX_SHIFT]), ints(rng, MIN_SHIFT, MAX_SHIFT, width - 2))
    zero = (
        (rng.choice([-1, 0, 1], width) << rng.integers(25, size=width))
        .clip(-MAX_ZERO, MAX_ZERO)
        .astype(np.int32)
    )
    model = changed(random_model(features=width, dim=256, bits=7), 0, shift=shift, zero=zero)
    with np.errstate(over="ignore"):
        halves = np.float32(np.ldexp(zero + np.arange(-140, 140)[:, None] / 2, -shift))
    any_bits = rng.integers(2**32, size=(500, width), dtype=np.uint32).view(np.float32)
    ends = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1e-45, 3.4e38])[:, None].repeat(width, axis=1)
    neighbours = [np.nextafter(halves, np.float32(towards)) for towards in (-np.inf, np.inf)]
    assert_agrees(model, np.concatenate([halves, *neighbours, any_bits, ends]))


@pytest.mark.parametrize("kind", ["table", "sparse", "text"])
def test_threads_share_the_rows_and_change_nothing(kind, monkeypatch):
    monkeypatch.setattr(native, "_PRODUCTS_A_THREAD", 1)
    monkeypatch.setenv("HDEDGE_THREADS", "3")
    spans = []
    native.in_parallel(lambda *span: spans.append(span), 50, 1)
    assert len(spans) >= 3
    assert [row for first, last in sorted(spans) for row in range(first, last)] == list(range(50))
    model = random_model(kind=kind, labels=70)
    assert_agrees(model, random_rows(model, 50))


@pytest.mark.parametrize("threads", ["0", "-1", "two"])
def test_a_senseless_number_of_threads_is_refused(threads, monkeypatch):
    monkeypatch.setenv("HDEDGE_THREADS", threads)
    with pytest.raises(InputError, match="HDEDGE_THREADS"):
        native.in_parallel(lambda first, last: 0, 100, 10**9)
