"""`hdedge factor` and `FactorHD`, on good input and bad."""

import json
import pickle

import numpy as np
import pytest
from factor_models import PETS
from random_models import random_model

from hdedge import FactorHD, InputError, Model

PUG, EEL = {"animal": ["dog", "pug"], "colour": ["red"]}, {"animal": ["eel"]}
SCENES = [[PUG], [], [EEL, PUG, PUG], [{}]]


def unordered(objects):
    return sorted(map(json.dumps, objects))


@pytest.fixture
def folder(tmp_path, monkeypatch, hdedge):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pets.json").write_text(json.dumps(PETS))
    (tmp_path / "scenes.jsonl").write_text("".join(json.dumps({"objects": scene}) + "\n" for scene in SCENES))
    hdedge("factor", "init", "pets.json", "-o", "m.hdm", "--max-objects", 3, "--dim", 1024)
    hdedge("factor", "encode", "m.hdm", "scenes.jsonl", "-o", "v.npy")
    return tmp_path


@pytest.mark.parametrize("decoder", ["refined", "paper"])
def test_scenes_round_trip(folder, hdedge, decoder):
    found = hdedge("factor", "decode", "m.hdm", "v.npy", "--decoder", decoder, "--json").documents
    assert [unordered(scene["objects"]) for scene in found] == list(map(unordered, SCENES))
    assert {scene["explained"] for scene in found} == {1.0}


def test_only_names_the_classes_to_find(folder, hdedge):
    found = hdedge("factor", "decode", "m.hdm", "v.npy", "--only", "colour", "--json").documents
    assert unordered(found[2]["objects"]) == unordered([{}, {"colour": ["red"]}, {"colour": ["red"]}])
    assert (
        "no class 'color', only 'animal', 'colour'"
        in hdedge("factor", "decode", "m.hdm", "v.npy", "--only", "color", status=2).stderr
    )


