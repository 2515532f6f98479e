import json

import numpy as np
import pytest
import tflite
from ai_edge_litert.interpreter import Interpreter
from graphs.extreme_models import EXTREMES
from random_models import SHAPES, random_model, random_rows
from tflite_micro.python.tflite_micro import runtime

from hdedge.backends.tflite import obstacle, tflite_files
from hdedge.backends.tflite.flatbuffer import operators_in
from hdedge.backends.tflite.operators import BUILTINS
from hdedge.errors import InputError


def export(model):
    files = tflite_files(model, "model")
    return files["model.tflite"], json.loads(files["model.tflite.json"])


@pytest.mark.parametrize("kind", ["sparse", "text"])
def test_other_inputs_are_refused_by_name(kind):
    model = random_model(kind=kind)
    assert f"{kind} stage" in obstacle(model)
    with pytest.raises(InputError, match="use the C or the ONNX file"):
        export(model)


def test_more_weights_than_a_flatbuffer_holds_are_refused():
    assert "too many" in obstacle(random_model(features=2**16, dim=2**15, bits=1, seeded=True))


def test_the_same_model_gives_the_same_bytes():
    assert export(random_model(**SHAPES["convhd"])) == export(random_model(**SHAPES["convhd"]))


def test_the_stated_operators_are_the_files_and_each_known_one_is_in_use():
    seen = set()
    for model in [random_model(**SHAPES["convhd"]), *(make() for make in EXTREMES.values())]:
        if not obstacle(model):
            file, needs = export(model)
            assert sorted(operators_in(file)) == needs["operators"]
            seen |= operators_in(file)
    assert seen == BUILTINS.keys()


def test_constants_are_aligned_for_reading_in_place():
    file, _ = export(random_model(**SHAPES["convhd"]))
    model, start = tflite.Model.GetRootAs(file), np.frombuffer(file, np.uint8).ctypes.data
    buffers = [model.Buffers(place).DataAsNumpy() for place in range(1, model.BuffersLength())]
    assert {(buffer.ctypes.data - start) % 16 for buffer in buffers} == {0}


@pytest.mark.parametrize("name", ["sums-past-int16", "many-sets", "ties-past-float32", "even-taps"])
def test_the_signature_takes_a_batch(name):
    model = EXTREMES[name]()
    rows = random_rows(model)
    outputs = Interpreter(model_content=export(model)[0]).get_signature_runner()(features=rows)
    assert np.array_equal(outputs["scores"], model.scores(rows))
    assert np.array_equal(outputs["labels"], model.stages[-1].apply(model.scores(rows)))


@pytest.mark.parametrize(
    "shape",
    [
        {"features": 1, "dim": 1, "labels": 1},
        {"features": 20_000, "dim": 2, "mixed": True},
        {"features": 3, "dim": 20_000, "bits": 1},
        {"features": 3, "dim": 20_000, "bits": 7, "paired": True},
        {"labels": 20_000, "ending": "single"},
        {"blocks": 16, "dim": 4, "channels": (2,) * 7},
        {"blocks": 1, "dim": 4, "channels": (512, 2), "taps": 1},
        {"blocks": 1, "dim": 1024, "channels": (8, 4)},
    ],
    ids=str,
)
def test_the_stated_arena_suffices(shape):
    model = random_model(**shape)
    (file, needs), row = export(model), random_rows(model, 1)
    interpreter = runtime.Interpreter.from_bytes(file, arena_size=needs["arena_bytes"])
    interpreter.set_input(row, 0)
    interpreter.invoke()
    assert np.array_equal(interpreter.get_output(0), model.scores(row))
