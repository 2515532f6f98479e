"""Which inputs to keep when not all fit."""

import numpy as np
from scipy.sparse import csr_array

from hdedge.model.stage import Array

_GREEDY_INPUTS, _GREEDY_LABELS, _GREEDY_ROWS = 1024, 256, 2**15


def most_useful(rows: Array | csr_array, labels: csr_array, count: int | None) -> Array:
    """At most `count` columns of `rows`, in rising order."""
    if count is None or count >= rows.shape[1]:
        return np.arange(rows.shape[1])
    return np.sort(rank_inputs(rows, labels)[:count])


def rank_inputs(rows: Array | csr_array, labels: csr_array) -> Array:
    """All the columns of `rows`, the most useful first."""
    targets = labels.astype(np.float32)
    if not isinstance(rows, np.ndarray):
        return _rank_items(rows.astype(np.float32), targets)
    sample = slice(None, None, -(-len(rows) // _GREEDY_ROWS))
    commonest = np.argsort(-targets.sum(axis=0), kind="stable")[:_GREEDY_LABELS]
    standard, targets = _standardized(rows[sample]), targets[sample][:, commonest]
    covariance = (targets.T @ standard).T
    # An input may also tell by how far it is from its mean, on either side.
    bends = _standardized(np.abs(standard))
    bends -= standard * (bends * standard).sum(axis=0)
    bent = np.square(targets.T @ bends).sum(axis=0)
    order = np.argsort(-np.square(covariance).sum(axis=1) - bent, kind="stable")
    best = order[:_GREEDY_INPUTS]
    order[: best.size] = best[
        _forward_selection(standard[:, best].T @ standard[:, best], covariance[best], bent[best])
    ]
    return order


def _standardized(rows: Array) -> Array:
    centred = rows - rows.mean(axis=0, dtype=np.float32)
    return centred / (np.linalg.norm(centred, axis=0) + 1e-6)


def _rank_items(rows: csr_array, targets: csr_array) -> Array:
    """By how much of the labels each explains alone."""
    together = rows.T @ targets
    priors, totals = targets.mean(axis=0), rows.sum(axis=0)
    # The squared length of `together - totals * priors`, which would be dense.
    explained = (
        together.power(2).sum(axis=1) - 2 * totals * (together @ priors) + totals**2 * (priors @ priors)
    )
    squares = rows.power(2)
    return np.argsort(-explained / (squares.sum(axis=0) + 4 * squares.data.mean()), kind="stable")


def _forward_selection(gram: Array, covariance: Array, bent: Array) -> Array:
    """Each next input explains the most of what the earlier ones leave, so near copies come late."""
    count = len(gram)
    gram = gram + 0.1 * np.eye(count)  # a ridge, or noise would pass for news
    factors, left = np.zeros((count, count)), gram.diagonal().copy()
    order: list[int] = []
    for step in range(count):
        gain = np.square(covariance).sum(axis=1) / np.maximum(left, 1e-9) + bent * (left - 0.1).clip(0) ** 2
        gain[order] = -1
        best = int(gain.argmax())
        root = np.sqrt(left[best])
        factors[step] = (gram[best] - factors[:step, best] @ factors[:step]) / root
        covariance = covariance - np.outer(factors[step], covariance[best] / root)
        left -= factors[step] ** 2
        order.append(best)
    return np.array(order)
