"""Precision and recall by label, and which labels are taken for which."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hdedge.api import Model
from hdedge.data.dataset import Dataset
from hdedge.metrics import Counts, batches, count_decisions

_MOST_LABELS, _MOST_CONFUSIONS = 500, 10


@dataclass(frozen=True)
class LabelResult:
    name: str
    rows: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Confusion:
    """Rows in which one label was missed and another wrongly given."""

    missed: str
    given: str
    rows: int


def label_results(model: Model, dataset: Dataset) -> tuple[list[LabelResult], list[Confusion]]:
    """Both lists start with the commonest. Only labels that the model knows are listed."""
    names, width = model.labels, len(model.labels)
    counts: Counts | None = None
    confused = csr_array((width, width), dtype=np.int64)
    for rows in batches(len(dataset), max(width, model.integer.n_scores)):
        answers, truth = model.predict(dataset.features[rows]), dataset.labels[rows][:, :width]
        unknown = None if dataset.unknown is None else dataset.unknown[rows][:, :width]
        own = count_decisions(answers, truth, unknown)
        counts = counts + own if counts else own
        given = csr_array(answers) if unknown is None else csr_array(answers) > unknown
        confused += (truth > given).T.astype(np.int64) @ (given > truth)
    assert counts is not None  # a data set has rows
    pairs = confused.tocoo()

    def share(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    labels = [
        LabelResult(
            names[n],
            int(counts.present[n]),
            share(counts.hits[n], counts.answered[n]),
            share(counts.hits[n], counts.present[n]),
        )
        for n in np.argsort(-counts.present, kind="stable")[:_MOST_LABELS]
    ]
    commonest = np.argsort(-pairs.data, kind="stable")[:_MOST_CONFUSIONS]
    return labels, [
        Confusion(names[pairs.row[n]], names[pairs.col[n]], int(pairs.data[n])) for n in commonest
    ]
