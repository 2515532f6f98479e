"""Labels in every form that a table gives them."""

import pytest

from hdedge.data import DataWarning, read_matching, read_training
from hdedge.errors import InputError


@pytest.fixture
def table(save):
    """A file with one feature and these label cells, separated by tabs."""
    return lambda header, *cells: save(
        "a.tsv", f"x\t{header}\n" + "".join(f"0.5\t{cell}\n" for cell in cells)
    )


@pytest.mark.parametrize(
    "cells",
    [
        ("a,b", "b", "", "a"),
        ("a, b", "b", "", "a,"),
        ("a;b", "b", "", "a"),
        ("b|a", "b", "", "a|a"),
        ("a b", "b", "", "a"),
        ("['a', 'b']", "['b']", "[]", "['a']"),
        ('["a","b"]', '["b"]', "[]", "a"),
        ("['a' 'b']", "['b']", "[]", "['a']"),
        ("[a, b]", "[b]", "[]", "[a]"),
        ("('a', 'b')", "('b',)", "()", "('a',)"),
        ("{'a', 'b'}", "{'b'}", "set()", "{'a'}"),
        ("[np.str_('a'), np.str_('b')]", "[np.str_('b')]", "[]", "[np.str_('a')]"),
    ],
)
def test_a_list_in_one_cell(cells, table, labels):
    schema = read_training(table("label", "a;b", "b")).schema
    path = table("label", *cells)
    for dataset in (read_training(path), read_matching(path, schema, labelled=True)):
        assert labels(dataset) == [["a", "b"], ["b"], [], ["a"]]
        assert (dataset.schema.single_label, dataset.unknown) == (False, None)


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["7", "0", "2.0", "10"], ("0", "2", "7", "10")),
        (["007", "12"], ("007", "12")),
        (["1,0", "2,0"], ("1", "2")),
        (["yes", "no"], ("no", "yes")),
        (["a", "A", "none"], ("A", "a", "none")),
        (["Walk", "walk ", "Walk", "run"], ("Walk", "run")),
        (["caf\xe9", "cafe\u0301", "tea"], ("caf\xe9", "tea")),
        (["walking", "walking up", "sit to stand", "stand to sit"], None),
        (["tench, Tinca tinca", "goldfish"], None),
    ],
)
def test_one_column_is_classes(cells, classes, table):
    schema = read_training(table("class", *cells)).schema
    assert (schema.labels, schema.single_label) == (classes or tuple(sorted(cells)), True)


def test_numbered_labels_beside_decimal_points(table, labels):
    assert labels(read_training(table("labels", "1,2", "2", "0,1"))) == [["1", "2"], ["2"], ["0", "1"]]


def test_numbers_between_spaces_are_a_list(table, labels):
    assert labels(read_training(table("label", "1 2", "3 4"))) == [["1", "2"], ["3", "4"]]


def test_a_list_across_columns(table, labels):
    assert labels(read_training(table("label1\tlabel2", "cat\tdog", "dog\t"))) == [["cat", "dog"], ["dog"]]


def test_unknown_flags(table, labels):
    dataset = read_training(table("label:a\tlabel:b", "1\tnan", "\t0", "?\t1"))
    assert labels(dataset) == [["label:a", "?label:b"], ["?label:a"], ["?label:a", "label:b"]]


def test_a_row_without_a_class_is_kept(table, labels):
    with pytest.warns(DataWarning, match="2 of the rows have no label.* line 3"):
        dataset = read_training(table("label", "a", "", "b", "NA"))
    assert labels(dataset) == [["a"], ["?a", "?b"], ["b"], ["?a", "?b"]]
    assert dataset.schema.single_label


def test_a_label_seen_only_in_the_test_file(table, labels):
    schema = read_training(table("label", "0", "2", "7")).schema
    with pytest.warns(DataWarning, match="no label '5'"):
        assert labels(read_matching(table("label", "7", "5", "2.0"), schema, labelled=True)) == [
            ["7"],
            ["new"],
            ["2"],
        ]
    with pytest.raises(InputError, match="none of its labels"):
        read_matching(table("label", "cat", "dog"), schema, labelled=True)


def test_two_classes_in_another_spelling(table, labels):
    schema = read_training(table("label", "yes", "no")).schema
    assert labels(read_matching(table("label", "0", "TRUE"), schema, labelled=True)) == [["no"], ["yes"]]


def test_columns_of_classes_give_a_label_a_value(table, labels):
    dataset = read_training(table("pose\troom\tlit", "sit\thall\t1", "run\tlab\t0"), labels="pose,room,lit")
    assert labels(dataset) == [["pose=sit", "room=hall", "lit"], ["pose=run", "room=lab"]]
    test = read_matching(table("lit\troom\tpose", "1\t\tRUN"), dataset.schema, labelled=True)
    assert labels(test) == [["pose=run", "?room=hall", "?room=lab", "lit"]]


def test_flags_can_be_checked_against_a_list(table, labels):
    schema = read_training(table("cat\tdog", "1\t0", "1\t1"), labels="cat,dog").schema
    assert labels(read_matching(table("labels", "dog", "dog;cat"), schema, labelled=True)) == [
        ["dog"],
        ["cat", "dog"],
    ]


def test_labels_that_were_not_chosen_are_no_features(table):
    dataset = read_training(
        table("label:a\tlabel:b\tlabel:c", "1\t0\t1", "0\t1\t1"), ignore="label:c", labels="label:a"
    )
    assert dataset.left_out == {"label:b": "a label that was not chosen", "label:c": "ignored"}
    assert (dataset.schema.labels, dataset.schema.n_features) == (("label:a",), 1)


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("activity", ["sit"], "pass --labels.*'x', 'activity'"),
        ("class\ttarget", ["1\t2"], "any of 'class', 'target' could be the labels"),
        ("label_id\tlabel_name", ["3\tcat", "4\tdog"], "any of 'label_id', 'label_name'"),
        ("target", ["1", "2.5"], "line 3: '2.5' in column 'target' is not a class"),
        ("label", [*"121212121212", "l"], "line 14: 'l' in column 'label' is not a whole number"),
        ("label:a\tlabel:b", ["0\t0"], "no row has a label"),
    ],
)
def test_unusable_labels(header, cells, message, table):
    with pytest.raises(InputError, match=message):
        read_training(table(header, *cells))
