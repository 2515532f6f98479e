"""Prediction on the host, by the same C that a bundle ships."""

import ctypes
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from hdedge import limits
from hdedge.backends.c.descriptors import address, bound, structure
from hdedge.backends.c.host_library import host_library
from hdedge.backends.c.workspace import workspace_buffers
from hdedge.errors import InputError
from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import Decision
from hdedge.model.stage import Array

_CHAIN = ("text", "sparse", "table", "bundling", "projection", "centroids", "thresholds", "label_sets")
_SCORES, _PREDICT, _TOP_K = range(3)
_PRODUCTS_A_THREAD = 20_000_000  # less work than this is done before a thread has started
_LARGEST_INSERTION = 128  # the C ranks by insertion, which suits a short list


def in_parallel(run: Callable[[int, int], int], rows: int, products: int) -> list[int]:
    """Call `run(first, last)` over all rows, on as many cores as the work deserves or `HDEDGE_THREADS` allows."""
    threads = min(rows, rows * products // _PRODUCTS_A_THREAD)
    if threads > 1:
        threads = min(threads, int(os.environ.get("HDEDGE_THREADS") or os.cpu_count() or 1))
    if threads <= 1:
        return [run(0, rows)]
    with ThreadPoolExecutor(threads) as pool:
        spans = pairwise(rows * n // threads for n in range(threads + 1))
        return list(pool.map(lambda span: run(*span), spans))


class NativeModel:
    """Takes rows in the form that the model's first stage takes. Safe to share between threads."""

    def __init__(self, model: IntegerModel) -> None:
        self.model = model
        stages = {stage.kind: stage for stage in model.stages}
        self._chain = address(
            structure(
                *(address(bound(stages[kind])[0] if kind in stages else None) for kind in _CHAIN),
                *bound(model.blocks),
                *(ctypes.c_int32(4 * buffer.words) for buffer in workspace_buffers(model)),
            )
        )
        self._takes, self._n_scores, self._products = model.stages[0].takes, model.n_scores, model.products
        self._classify = host_library("host/classify.c").hd_classify
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        self._classify.argtypes = [
            pointer,
            pointer,
            pointer,
            pointer,
            size,
            size,
            ctypes.c_int,
            size,
            pointer,
        ]

    def scores(self, rows: Any) -> Array:
        return self._run(rows, _SCORES, (self._n_scores,), np.int32)

    def predict(self, rows: Any) -> Array:
        return self._run(rows, _PREDICT, (len(self.model.schema.labels),), np.bool_)

    def top_k(self, rows: Any, k: int) -> tuple[Array, Array]:
        """Each row's best labels, and their scores."""
        decision = self.model.stages[-1]
        if k < 1:
            raise InputError(f"k must be at least 1, not {k}")
        if k > _LARGEST_INSERTION and isinstance(decision, Decision):
            return decision.top_k(self.scores(rows), k)
        both = self._run(rows, _TOP_K, (2, min(k, len(self.model.schema.labels))), np.int32)
        return both[:, 0], both[:, 1]

    def _flatten(self, rows: Any) -> tuple[int, list[Array | None]]:
        """The number of rows, and their values, ids and starts."""
        if self._takes.kind == "text":
            starts = np.cumsum([0, *map(len, rows)], dtype=np.int64)
            return len(rows), [np.frombuffer(b"".join(rows), np.uint8), None, starts]
        if rows.ndim != 2 or rows.shape[1] != self._takes.width:
            raise InputError(f"the model takes rows of {self._takes.width} features, not shape {rows.shape}")
        if self._takes.kind == "sparse":
            arrays = (rows.data, np.float32), (rows.indices, np.int32), (rows.indptr, np.int64)
            return rows.shape[0], [np.ascontiguousarray(array, dtype) for array, dtype in arrays]
        return len(rows), [np.ascontiguousarray(rows, np.float32), None, None]

    def _run(self, rows: Any, output: int, shape: tuple[int, ...], dtype: type) -> Array:
        if output != _SCORES and not isinstance(self.model.stages[-1], Decision):
            raise InputError(f"a {self.model.method} model does not rank labels")
        count, arrays = self._flatten(rows)
        out: Array = np.empty((count, *shape), dtype)
        *inputs, destination = (None if array is None else array.ctypes.data for array in (*arrays, out))

        def run(first: int, last: int) -> int:
            return self._classify(self._chain, *inputs, first, last, output, shape[-1], destination)

        status = min(in_parallel(run, count, self._products))
        if status == -1:
            raise InputError(f"a row is past the limit of {limits.ROW_SLOTS.most:,} {limits.ROW_SLOTS.what}")
        if status != 0:
            raise MemoryError
        return out
