"""Learned front ends: labels as scenes, feature rows, and images."""

import json

import numpy as np
import pytest
from onnxruntime import InferenceSession
from PIL import Image

from hdedge import FactorHD, InputError, load
from hdedge.data.factor.images import read_images
from hdedge.data.factor.json import as_taxonomy
from hdedge.data.factor.labels import labels_to_scenes

TREE = {"animal": {"dog": ["pug", "small"], "cat": ["manx", "small"]}, "colour": ["red", "white"]}
TAXONOMY = as_taxonomy(TREE)
PATHS = [["dog", "pug"], ["dog", "small"], ["cat", "manx"], ["cat", "small"]]


def objects_of(*labels, taxonomy=TAXONOMY):
    scenes = labels_to_scenes([("row 1", labels)], taxonomy)
    return [taxonomy.object_of(one) for one in scenes.items[0, : scenes.counts[0]]]


@pytest.mark.parametrize(
    "labels",
    [
        ("cat/small", "red"),
        ("animal/cat/small", "colour=red"),
        ("kind=cat", "breed=small", "Red"),
        ("small", "cat", "red"),
    ],
)
def test_labels_may_name_an_item_in_any_way_that_is_clear(labels):
    assert objects_of(*labels) == [{"animal": ["cat", "small"], "colour": ["red"]}]


def test_with_one_class_each_leaf_is_an_object():
    found = objects_of("pug", "dog", "manx", taxonomy=as_taxonomy({"animal": TREE["animal"]}))
    assert found == [{"animal": ["cat", "manx"]}, {"animal": ["dog", "pug"]}]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (("small",), "could be 'animal/dog/small', 'animal/cat/small'"),
        (("dog",), "stops short of a leaf"),
        (("pug", "manx"), "more than one object can have"),
        (("blue",), "'blue' is not in the taxonomy"),
        (("animal=red",), "'animal=red' is not in the taxonomy"),
    ],
)
def test_unclear_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=f"row 1: .*{message}"):
        objects_of(*labels)


def test_rows_learn_their_objects_and_absent_classes(tmp_path, hdedge, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 2, (7, 16))
    for name, count in (("train.csv", 400), ("test.csv", 100)):
        animals, colours = rng.integers(4, size=count), rng.integers(3, size=count)
        rows = centres[animals] + centres[4 + colours] + rng.normal(0, 0.7, (count, 16))
        lines = [
            ",".join([*map(str, row), "/".join(PATHS[animal]), ["red", "white", ""][colour]])
            for row, animal, colour in zip(rows, animals, colours, strict=True)
        ]
        (tmp_path / name).write_text("\n".join([",".join([*"abcdefghijklmnop", "animal", "colour"]), *lines]))
    (tmp_path / "t.json").write_text(json.dumps(TREE))
    flags = ("--method", "factorhd", "--taxonomy", "t.json", "--labels", "animal,colour", "--dim", 128)
    hdedge("train", "train.csv", "-o", "m.hdm", *flags, "--epochs", 200)
    [figures] = hdedge("eval", "m.hdm", "test.csv", "--json").documents
    assert figures["accuracy/animal/1"] >= figures["scene_accuracy"] >= 0.95
    found = hdedge("predict", "m.hdm", "test.csv", "--json").documents
    assert (
        np.mean(
            [
                ("colour" in row["objects"][0]) == (colour < 2)
                for row, colour in zip(found, colours, strict=True)
            ]
        )
        >= 0.95
    )
    assert np.median([row["explained"] for row in found]) > 0.8


def test_python_trains_on_texts():
    texts = [f"{word} {filler}" for word in ("woof snort", "purr tailless") for filler in "abcdefghij"]
    codec = FactorHD.train(
        texts, ["pug"] * 10 + ["manx"] * 10, {"animal": TREE["animal"]}, dim=64, epochs=1000
    )
    assert [scene["objects"] for scene in codec.predict(["tailless purr"])] == [[{"animal": ["cat", "manx"]}]]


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


def test_images_train_and_are_exact_from_the_backbones_output_on(tmp_path, hdedge, monkeypatch, need):
    from hdedge import TargetError
    from hdedge.training.factor.resnet import pretrained_weights

    try:
        pretrained_weights()
    except TargetError as error:
        need(f"the pretrained ResNet-18 ({error})")
    monkeypatch.chdir(tmp_path)
    rng, colours = np.random.default_rng(0), {"red": (200, 0, 0), "blue": (0, 0, 200)}
    kinds = [(colour, stripes) for colour in colours for stripes in (0, 1)]
    for name, repeats in (("train.npz", 6), ("test.npz", 3)):
        images = np.stack([picture(rng, colours[colour], stripes) for colour, stripes in kinds * repeats])
        columns = np.array(kinds * repeats).T
        np.savez(name, images=images, colour_labels=columns[0], stripe_labels=columns[1])
    (tmp_path / "t.json").write_text(json.dumps({"colour": list(colours), "stripes": [0, 1]}))
    flags = ("--method", "factorhd", "--taxonomy", "t.json", "--image-size", 48, "--dim", 128, "--epochs", 30)
    hdedge("train", "train.npz", "-o", "m.hdm", *flags)
    assert hdedge("eval", "m.hdm", "test.npz", "--json").documents[0]["scene_accuracy"] >= 0.9
    hdedge("export", "m.hdm", "-o", "out", "--format", "onnx")
    features, labels = InferenceSession("out/images/m.onnx").run(["features", "labels"], {"images": images})
    assert (load("m.hdm").predict(features) == labels).all()
    assert (load("m.hdm").predict(images) == labels).all()


def test_a_blend_of_images_has_the_sum_of_their_vectors():
    import torch

    from hdedge.training.factor.images import ImageLessons

    shades = torch.tensor([0, 30, 90, 240], dtype=torch.uint8)
    images = shades[:, None, None, None].expand(4, 32, 32, 3)
    lessons = [ImageLessons(images, torch.eye(4, dtype=torch.int8), None, 2, 0)[step] for step in range(5)]
    pixels, counts = (
        torch.cat([one.rows for one in lessons]),
        torch.cat([one.targets for one in lessons]).float(),
    )
    assert set(counts.sum(dim=1).tolist()) == {1, 2}
    assert torch.allclose(pixels[:, 0, 0, 0], counts @ shades.float() / counts.sum(dim=1))
