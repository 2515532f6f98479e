import contextlib
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from every_kind import every_kind, rows_of
from random_models import SHAPES, random_model, random_rows

from hdedge.api import Model
from hdedge.errors import InputError
from hdedge.model import file
from hdedge.model.file import identity, model_to_bytes, read_model, write_model

MUTATIONS = 10_000


def parts(path):
    with safetensors.safe_open(path, "np") as opened:
        return json.loads(opened.metadata()["hdedge"]), safetensors.numpy.load(path.read_bytes())


def rewrite(path, header, arrays):
    """Save with a right checksum, as a tool other than ours might."""
    header = header | {"sha256": file._digest(header["model"], arrays)}
    path.write_bytes(safetensors.numpy.save(arrays, {"hdedge": json.dumps(header)}))


@pytest.fixture
def path(tmp_path):
    write_model(random_model(), tmp_path / "m.hdm")
    return tmp_path / "m.hdm"


@pytest.mark.parametrize("shape", SHAPES)
def test_a_model_survives_its_file(shape, path):
    model = random_model(**SHAPES[shape])
    write_model(model, path)
    again, rows = read_model(path), random_rows(model)
    assert np.array_equal(again.scores(rows), model.scores(rows))
    assert model_to_bytes(again) == path.read_bytes()
    assert identity(again) == identity(model) != identity(random_model(1, **SHAPES[shape]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-9], "truncated"),
        (lambda content: b"", "not an hdedge model"),
        (lambda content: b"a,b\n1,2\n", "not an hdedge model"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "damaged or altered"),
        (lambda content: content.replace(b"label 3", b"label 9"), "damaged or altered"),
        (lambda content: content.replace(b'format\\":1', b'format\\":2'), "format 2 is newer"),
    ],
)
def test_a_bad_file_gets_an_error_that_names_it(damage, message, path):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"m.hdm: .*{message}"):
        read_model(path)


def test_a_failed_write_keeps_the_earlier_file(path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"No space.*m\.hdm"):
        write_model(random_model(1), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_loading_and_predicting_import_no_torch(path):
    program = "import hdedge, numpy, sys; hdedge.load(sys.argv[1]).predict(numpy.zeros((1, 21))); "
    subprocess.run([sys.executable, "-c", program + "assert 'torch' not in sys.modules", path], check=True)


def slots(tree):
    """Each container in a JSON tree, with each of its keys."""
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from slots(tree[key])


def mutate(rng, header, arrays):
    def pick(options):
        return options[rng.integers(len(options))]

    name, how = pick(sorted(arrays)), rng.integers(5)
    array = arrays[name]
    if how == 0 and array.size:
        arrays[name] = array.copy()
        arrays[name].flat[rng.integers(array.size)] = np.array(
            pick([0, -1, 64, 2**15, 2**31 - 1, -(2**31)])
        ).astype(array.dtype)
    elif how == 1:
        arrays[name] = pick(
            [array[:-1], array[:0], array.astype(np.float32), array[None], np.array(1, np.int32)]
        )
    else:
        tree, key = pick(list(slots(header["model"])))
        nearby = [tree[key] + 1, tree[key] - 1, 2 * tree[key]] if type(tree[key]) is int else [name]
        tree[key] = pick([*nearby, *nearby, 0, -1, 2**31, 2**70, 1.5, True, None, "table", "\ud800", [], {}])
        if how == 2:
            del tree[key]


def test_mutated_files_end_in_an_error_or_a_model_that_the_c_runs_exactly(path):
    rng, originals, accepted = np.random.default_rng(0), [], 0
    for model in every_kind().values():
        write_model(model, path)
        originals.append((path.read_bytes(), *parts(path)))
    for trial in range(MUTATIONS):
        content, header, arrays = originals[trial % len(originals)]
        if trial % 4 == 0:
            at = rng.integers(len(content))
            path.write_bytes(content[:at] + rng.bytes(rng.integers(3)) + content[at + rng.integers(1, 3) :])
        else:
            header, arrays = json.loads(json.dumps(header)), dict(arrays)
            mutate(rng, header, arrays)
            rewrite(path, header, arrays)
        model = None
        with contextlib.suppress(InputError):
            model = read_model(path)
        if model is not None and model.schema.n_features < 1000:
            rows, accepted = rows_of(model, 2), accepted + 1
            assert np.array_equal(Model(model).native.scores(rows), model.scores(rows))
            assert np.array_equal(
                Model(model).native.predict(rows), model.stages[-1].apply(model.scores(rows))
            )
    assert 0 < accepted < MUTATIONS / 2
