"""FactorHD on the host, by the same C that a bundle ships."""

import ctypes
from typing import Any

import numpy as np

from hdedge.backends.c.descriptors import address, bound
from hdedge.backends.c.host_library import host_library
from hdedge.backends.c.native import NativeModel, in_parallel
from hdedge.errors import InputError
from hdedge.model.bits import word_count
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.paper import COMBINATIONS
from hdedge.model.factor.stage import Factorization, Scenes
from hdedge.model.stage import Array

_RESIDUAL_ROWS = 28  # HD_RESIDUAL_ROWS


def memory_words(stage: Factorization) -> int:
    """The size of the `memory` that runtime_c/factor/scene.h describes."""
    objects = stage.max_objects + (2 * COMBINATIONS if stage.max_objects > 1 else 0)
    return _RESIDUAL_ROWS * word_count(stage.codebook.dim) + objects * stage.codebook.n_classes


class NativeFactorization:
    """The stage's own `encode` and `decode`. Safe to share between threads."""

    def __init__(self, stage: Factorization) -> None:
        self.stage, self._descriptor = stage, address(bound(stage)[0])
        self._library = host_library("host/factor.c")

    def encode(self, scenes: Scenes) -> Array:
        counts, items = (np.ascontiguousarray(part, np.int32) for part in (scenes.counts, scenes.items))
        vectors = np.empty((len(counts), self.stage.codebook.dim), np.int8)
        fits = items.shape == (len(counts), self.stage.max_objects, self.stage.codebook.n_classes)
        if not fits or self._run("hd_encode_rows", 0, counts, items, vectors):
            raise InputError("a scene holds an object that this model cannot have")
        return vectors

    def decode(self, scores: Array, classes: int = 0, decoder: str = "refined") -> Scenes:
        stage, vectors = self.stage, np.ascontiguousarray(self.stage.vectors(scores))
        if vectors.shape[1:] != (stage.codebook.dim,):
            raise InputError(
                f"the model takes rows of {stage.codebook.dim} values, not shape {vectors.shape}"
            )
        counts, explained = np.empty((2, len(vectors)), np.int32)
        items = np.empty((len(vectors), stage.max_objects, stage.codebook.n_classes), np.int32)
        self._run(
            "hd_decode_rows", stage.products, vectors, classes, decoder == "paper", counts, items, explained
        )
        return Scenes(counts, items, explained)

    def _run(self, function: str, products: int, rows: Array, *arguments: Array | int) -> int:
        def run(first: int, last: int) -> int:
            memory = np.empty(memory_words(self.stage), np.uint32)
            given = (rows, *arguments, first, last, memory)
            passed = (
                ctypes.c_void_p(one.ctypes.data) if isinstance(one, np.ndarray) else ctypes.c_size_t(one)
                for one in given
            )
            return self._library[function](self._descriptor, *passed)

        return min(in_parallel(run, len(rows), products))


class NativeFactorModel(NativeModel):
    """A whole model that ends in a factorization."""

    def __init__(self, model: IntegerModel, stage: Factorization) -> None:
        super().__init__(model)
        self.stage, self.factorization = stage, NativeFactorization(stage)

    def scores(self, rows: Any) -> Array:
        return super().scores(rows) if self.stage.from_scores else self.model.scores(rows)

    def predict(self, rows: Any) -> Array:
        return self._holders(rows) > 0

    def top_k(self, rows: Any, k: int) -> tuple[Array, Array]:
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}")
        holders = self._holders(rows)
        best = np.argsort(-holders, axis=1, kind="stable")[:, :k]
        return best.astype(np.int32), np.take_along_axis(holders, best, axis=1)

    def _holders(self, rows: Any) -> Array:
        return self.stage.holders(self.factorization.decode(self.scores(rows)))
