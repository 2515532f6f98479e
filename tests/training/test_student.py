"""The student and its integer stages are twins."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from hdedge.data import from_memory
from hdedge.training import Options, convhd, lessons
from hdedge.training.bags import Bags
from hdedge.training.convhd import BlockLayer, BlockShape
from hdedge.training.course import Candidate, Course
from hdedge.training.inputs import fit_inputs
from hdedge.training.student import Shape
from hdedge.training.teachers import fit_teacher

CPU = torch.device("cpu")
BLOCK = BlockShape(4, 6, 3)


@pytest.mark.parametrize("is_text", [False, True])
@pytest.mark.parametrize(
    "shape",
    [Shape(40, 5), Shape(40, 5, 1), Shape(33, 5, 3, True), Shape(40, 5, 7, False, (BLOCK, BLOCK))],
    ids=["plain", "one bit", "seeded", "blocks"],
)
def test_the_stages_compute_what_the_student_learnt(shape, is_text, toy, topics):
    dataset, options = from_memory(*(topics() if is_text else toy())), Options(epochs=40)
    inputs = fit_inputs(dataset, options)
    course = Course(inputs, dataset, options, CPU)
    candidate = Candidate("ova", shape, lessons.Mixing()).reshaped(inputs=inputs.rows.shape[1] - 1)
    graduate, student = course.graduate(candidate), course.student(candidate).eval()
    rows = Bags.from_csr(inputs.rows, CPU) if is_text else torch.tensor(inputs.rows)
    with torch.no_grad():
        outputs = student(lessons.Lesson(rows, None, None, None)).numpy()
    gaps = graduate.model(0).scores(dataset.features) / graduate.scale - outputs
    assert np.abs(gaps).mean() < 0.03 * outputs.std()


@pytest.mark.parametrize("largest_toeplitz", [0, 2**30], ids=["spectra", "toeplitz"])
@pytest.mark.parametrize(("taps", "length"), [(1, 1), (4, 9), (7, 20), (31, 5), (32, 16), (255, 147)])
def test_convolve_is_conv1d(taps, length, largest_toeplitz, monkeypatch):
    monkeypatch.setattr(convhd, "_LARGEST_TOEPLITZ", largest_toeplitz)
    random = torch.Generator().manual_seed(taps)
    signal, weights = torch.randn(3, 2, length, generator=random), torch.randn(4, 2, taps, generator=random)
    padded = torch.nn.functional.pad(signal, ((taps - 1) // 2, taps // 2))
    torch.testing.assert_close(
        convhd.convolve(signal, weights), torch.conv1d(padded, weights), atol=1e-3, rtol=0
    )


@pytest.mark.parametrize(("dim", "unit"), [(50, 63), (64, 1), (7, 7)])
def test_a_block_rounds_as_its_stage_does(dim, unit):
    torch.manual_seed(dim)
    block = BlockLayer(dim, BlockShape(6, 9, 4), unit)
    block.layers[-1].weights.data *= 8  # far from the identity
    queries = torch.randint(-unit, unit + 1, (30, dim))
    with torch.no_grad():
        expected = (block(queries / unit) * block.output_unit).round().numpy()
    gaps = np.abs(block.stage().apply(queries.numpy().astype(np.int8)) - expected)
    assert gaps.max() <= 2
    assert (gaps > 0).mean() < 0.3  # halves round up in one, and to even in the other


def test_bags_agree_with_scipy():
    rng = np.random.default_rng(0)
    dense = (rng.integers(-3, 4, (12, 9)) * (rng.random((12, 9)) < 0.3)).astype(np.float32)
    bags, rows = Bags.from_csr(csr_array(dense), CPU), [3, 3, 11, 0]
    assert (bags[torch.tensor(rows)].dense().numpy() == dense[rows]).all()
    assert (bags.transposed.dense().numpy() == dense.T).all()
    assert (bags.joined(3).dense().numpy() == dense.reshape(4, 3, 9).sum(axis=1)).all()
    assert (bags.where(bags.values > 0).dense().numpy() == dense.clip(0)).all()
    assert ((bags @ torch.tensor(dense.T).contiguous()).numpy() == dense @ dense.T).all()


def test_the_linear_teacher_is_ridge_regression():
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    X = csr_array((rng.random((150, 5000)) < 0.004).astype(np.float32))
    Y = (rng.random((150, 3)) < 0.3).astype(np.float32)
    rows, means = Bags.from_csr(X, CPU), Y.mean(axis=0)
    teacher = fit_teacher(
        rows, Bags.from_csr(csr_array(Y), CPU), None, torch.tensor(means), [torch.arange(3)]
    )
    weighted = TfidfTransformer().fit_transform(X)
    expected = Ridge(fit_intercept=False).fit(weighted, Y - means).predict(weighted) + means
    assert teacher.scores(rows, [0]).numpy() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("chunks", [2, 5, 8, 21])
def test_each_chunk_of_outputs_comes_once_a_period(chunks):
    weights = np.zeros(chunks)
    for index in range(32):
        for chunk, period in lessons._chunk_periods(chunks, index).items():
            weights[chunk] += period
    assert (weights == 32).all()
