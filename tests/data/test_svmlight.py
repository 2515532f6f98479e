import numpy as np
import pytest

from hdedge.data import DataWarning, from_memory, read_matching, read_training
from hdedge.errors import InputError
from hdedge.model.schema import Schema

EXTREME = "4 5 3\n0,2 0:1 4:2.5\n 1:3\n1\n\n"


@pytest.mark.parametrize("base", [0, 1])
def test_the_index_base_and_width_are_fixed_in_training(base, save, rows):
    schema = read_training(save("train.svm", f"1 {base}:1\n-1 {base + 3}:2\n")).schema
    assert (schema.n_features, schema.index_base, schema.labels) == (4, base, ("-1", "1"))
    test = save("test.svm", f"+1 {base + 1}:7 {base + 2}:8\n")
    assert rows(read_matching(test, schema, labelled=True)) == [[0, 7, 8, 0]]
    with pytest.warns(DataWarning, match="training never saw"):
        assert rows(read_matching(save("test.svm", f"{base}:5 9:1\n"), schema, labelled=False)) == [
            [5, 0, 0, 0]
        ]


def test_the_base_is_not_guessed_for_a_model_from_an_array(save, rows):
    schema = from_memory(np.eye(3), [0, 1, 2]).schema
    assert rows(read_matching(save("a.svm", "0 0:7\n"), schema, labelled=True)) == [[7, 0, 0]]
    assert rows(read_matching(save("a.svm", "0 3:7\n"), schema, labelled=True)) == [[0, 0, 7]]
    with pytest.raises(InputError, match="from 0 or from 1"):
        read_matching(save("a.svm", "0 1:7\n"), schema, labelled=True)


def test_a_model_cannot_hold_another_base():
    with pytest.raises(InputError, match="index base"):
        Schema(("a",), 1, index_base=2**70)


def test_spaces_comments_and_unsorted_indices(save, rows, labels):
    dataset = read_training(save("a.txt", "# made by hand\n1, 2.0 qid:4 3:1e1\t1:-.5 # why\r\n 2:0\n2\n"))
    assert (rows(dataset), labels(dataset)) == ([[-0.5, 0, 10], [0] * 3, [0] * 3], [["1", "2"], [], ["2"]])
    assert dataset.features.has_canonical_format
    assert dataset.features.nnz == 2


def test_rows_without_labels_or_features_are_kept(save, rows, labels):
    dataset = read_training(save("a.txt", EXTREME))
    assert rows(dataset) == [[1, 0, 0, 0, 2.5], [0, 3, 0, 0, 0], [0] * 5, [0] * 5]
    assert labels(dataset) == [["0", "2"], [], ["1"], []]


def test_names_beside_the_file(save, labels):
    save("labels.txt", "zebra\nant\n7\n")
    save("features.txt", "a\nb\nc\nd\ne\n")
    schema = read_training(save("train.txt", EXTREME)).schema
    assert [column.name for column in schema.columns] == list("abcde")
    for moved in (EXTREME, EXTREME.partition("\n")[2]):
        test = read_matching(save("elsewhere/test.txt", moved), schema, labelled=True)
        assert labels(test)[:3] == [["zebra", "7"], [], ["ant"]]


def test_names_of_another_data_set(save):
    save("labels.txt", "only\ntwo\n")
    with pytest.warns(DataWarning, match="labels.txt is not used"):
        assert read_training(save("a.txt", EXTREME)).schema.labels == ("0", "1", "2")


def test_half_a_million_features_and_labels_stay_sparse(save):
    dataset = read_training(save("a.txt", "2 500000 500000\n499999 499999:1\n0,1 7:1\n"))
    assert dataset.features.shape == dataset.labels.shape == (2, 500_000)
    assert (dataset.features.indices.tolist(), dataset.labels.indices.tolist()) == (
        [499_999, 7],
        [499_999, 0, 1],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 1:1\ncat 2:1\n", "line 2: the label 'cat'"),
        ("0.5 1:1\n", "line 1: the label '0.5' is not a whole number"),
        ("1 1:1\n1 2:1,5\n", "line 2: '2:1,5' is not index:value"),
        ("1 1:1\n1 2:1 3:\n", "line 2: '3:' is not index:value"),
        ("1 1:1\n1 2:1 2:3\n", "line 2: a feature's index is there twice"),
        ("9 5 3\n0 0:1\n", "line 1: the header states 9 rows, and there are 1"),
        ("1 5 3\n0 5:1\n", "line 2: a feature's index is past the 5"),
        ("1 5 3\n3 0:1\n", "line 2: a label is not among the header's 3"),
        ("1 5 99999999999\n0 0:1\n", "labels are past the limit"),
        ("1 99999999999 3\n0 0:1\n", "sparse features are past the limit"),
        ("1 99999999999:1\n", "sparse features are past the limit"),
    ],
)
def test_a_fault_is_named(content, message, save):
    with pytest.raises(InputError, match=message):
        read_training(save("a.svm", content))
