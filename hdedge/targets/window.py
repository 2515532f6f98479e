"""Calls of a window model's other entries: windows of integer counts, and streams."""

from collections.abc import Iterator

import numpy as np

from hdedge.backends.c.probe import Call
from hdedge.model.chain import IntegerModel
from hdedge.model.stage import Array
from hdedge.model.window import Window, Windows
from hdedge.targets.expectations import ERROR_ARGUMENT, answer_call
from hdedge.targets.rows import Rows

_ANSWERS = ("scores", "predict", "top_k")
_COUNTED_ROWS, _STREAMED_ROWS = 48, 8


def window_calls(rows: Rows) -> Iterator[Call]:
    if rows.model.find(Window) is None:
        return
    counts = as_counts(rows.at_most(min(_COUNTED_ROWS, 1 + len(rows) // 4)))
    for row, samples in enumerate(np.asarray(counts.features)):
        for answer in _ANSWERS if row % 8 == 0 else _ANSWERS[:1]:
            yield _of_no_row(answer_call(counts, row, answer, "_counts", (samples,)))
    # End to end, the rows make a recording whose other windows straddle two of them.
    some = rows.at_most(min(_STREAMED_ROWS, 2 + len(rows) // 16))
    for recording in (some, as_counts(some)):
        yield from stream_calls(rows.model, np.concatenate(np.asarray(recording.features)))


def as_counts(rows: Rows) -> Rows:
    whole = np.nan_to_num(np.rint(np.asarray(rows.features, np.float64)))
    return Rows(rows.model, np.clip(whole, -(2**31), 2**31 - 1).astype(np.int32), rows.origins)


def stream_calls(model: IntegerModel, samples: Array) -> Iterator[Call]:
    """Reset the stream, push each of these floats or counts, and ask for every answer whenever one is due."""
    window = model.stages[0]
    assert isinstance(window, Window)
    starts = np.arange(0, len(samples) - window.length + 1, window.hop)
    due = Rows(model, Windows(samples, starts, window.length), 1 + starts)
    row_ending = {int(start) + window.length - 1: row for row, start in enumerate(starts)}
    yield Call("stream_reset", ())
    for at, sample in enumerate(samples):
        if at == window.length - 1:
            yield Call("scores_stream", (np.empty(0, np.int32),), ERROR_ARGUMENT)
        entry = "push_counts" if samples.dtype == np.int32 else "push"
        yield Call(entry, (sample,), int(at in row_ending), misaligned=at % 4 == 3)
        if at in row_ending:
            yield from (_of_no_row(answer_call(due, row_ending[at], one, "_stream", ())) for one in _ANSWERS)


def _of_no_row(call: Call) -> Call:
    """Its input is made from the checked rows, and is none of them."""
    return Call(call.entry, call.arguments, call.result, misaligned=call.misaligned)