def test_the_usual_commands_take_the_model(folder, hdedge):
    [facts] = hdedge("inspect", "m.hdm", "--json").documents
    assert (facts["method"], facts["dim"], facts["classes"]) == ("factorhd", 1024, ["animal", "colour"])
    first = hdedge("predict", "m.hdm", "v.npy", "--json").documents[0]
    assert first == {
        "labels": ["animal/dog", "colour/red", "animal/dog/pug"],
        "objects": [PUG],
        "explained": 1.0,
    }
    assert hdedge("predict", "m.hdm", "v.npy", "--top-k", 1, "--scores", "--json").documents[2]["scores"] == [
        2
    ]
    assert hdedge("eval", "m.hdm", "scenes.jsonl", "--json").documents[0]["scene_accuracy"] == 1
    assert hdedge("factor", "decode", "m.hdm", "v.npy").stdout.startswith(
        "100.0% explained: animal/dog/pug, colour/red\n"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_save_them_give_the_same_vectors(folder, hdedge, encoding):
    for name in ("pets.json", "scenes.jsonl"):
        text = (folder / name).read_text().replace('["red"]', '"red"').replace("\n", "\r\n\r\n")
        (folder / name).write_bytes(text.encode(encoding))
    hdedge("factor", "init", "pets.json", "-o", "m.hdm", "--max-objects", 3, "--dim", 1024)
    hdedge("factor", "encode", "m.hdm", "scenes.jsonl", "-o", "again.npy")
    assert (np.load("again.npy") == np.load("v.npy")).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: not JSON"),
        ('{"a": ["x"],\n"b": ["y",]}', "line 2: not JSON"),
        ('["x"]', "line 1: a taxonomy maps each class"),
        ('{"a": ["x"],\n"b": []}', "line 2: the class 'b' has no item"),
        ('{"a": ["x"],\n"a": ["y"]}', "line 2: 'a' stands twice"),
        ('{"a": {"x": [1, 2,\n3,\n1],\n"y": []}}', "line 3: 'a/x/1' stands twice"),
        ('{"a": ["x"],\n"b": "y"}', "line 2: 'b' needs a list"),
        ('{"a": ["x",\n" "]}', "line 2: ' ' is blank"),
        ('{"a": ["\\ud800"]}', "line 1: '\\ud800' is blank, or holds"),
        ('{"a":\n["x", true]}', "line 2: True is not a name"),
        ('{"a": [["x"]]}', "line 1: ['x'] is not a name"),
        (json.dumps({n: ["x"] for n in range(17)}), "line 1: there are more than 16 classes"),
        ('{"a":' * 32 + '["x"]' + "}" * 32, "line 1: 31 levels in a class are past the limit"),
        ("[" * 100_000, "line 1: the JSON is nested too deeply"),
        ('{"a": ["x",\n"\xe9"]}', "line 2: the text is not UTF-8"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_taxonomy_gets_its_line(folder, hdedge, text, message):
    (folder / "bad.json").write_bytes(text.encode("latin-1"))
    assert f"bad.json, {message}" in hdedge("factor", "init", "bad.json", "-o", "new.hdm", status=2).stderr
    assert not (folder / "new.hdm").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "not JSON"),
        ('{"animal": ["eel"]}', "a scene is a list of objects"),
        ('{"objects": [["eel"]]}', "a scene is a list of objects"),
        ('{"objects": [{"size": ["big"]}]}', "there is no class 'size'"),
        (
            '{"objects": [{"animal": ["dog"]}]}',
            "'animal/dog' stops short of a leaf: it goes on to 'pug', 'spaniel'",
        ),
        ('{"objects": [{"animal": ["cat", "pug"]}]}', "there is no 'pug' under 'animal/cat'"),
        ('{"objects": [{"animal": ["eel", "x"]}]}', "there is no 'x' under 'animal/eel', which has nothing"),
        ('{"objects": [{"colour": ["red"], "colour": ["tan"]}]}', "an object has the class 'colour' twice"),
        ('{"objects": [{"colour": {"red": 1}}]}', "{'red': '1'} is not a name"),
        ('{"objects": [{}, {}, {}, {}]}', "the scene has 4 objects, and the model takes at most 3"),
    ],
)
def test_a_bad_scene_gets_its_line_and_spares_the_output(folder, hdedge, line, message):
    (folder / "bad.jsonl").write_text(f'{{"objects": []}}\n\n{line}\n')
    before = (folder / "v.npy").read_bytes()
    assert (
        f"bad.jsonl, line 3: {message}"
        in hdedge("factor", "encode", "m.hdm", "bad.jsonl", "-o", "v.npy", status=2).stderr
    )
    assert (folder / "v.npy").read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:, :100], "expected rows of 1024 signed numbers"),
        (lambda rows: rows.astype(np.uint8), "expected rows of 1024 signed numbers, not uint8"),
        (lambda rows: rows.astype(object), "it is not a whole .npy file of numbers"),
        (lambda rows: np.where(rows == 2, np.nan, rows), "row 3 holds nan"),
        (lambda rows: rows.astype(int) * 100, "row 1 holds"),
        (lambda rows: rows / 30, "row 1 mostly rounds to 0"),
    ],
)
def test_bad_vectors_get_their_row(folder, hdedge, change, message):
    np.save("bad.npy", change(np.load("v.npy")))
    assert f"bad.npy: {message}" in hdedge("factor", "decode", "m.hdm", "bad.npy", status=2).stderr


def test_wrong_files_and_options_are_refused(folder, hdedge):
    (folder / "cut.npy").write_bytes((folder / "v.npy").read_bytes()[:-9])
    Model(random_model()).save("ova.hdm")
    for arguments, message in [
        (("decode", "m.hdm", "cut.npy"), "not a whole .npy file"),
        (("decode", "m.hdm", "scenes.jsonl"), "not a whole .npy file"),
        (("decode", "ova.hdm", "v.npy"), "has no taxonomy"),
        (("init", "pets.json", "-o", "pets.json"), "would replace an input"),
        (("init", "pets.json", "-o", "n.hdm", "--dim", 0), "dim is 0"),
        (("init", "pets.json", "-o", "n.hdm", "--max-objects", 64), "from 1 to 63"),
    ]:
        assert message in hdedge("factor", *arguments, status=2).stderr


def test_python_takes_an_object_a_scene_or_many(folder):
    codec = pickle.loads(pickle.dumps(FactorHD.load("m.hdm")))
    vectors = np.load("v.npy")
    assert (codec.encode(SCENES) == vectors).all()
    for one in (PUG, [PUG], {"objects": [PUG]}):
        assert (codec.encode(one) == vectors[0]).all()
    assert codec.decode(codec.encode(PUG) + codec.encode(EEL) - codec.encode(PUG))["objects"] == [EEL]
    assert codec.decode(vectors[0] + np.random.default_rng(0).normal(0, 0.4, 1024))["objects"] == [PUG]
    assert codec.decode(vectors[:1], only="colour") == [{"objects": [{"colour": ["red"]}], "explained": 1.0}]
    with pytest.raises(InputError, match="scene 2: there is no class"):
        codec.encode([[PUG], [{"size": "big"}]])
