"""The reference against plain-Python statements of the same arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from random_models import block, ints, random_model

from hdedge.errors import InputError
from hdedge.model.bits import BitMatrix, pack, unpack
from hdedge.model.centroids import Centroids
from hdedge.model.decisions import NO_SCORE, LabelSets, Thresholds
from hdedge.model.encoders import Activation, Projection
from hdedge.model.footprint import narrow
from hdedge.model.inputs import FLAG, Table, quantize
from hdedge.model.tokenizer import count_words, hash_word, split_words


def int32(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("columns", [1, 31, 32, 33, 100])
def test_packing_round_trips(columns):
    positive = np.random.default_rng(columns).random((3, columns)) < 0.5
    assert np.array_equal(unpack(pack(positive), columns), np.where(positive, 1, -1))


def test_a_column_lands_on_its_documented_bit():
    words = pack(np.eye(32, dtype=bool))[:, 0]
    assert words.tolist() == [1 << (8 * (column % 4) + column // 4) for column in range(32)]


def test_seeded_rows_are_nearly_orthogonal():
    signs = BitMatrix(200, 4096, seed=7).signs().astype(np.float32)
    similarity = signs @ signs.T - 4096 * np.eye(200)
    assert np.abs(similarity).max() < 5.5 * np.sqrt(4096)


def test_the_quantizer_rounds_exact_values_half_to_even():
    rng = np.random.default_rng(0)
    shift, zero = ints(rng, -30, 30, 3000), ints(rng, -(2**20), 2**20, 3000) >> ints(rng, 0, 20, 3000)
    values = np.ldexp(zero + ints(rng, -300, 300, 3000) / 4, -shift).astype(np.float32)
    exact = [
        max(-63, min(63, round(Fraction(float(value)) * Fraction(2) ** int(k)) - int(z)))
        for value, k, z in zip(values, shift, zero, strict=True)
    ]
    assert quantize(values, shift, zero).tolist() == exact


def test_missing_values_categories_and_infinities():
    table = Table(2, int32(0, 0, 1, 1), int32(0, 2, 1, 1), int32(1, 0, 0, 0), int32(4, 0, 0, 2))
    rows = np.array([[np.nan, np.nan], [np.inf, 2], [-np.inf, -0.0], [2.25, 7]], np.float32)
    assert table.apply(rows).tolist() == [[0, FLAG, 0, 0], [63, 0, 0, FLAG], [-63, 0, FLAG, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("taps", [1, 4, 7])
def test_a_convolution_equals_its_definition(taps):
    rng = np.random.default_rng(taps)
    layer, signal = block(rng, 11, taps=taps).layers[1], ints(rng, -127, 127, (4, 11))
    for channel, position in np.ndindex(2, 11):
        total = int(layer.bias[channel])
        for source, tap in np.ndindex(4, taps):
            at = position + 3 * (tap - (taps - 1) // 2)
            total += int(layer.weights[channel, source, tap]) * int(signal[source, at]) if 0 <= at < 11 else 0
        scaled = Fraction(total * int(layer.multiplier[channel]), 2 ** int(layer.shift[channel]))
        index = max(-127, min(127, (scaled + Fraction(1, 2)).__floor__()))
        assert layer.apply(signal, 3)[channel, position] == layer.table[index + 127]


def test_ties_go_to_the_lowest_index_and_a_threshold_is_inclusive():
    scores = np.array([[5, 7, 7]], np.int32)
    thresholds = Thresholds(int32(6, 7, 8))
    assert thresholds.apply(scores).tolist() == [[False, True, False]]
    assert thresholds.top_k(scores, 9)[0].tolist() == [[1, 2, 0]]
    sets = LabelSets(4, int32(0, 2, 3, 5), int32(0, 1, 2, 1, 2))
    assert sets.apply(scores).tolist() == [[False, False, True, False]]
    labels, ranking = sets.top_k(scores, 4)
    assert (labels.tolist(), ranking.tolist()) == ([[1, 2, 0, 3]], [[7, 7, 5, NO_SCORE]])


@pytest.mark.parametrize(
    ("values", "width"),
    [([9, 9, 9], 0), ([4, 5, 6], 0), ([-7, 248], 1), ([0, 257, 3], 2), ([-(2**31) + 1, 2**31 - 1, 0], 4)],
)
def test_arrays_narrow_without_loss(values, width):
    form = narrow(int32(*values))
    offsets = 0 if form.offsets is None else form.offsets.astype(np.int64)
    assert form.width == width
    assert (form.base + form.step * np.arange(len(values)) + offsets).tolist() == values


def test_a_stage_that_could_overflow_cannot_be_made():
    with pytest.raises(InputError, match="overflow"):
        Projection(BitMatrix(1, 2000), Activation(7, 20, int32(0), int32(30000)))
    with pytest.raises(InputError, match="overflow"):
        Centroids(BitMatrix(1, 1024), int32(30000), int32(0))


def test_a_size_past_a_limit_is_refused():
    with pytest.raises(InputError, match="65,537 dimensions are past the limit of 65,536"):
        random_model(dim=65537, seeded=True)


def test_words_split_at_ascii_and_common_unicode_punctuation():
    text = "Don\u2019t_stop\u00a0CAFÉ\u3002x2".encode()
    assert split_words(text) == [b"don", b"t", b"stop", "cafÉ".encode(), b"x2"]
    assert hash_word(b"a") == 0xE40C292C >> 1  # FNV-1a's published test value


def test_counts_saturate_and_only_the_first_different_words_count():
    vocabulary = {hash_word(word): n for n, word in enumerate([b"bak", b"egg", b"oil"])}
    assert count_words(b"eggs what baking oil" + b" egg" * 99, vocabulary, 3, 2) == {1: 63, 0: 1}
