"""Taxonomies, FactorHD models and vectors for tests. No training."""

from dataclasses import replace
from functools import cache

import numpy as np
from random_models import random_model

from hdedge.data.factor.json import as_taxonomy
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.design import factorization, vector_model

PETS = {
    "animal": {"dog": ["pug", "spaniel"], "cat": {"manx": ["rumpy", "stumpy"], "rex": []}, "eel": None},
    "colour": ["red", "white", "tan"],
}


@cache
def even_taxonomy(items, children=0, classes=3):
    return as_taxonomy({f"c{n}": dict.fromkeys(range(items), range(children)) for n in range(classes)})


def random_taxonomy(rng):
    """Uneven in depth and width, and now and then wider than a shortlist."""

    def branch(depth, most):
        return {
            n: branch(depth - 1, 3) if depth and rng.random() < 0.7 else None
            for n in range(rng.integers(1, most + 1))
        }

    return as_taxonomy(
        {f"c{n}": branch(rng.integers(5), rng.choice([2, 6, 30])) for n in range(rng.integers(1, 5))}
    )


def symbolic_model(taxonomy, dim, max_objects=1, seed=0, store=None):
    return vector_model(taxonomy, factorization(taxonomy.codebook(dim, seed), max_objects, store=store))


def random_factor_model(seed):
    """Every field drawn at random. Its dimension is often far too small, which brings ties and dead ends."""
    rng = np.random.default_rng(seed)
    taxonomy, shift = random_taxonomy(rng), int(rng.choice([0, 0, 3]))
    required = int(rng.integers(2 ** len(taxonomy.classes))) * (seed % 2)
    book = taxonomy.codebook(int(rng.choice([1, 7, 45, 96, 200, 333])), seed, required)
    stage = factorization(book, int(rng.choice([1, 1, 2, 5])), 2**shift, store=bool(rng.integers(2)))
    climbs = int(rng.choice([3, stage.climbs, stage.climbs]))
    return vector_model(taxonomy, replace(stage, never_empty=seed % 3 == 0, climbs=climbs), shift)


def learned_model(**shape):
    """A random encoder and centroids in front of a decoder that always answers."""
    taxonomy, front = as_taxonomy(PETS), random_model(labels=70, **shape)
    stage = replace(
        factorization(taxonomy.codebook(70, 0), 2, 8), never_empty=True, from_scores=True, shift=8
    )
    schema = replace(front.schema, labels=taxonomy.labels)
    return IntegerModel("factorhd", "learned", schema, (*front.stages[:-1], stage))
