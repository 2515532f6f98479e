"""Calls of each entry of a bundle, with what the reference says that they must give."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hdedge.backends.c.probe import Call
from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import Decision
from hdedge.model.factor.stage import Factorization
from hdedge.model.inputs import Sparse, Table, Text
from hdedge.model.stage import Array
from hdedge.model.window import Window
from hdedge.targets.factor_checks import decode_calls, encode_calls
from hdedge.targets.rows import Rows, spread

Arguments = Callable[[int], tuple[Array | int, ...]]
"""The input arguments for a row."""

ERROR_ARGUMENT = -1
_SAMPLE = 24  # rows for the entries that only combine an input and an answer that all rows have been through
_WIDEST_DENSE_ROW = 2**16
_TOP_K = (5, 1, 8, 3, 0)


def _table_forms(table: Table, rows: Any) -> dict[str, Arguments]:
    return {"": lambda row: (rows[row],), "_quantized": lambda row: (table.apply(rows[row : row + 1])[0],)}


def _sparse_forms(sparse: Sparse, rows: Any) -> dict[str, Arguments]:
    def slots(row: int) -> tuple[Array | int, ...]:
        span, order = slice(*rows.indptr[row : row + 2]), slice(None, None, -1 if row % 2 else 1)
        return (
            rows.indices[span][order].astype(np.uint32),
            rows.data[span][order],
            int(span.stop - span.start),
        )

    def dense(row: int) -> tuple[Array]:
        return (rows[row : row + 1].toarray()[0],)

    return {"_sparse": slots} | ({"": dense} if sparse.n_features <= _WIDEST_DENSE_ROW else {})


def _text_forms(text: Text, rows: Any) -> dict[str, Arguments]:
    return {"_text": lambda row: (np.frombuffer(rows[row], np.uint8), len(rows[row]))}


FORMS: dict[type, Callable[[Any, Any], dict[str, Arguments]]] = {
    Table: _table_forms,
    Sparse: _sparse_forms,
    Text: _text_forms,
    Window: lambda window, rows: {"": lambda row: (rows[row],)},
}
"""By the type of a model's first stage: each form's suffix and arguments, the raw one first."""


def answer_call(
    rows: Rows, row: int, answer: str, suffix: str, inputs: tuple[Array | int, ...], k: int = 5
) -> Call:
    """A call of `scores`, `predict` or `top_k`."""
    decision, scores = rows.model.stages[-1], rows.scores[row : row + 1]
    if answer == "top_k" and isinstance(decision, Decision):
        labels, ranking = decision.top_k(scores, k)
        return Call(answer + suffix, (*inputs, k, labels[0], ranking[0]), labels.size, row)
    output = scores if answer == "scores" else decision.apply(scores).astype(np.uint8)
    return Call(answer + suffix, (*inputs, output[0]), 0, row, misaligned=answer == "scores" and row % 4 == 3)


def row_calls(rows: Rows) -> Iterator[Call]:
    """Every row's scores and decision from raw input, and a sample through every other entry."""
    first, last = rows.model.stages[0], rows.model.stages[-1]
    forms = FORMS[type(first)](first, rows.features)
    answers = ("scores", "predict", "top_k") if isinstance(last, Decision) else ("scores",)
    sample = set(spread(np.arange(len(rows)), min(_SAMPLE, 1 + len(rows) // 8)).tolist())
    for row in range(len(rows)):
        for suffix in forms if row in sample else list(forms)[:1]:
            inputs = forms[suffix](row)
            for answer in answers if row in sample else answers[:2]:
                yield answer_call(rows, row, answer, suffix, inputs, _TOP_K[row % len(_TOP_K)])
            if isinstance(last, Factorization):
                yield from decode_calls(last, rows.scores[row : row + 1], row, suffix, inputs, row in sample)
        if isinstance(first, Table) and (row in sample or rows.origins[row] < 0):
            yield Call("quantize", (*forms[""](row), *forms["_quantized"](row)), 0, row)


def model_calls(model: IntegerModel) -> Iterator[Call]:
    """The entries and the errors that depend on no row."""
    yield Call("self_test", ())
    labels, nothing = model.schema.labels, np.empty(0, np.uint8)
    for label in spread(np.arange(len(labels)), 4 * _SAMPLE).tolist():
        name = labels[label].encode()
        yield Call("label_name", (label, np.frombuffer(name + b"\0", np.uint8), len(name) + 1), len(name))
    yield Call("label_name", (0, nothing, 0), ERROR_ARGUMENT)
    yield Call("label_name", (len(labels), nothing, 1), ERROR_ARGUMENT)
    if stage := model.find(Factorization):
        yield from encode_calls(stage, ERROR_ARGUMENT)
    if isinstance(model.stages[0], Sparse):
        beyond = np.array([model.stages[0].n_features], np.uint32)
        yield Call("scores_sparse", (beyond, np.ones(1, np.float32), 1, nothing), ERROR_ARGUMENT)


def expected_calls(rows: Rows) -> list[Call]:
    return [*row_calls(rows), *model_calls(rows.model)]


def timed_calls(rows: Rows) -> dict[str, list[Call]]:
    """The calls behind each of `bench`'s counts. The first are what firmware calls with raw input."""
    first = rows.model.stages[0]
    forms = FORMS[type(first)](first, rows.features)
    raw = next(iter(forms))
    ready = "_quantized" if "_quantized" in forms else raw
    counts = {
        "instructions_from_raw": ("predict", raw),
        "instructions": ("predict", ready),
        "instructions_top_5": ("top_k", ready),
    }
    return {
        key: [answer_call(rows, row, answer, suffix, forms[suffix](row)) for row in range(len(rows))]
        for key, (answer, suffix) in counts.items()
    }
