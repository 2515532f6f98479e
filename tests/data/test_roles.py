"""Identifiers, clocks and counters are left out, and measurements never are."""

import numpy as np
import pandas as pd
import pytest

from hdedge.data import read_matching, read_training
from hdedge.errors import InputError

N = 60
rng = np.random.default_rng(0)
COUNT = np.arange(N)
NOISE = rng.normal(0, 1, N).round(4)
LEVELS = rng.integers(0, 1024, N)
SENTENCES = [f"door {n} was left open" for n in range(N)]

LEFT_OUT = [
    ("id", rng.permutation(9999)[:N], "an identifier"),
    ("DeviceID", rng.integers(1, 4, N), "an identifier"),
    ("subject", rng.integers(1, 9, N), "an identifier"),
    ("segment", COUNT // 10, "an identifier"),
    ("user", rng.choice(["00EABED2", "12345678", "1E5"], N), "an identifier"),
    ("protein", [f"P{n:05}" for n in COUNT], "an identifier"),
    ("index", rng.permutation(200)[:N], "a row number"),
    ("Zeile", COUNT + 500, "a row number"),
    ("k", rng.permutation(N), "a row number"),
    ("timestamp", LEVELS, "a timestamp"),
    ("Time (s)", COUNT / 50 - 0.5, "a timestamp"),
    ("time_ms", rng.permutation(N) * 20, "a timestamp"),
    ("millis", np.cumsum(LEVELS)[::-1], "a timestamp"),
    ("created_at", 1.7e9 + LEVELS, "a timestamp"),
    ("w", 1.7e12 + np.cumsum(LEVELS), "a timestamp"),
    ("when", [f"{1 + n % 28}.01.2024" for n in COUNT], "a timestamp"),
    ("when", [f"2024-01-31T10:{n:02}:00+01:00" for n in COUNT], "a timestamp"),
    ("when", [f"10:{n % 3:02}" for n in COUNT], "a timestamp"),
    ("t", COUNT * 0.02, "a timestamp or a row number"),
    ("log", SENTENCES, "free text beside other features"),
    ("label_text", rng.choice(["cat", "dog"], N), "a label that was not chosen"),
]
NUMBERS = [
    ("id", NOISE),
    ("Id", LEVELS - 512),
    ("t", 20 + NOISE),
    ("NO", LEVELS // 50),
    ("uv_index", LEVELS // 100),
    ("user", LEVELS // 10),
    ("time", np.abs(NOISE)),
    ("reaction_time", rng.permutation(9999)[:N]),
    ("LED on", COUNT // 30),
    ("humid", LEVELS),
    ("steps", np.cumsum(LEVELS)),
    ("adc", rng.permutation(4096)[:N]),
    ("frequency", 2.4e9 + LEVELS),
    ("label_width", np.abs(NOISE)),
    ("pressure", (1 + np.abs(NOISE)).round(3)),
    ("constant", np.ones(N)),
]


@pytest.fixture
def table(tmp_path):
    def write(**columns):
        path = tmp_path / "table.csv"
        pd.DataFrame({"x": NOISE, "y": NOISE[::-1], "z": LEVELS, "label": COUNT % 3, **columns}).to_csv(
            path, index=False
        )
        return path

    return write


@pytest.mark.parametrize(("name", "values", "reason"), LEFT_OUT, ids=[case[0] for case in LEFT_OUT])
def test_what_is_left_out(name, values, reason, table):
    dataset = read_training(table(**{name: values}))
    assert dataset.left_out == {name: reason}
    assert [column.name for column in dataset.schema.columns] == ["x", "y", "z"]


@pytest.mark.parametrize(("name", "values"), NUMBERS, ids=[case[0] for case in NUMBERS])
def test_a_measurement_stays(name, values, table):
    dataset = read_training(table(**{name: values}))
    assert not dataset.left_out
    assert dataset.features[:, 3].tolist() == values.astype(np.float32).tolist()


@pytest.mark.parametrize(
    "categories",
    [
        ("2", "3", "4", "5more"),
        ("1st", "2nd"),
        ("10-19", "20-29"),
        ("high", "no", "none"),
        ("A", "a"),
        ("1_2", "2_1"),
    ],
)
def test_categories(categories, table):
    dataset = read_training(table(kind=[categories[n % len(categories)] for n in COUNT]))
    assert dataset.schema.columns[3].categories == categories
    assert dataset.features[:, 3].tolist() == (COUNT % len(categories)).tolist()


def test_yes_and_no_are_one_and_zero(table, save, rows):
    dataset = read_training(table(door=["yes", "No"] * 30))
    assert dataset.features[:2, 3].tolist() == [1, 0]
    test = save("test.csv", "x,y,z,door\n0,0,0,TRUE\n0,0,0,0\n")
    assert rows(read_matching(test, dataset.schema, labelled=False)) == [[0, 0, 0, 1], [0, 0, 0, 0]]
    with pytest.raises(InputError, match="line 3: 'ajar'"):
        read_matching(save("test.csv", "x,y,z,door\n0,0,0,yes\n0,0,0,ajar\n"), dataset.schema, labelled=False)


def test_a_sensor_that_often_fails_is_still_numbers(table):
    with pytest.raises(InputError, match="line 2: 'ERR' in column 'flow'"):
        read_training(table(flow=[value if n % 3 == 2 else "ERR" for n, value in enumerate(NOISE)]))


def test_ignoring_and_keeping(table):
    dataset = read_training(
        table(device_id=COUNT % 2, raw_1=NOISE, raw_2=NOISE), ignore="RAW_*, x,!device_id"
    )
    assert [column.name for column in dataset.schema.columns] == ["y", "z", "device_id"]
    assert dataset.left_out == dict.fromkeys(["x", "raw_1", "raw_2"], "ignored")
    with pytest.raises(InputError, match="no column 'raw_\\*'; the columns are 'x'"):
        read_training(table(), ignore="raw_*")


def test_groups(table):
    path = table(wearer=["bo", "Al", "bo"] * 20, take=COUNT // 20 * 5)
    dataset = read_training(path, group="Wearer,take")
    assert dataset.groups[[0, 1, 59]].tolist() == [[1, 0], [0, 0], [1, 2]]
    assert (dataset.schema.n_features, dataset.schema.group_columns) == (3, ("wearer", "take"))
    assert np.array_equal(read_matching(path, dataset.schema, labelled=False).groups, dataset.groups)
    assert read_matching(table(), dataset.schema, labelled=False).groups is None
    with pytest.raises(InputError, match="line 3: the group column 'wearer' is empty"):
        read_training(table(wearer=["bo", ""] * 30), group="wearer")


def test_a_text_column_outweighs_the_rest(table):
    dataset = read_training(table(title=SENTENCES, body=SENTENCES[::-1]))
    assert dataset.schema.text_columns == ("title", "body")
    assert dataset.features[0] == b"door 0 was left open\ndoor 59 was left open"
    assert list(dataset.left_out) == ["x", "y", "z"]


@pytest.mark.parametrize("texts", [SENTENCES, SENTENCES[:2] * 30, [f"今日は良い天気です{n}" for n in COUNT]])
def test_a_text_column_of_any_name(texts, table):
    dataset = read_training(table(sms=texts), ignore="x,y,z")
    assert dataset.features == [text.encode() for text in texts]


def test_no_feature_is_left(table):
    with pytest.raises(InputError, match=r"no feature to learn from.*'id' is an identifier"):
        read_training(table(id=COUNT), ignore="x,y,z")
