import numpy as np
import pytest
import torch

from hdedge.data import from_memory
from hdedge.metrics import evaluate
from hdedge.training import Options, train


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """These models are so small that a second thread only spins."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def toy():
    """Features, and three labels of which the last is not linear in them."""

    def make(rows=300, features=6, seed=0):
        X = np.random.default_rng(seed).standard_normal((rows, features)).astype(np.float32)
        return X, np.column_stack([X[:, 0] > 0, X[:, 1] + X[:, 2] > 0.5, np.abs(X[:, 3]) > 0.7])

    return make


@pytest.fixture(scope="session")
def topics():
    """Texts in which each of a row's labels brings two of its own five words, among filler."""

    def make(rows=240, labels=8, seed=0):
        rng = np.random.default_rng(seed)
        Y = np.zeros((rows, labels), bool)
        Y[np.arange(rows)[:, None], rng.integers(labels, size=(rows, 2))] = True
        words = [
            [f"t{label}w{n}" for label in np.flatnonzero(row) for n in rng.integers(5, size=2)]
            + [f"f{n}" for n in rng.integers(60, size=4)]
            for row in Y
        ]
        return [" ".join(rng.permutation(row)) for row in words], Y

    return make


@pytest.fixture(scope="session")
def fit():
    """Train on the first three quarters of the rows. Gives the model, and its metrics on the rest."""

    def run(X, y, **options):
        dataset = from_memory(X, y)
        fitting, held = np.split(np.arange(len(dataset)), [len(dataset) * 3 // 4])
        model = train(dataset.take(fitting), Options(device="cpu", **{"epochs": 150} | options)).model
        test = dataset.take(held)
        return model, evaluate(model, test, lambda rows: model.scores(model.stages[0].takes.adapt(rows)))

    return run
