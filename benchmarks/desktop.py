"""Prediction from Python, beside the peers, in microseconds a row. performance.py runs it."""

import os
import runpy
import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import many_labels
import numpy as np
from accuracy import PEERS
from scipy.sparse import vstack
from sklearn.base import clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from speed_common import description, trained_model
from training_common import Figures, splits

from hdedge.api import Model
from hdedge.backends.c.compiler import host_cc
from hdedge.backends.c.host_library import host_library
from hdedge.backends.c.native import kernel_name

ROUNDS = 7

Contestants = dict[str, Callable[[], object]]


def microseconds(contestants: Contestants, rows: int, clock=time.process_time) -> dict[str, float]:
    """Each one's best round. They take turns, so that a busy moment hits them all."""
    best = dict.fromkeys(contestants, np.inf)
    for _ in range(ROUNDS):
        for name, run in contestants.items():
            start = clock()
            run()
            best[name] = min(best[name], 1e6 * (clock() - start) / rows)
    return best


@contextmanager
def built_for(processor: str) -> Iterator[None]:
    with patch.dict(os.environ, HDEDGE_CC=shlex.join([*host_cc(), f"-march={processor}"])):
        host_library.cache_clear()
        yield
    host_library.cache_clear()


def ours(model: Model, features: object, run: Callable[[Model], object]) -> Contestants:
    """With this processor's kernels and, if those are wider than AVX2, with AVX2 too."""
    model.predict(features[:1])  # binds the library
    contestants = {"hdedge": partial(run, model)}
    if kernel_name() == "avx512":
        with built_for("haswell"):
            narrow = Model(model.integer)
            narrow.predict(features[:1])
        contestants["hdedge avx2"] = partial(run, narrow)
    return contestants


def top_five(name: str, models: Path) -> Figures:
    """The peers' rows are weighted, and their texts split into words, before the clock starts."""
    model, test = trained_model(name, models)
    peers = [many_labels.napkinxc, many_labels.omikuji, *[many_labels.fasttext] * (name in many_labels.TEXTS)]
    contestants = ours(model, test.features, lambda one: one.top_k(test.features, 5))
    with TemporaryDirectory() as scratch:
        for peer in peers:
            (folder := Path(scratch, peer.__name__)).mkdir()
            contestants[peer.__name__] = peer(*splits(name), folder)
        return description(model, test) | microseconds(contestants, len(test))


def scene(batch: bool, models: Path) -> Figures:
    """scikit-learn's rows are scaled before the clock starts."""
    (model, test), train = trained_model("scene", models), splits("scene")[0]
    scaler = StandardScaler().fit(train.features)

    def predict(classifier: object, rows: np.ndarray) -> object:
        return classifier.predict(rows) if batch else [classifier.predict(row) for row in rows[:, None]]

    contestants = ours(model, test.features, lambda one: predict(one, test.features))
    mlp, linear = clone(PEERS["mlp"]).set_params(random_state=0), PEERS["logistic"]
    for name, peer in (("mlp", mlp), ("logistic", OneVsRestClassifier(linear))):
        peer.fit(scaler.transform(train.features), train.labels.toarray())
        contestants[name] = partial(predict, peer, scaler.transform(test.features))
    return microseconds(contestants, len(test))


def paper_convhd(models: Path) -> Figures:
    model, test = trained_model("paper convhd", models)
    rows = test.features[:4]
    with TemporaryDirectory() as scratch:
        model.export(scratch, "model", ["onnx"])
        runner = runpy.run_path(f"{scratch}/runner.py")["Classifier"](threads=1)
    graph = partial(runner.session.run, ["scores"], next(runner.batches(rows)))
    assert (graph()[0] == model.scores(rows)).all()
    return microseconds(ours(model, rows, lambda one: one.predict(rows)) | {"onnxruntime": graph}, len(rows))


def paper_centroids(models: Path) -> Figures:
    """torchhd gets the batch size that suits it best."""
    import torch
    import torchhd

    (model, test), train = trained_model("paper centroids", models), splits("scene")[0]
    scaler, dim = StandardScaler().fit(train.features), model.integer.dim
    X, rows = (torch.tensor(scaler.transform(part.features)) for part in (train, test))
    sets, classes = np.unique(train.labels.toarray(), axis=0, return_inverse=True)
    encoder, centroids = (
        torchhd.embeddings.Projection(X.shape[1], dim),
        torchhd.models.Centroid(dim, len(sets)),
    )

    @torch.inference_mode()
    def predict(size: int) -> object:
        return [centroids(encoder(part).sign_(), dot=True).argmax(1) for part in rows.split(size)]

    with torch.no_grad():
        centroids.add(encoder(X).sign_(), torch.tensor(classes))
        centroids.normalize()
    by_size = {f"torchhd {size}": partial(predict, size) for size in (64, 256, len(rows))}
    figures = microseconds(
        ours(model, test.features, lambda one: one.predict(test.features)) | by_size, len(rows)
    )
    return {"torchhd": min(figures.pop(name) for name in by_size)} | figures


def all_cores(models: Path) -> Figures:
    """Wall time, so it needs a machine that is otherwise idle."""
    model, test = trained_model("delicious", models)
    rows = vstack([test.features] * 16, format="csr")

    def rank(threads: str) -> object:
        with patch.dict(os.environ, HDEDGE_THREADS=threads):
            return model.top_k(rows, 5)

    contestants = {"one thread": partial(rank, "1"), "all cores": partial(rank, "")}
    return microseconds(contestants, rows.shape[0], time.perf_counter) | {"cores": os.cpu_count()}


PARTS = {
    **{
        f"top 5 {name}": partial(top_five, name) for name in ("bibtex", "delicious", "citeulike-t", "cooking")
    },
    "scene one row": partial(scene, False),
    "scene batch": partial(scene, True),
    "paper convhd": paper_convhd,
    "paper centroids": paper_centroids,
    "all cores": all_cores,
}
