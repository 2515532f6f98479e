"""Seeded random files. A well-formed one reads back exactly, and a damaged one reads or is refused."""

import csv
import io
import random

import numpy as np
import openpyxl
import pytest
from sklearn.datasets import dump_svmlight_file

from hdedge.data import read_matching, read_training
from hdedge.errors import InputError

pytestmark = pytest.mark.filterwarnings("error", "ignore::hdedge.data.DataWarning")

MUTANTS = 400
ARFF = """@relation 'r: -C 2'
@attribute a {0,1}
@attribute b {u,v,w}
@attribute x real
@attribute s string
@data
"""


def archive(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in (["x", "label"], [1.5, "a"], [2, "b"]):
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


SAMPLES = {
    "flags.csv": b'id,time,x,kind,label:a,label:b\n1,0.1,1.5,"r, s",1,0\n2,0.2,-2,g,0,\n3,0.3,,g,1,1\n',
    "classes.csv": b"Title\n\nx;y;label\n1,5;1.200;cat\n2,25;7;dog\n3;8;cat\n",
    "lists.txt": b"text\tlabels\nsome words of prose\t['a', 'b\\'']\nother words here too\t[]\n",
    "dense.arff": (ARFF + "1,u,1.5,'p q'\n0,?,?,r % note\n").encode(),
    "sparse.arff": (ARFF + "{0 1,2 1.5,3 'p q'}\n{1 w}\n{}\n").encode(),
    "light.svm": b"# note\n1,2 1:0.5 3:2e1\n 2:1\n2 qid:1 1:-1\n",
    "extreme.txt": b"3 4 3\n0,2 0:0.5 3:2\n 2:1\n1\n",
    "text.jsonl": b'{"id": 1, "text": "a b \\u00e9", "labels": ["x", "y"]}\n{"text": "c d", "labels": []}\n',
    "table.json": b'[{"a": {"x": 1.5}, "v": [1, 2], "label": 1},\n{"a": {}, "v": [0, 0], "label": 2}]',
    "fast.txt": b"__label__a __label__b some words\n__label__a more words\n",
    "dense.npz": archive(X=np.eye(2), y=[0, 1], label_names=["a", "b"]),
    "sheet.xlsx": workbook(),
}
PIECES = [
    *(bytes([byte]) for byte in b",;:|\t\n\r \"'\\{}[]()%#?@-+._e019\0\xff"),
    *(
        word.encode()
        for word in ("nan", "inf", "-inf", "1e999", "1e39", "9" * 30, "null", "yes", "label", "\xb2")
    ),
    *(word.encode() for word in ("\\ud800", "\u0663", "\u2028", "\xa0", "\ufeff", "\x1c", "[]", "{}", '""')),
]


def mutate(content, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        source = rng.randrange(len(content) + 1)
        piece = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), content[source : source + 12]])
        content = content[:start] + piece + content[start + rng.choice([0, 1, len(piece), 8]) :]
    return content


def assert_sound(dataset):
    features, schema = dataset.features, dataset.schema
    if isinstance(features, list):
        assert len(features) == len(dataset)
    else:
        assert (features.shape, features.dtype) == ((len(dataset), schema.n_features), np.float32)
    assert dataset.labels.dtype == bool
    assert dataset.labels.shape[1] >= len(set(schema.labels)) == len(schema.labels)
    assert dataset.unknown is None or dataset.unknown.shape == dataset.labels.shape
    assert "".join([*schema.labels, *(column.name for column in schema.columns)]).encode()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_reads_or_is_refused(name, save):
    rng, refused = random.Random(name), 0
    schema = read_training(save(name, SAMPLES[name])).schema
    for _ in range(MUTANTS):
        path = save(name, mutate(SAMPLES[name], rng))
        for read in (read_training, lambda path: read_matching(path, schema, labelled=True)):
            try:
                assert_sound(read(path))
            except InputError as error:
                assert str(error).startswith(str(path))
                refused += 1
    assert 0 < refused < 2 * MUTANTS


def random_table(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(3, 30), rng.integers(1, 6))
    features = rng.normal(0, 1, shape) * 10.0 ** rng.integers(-8, 9, shape[1]) * (rng.random(shape) < 0.7)
    features[0] = 0.5
    flags = rng.integers(0, 2, (shape[0], 3))
    flags[0] = 1
    return rng, features.astype(np.float32), flags


@pytest.mark.parametrize("seed", range(40))
def test_a_random_table_reads_back(seed, save):
    rng, features, flags = random_table(seed)
    categories = ["a,b", "c;d", 'say "e"', "f\tg", "h\ni", "\xe9|"]
    kinds = rng.choice(categories[: len(features) // 2 + 1], len(features))
    mark, text = rng.choice(list(".,")), io.StringIO()
    quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed % 2]
    writer = csv.writer(text, delimiter=str(rng.choice(list(",;\t|"))), quoting=quoting)
    writer.writerow([*(f"x{n}" for n in range(features.shape[1])), "kind", "label:a", "label:b", "label:c"])
    for row, kind, present in zip(features.tolist(), kinds, flags, strict=True):
        writer.writerow([*(repr(value).replace(".", mark) for value in row), kind, *present])
    dataset = read_training(save("a.csv", text.getvalue()))
    assert np.array_equal(dataset.features[:, :-1], features)
    assert [dataset.schema.columns[-1].categories[int(code)] for code in dataset.features[:, -1]] == list(
        kinds
    )
    assert np.array_equal(dataset.labels.toarray(), flags)


@pytest.mark.parametrize("seed", range(20))
def test_what_scikit_learn_dumps_reads_back(seed, tmp_path):
    _, features, flags = random_table(seed)
    features[:, 0] = 1  # a row with no label and no feature would be a blank line
    dump_svmlight_file(features, flags, str(tmp_path / "a.txt"), zero_based=bool(seed % 2), multilabel=True)
    dataset = read_training(tmp_path / "a.txt")
    assert np.array_equal(dataset.features.toarray(), features)
    assert np.array_equal(dataset.labels.toarray(), flags)
