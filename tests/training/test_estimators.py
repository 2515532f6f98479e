import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from hdedge import OneVsAllHD, PowerSetHD, TinyXMLHD, load


@pytest.mark.parametrize("estimator", [OneVsAllHD, PowerSetHD, TinyXMLHD])
def test_an_estimator_survives_clone_pickle_and_save(estimator, toy, tmp_path):
    X, Y = toy()
    settings = {name: object() for name in inspect.signature(estimator).parameters}
    assert estimator(**settings).get_params() == settings
    fitted = clone(estimator(dim=24, epochs=10)).fit(X, Y)
    fitted.model_.save(tmp_path / "m.hdm")
    assert fitted.model_.integer.dim == 24
    assert (pickle.loads(pickle.dumps(fitted)).predict(X) == fitted.predict(X)).all()
    assert (load(tmp_path / "m.hdm").predict(X) == fitted.predict(X)).all()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)


def test_a_grid_search_over_a_pipeline_finds_the_better_dimension(topics):
    pipeline = make_pipeline(TfidfVectorizer(), OneVsAllHD(epochs=150))
    search = GridSearchCV(pipeline, {"onevsallhd__dim": np.array([1, 64])}, scoring="f1_micro", cv=2).fit(
        *topics()
    )
    assert search.best_params_ == {"onevsallhd__dim": 64}
    assert search.best_score_ > 0.8


def test_decision_function_is_positive_where_a_label_is_predicted(toy):
    X, Y = toy()
    for y in (Y, np.where(Y[:, 0], "yes", "no")):
        fitted = OneVsAllHD(dim=16, epochs=20).fit(X, y)
        present = fitted.predict(X) == (1 if y is Y else "yes")
        assert ((fitted.decision_function(X) > 0) == present).all()


def test_a_frames_columns_are_matched_by_name(toy):
    X, Y = toy()
    frame = pd.DataFrame(X, columns=list("abcdef"))
    fitted = OneVsAllHD(dim=16, epochs=20).fit(frame, pd.DataFrame(Y, columns=["x", "y", "z"]))
    assert fitted.model_.labels == ("x", "y", "z")
    assert (fitted.predict(frame[list("fedcba")]) == fitted.predict(X)).all()
