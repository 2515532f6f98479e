"""Precision at k and size, beside napkinXC, Omikuji and fastText with their default settings.

    pip install napkinxc omikuji fasttext-wheel
    python benchmarks/many_labels.py 'bibtex*'

The label trees get sublinear tf-idf rows. A peer's size is that of its files, without any vocabulary.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.preprocessing import normalize
from training_common import Figures, over_seeds, percentages, run_parts, splits, trained

from hdedge.data import Dataset
from hdedge.metrics import inverse_propensities, ranking_metrics
from hdedge.model.tokenizer import split_words

SETS = ("bibtex", "delicious", "citeulike-t", "cooking", "reuters", "mediamill-sample")
TEXTS = ("cooking", "reuters")
METRICS = ("p_at_1", "p_at_3", "p_at_5", "ndcg_at_5", "psp_at_5")
THREADS = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count()))

Ranker = Callable[[], list[list[int]]]
"""A trained peer: it gives each test row's top five."""


def weighted(train: Dataset, test: Dataset) -> list[csr_matrix]:
    rows = [train.features, test.features]
    if isinstance(train.features, list):
        words = TfidfVectorizer(
            analyzer=lambda text: split_words(text.encode()), decode_error="replace", sublinear_tf=True
        )
        weigh = words.fit(rows[0]).transform
    elif (csr_array(train.features).data % 1).any():  # measurements, not counts
        weigh = normalize
    else:
        weigh = TfidfTransformer(sublinear_tf=True).fit(rows[0]).transform
    return [csr_matrix(weigh(part), dtype=np.float32).sorted_indices() for part in rows]


def label_lists(dataset: Dataset) -> list[list[int]]:
    return dataset.labels.tolil().rows.tolist()


def napkinxc(train: Dataset, test: Dataset, folder: Path) -> Ranker:
    from napkinxc.models import PLT

    X, rows = weighted(train, test)
    model = PLT(str(folder / "model"), threads=THREADS, seed=0)
    model.fit(X, label_lists(train))
    return lambda: model.predict(rows, top_k=5)


def omikuji(train: Dataset, test: Dataset, folder: Path) -> Ranker:
    from omikuji import Model

    X, rows = (
        [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in part]
        for part in weighted(train, test)
    )
    width = 1 + max(index for row in X + rows for index, _ in row)
    lines = [
        f"{','.join(map(str, labels))} {' '.join(f'{index}:{value}' for index, value in row)}"
        for labels, row in zip(label_lists(train), X, strict=True)
        if labels and row
    ]
    (folder / "train.txt").write_text("\n".join([f"{len(lines)} {width} {train.labels.shape[1]}", *lines]))
    model = Model.train_on_data(str(folder / "train.txt"), n_threads=THREADS)
    model.save(str(folder / "model"))
    return lambda: [[label for label, _ in model.predict(row, top_k=5)] for row in rows]


def fasttext(train: Dataset, test: Dataset, folder: Path) -> Ranker:
    from fasttext import train_supervised

    texts, rows = (
        [b" ".join(split_words(text)).decode() for text in part.features] for part in (train, test)
    )
    tags = (" ".join(f"__label__{label}" for label in labels) for labels in label_lists(train))
    (folder / "train.txt").write_text(
        "".join(f"{tag} {text}\n" for tag, text in zip(tags, texts, strict=True))
    )
    model = train_supervised(
        str(folder / "train.txt"), loss="ova", epoch=25, dim=50, lr=0.5, thread=THREADS, verbose=0
    )
    model.quantize()
    (folder / "model").mkdir()
    model.save_model(str(folder / "model" / "model.ftz"))
    return lambda: [
        [int(tag.removeprefix("__label__")) for tag in tags] for tags in model.predict(rows, k=5)[0]
    ]


def theirs(name: str, peer, seeds: range) -> Figures:
    train, test = splits(name)
    with TemporaryDirectory() as scratch:
        start = time.perf_counter()
        best = np.array([[*labels, *[-1] * 5][:5] for labels in peer(train, test, Path(scratch))()])
        seconds = time.perf_counter() - start
        size = sum(path.stat().st_size for path in Path(scratch, "model").rglob("*") if path.is_file())
    counts = np.pad(train.labels.sum(axis=0), (0, test.labels.shape[1] - train.labels.shape[1]))
    metrics = percentages(ranking_metrics(best, test.labels, inverse_propensities(counts, len(train))))
    return {key: metrics[key] for key in METRICS} | {"model_bytes": size, "seconds": seconds}


def ours(name: str, flags: str, seeds: range) -> Figures:
    return over_seeds([trained(name, f"--optimize p_at_1 {flags}", seed) for seed in seeds], METRICS)


if __name__ == "__main__":
    parts = {}
    for name in SETS:
        parts[f"{name} hdedge"] = partial(ours, name, "")
        for peer in (napkinxc, omikuji, *[fasttext] * (name in TEXTS)):
            parts[f"{name} peer {peer.__name__}"] = partial(theirs, name, peer)
    for flags in (
        "--recipe paper --method ova",
        "--recipe paper --method ova --embeddings train",
        "--embeddings train",
    ):
        parts[f"cooking hdedge {flags}"] = partial(ours, "cooking", flags)
    run_parts("many_labels", __doc__, parts)
