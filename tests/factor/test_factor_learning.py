"""Learned front ends: labels as scenes, feature rows and texts."""

import json

import numpy as np
import pytest

from hdedge import FactorHD, InputError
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


def test_a_wrong_label_is_named_with_its_file_and_line(tmp_path, hdedge, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.json").write_text(json.dumps(TREE))
    (tmp_path / "a.csv").write_text("x,label\n\n1,pug\n2,\n3,manx\n4,poodle\n")
    flags = ("--method", "factorhd", "--taxonomy", "t.json", "-o", "m.hdm")
    assert "a.csv, line 6: the label 'poodle' is not in" in hdedge("train", "a.csv", *flags, status=2).stderr
