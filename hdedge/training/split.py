"""Holding rows out for validation."""

import numpy as np

from hdedge.data.dataset import Dataset
from hdedge.model.stage import Array
from hdedge.model.window import Windows
from hdedge.training.window import split_by_time

SHARE = 0.2
ENOUGH_ROWS = 2000
_MOST_CELLS = 2**23
FEWEST_ROWS = 30
"""Below this, a held-out share says nothing, so the fitting rows validate too."""


def split_rows(dataset: Dataset, seed: int) -> tuple[Array, Array]:
    """The fitting and the validation rows. A group, by the first group column, stays on one side."""
    count = len(dataset)
    rows = np.arange(count)
    if count < FEWEST_ROWS:
        return rows, rows
    if isinstance(dataset.features, Windows) and (dataset.groups is None or not np.ptp(dataset.groups[:, 0])):
        return split_by_time(dataset.features, dataset.labels, SHARE)
    groups = rows if dataset.groups is None else dataset.groups[:, 0]
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if sizes.size == 1:  # one recording: its end validates
        return rows[: -round(SHARE * count)], rows[-round(SHARE * count) :]
    order = np.random.default_rng(seed).permutation(sizes.size)
    enough = np.clip(_MOST_CELLS / dataset.labels.shape[1], ENOUGH_ROWS / 8, ENOUGH_ROWS)
    # The rows of a group resemble each other, so many of them are still little evidence.
    wanted = SHARE * count if dataset.groups is not None else min(SHARE * count, enough)
    taken = np.abs(np.cumsum(sizes[order])[:-1] - wanted).argmin() + 1
    held = np.isin(group, order[:taken])
    return rows[~held], rows[held]
