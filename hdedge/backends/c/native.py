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
from hdedge.model.centroids import Centroids
from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import Decision
from hdedge.model.encoders import Projection
from hdedge.model.stage import Array, Stage
from hdedge.model.window import Windows

_CHAIN = "text sparse table window bundling projection centroids thresholds label_sets".split()  # noqa: SIM905
_SCORES, _PREDICT, _TOP_K = range(3)
_PRODUCTS_A_THREAD = 100_000_000  # less work than this is done before a thread has started
_LARGEST_INSERTION = 128  # the C ranks by insertion, which suits a short list
_CACHE_LINE = 64
_PARTS_A_THREAD = 4  # so that a thread with long rows, or on a busy core, holds nobody up


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("HDEDGE_THREADS", "")
    if asked and not (asked.isdecimal() and int(asked) > 0):
        raise InputError(f"HDEDGE_THREADS must be a positive whole number, not {asked!r}")
    return int(asked or usable or 1)


def in_parallel(run: Callable[[int, int], int], rows: int, products: int) -> list[int]:
    """Call `run(first, last)` over all rows, on as many cores as pay, and `HDEDGE_THREADS` at most."""
    worthwhile = min(rows, rows * products // _PRODUCTS_A_THREAD)
    if worthwhile <= 1 or (threads := min(worthwhile, _cores())) == 1:
        return [run(0, rows)]
    parts = min(worthwhile, threads * _PARTS_A_THREAD)
    with ThreadPoolExecutor(threads) as pool:
        spans = pairwise(rows * n // parts for n in range(parts + 1))
        return list(pool.map(lambda span: run(*span), spans))


def _library() -> ctypes.CDLL:
    library, pointer, size = host_library("host/classify.c"), ctypes.c_void_p, ctypes.c_size_t
    library.hd_classify.argtypes = [*[pointer] * 4, size, size, ctypes.c_int, size, pointer]
    library.hd_prepared_bytes.restype = size
    library.hd_kernel_name.restype = ctypes.c_char_p
    return library


def kernel_name() -> str:
    """The set of kernels that predicts on this machine."""
    return _library().hd_kernel_name().decode()


def _descriptor(stage: Stage | None) -> ctypes.c_void_p:
    pointer = address(None if stage is None else bound(stage)[0])
    if isinstance(stage, Projection | Centroids):  # their structs begin with the matrix
        room = np.zeros(_library().hd_prepared_bytes(pointer) + _CACHE_LINE, np.uint8)
        if room.size > _CACHE_LINE:
            pointer.room = address(room[-room.ctypes.data % _CACHE_LINE :])  # type: ignore[attr-defined]
            _library().hd_prepare(pointer, pointer.room)  # type: ignore[attr-defined]
    return pointer


class NativeModel:
    """Takes rows in the form that the model's first stage takes. Safe to share between threads."""

    def __init__(self, model: IntegerModel) -> None:
        self.model = model
        stages = {stage.kind: stage for stage in model.stages}
        self._chain = address(
            structure(
                *(_descriptor(stages.get(kind)) for kind in _CHAIN),
                *bound(model.blocks),
                *(ctypes.c_int32(4 * buffer.words) for buffer in workspace_buffers(model)),
            )
        )
        self._takes, self._n_scores, self._products = model.stages[0].takes, model.n_scores, model.products
        self._classify = _library().hd_classify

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
        if self._takes.kind == "windows":
            windows = Windows.of(rows)
            if windows.shape[1:] != (self.model.schema.window, self._takes.width):
                raise InputError(f"the model does not take windows of shape {windows.shape[1:]}")
            starts = np.append(windows.starts, 0).astype(np.int64)  # the C reads where each row's next starts
            return len(windows), [np.ascontiguousarray(windows.samples, np.float32), None, starts]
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
