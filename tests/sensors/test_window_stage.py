"""The window stage: what its statistics mean, and that every back end gives the same bits."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from bundles import assert_exact, c_bundle, verdict_of
from window_models import window_model, windows_for

from hdedge.api import Model, load
from hdedge.backends.bundle import obstacles, write_bundle
from hdedge.errors import InputError
from hdedge.model.encoders import Activation
from hdedge.model.window import SAMPLE_LIMIT, Statistic, Window
from hdedge.targets.rows import rows_for

STRICT = "-Wall -Wextra -Wconversion -pedantic -Werror"
SANITIZED = f"gcc -std=c99 -O1 {STRICT} -fsanitize=address,undefined -fno-sanitize-recover=all"
SHAPES = {
    "usual": {},
    "two-samples-one-channel": {"length": 2, "hop": 1, "channels": 1, "inputs": 8},
    "gaps-between-windows": {"length": 33, "hop": 50, "ending": "single", "bits": 1},
    "tiny-and-huge-values": {"channels": 5, "shift": [100, -100, 0, -17], "zero": [0, 5, 2**24, -(2**24)]},
}


def measure(statistic, samples, span=0):
    """A statistic of the first column, with the last."""
    length, channels = samples.shape
    each, one = np.zeros(channels, np.int32), np.ones(1, np.int32)
    inputs = (one * int(statistic), one * 0, one * (channels - 1), one * span)
    source = np.arange(channels, dtype=np.int32)
    window = Window(channels, length, 1, source, each, each, *inputs, Activation(7, 0, one, one))
    return int(window.values(samples[None])[0, 0])


def wave(period, phase=0.0):
    return 1000 * np.sin(2 * np.pi * np.arange(128)[:, None] / period + phase)


def test_the_summaries_are_those_of_the_samples():
    samples = np.random.default_rng(0).integers(-500, 900, (128, 1))
    found = [measure(statistic, samples) - SAMPLE_LIMIT for statistic in list(Statistic)[:3]]
    assert found == [samples.sum() // 128, samples.min(), samples.max()]
    assert measure(Statistic.SPREAD, 8 * samples) - measure(Statistic.SPREAD, samples) == pytest.approx(
        768, abs=2
    )


def test_the_shape_statistics_ignore_level_and_size():
    samples = np.hstack([wave(20) + wave(7) ** 2 / 2000, wave(20, 1)])
    for statistic in list(Statistic)[4:]:
        assert measure(statistic, 9 * samples - 3000, 2) == pytest.approx(
            measure(statistic, samples, 2), abs=6
        )


def test_correlation_lead_and_skew_have_the_right_signs():
    def of_pair(statistic, phase, span):
        return measure(statistic, np.hstack([wave(32), wave(32, phase)]), span)

    assert of_pair(Statistic.CORRELATION, 0, 0) > 700 > -700 > of_pair(Statistic.CORRELATION, np.pi, 0)
    assert of_pair(Statistic.LEAD, 1, 4) > 500 > -500 > of_pair(Statistic.LEAD, -1, 4)
    assert of_pair(Statistic.LEAD, 0, 4) == 0
    assert (
        measure(Statistic.SKEW, wave(16) ** 4 / 1e9)
        > 100
        > -100
        > measure(Statistic.SKEW, wave(16) ** 4 / -1e9)
    )


@pytest.mark.parametrize("width", [2, 4, 8, 16])
def test_a_band_answers_most_to_its_own_pitch(width):
    levels = {period: measure(Statistic.BAND, wave(period), width) for period in (4, 8, 16, 32, 128)}
    assert max(levels, key=levels.get) == 2 * width


@pytest.mark.parametrize("shape", SHAPES)
def test_the_c_and_the_onnx_are_exact(shape, tmp_path, need):
    need("gcc")
    model = window_model(**SHAPES[shape])
    bundle, real = write_bundle(model, tmp_path, "m"), windows_for(model.stages[0])
    assert_exact(bundle, cc=SANITIZED, real=real)
    assert_exact(bundle, "onnxruntime", real=real)
    rows = rows_for(model, real)
    assert len(np.unique(rows.scores, axis=0)) > 10
    np.testing.assert_array_equal(load(tmp_path / "m.hdm").scores(rows.features), rows.scores)


def test_the_longest_window_does_not_overflow(tmp_path, need):
    need("gcc")
    model = window_model(length=2**14, hop=2**14, channels=1, inputs=8)
    rows = rows_for(model).take(np.arange(5))  # full scale
    np.testing.assert_array_equal(Model(model).scores(rows.features), rows.scores)


@pytest.mark.parametrize("target", ["cortex-m4", "microbit", "arduino-mega"])
def test_microcontrollers_are_exact(target, tmp_path, need):
    need("qemu-system-arm"), need("avr-gcc")
    model = window_model()
    assert_exact(c_bundle(model, tmp_path), target, real=windows_for(model.stages[0]), most_rows=16)


def test_parity_sees_a_stream_that_decides_late(tmp_path):
    model = window_model()
    bundle, header = c_bundle(model, tmp_path), tmp_path / "src/hdedge/window_stream.h"
    header.write_text(header.read_text().replace("(uint32_t)window->hop", "(uint32_t)window->hop + 1"))
    assert "m_push" in verdict_of(bundle, real=windows_for(model.stages[0]), most_rows=8).first_mismatch


def test_the_bundles_readme_builds_as_cpp_and_runs(tmp_path, need):
    bundle = c_bundle(window_model(ending="single"), tmp_path)
    (tmp_path / "main.c").write_text((tmp_path / "README.md").read_text().split("```c\n")[1].split("```")[0])
    sources = [f"-I{tmp_path / 'src'}", bundle.path_of("c"), tmp_path / "main.c", "-o", tmp_path / "main"]
    subprocess.run([need("g++"), "-x", "c++", "-std=c++11", *STRICT.split(), *sources], check=True)
    assert subprocess.check_output(tmp_path / "main", text=True).strip() in bundle.model.schema.labels


def test_tflite_says_that_it_cannot_express_a_window():
    assert "window stage" in obstacles(window_model())["tflite"]


@pytest.mark.parametrize(
    "change", [{"length": 1}, {"hop": 0}, {"n_features": 2}, {"length": 4}, {"span": np.zeros(40, np.int32)}]
)
def test_a_stage_that_would_read_out_of_bounds_is_refused(change):
    with pytest.raises(InputError, match="invalid model"):
        replace(window_model().stages[0], **change)
