"""Data that makes similar tools crash or give one constant answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from hdedge import InputError, OneVsAllHD, PowerSetHD, TinyXMLHD
from hdedge.data import from_memory
from hdedge.training import Options
from hdedge.training.inputs import fit_inputs


def with_outlier(X):
    X[5, :] = 1e30
    return X


DISTORTIONS = {
    "within 0 and 1": lambda X: (X + 5) / 10,
    "constant columns": lambda X: np.column_stack([X, np.zeros(len(X)), np.full(len(X), 7e5)]),
    "one huge outlier": with_outlier,
    "scales from 1e-8 to 1e8": lambda X: X * [1e-8, 1e8, 1e-3, 1e4, 1, 1],
    "a large offset with a small spread": lambda X: np.add(X, [1e5, -1e5, 3e4, 1e5, 0, 0]),
    "missing and infinite values": lambda X: np.where(X > 2.5, np.inf, np.where(X < -2.7, np.nan, X)),
    "a sparse matrix": csr_array,
}


@pytest.mark.parametrize("distort", DISTORTIONS.values(), ids=DISTORTIONS)
def test_the_form_of_the_features_costs_no_accuracy(distort, toy, fit):
    X, Y = toy()
    assert fit(distort(X), Y, method="ova", dim=32, epochs=300)[1]["micro_f1"] > 0.8


@pytest.mark.parametrize("recipe", ["learned", "paper"])
@pytest.mark.parametrize("estimator", [OneVsAllHD, PowerSetHD])
def test_three_rows_are_learnt_by_heart(estimator, recipe):
    X, Y = [[0, 1.0], [1, 0.0], [2, 2.0]], [[1, 0], [0, 1], [1, 1]]
    assert estimator(recipe=recipe, dim=64).fit(X, Y).predict(X).tolist() == Y


@pytest.mark.parametrize("optimize", ["micro_f1", "p_at_1"])
def test_one_feature_and_one_label(optimize, toy, fit):
    X, Y = toy()
    assert fit(X[:, :1], Y[:, :1], optimize=optimize, dim=16)[1]["micro_f1"] > 0.93


def test_classes_come_back_as_their_own_values(toy):
    X, _ = toy()
    y = np.array([0, 2, 7])[X[:, :3].argmax(axis=1)]
    classifier = OneVsAllHD(dim=32, epochs=100).fit(X, y)
    assert classifier.classes_.tolist() == [0, 2, 7]
    assert (classifier.predict(X) == y).mean() > 0.9


@pytest.mark.parametrize("estimator", [OneVsAllHD, PowerSetHD, TinyXMLHD])
def test_rows_without_labels_or_features_get_an_empty_answer(estimator):
    X = csr_array(np.eye(100, dtype=np.float32)[np.arange(120) % 4] * (np.arange(120) % 4 > 0)[:, None])
    Y = X[:, 1:4].toarray() > 0
    assert (estimator(dim=32, epochs=200).fit(X, Y).predict(X) == Y).all()


def test_features_that_never_vary_give_the_commonest_answer():
    Y = np.column_stack([np.arange(50) > 3, np.arange(50) < 3])
    assert OneVsAllHD(dim=8, epochs=50).fit(np.ones((50, 3)), Y).predict([[1, 1, 1]]).tolist() == [[1, 0]]


def test_data_with_no_label_at_all_is_refused():
    with pytest.raises(InputError, match="label"):
        OneVsAllHD().fit(np.eye(4), np.zeros((4, 2)))


def test_categories_and_missingness_are_learnt(fit):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"colour": rng.choice(["red", "green", "blue"], 200), "size": rng.random(200)})
    frame.loc[rng.random(200) < 0.3, "size"] = np.nan
    Y = np.column_stack([frame.colour == "green", frame["size"].isna()])
    assert fit(frame, Y, method="ova", dim=16)[1]["subset_accuracy"] == 1


@pytest.mark.parametrize("method", ["ova", "powerset"])
def test_unknown_cells_are_not_taken_for_absent_labels(method, toy):
    X, Y = toy()
    hidden = Y & (np.random.default_rng(1).random(Y.shape) < 0.5) | ~Y & (X[:, 4:5] > 0)
    estimator = {"ova": OneVsAllHD, "powerset": PowerSetHD}[method](dim=32, epochs=150)
    answers = estimator.fit(X, np.where(hidden, np.nan, Y)).predict(X)
    assert answers[hidden & Y].mean() > 0.7  # taking them for absent gives about 0.2


@pytest.mark.parametrize("stem", ["errorcode", "ошибка"])
def test_words_that_differ_only_late_stay_apart(stem, topics, fit):
    texts, Y = topics()
    assert fit([text.replace("t", stem) for text in texts], Y, method="ova", dim=32)[1]["p_at_1"] > 0.85


def test_a_subset_of_the_inputs_gives_the_same_columns(toy, topics):
    for X, Y in (toy(), topics()):
        dataset, kept = from_memory(X, Y), np.array([1, 4, 5])
        inputs, rows = fit_inputs(dataset, Options()), dataset.features
        for stage in inputs.stages(kept):
            rows = stage.apply(rows)
        assert abs(rows - inputs.rows[:, kept]).max() == 0
