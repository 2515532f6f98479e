"""The encoding against its formula, and the C and the ONNX graphs against the reference."""

from dataclasses import replace

import numpy as np
import pytest
from factor_models import PETS, learned_model, random_factor_model, symbolic_model
from onnxruntime import InferenceSession

from hdedge import FactorHD, InputError
from hdedge.backends.c.factor.native import NativeFactorization
from hdedge.backends.onnx import onnx_files
from hdedge.data.factor.json import as_taxonomy
from hdedge.model.factor import refined
from hdedge.model.factor.design import random_scenes
from hdedge.model.factor.stage import DECODERS
from hdedge.model.file import identity, read_model, write_model
from hdedge.targets.factor_checks import graph_outputs, hard_vectors


def test_a_scene_is_the_sum_of_products_of_clipped_bundles():
    codec = FactorHD(PETS, 100, max_objects=2)
    rows = codec.model_.integer.stages[-1].codebook.vectors.signs().astype(int)
    animal, colour, null = rows[:3]
    item = dict(zip(codec.model_.labels, rows[4:], strict=True))
    pug = np.sign(animal + item["animal/dog"] + item["animal/dog/pug"]) * np.sign(colour + item["colour/red"])
    only_tan = np.sign(animal + null) * np.sign(colour + item["colour/tan"])
    only_eel = np.sign(animal + item["animal/eel"]) * np.sign(colour + null)
    assert (
        codec.encode([{"animal": ["dog", "pug"], "colour": ["red"]}, {"colour": ["tan"]}]) == pug + only_tan
    ).all()
    assert (codec.encode([{"animal": ["eel"]}] * 2) == 2 * only_eel).all()


@pytest.mark.parametrize("seed", range(24))
def test_the_c_gives_the_references_vectors_and_scenes(seed):
    stage, rng = random_factor_model(seed).stages[-1], np.random.default_rng(seed)
    native, scenes = (
        NativeFactorization(stage),
        random_scenes(stage, rng.integers(stage.max_objects + 1, size=9), rng),
    )
    assert (native.encode(scenes) == stage.encode(scenes)).all()
    scores = np.rint(hard_vectors(stage, rng)[[0, 1, 2, 3, 5, 24, 25, 26, 28]]).astype(np.int32)
    for decoder in DECODERS:
        for classes in (0, int(rng.integers(1, 32))):
            np.testing.assert_equal(*(vars(one.decode(scores, classes, decoder)) for one in (native, stage)))


@pytest.mark.parametrize("seed", range(100, 110))
def test_the_graphs_give_the_references_scenes(seed):
    model = random_factor_model(seed)
    stage, files = model.stages[-1], onnx_files(model, "m")
    rows = (
        hard_vectors(stage, np.random.default_rng(seed))[[0, 1, 2, 3, 24, 25, 26, 28]] / stage.unit
    ).astype(np.float32)
    expected = graph_outputs(stage, model.scores(rows))
    names = ["labels", "holders", "counts", "items", "explained"]
    for prefix, file in (("", "m.onnx"), ("paper_", "paper/m.onnx")):
        session = InferenceSession(files[file])
        np.testing.assert_equal(
            session.run(names, {"features": rows}), [expected[prefix + name] for name in names]
        )
        assert session.run(["counts"], {"features": rows[:0]})[0].shape == (0,)


def test_no_vector_takes_more_solves_than_the_bound(monkeypatch):
    stage = replace(symbolic_model(as_taxonomy(PETS), 24, 8).stages[-1], climbs=5)
    vectors = stage.encode(random_scenes(stage, np.full(10, 8), np.random.default_rng(0)))
    climbs, climb = [], refined.climb
    monkeypatch.setattr(refined, "climb", lambda *arguments: climbs.append(1) or climb(*arguments))
    spent = [(climbs.clear(), stage.decode(vector[None]), len(climbs))[2] for vector in vectors]
    assert max(spent) == 5


@pytest.mark.parametrize("model", [random_factor_model(1), learned_model()], ids=["symbolic", "learned"])
def test_a_model_survives_its_file(model, tmp_path):
    write_model(model, tmp_path / "m.hdm")
    assert identity(read_model(tmp_path / "m.hdm")) == identity(model)


def test_a_damaged_tree_is_refused_or_decodes_alike_in_c():
    model, rng, refused = symbolic_model(as_taxonomy(PETS), 64, 2), np.random.default_rng(0), 0
    stage, scores = model.stages[-1], rng.integers(-2, 3, (1, 64))
    for _ in range(200):
        starts = stage.codebook.starts.copy()
        starts[rng.integers(starts.size)] += rng.choice([-9, -2, -1, 1, 2, 9])
        try:
            damaged = replace(stage, codebook=replace(stage.codebook, starts=starts), never_empty=True)
        except InputError:
            refused += 1
            continue
        np.testing.assert_equal(
            vars(NativeFactorization(damaged).decode(scores)), vars(damaged.decode(scores))
        )
        with pytest.raises(InputError, match="not the codebook's paths"):
            replace(model, stages=(model.stages[0], damaged))
    assert 0 < refused < 200
