"""The refined decoder's search for one object. It has no threshold: classes are solved in turn, each
against the other classes' latest clauses, which carry far more signal than their labels."""

import numpy as np

from hdedge.model.factor.codebook import Codebook
from hdedge.model.factor.evidence import (
    DOUBT,
    SCALE,
    dot_products,
    energy,
    is_unlikely,
    match,
    match_of,
    stands_out,
)
from hdedge.model.stage import Array

SHORTLIST = 16
"""The branches of each level whose children are scored."""

LAG = 2
"""A branch drops out if its squared lag behind the best is this many energies: about three deviations."""

SEEDS = 4
"""The leaves of each class that a search may start from."""

SWEEPS = 3
"""A climb solves each class at most this many times."""


def best(nodes: Array, scores: Array, count: int) -> tuple[Array, Array]:
    order = np.lexsort((nodes, -scores))[:count]
    return nodes[order], scores[order]


def solve(book: Codebook, residual: Array, nodes: Array, of_class: int) -> tuple[Array, Array]:
    """A class's best `SEEDS` leaves and their matches, given the other classes' nodes."""
    others = book.bind(np.delete(nodes, of_class))
    leaves, scores, branches = [], [], np.array([of_class])
    while branches.size:
        children = book.children(branches)
        clauses, is_leaf = book.clauses(children), book.is_leaf[children]
        dots = dot_products(clauses, residual * others)
        leaves.append(children[is_leaf])
        scores.append(match(dots[is_leaf], dot_products(np.abs(clauses[is_leaf]), np.abs(others))))
        branches, dots = best(children[~is_leaf], dots[~is_leaf], SHORTLIST)
        branches = branches[(dots[:1] - dots) ** 2 <= LAG * energy(residual)]
    return best(np.concatenate(leaves), np.concatenate(scores), SEEDS)


def climb(book: Codebook, residual: Array, nodes: Array, first: int = 0, rank: int = 0) -> tuple[Array, int]:
    """Improve an object class by class, from the leaf of that `rank` in class `first`, until none gains."""
    nodes, score, settled = nodes.copy(), match_of(book, residual, nodes), 0
    for step in range(SWEEPS * book.n_classes):
        turn = (first + step) % book.n_classes
        leaves, scores = solve(book, residual, nodes, turn)
        pick = min(rank, leaves.size - 1) if step == 0 else 0
        if nodes[turn] == turn or scores[pick] > score:
            nodes[turn], score, settled = leaves[pick], int(scores[pick]), 0
        settled += 1
        exact = score == SCALE * energy(residual) and nodes.min() >= book.n_classes
        if exact or settled == book.n_classes:
            break
    return nodes, score


def most_climbs(n_classes: int) -> int:
    """With one class there is no other to mislead the first climb."""
    return SEEDS * n_classes if n_classes > 1 else 1


def search(book: Codebook, residual: Array, budget: int, last: Array | None) -> tuple[Array, int]:
    """The best object of several climbs, and how many they were.

    It stops once one is exact, or two agree on more than chance gives. The `last` object that was found
    competes too: under noise, its twin is far easier to confirm than to find.
    """
    labels = np.arange(book.n_classes)
    found, top = (labels, -1) if last is None else (last, match_of(book, residual, last))
    for start in range(min(budget, most_climbs(book.n_classes))):
        nodes, score = climb(book, residual, labels, start % book.n_classes, start // book.n_classes)
        agree = score == top and is_unlikely(book, residual, nodes, score)
        if score > top:
            found, top = nodes, score
        if agree or score == SCALE * energy(residual):
            break
    return found, start + 1


def glance(book: Codebook, residual: Array, wanted: Array) -> Array:
    """The wanted classes of a lone object, without the rest, for as long as each has a clear winner."""
    nodes = np.arange(book.n_classes)
    for turn in np.flatnonzero(wanted).tolist():
        leaves, scores = solve(book, residual, nodes, turn)
        if not stands_out(int(scores[0] - scores[1:2].sum()), residual, DOUBT):
            break
        nodes[turn] = leaves[0]
    return nodes
