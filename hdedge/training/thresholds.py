"""Choosing thresholds on validation rows.

A threshold for each label would fit the noise of a few rows. So one number is chosen, in log-odds,
and it carries over to a student that is trained on all the rows.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import logit

from hdedge.data.dataset import Dataset
from hdedge.metrics import DECISION_METRICS, count_decisions
from hdedge.model.decisions import Thresholds
from hdedge.model.stage import INT32_MAX, Array

_LEAN = {"balanced_accuracy": 1.0, "macro_f1": 0.25}
"""How far a metric moves each label's threshold towards the label's own prior."""

_STEP = 0.2


def leanings(priors: Array, metric: str) -> Array:
    return _LEAN.get(metric, 0.0) * logit(priors)


def best_level(outputs: Array, validation: Dataset, metric: str) -> float:
    """The threshold on these outputs with the best metric, averaged with its neighbours against noise."""
    metric = metric if metric in DECISION_METRICS else "micro_f1"
    # Around the level that answers as many labels as there are.
    rank = np.clip(outputs.size - validation.labels.nnz, 0, outputs.size - 1)
    centre = np.partition(outputs, rank, axis=None)[rank]
    levels = (
        np.unique(
            np.rint(np.append(np.arange(-15, 16) + np.clip(centre / _STEP, -1e3, 1e3), np.arange(-15, 16)))
        )
        * _STEP
    )
    counts = (
        count_decisions(outputs >= level, validation.labels, validation.unknown) for level in levels.tolist()
    )
    smooth = gaussian_filter1d([one.metrics()[metric] for one in counts], 2.0, mode="nearest")
    best = levels[smooth >= smooth.max() - 1e-9]
    return float(best[best.size // 2])


def thresholds(levels: Array, scale: float) -> Thresholds:
    return Thresholds(np.clip(np.rint(levels * scale), -INT32_MAX, INT32_MAX).astype(np.int32))
