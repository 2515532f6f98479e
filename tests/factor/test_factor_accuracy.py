"""Whole scenes at the dimensions that the manual states, through the C."""

import numpy as np
import pytest
from factor_models import PETS, even_taxonomy, symbolic_model

from hdedge import FactorHD
from hdedge.backends.c.factor.native import NativeFactorization
from hdedge.model.factor.design import random_scenes
from hdedge.model.factor.stage import DECODERS, NO_ITEM, WHOLE

REP_1, REP_2 = (1000,), (256, 10)


def trial(shape, dim, objects, max_objects, trials=2000):
    native, rng = (
        NativeFactorization(symbolic_model(even_taxonomy(*shape), dim, max_objects, seed=7).stages[-1]),
        np.random.default_rng(7),
    )
    return native, random_scenes(native.stage, np.full(trials, objects), rng), rng


@pytest.mark.parametrize(
    ("shape", "dim", "objects", "max_objects", "flipped", "decoder"),
    [
        (REP_1, 128, 1, 1, 0, "refined"),
        (REP_2, 512, 1, 1, 0, "refined"),
        (REP_2, 768, 1, 1, 0.1, "refined"),
        (REP_2, 768, 2, 8, 0, "refined"),
        (REP_2, 1024, 4, 8, 0, "refined"),
        (REP_1, 224, 1, 1, 0, "paper"),
        (REP_2, 2560, 1, 1, 0, "paper"),
        (REP_2, 4096, 2, 2, 0, "paper"),
    ],
)
def test_scenes_come_back_whole(shape, dim, objects, max_objects, flipped, decoder):
    native, scenes, rng = trial(shape, dim, objects, max_objects)
    vectors = native.encode(scenes)
    vectors[rng.random(vectors.shape) < flipped] *= -1
    found = native.decode(vectors, decoder=decoder)
    right = found.equals(scenes)
    assert right.mean() >= 0.99
    assert ((found.explained[right] == WHOLE) == (flipped == 0)).all()


def test_identical_objects_are_counted():
    native, scenes, _ = trial(REP_2, 768, 2, 8)
    scenes.items[:, 1] = scenes.items[:, 0]
    assert native.decode(native.encode(scenes)).equals(scenes).mean() >= 0.99


@pytest.mark.parametrize("decoder", DECODERS)
@pytest.mark.parametrize(("shape", "dim", "max_objects"), [(REP_1, 128, 1), (REP_2, 768, 8), ((3,), 256, 3)])
def test_nothing_and_noise_hold_no_object(shape, dim, max_objects, decoder):
    native, _, rng = trial(shape, dim, 0, max_objects)
    noise = [np.zeros((1, dim)), rng.choice([-1, 1], (150, dim)), rng.normal(0, 3, (100, dim))]
    for classes in (0, 1):
        found = native.decode(np.rint(np.concatenate(noise)), classes, decoder)
        assert not found.counts.any()
        assert found.explained.tolist() == [WHOLE] + [0] * 250


@pytest.mark.parametrize(
    ("dim", "objects", "decoder"), [(512, 1, "refined"), (768, 2, "refined"), (2560, 1, "paper")]
)
def test_one_class_is_as_accurate_as_all(dim, objects, decoder):
    native, scenes, _ = trial(REP_2, dim, objects, objects, trials=1000)
    vectors = native.encode(scenes)
    scenes.items[:, :, [0, 2]] = NO_ITEM
    assert native.decode(vectors, 0b010, decoder).equals(scenes).mean() >= 0.99


@pytest.mark.parametrize("max_objects", [1, 3, 6])
@pytest.mark.parametrize(
    "taxonomy", [PETS, {"a": range(40), "b": {"x": range(3), "y": range(9)}, "c": ["z"], "d": range(5)}]
)
def test_the_chosen_dimension_is_enough_for_absent_classes_too(taxonomy, max_objects):
    runner = FactorHD(taxonomy, max_objects=max_objects).model_.factor
    native, rng = runner.native.factorization, np.random.default_rng(1)
    scenes = random_scenes(runner.stage, rng.integers(max_objects + 1, size=500), rng)
    scenes.items[rng.random(scenes.items.shape) < 0.2] = NO_ITEM
    assert native.decode(native.encode(scenes)).equals(scenes).mean() >= 0.99


def test_the_chosen_dimension_is_not_wasteful():
    assert FactorHD({n: dict.fromkeys(range(256), range(10)) for n in "abc"}).dim <= 768


@pytest.mark.parametrize(("decoder", "dim"), [("refined", None), ("paper", 8192)])
def test_a_deep_taxonomy_round_trips(decoder, dim):
    tree = ["x", "y"]
    for _ in range(29):
        tree = {"on": tree, "off": None}
    scene = [{"chain": ["on"] * 29 + ["y"]}]
    codec = FactorHD({"chain": tree}, dim)
    assert codec.decode(codec.encode(scene), decoder=decoder) == {"objects": scene, "explained": 1.0}
