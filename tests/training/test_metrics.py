from dataclasses import replace

import numpy as np
import pytest
from random_models import random_model, random_rows
from scipy.sparse import csr_array
from sklearn import metrics as theirs

from hdedge import metrics
from hdedge.data.dataset import Dataset


def judged(scores, truth, unknown=None, **schema):
    """The metrics of these scores, with every threshold at 0."""
    model = random_model(labels=scores.shape[1])
    decision = replace(model.stages[-1], threshold=np.zeros(scores.shape[1], np.int32))
    model = replace(model, schema=replace(model.schema, **schema), stages=(*model.stages[:-1], decision))
    dataset = Dataset(model.schema, scores.astype(np.int32), csr_array(truth), unknown)
    return metrics.evaluate(model, dataset, scores=lambda rows: rows)


@pytest.mark.parametrize("seed", range(3))
def test_metrics_match_scikit_learn_across_batches(seed, monkeypatch):
    monkeypatch.setattr(metrics, "_CELLS_AT_ONCE", 500)
    rng = np.random.default_rng(seed)
    truth = rng.random((90, 7)) < 0.3
    scores = rng.integers(-(10**6), 10**6, truth.shape) + (truth - 0.5) * 10**6
    answers = scores >= 0
    balanced = [theirs.balanced_accuracy_score(*pair) for pair in zip(truth.T, answers.T, strict=True)]
    expected = {
        "rows": 90,
        "micro_f1": theirs.f1_score(truth, answers, average="micro"),
        "macro_f1": theirs.f1_score(truth, answers, average="macro"),
        "hamming_accuracy": 1 - theirs.hamming_loss(truth, answers),
        "subset_accuracy": theirs.accuracy_score(truth, answers),
        "balanced_accuracy": np.mean(balanced),
        "p_at_3": np.take_along_axis(truth, np.argsort(-scores)[:, :3], axis=1).mean(),
        **{f"ndcg_at_{k}": theirs.ndcg_score(truth, scores, k=k) for k in (1, 3, 5)},
    }
    found = judged(scores, truth)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_an_unknown_cell_counts_nowhere():
    unknown = csr_array([[True, False, False], [False, False, True]])
    truth = np.array([[False, True, False], [True, False, False]])
    found = judged(np.array([[9, 5, -1], [3, -2, 7]]), truth, unknown)
    assert all(found[name] == 1 for name in (*metrics.DECISION_METRICS, "p_at_1", "ndcg_at_5"))


def test_a_label_that_the_model_never_saw_is_missed():
    found = judged(np.array([[5, -1]]), np.array([[True, False, True]]))
    assert (found["micro_f1"], found["subset_accuracy"], found["p_at_5"]) == pytest.approx((2 / 3, 0, 0.2))


def test_propensity_scores_reward_the_rare_label():
    truth, counts = np.array([[True, True]]), {"label_counts": (900, 2), "training_rows": 1000}
    common, rare = (1 + (np.log(1000) - 1) * 2.5**0.55 * (count + 1.5) ** -0.55 for count in (900, 2))
    assert judged(np.array([[2, 1]]), truth, **counts)["psp_at_1"] == pytest.approx(common / rare)
    assert judged(np.array([[1, 2]]), truth, **counts)["psp_at_1"] == pytest.approx(1)


def test_rows_without_labels_keep_every_metric_finite():
    assert np.isfinite(list(judged(np.array([[-1, -1]]), np.zeros((1, 2), bool)).values())).all()


@pytest.mark.parametrize("ending", ["thresholds", "sets"])
def test_best_labels_break_ties_as_a_device_does(ending):
    model = random_model(ending=ending, labels=9)
    scores, decision = np.sign(model.scores(random_rows(model))), model.stages[-1]
    assert (metrics.best_labels(decision.label_scores(scores)) == decision.top_k(scores, 5)[0]).all()
