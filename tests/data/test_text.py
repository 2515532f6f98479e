"""JSON Lines, fastText's lines and text in a table."""

import json

import pytest

from hdedge.data import read_matching, read_training
from hdedge.errors import InputError

TEXTS = ['Why is my "rye" bread, so flat?', "Cr\xe8me fra\xeeche in a sauce"]
RECORDS = [
    {"id": 7, "text": TEXTS[0], "labels": ["bread", "rye"]},
    {"labels": ["sauce"], "Text": TEXTS[1], "id": 3},
]
FILES = {
    "a.jsonl": "".join(json.dumps(record) + "\r\n\r\n" for record in RECORDS),
    "a.json": json.dumps(RECORDS, indent=2),
    "a.log": "\ufeff" + "\n".join(map(json.dumps, RECORDS)),
    "a.csv": f'text,labels\n"Why is my ""rye"" bread, so flat?","bread,rye"\n{TEXTS[1]},sauce\n',
    "a.txt": f"__label__bread __label__rye {TEXTS[0]}\n{TEXTS[1]}\t__label__sauce\n",
}


@pytest.fixture
def schema(save):
    return read_training(save("train.jsonl", FILES["a.jsonl"])).schema


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_texts(name, save, schema, labels):
    path = save(name, FILES[name])
    for dataset in (read_training(path), read_matching(path, schema, labelled=True)):
        assert dataset.features == [text.encode() for text in TEXTS]
        assert labels(dataset) == [["bread", "rye"], ["sauce"]]


def test_plain_lines_can_be_classified(save, schema):
    path = save("new.txt", "flat, dense bread\n12:30 sauce\n")
    assert read_matching(path, schema, labelled=False).features == [b"flat, dense bread", b"12:30 sauce"]
    with pytest.raises(InputError, match="no column 'labels'"):
        read_matching(path, schema, labelled=True)


def test_an_empty_text_is_a_row(save, schema):
    for name, content in {"a.jsonl": '{"text": ""}\n{"text": 42}', "a.csv": 'text\n""\n42\n'}.items():
        assert read_matching(save(name, content), schema, labelled=False).features == [b"", b"42"]


def test_numbers_in_json(save, rows, labels):
    records = [
        {"acc": {"x": 0.5}, "bands": [1, 2], "on": True, "labels": [3, 5]},
        {"acc": {"x": None}, "bands": [4, 3], "on": False, "labels": [5, 8]},
    ]
    dataset = read_training(save("a.json", json.dumps(records)))
    assert [column.name for column in dataset.schema.columns] == ["acc.x", "bands.0", "bands.1", "on"]
    assert (rows(dataset), labels(dataset)) == ([[0.5, 1, 2, 1], [None, 4, 3, 0]], [["3", "5"], ["5", "8"]])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([[0, 1], [1, 0]], [["labels.1"], ["labels.0"]]),
        ([{"a": True, "b": False}, {"a": True}], [["labels.a"], ["labels.a", "?labels.b"]]),
        ([["a, b", "c"], []], [["a, b", "c"], []]),
    ],
)
def test_labels_in_json(values, expected, save, labels):
    content = "\n".join(json.dumps({"x": 0.5, "labels": value}) for value in values)
    assert labels(read_training(save("a.jsonl", content))) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"x": 1, "label": 1}\n\n{"x": 2,', "line 3: this is not JSON"),
        ('{"x": 1, "label": 1}\n7', "line 2: '7' is not a JSON object"),
        ('{"x": 1, "x": 2, "label": 1}', "line 1: .* 'x' has two values"),
        ('{"x": 1, "label": 1}\n{"x": "high", "label": 2}', "line 2: 'high' in column 'x'"),
        ("[" * 100_000, "line 1"),
        ("".join(f'{{"k{n}": 1, "label": 1}}\n' for n in range(3000)), "few keys in common"),
    ],
    ids=lambda value: value[:12],
)
def test_faulty_json(content, message, save):
    with pytest.raises(InputError, match=message):
        read_training(save("a.jsonl", content))
