"""The ending for a front end, from the scenes that it is trained on."""

from dataclasses import replace

import numpy as np

from hdedge.backends.c.factor.dimension import pick_dimension
from hdedge.backends.c.factor.native import NativeFactorization
from hdedge.model.factor.design import factorization
from hdedge.model.factor.stage import NO_ITEM, OBJECTS, Factorization, Scenes
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.stage import VECTOR_LIMIT, Array
from hdedge.training.options import Options

_LARGEST_UNIT = 8  # finer steps gain nothing, and each further bit is one more pass over the codebook


def ending_for(taxonomy: Taxonomy, scenes: Scenes, options: Options, least_dim: int) -> Factorization:
    """It answers as the scenes do: with no more objects, and with no object or class only if they do."""
    most = int(scenes.counts.max()) * (options.superpose or 1)
    OBJECTS.check(most)
    objects = scenes.items[np.arange(scenes.items.shape[1]) < scenes.counts[:, None]]
    required = sum(1 << int(turn) for turn in np.flatnonzero((objects != NO_ITEM).all(axis=0)))
    dim = options.dim or max(least_dim, pick_dimension(taxonomy, most, options.seed))
    unit = min(_LARGEST_UNIT, 2 ** int(np.log2(VECTOR_LIMIT / most)))
    stage = factorization(taxonomy.codebook(dim, options.seed, required), most, unit)
    return replace(stage, never_empty=bool(scenes.counts.all()))


def target_vectors(stage: Factorization, scenes: Scenes) -> Array:
    """The plain sum of each scene's objects, in int8."""
    plain = replace(stage, max_objects=scenes.items.shape[1], unit=1)
    return NativeFactorization(plain).encode(scenes)
