"""Files that other tools wrote, against the libraries that read them."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from scipy.io.arff import loadarff
from sklearn.datasets import load_svmlight_file

from hdedge.data import read_matching, read_training
from hdedge.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::hdedge.data.DataWarning")

SAMPLES = {  # --labels, and then rows, features and labels
    "liac-arff/issue69.arff": ("y", 4, 3, 2),
    "meka/FilterTest.arff": ("NominalAtt1", 21, 4, 3),
    "meka/Yeast.arff.bz2": (None, 2417, 103, 14),
    "meka/solar_flare.arff": (None, 323, 10, 15),
    "meka/thyroid-L7.arff.gz": (None, 9172, 29, 25),
    "mulan/flags-test.arff": (None, 65, 19, 7),
    "mulan/flags-train.arff": (None, 129, 19, 7),
    "mulan/hierarchical-train.arff.gz": (None, 800, 82, 364),
    "mulan/sparseDataSet-test.arff": (None, 61, 499, 6),
    "mulan/sparseDataSet-train.arff": (None, 154, 499, 6),
    "scipy/missing.arff": ("yap", 3, 1, 2),
    "scipy/quoted_nominal.arff": ("smoker", 6, 1, 2),
    "scipy/quoted_nominal_spaces.arff": ("smoker", 6, 1, 2),
    "scipy/test5.arff": (None, 3, 4, 4),
    "sklearn/svmlight_classification.txt": (None, 6, 21, 4),
    "sklearn/svmlight_invalid_order.txt": (None, 1, 15, 1),
    "sklearn/svmlight_multilabel.txt": (None, 4, 20, 3),
}
UNUSABLE = {
    "scipy/nodata.arff": (None, "no rows"),
    "scipy/test2.arff": (None, "line 15: the header has 10 attributes, and this row has 5"),
    "scipy/test7.arff": ("attr_year", "no feature to learn from; 'attr_month' is a timestamp"),
    "sklearn/svmlight_invalid.txt": (None, "line 1: the label 'python'"),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_sample(name, data, rows, labels):
    option, *sizes = SAMPLES[name]
    training = read_training(data / "formats" / name, labels=option)
    assert [len(training), training.schema.n_features, len(training.schema.labels)] == sizes
    again = read_matching(data / "formats" / name, training.schema, labelled=True)
    assert (rows(again), labels(again)) == (rows(training), labels(training))


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_sample(name, data):
    option, message = UNUSABLE[name]
    with pytest.raises(InputError, match=message):
        read_training(data / "formats" / name, labels=option)


@pytest.mark.parametrize("name", ["formats/meka/thyroid-L7.arff.gz", "genbase/genbase-test.arff.gz"])
def test_arff_agrees_with_scipy(name, data):
    records, _ = loadarff(io.StringIO(gzip.decompress((data / name).read_bytes()).decode()))
    dataset = read_training(data / name)
    assert set(dataset.left_out) == {"protein"} & set(records.dtype.names)
    for column, values in zip(dataset.schema.columns, dataset.features.T, strict=True):
        expected = records[column.name]
        if column.categories:
            codes = {word.encode(): code for code, word in enumerate(column.categories)}
            expected = [codes.get(word, np.nan) for word in expected]
        assert np.array_equal(values, np.float32(expected), equal_nan=True)
    for label, present in zip(dataset.schema.labels, dataset.labels.toarray().T, strict=True):
        column, _, value = label.partition("=")
        assert np.array_equal(present, records[column] == (value or "1").encode())


def test_extreme_classification_text_agrees_with_scikit_learn(data):
    path = data / "mediamill-sample/mediamill-sample_test.txt.gz"
    body = io.BytesIO(gzip.decompress(path.read_bytes()).partition(b"\n")[2])
    features, lists = load_svmlight_file(body, n_features=120, multilabel=True, zero_based=True)
    dataset = read_training(path)
    assert np.array_equal(dataset.features.toarray(), features.toarray().astype(np.float32))
    assert [tuple(np.flatnonzero(row)) for row in dataset.labels.toarray()] == lists


def test_csv_agrees_with_pandas(data):
    path = data / "extrasensory/test.csv.gz"
    dataset, frame = read_training(path), pd.read_csv(path)
    assert dataset.left_out == {"user": "an identifier", "timestamp": "a timestamp"}
    flags = frame.filter(like="label:")
    assert np.array_equal(dataset.features, np.float32(frame.iloc[:, 2 : -flags.shape[1]]), equal_nan=True)
    assert np.array_equal(dataset.labels.toarray(), flags == 1)
    assert np.array_equal(dataset.unknown.toarray(), flags.isna())
