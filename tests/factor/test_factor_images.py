"""The image front end: its data, its two heads, and their graphs."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from onnxruntime import InferenceSession
from PIL import Image

from hdedge import FactorHD, InputError, TargetError, load
from hdedge.backends.onnx.factor.backbone import ImageEncoder
from hdedge.data.factor.images import images_in_memory, read_images
from hdedge.data.factor.json import as_scenes, as_taxonomy
from hdedge.model.factor.design import factorization
from hdedge.training import loop
from hdedge.training.factor.heads import DetectingHead
from hdedge.training.factor.image_lessons import ImageLessons
from hdedge.training.factor.resnet import ResNet, pretrained_weights

TAXONOMY = as_taxonomy({"animal": {"dog": ["pug", "small"], "cat": ["manx", "small"]}, "colour": ["red"]})
COLOURS = {"red": (200, 0, 0), "blue": (0, 0, 200)}
TILES = {"colour": list(COLOURS), "stripes": ["0", "1"]}


@pytest.fixture(scope="module")
def resnet(need):
    try:
        pretrained_weights()
    except TargetError as error:
        need(f"the pretrained ResNet-18 ({error})")


def picture(rng, colour, stripes):
    image = np.where((np.indices((32, 32))[stripes] // 4 % 2)[..., None], colour, 0) + rng.integers(
        40, size=(32, 32, 3)
    )
    return image.astype(np.uint8)


def test_a_folder_and_an_archive_give_the_same_images_and_scenes(tmp_path):
    rng = np.random.default_rng(0)
    images, names = np.stack([picture(rng, 200, n) for n in (0, 1)]), ["cat/small/1.png", "pug/2.PNG"]
    scenes = [[{"animal": ["cat", "small"]}], [{"animal": ["dog", "pug"]}]]
    for folder in ("tree", "listed"):
        for name, image in zip(names, images, strict=True):
            (tmp_path / folder / name).parent.mkdir(parents=True)
            Image.fromarray(image).convert("RGBA").save(tmp_path / folder / name)
    lines = [json.dumps({"image": name, "objects": scene}) for name, scene in zip(names, scenes, strict=True)]
    (tmp_path / "listed" / "scenes.jsonl").write_text("\n".join(lines))
    np.savez(tmp_path / "a.npz", images=images, scenes=list(map(json.dumps, scenes)))
    np.savez(
        tmp_path / "b.npz",
        images=images,
        fine_labels=[1, 0],
        fine_names=["pug", "small"],
        coarse_labels=["cat", "dog"],
    )
    for source in ("tree", "listed", "a.npz", "b.npz"):
        dataset = read_images(tmp_path / source, TAXONOMY, lambda side: side)
        assert (dataset.features == images).all()
        assert [[TAXONOMY.object_of(one) for one in objects] for objects in dataset.scenes.items] == scenes
    (tmp_path / "tree" / "pug" / "3.jpg").write_text("no picture")
    with pytest.raises(InputError, match=r"3\.jpg: not a whole image"):
        read_images(tmp_path / "tree", TAXONOMY, lambda side: side)


def test_images_train_and_are_exact_from_the_backbones_output_on(tmp_path, hdedge, monkeypatch, resnet):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    kinds = [(colour, stripes) for colour in COLOURS for stripes in (0, 1)]
    for name, repeats in (("train.npz", 6), ("test.npz", 3)):
        images = np.stack([picture(rng, COLOURS[colour], stripes) for colour, stripes in kinds * repeats])
        columns = np.array(kinds * repeats).T
        np.savez(name, images=images, colour_labels=columns[0], stripe_labels=columns[1])
    (tmp_path / "t.json").write_text(json.dumps(TILES))
    flags = ("--method", "factorhd", "--taxonomy", "t.json", "--image-size", 48, "--dim", 128, "--epochs", 30)
    hdedge("train", "train.npz", "-o", "m.hdm", *flags)
    assert hdedge("eval", "m.hdm", "test.npz", "--json").documents[0]["scene_accuracy"] >= 0.9
    hdedge("export", "m.hdm", "-o", "out", "--format", "onnx")
    features, labels = InferenceSession("out/images/m.onnx").run(["features", "labels"], {"images": images})
    assert (load("m.hdm").predict(features) == labels).all()
    assert (load("m.hdm").predict(images) == labels).all()


def tiled(rng, count):
    """Images with up to two striped tiles, on a diagonal, and their scenes."""
    images, scenes = np.zeros((count, 64, 64, 3), np.uint8), [[] for _ in range(count)]
    for image, scene in zip(images, scenes, strict=True):
        for corner in np.flatnonzero(rng.random(2) < 0.8) * 32:
            colour, stripes = str(rng.choice(list(COLOURS))), rng.integers(2)
            image[corner : corner + 32, corner : corner + 32] = picture(rng, COLOURS[colour], stripes)
            scene.append({"colour": [colour], "stripes": [str(stripes)]})
    return images, scenes


def test_several_objects_keep_their_own_items(tmp_path, resnet):
    rng = np.random.default_rng(0)
    FactorHD.train(*tiled(rng, 96), TILES, image_size=64, epochs=15).save(tmp_path / "m.hdm")
    images, scenes = tiled(rng, 60)
    found = FactorHD.load(tmp_path / "m.hdm").predict(images)
    same = [sorted(map(str, a["objects"])) == sorted(map(str, b)) for a, b in zip(found, scenes, strict=True)]
    assert {len(scene) for scene in scenes} == {0, 1, 2}
    assert np.mean(same) >= 0.9


@pytest.fixture
def detector(resnet):
    """An untrained head with two slots a cell, its network, and both as a backbone."""
    taxonomy, torch_rng = as_taxonomy(TILES), torch.Generator().manual_seed(0)
    objects = [{"colour": "red", "stripes": "0"}, {"colour": "blue"}, {"stripes": "1"}]
    stage = factorization(taxonomy.codebook(64, 0), 3)
    head, network = (
        DetectingHead(stage, as_scenes([("", objects)], taxonomy, 3), 32),
        ResNet(32, DetectingHead.stride),
    )
    for values in head.parameters():
        values.detach().normal_(0, 0.1, generator=torch_rng)
    return head, network, head.behind(32, 32, network.layers())


def test_the_graph_gives_the_vector_that_the_trained_scores_expect(detector):
    head, network, backbone = detector
    images = tiled(np.random.default_rng(0), 4)[0][:, ::2, ::2].copy()
    with torch.no_grad():
        presence, colour, stripes = head(network(torch.tensor(images))).exp().split(head.sizes, dim=1)
    assert presence.shape == (4, 1, 8)
    expected = np.einsum("rxs,ras,rbs,ad,bd->rd", presence, colour, stripes, *head.clauses)
    assert np.abs(ImageEncoder(backbone)(images) - expected).max() < 0.02 * np.abs(expected).max()


def test_a_detector_whose_parts_do_not_fit_is_refused(detector):
    *_, backbone = detector
    backbone.check(2, 64)
    first, second = backbone.clauses
    for clauses in ((), (first,), (first, second[:-1]), (first, second[:, :-1]), (first, second[0, 0])):
        with pytest.raises(InputError, match="backbone"):
            replace(backbone, clauses=tuple(map(np.asarray, clauses))).check(2, 64)


@pytest.mark.parametrize("most_objects", [1, 2])
def test_an_interrupted_run_resumes_to_the_same_model(tmp_path, monkeypatch, resnet, most_objects):
    images, scenes = tiled(np.random.default_rng(0), 8)
    job, save = (images, [scene[:most_objects] for scene in scenes], TILES), loop.checkpoints.save
    FactorHD.train(*job, image_size=32, epochs=10).save(tmp_path / "whole.hdm")
    steps = []

    def fail_late(path, student, optimizer, step):
        steps.append(step)
        if step == 8:  # past the point where batch normalization stops
            save(path, student, optimizer, step)
            raise OSError("the power failed")

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(loop.checkpoints, "save", fail_late)
    with pytest.raises(OSError, match="power"):
        FactorHD.train(*job, image_size=32, epochs=10, checkpoint=tmp_path)
    FactorHD.train(*job, image_size=32, epochs=10, checkpoint=tmp_path).save(tmp_path / "resumed.hdm")
    assert steps == list(range(1, 11))
    assert (tmp_path / "resumed.hdm").read_bytes() == (tmp_path / "whole.hdm").read_bytes()


def test_images_in_memory_take_labels_or_scenes():
    images = np.arange(3, dtype=np.uint8)[:, None, None].repeat(8, axis=1).repeat(8, axis=2)
    pug, manx = {"animal": ["dog", "pug"]}, {"animal": ["cat", "manx"]}
    for rows, y in (
        (images, ["pug", None, "manx"]),
        (images[::2], [["dog", "pug"], ["manx"]]),
        (images[::2], [[pug], {"objects": [manx]}]),
    ):
        dataset = images_in_memory(rows, y, TAXONOMY, None)
        assert dataset.features[:, 0, 0, 0].tolist() == [0, 2]
        assert [TAXONOMY.object_of(one) for one in dataset.scenes.items[:, 0]] == [pug, manx]
    for y, message in (([[pug]], "1 scenes and 3 images"), (["pug", None, "ox"], "y, row 2: the label 'ox'")):
        with pytest.raises(InputError, match=message):
            images_in_memory(images, y, TAXONOMY, None)


def test_a_blend_of_images_has_the_targets_of_each():
    shades = torch.tensor([0, 30, 90, 240], dtype=torch.uint8)
    images = shades[:, None, None, None].expand(4, 32, 32, 3)
    series = ImageLessons(images, torch.eye(4, dtype=torch.int8), None, 4, 0.1, superpose=2, seed=0)
    pixels = torch.cat([series[step].rows for step in range(5)])
    counts = torch.cat([series[step].targets for step in range(5)]).sum(dim=1).float()
    assert set(counts.sum(dim=1).tolist()) == {1, 2}
    assert torch.allclose(pixels[:, 0, 0, 0], counts @ shades.float() / counts.sum(dim=1))
