"""The paper's search for one object, rebuilt from its prose: the text lacks Algorithm 1."""

import numpy as np

from hdedge.model.factor.codebook import Codebook
from hdedge.model.stage import Array

COMBINATIONS = 16
"""The paper follows every combination that passes. Following the best few bounds the work."""


def descend(book: Codebook, residual: Array, wanted: Array) -> Array:
    """A lone object: unbind the other labels, take the most similar item, then the best of its children."""
    labels = np.arange(book.n_classes)
    nodes = labels.copy()
    for turn in np.flatnonzero(wanted):
        unbound = residual * book.signs(np.delete(labels, turn)).prod(axis=0)
        while not book.is_leaf[nodes[turn]]:
            children = book.children(nodes[turn])
            nodes[turn] = children[np.argmax(book.signs(children) @ unbound)]
    return nodes


def combine(book: Codebook, residual: Array, threshold: int) -> Array:
    """One object of several or, if none passes, the labels.

    Level by level, an item must pass the threshold twice: bound to the other classes' labels, and bound
    to the items that its combination holds so far.
    """
    labels = np.arange(book.n_classes)
    kept = [(0, labels)]
    for step in range(book.depth * book.n_classes):
        turn, grown = step % book.n_classes, []
        for total, nodes in kept:
            if book.is_leaf[nodes[turn]]:
                grown.append((total, nodes))
                continue
            children = book.children(nodes[turn])
            alone, bound = (
                book.signs(children) @ (residual * book.signs(np.delete(others, turn)).prod(axis=0))
                for others in (labels, nodes)
            )
            for at in np.flatnonzero(np.minimum(alone, bound) > threshold):
                grown.append((total + bound[at], np.where(labels == turn, children[at], nodes)))
        kept = sorted(grown, key=lambda combination: -combination[0])[:COMBINATIONS]
    return kept[0][1] if kept else labels
