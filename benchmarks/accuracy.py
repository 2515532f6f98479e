"""Accuracy on tables, beside scikit-learn and the paper's Table 2. Standard splits, the mean over seeds.

python benchmarks/accuracy.py 'scene*'
"""

import time
import timeit
import warnings
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from training_common import Figures, over_seeds, percentages, run_parts, splits, trained

from hdedge import OneVsAllHD, PowerSetHD
from hdedge.data import Dataset
from hdedge.metrics import count_decisions

METRICS = ("micro_f1", "subset_accuracy", "hamming_accuracy", "balanced_accuracy")
SMALL = ("scene", "yeast", "genbase")

RUNS = [
    *((name, flags) for name in SMALL for flags in ("", "--method ova --dim 64", "--method powerset")),
    ("extrasensory", "--optimize balanced_accuracy"),
    *((name, f"--recipe paper --method {method}") for name in SMALL for method in ("ova", "powerset")),
    *((name, "--recipe paper --method tinyxml --channels 8") for name in SMALL),  # as in Table 2
]

PEERS = {
    "logistic": LogisticRegression(C=0.05, max_iter=1000),
    "svm": SVC(C=3),
    "mlp": MLPClassifier((64,), alpha=1.0, max_iter=500),
    "forest": RandomForestClassifier(),
    "balanced logistic": LogisticRegression(C=0.002, max_iter=1000, class_weight="balanced"),
}
TAKE_ALL_LABELS = ("mlp", "forest")


def ours(name: str, flags: str, seeds: range) -> Figures:
    return over_seeds([trained(name, flags, seed) for seed in seeds], METRICS)


def peer_answers(peer: str, train: Dataset, test: Dataset, seed: int) -> np.ndarray:
    scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(train.features)
    X, rows, Y = scaler.transform(train.features), scaler.transform(test.features), train.labels.toarray()
    classifier = clone(PEERS[peer]).set_params(random_state=seed)
    if peer in TAKE_ALL_LABELS:
        return classifier.fit(X, Y).predict(rows).astype(bool)
    known = np.ones_like(Y) if train.unknown is None else ~train.unknown.toarray()
    answers = np.zeros((len(rows), Y.shape[1]), bool)
    for label, (y, usable) in enumerate(zip(Y.T, known.T, strict=True)):
        varies = 0 < y.sum() < usable.sum()
        answers[:, label] = classifier.fit(X[usable], y[usable]).predict(rows) if varies else y.any()
    return answers


def theirs(name: str, peer: str, seeds: range) -> Figures:
    train, test = splits(name)
    runs = []
    for seed in seeds if peer in TAKE_ALL_LABELS else [0]:  # the others draw no random numbers
        start = time.perf_counter()
        counts = count_decisions(peer_answers(peer, train, test, seed), test.labels, test.unknown)
        runs.append(percentages(counts.metrics()) | {"seconds": time.perf_counter() - start})
    return over_seeds(runs, METRICS)


def fit_seconds(seeds: range) -> Figures:
    """`fit` alone on scene: the least of a few, since the first pays for imports."""
    train, _ = splits("scene")
    classifiers = {
        "paper ova": OneVsAllHD(recipe="paper", device="cpu"),
        "paper powerset": PowerSetHD(recipe="paper", device="cpu"),
        "mlp": make_pipeline(StandardScaler(), clone(PEERS["mlp"]).set_params(random_state=0)),
    }
    X, Y = train.features, train.labels.toarray()
    return {
        name: min(timeit.repeat(partial(one.fit, X, Y), number=1, repeat=5))
        for name, one in classifiers.items()
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    parts = {f"{name} hdedge {flags}".strip(): partial(ours, name, flags) for name, flags in RUNS}
    parts |= {
        f"{name} peer {peer}": partial(theirs, name, peer) for name in SMALL for peer in list(PEERS)[:4]
    }
    parts["extrasensory peer balanced logistic"] = partial(theirs, "extrasensory", "balanced logistic")
    run_parts("accuracy", __doc__, parts | {"fit seconds": fit_seconds})
