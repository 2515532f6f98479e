"""Objects in memory, and NumPy's files."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hdedge.data import DataWarning, from_memory, match_features, read_matching, read_training
from hdedge.errors import InputError

X = np.array([[1, 0], [0, 2.5], [3, 4]])
Y = np.array([[1, 0], [0, 0], [1, 1]])
FRAME = pd.DataFrame(
    {
        "size": pd.array([1, None, 3], "Int64"),
        "colour": ["red", "blue", None],
        "grade": pd.Categorical([3, 1, 3], [3, 1]),
        "open": [True, False, True],
        "wait": pd.to_timedelta([1, 2, 30], "s"),
    }
)


@pytest.mark.parametrize(
    "features",
    [
        X,
        X.tolist(),
        np.asfortranarray(X),
        X.astype(object),
        pd.DataFrame(X),
        sparse.coo_matrix(X),
        sparse.csc_array(X),
    ],
    ids=lambda features: type(features).__name__,
)
def test_features(features, rows):
    dataset = from_memory(features, Y)
    assert rows(dataset) == rows(match_features(features, dataset.schema)) == X.tolist()
    assert sparse.issparse(dataset.features) == sparse.issparse(features)


def test_a_float32_array_is_not_copied():
    ready = X.astype(np.float32)
    assert match_features(ready, from_memory(X, Y).schema) is ready


def test_sparse_input_is_made_canonical_in_a_copy():
    matrix = sparse.csr_array((np.float32([1, 0, 2]), [1, 0, 1], [0, 3]), shape=(1, 2))
    features = from_memory(matrix, ["a"]).features
    assert (features.indices.tolist(), features.data.tolist(), matrix.nnz) == ([1], [3], 3)


def test_a_sparse_frame_stays_sparse(rows):
    frame = pd.DataFrame(X, columns=["a", "b"]).astype(pd.SparseDtype(float, 0))
    dataset = from_memory(frame, Y)
    assert sparse.issparse(dataset.features)
    assert rows(match_features(frame[["b", "a"]], dataset.schema)) == X.tolist()


def test_a_frame_is_matched_by_name(rows):
    frame = FRAME.assign(id=[4, 9, 2], seen=pd.date_range("2024-01-01", periods=3))
    with pytest.warns(DataWarning, match="left out '(id|seen)'"):
        dataset = from_memory(frame, Y)
    expected = [[1, 1, 0, 1, 1], [None, 0, 1, 0, 2], [3, None, 0, 1, 30]]
    assert rows(dataset) == expected
    assert rows(match_features(FRAME.iloc[:, ::-1].rename(columns=str.upper), dataset.schema)) == expected
    with pytest.raises(InputError, match="no column 'open'"):
        match_features(FRAME.drop(columns="open"), dataset.schema)


def test_numbered_columns_in_another_order(rows):
    assert rows(match_features(pd.DataFrame(X)[[1, 0]], from_memory(X, Y).schema)) == X.tolist()


@pytest.mark.parametrize("container", [list, tuple, pd.Series, lambda texts: np.array(texts, object)])
def test_texts_keep_their_bytes(container):
    dataset = from_memory(container(["\xe9 ", b"\xff\0", None]), Y)
    assert dataset.features == [b"\xc3\xa9 ", b"\xff\0", b""]
    assert match_features(np.array(["a"]), dataset.schema) == [b"a"]
    assert match_features([], dataset.schema) == []


@pytest.mark.parametrize(
    ("y", "expected", "single"),
    [
        ([7, 0, 10], [["7"], ["0"], ["10"]], True),
        (np.array([[7.0], [np.nan], [2.0]]), [["7"], ["?2", "?7"], ["2"]], True),
        (pd.Series(["Walk", "walk", "a,b"]), [["Walk"], ["walk"], ["a,b"]], True),
        (Y.tolist(), [["0"], [], ["0", "1"]], False),
        (2 * Y - 1, [["0"], [], ["0", "1"]], False),
        (sparse.csr_matrix(Y), [["0"], [], ["0", "1"]], False),
        (np.eye(3, dtype=bool), [["0"], ["1"], ["2"]], False),
        ([[1, None], [0, 0], [1, 1]], [["0", "?1"], [], ["0", "1"]], False),
        (pd.DataFrame({"a": [1, np.nan, 1], "b": True}), [["a", "b"], ["?a", "b"], ["a", "b"]], False),
        ([["cat"], [], {"dog", "cat"}], [["cat"], [], ["cat", "dog"]], False),
    ],
)
def test_labels(y, expected, single, labels):
    dataset = from_memory(X, y)
    assert (labels(dataset), dataset.schema.single_label) == (expected, single)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (pd.Series(["sit", "run", "sit"], name="pose"), ["run"]),
        (pd.DataFrame({"pose": ["sit", "run", "sit"], "label:b": [1, 0, 1]}), ["pose=run", "label:b"]),
        (Y, ["1"]),
    ],
)
def test_a_file_can_test_what_was_trained_in_memory(y, expected, save, labels):
    schema = from_memory(pd.DataFrame(X, columns=["p", "q"]), y).schema
    path = save("a.csv", "p,q,pose,label:a,label:b\n1,2,run,0,1\n")
    assert labels(read_matching(path, schema, labelled=True)) == [expected]


def test_groups():
    assert from_memory(X, Y, groups=["b", "a", "b"]).groups.tolist() == [[1], [0], [1]]


@pytest.mark.parametrize(
    ("features", "y", "message"),
    [
        (X, Y[:2], "2 rows of labels and 3 of features"),
        (X, [0.5, 1, 2], "continuous"),
        (X, 2 * Y, "row 0: label 0 is 2"),
        (X, None, "y is None"),
        (X[0], Y, "Reshape your data"),
        (X + 1j, Y, "real numbers"),
        (X[:0], Y[:0], "no rows"),
        ([[1, 2], [3]], Y, "differ in length"),
        ("one text", Y, "a list of texts"),
        (pd.DataFrame({"a": [1.5, "oops", 2]}), Y, "row 1: 'oops' in column 'a'"),
        (np.zeros((3, 2**17 + 1), np.int8), Y, "table features are past the limit"),
    ],
)
def test_unusable_objects(features, y, message):
    with pytest.raises(InputError, match=message):
        from_memory(features, y)


def test_the_wrong_kind_of_rows():
    with pytest.raises(InputError, match="it has 1 features, and the model takes 2"):
        match_features(X[:, :1].astype(np.float32), from_memory(X, Y).schema)
    with pytest.raises(InputError, match="it holds texts"):
        match_features(["a"], from_memory(X, Y).schema)
    with pytest.raises(InputError, match="the model takes text"):
        match_features(X[:, :1], from_memory(list("abc"), Y).schema)


def test_an_archive(tmp_path, rows, labels):
    path = tmp_path / "a.npz"
    np.savez(path, X=X.reshape(3, 2, 1), y=[2, 0, 2], label_names=["c", "b", "a"], room=[5, 5, 9])
    dataset = read_training(path, group="room")
    assert (rows(dataset), labels(dataset)) == (X.tolist(), [["a"], ["c"], ["a"]])
    assert dataset.groups.tolist() == [[0], [0], [1]]
    np.savez(path, X=X[:1], y=[1], room=[9])
    assert labels(read_matching(path, dataset.schema, labelled=True)) == [["b"]]
    by_room = read_training(path, labels="room")
    assert labels(by_room) == labels(read_matching(path, by_room.schema, labelled=True)) == [["9"]]


def test_features_alone(tmp_path, save, rows):
    schema = from_memory(X, Y).schema
    np.save(tmp_path / "a.npy", X)
    sparse.save_npz(tmp_path / "a.npz", sparse.csc_array(X))
    save("a.csv", "id,p,q,label\n1,1,0,a\n2,0,2.5,b\n3,3,4,c\n")
    for name in ("a.npy", "a.npz", "a.csv"):
        assert rows(read_matching(tmp_path / name, schema, labelled=False)) == X.tolist()
    with pytest.raises(InputError, match="it has no labels"):
        read_training(tmp_path / "a.npy")


def test_a_sparse_archive_is_checked(tmp_path):
    np.savez(tmp_path / "a.npz", data=[1.0], indices=[9], indptr=[0, 1], shape=[1, 2], y=[1])
    with pytest.raises(InputError, match="not valid CSR"):
        read_training(tmp_path / "a.npz")


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", X=X.astype(object), y=Y)
    with pytest.raises(InputError, match="pickled objects"):
        read_training(tmp_path / "a.npz")
