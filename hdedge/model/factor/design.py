"""A FactorHD ending for a taxonomy, and the model that is nothing else."""

from dataclasses import replace
from math import comb, log, prod

import numpy as np

from hdedge.model.chain import IntegerModel
from hdedge.model.factor.codebook import Codebook
from hdedge.model.factor.refined import most_climbs
from hdedge.model.factor.stage import Factorization, Scenes
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.inputs import Table
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

STORED_BYTES = 8 * 1024
"""By default, a codebook is stored up to this size, and past it derived from its seed."""


def paper_threshold(book: Codebook, objects: int) -> float:
    """Eq. 2, as a similarity.

    It is a fit to a few shapes. Where it is not well between noise and a true item's similarity (it is
    negative from 7 classes on), the middle of the two stands in.
    """
    classes, top_level = book.n_classes, int(np.diff(book.starts[: book.n_classes + 1]).max())
    fitted = 0.001 * (104 + 2 * objects - 15 * classes - 0.001 * book.dim - log(top_level))
    depths = [int((book.paths[book.leaves(turn)[-1]] >= 0).sum()) - 1 for turn in range(classes)]
    signal = prod(comb(depth, depth // 2) / 2**depth for depth in depths)  # of one voter on a majority
    return fitted if signal / 4 < fitted < 3 * signal / 4 else signal / 2


def factorization(
    book: Codebook, max_objects: int, unit: int = 1, store: bool | None = None
) -> Factorization:
    stage = Factorization(book, max_objects, 1, 0, unit)  # it checks the limits
    if book.vectors.rows * book.dim <= 8 * STORED_BYTES if store is None else store:
        book = replace(book, vectors=replace(book.vectors, stored=book.vectors.words))
    return replace(
        stage,
        codebook=book,
        climbs=most_climbs(book.n_classes) * (max_objects + 1) + 2 * max_objects**2,
        threshold=int(paper_threshold(book, max_objects) * book.dim * unit),
    )


def vector_model(taxonomy: Taxonomy, stage: Factorization, shift: int = 0) -> IntegerModel:
    """A model whose features are a hypervector. It rounds them to steps of `2**-shift`."""
    dim = stage.codebook.dim
    zeros = np.zeros(dim, np.int32)
    table = Table(dim, np.arange(dim, dtype=np.int32), zeros, zeros + shift, zeros)
    return IntegerModel("factorhd", "symbolic", Schema(taxonomy.labels, dim), (table, stage))


def random_scenes(stage: Factorization, counts: Array, rng: np.random.Generator) -> Scenes:
    """Scenes of these sizes, whose objects each have a leaf of every class."""
    book, shape = stage.codebook, (len(counts), stage.max_objects)
    nodes = np.stack([rng.choice(book.leaves(turn), shape) for turn in range(book.n_classes)], axis=2)
    real = np.arange(stage.max_objects)[:, None] < counts[:, None, None]
    return Scenes(counts.astype(np.int32), np.where(real, nodes - 2 * book.n_classes, -1).astype(np.int32))
