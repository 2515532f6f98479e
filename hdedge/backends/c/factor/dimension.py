"""Choosing a dimension by trial: what a taxonomy needs depends on its whole shape, and the C is quick."""

import numpy as np

from hdedge import limits
from hdedge.backends.c.factor.native import NativeFactorization
from hdedge.errors import InputError
from hdedge.model.factor.design import factorization, random_scenes
from hdedge.model.factor.evidence import DOUBT
from hdedge.model.factor.stage import Factorization
from hdedge.model.factor.taxonomy import Taxonomy

_BATCHES = (2, 8, 30, 260)  # a dimension that is far too small is the slowest, and fails in the first
_STEP = 1.25


def pick_dimension(taxonomy: Taxonomy, max_objects: int, seed: int) -> int:
    """One step past the first dimension at which 300 random full scenes all come back whole."""
    # Below twice the noise test's bar, it would refuse an object with even a few damaged elements.
    dim = _whole_words(2 * (DOUBT + int(taxonomy.codebook(1, seed).chance.sum())))
    while (larger := _whole_words(dim * _STEP)) <= limits.DIMENSIONS.most:
        if _suffices(factorization(taxonomy.codebook(dim, seed), max_objects)):
            return larger
        dim = larger
    raise InputError(
        f"{len(taxonomy.classes)} classes and {max_objects} objects need more than "
        f"{limits.DIMENSIONS.most:,} dimensions: merge some classes, or allow fewer objects"
    )


def _whole_words(dim: float) -> int:
    return 32 * int(-(-dim // 32))


def _suffices(stage: Factorization) -> bool:
    native, rng = NativeFactorization(stage), np.random.default_rng(0)
    batches = (random_scenes(stage, np.full(size, stage.max_objects), rng) for size in _BATCHES)
    return all(native.decode(native.encode(scenes)).equals(scenes).all() for scenes in batches)
