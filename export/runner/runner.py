"""Runs the ONNX model in this folder. Needs Python 3.10, onnxruntime 1.16 and NumPy, or any later.

From Python:

    from runner import Classifier
    Classifier().predict(rows)          # the names of each row's labels

From a shell, with one line of JSON out for each row in:

    python runner.py rows.csv --top-k 3

A text model reads one text a line. Any other reads comma-separated values, under a header if its
features have names, or lines of `index:value` pairs as in svmlight files. A window model reads
one sample a line, and answers once for each window.
"""

import argparse
import csv
import io
import json
import math
import os
import re
import runpy
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import groupby, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np
import onnxruntime

HERE = Path(__file__).resolve().parent
MOST_SLOTS = 2**16 - 1  # the non-zero features of one row

# These bound the graph's intermediate values.
ROWS_AT_ONCE = 64
SLOTS_AT_ONCE = 2**13

Outputs = dict[str, np.ndarray]


class Classifier:
    """Each method takes a batch of rows.

    Features: an array of rows by features in the order of `columns`, a SciPy sparse matrix, or a
              `{position: value}` for each row, in which any other feature is 0. NaN is missing, and a
              nominal value is its position in `categories[column]`.
    Windows:  an array of rows by `window` samples by features.
    Text:     a `str` or `bytes` for each row.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads  # 0 takes every core
        model = str(path or _only_model())
        self.session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        metadata = self.session.get_modelmeta().custom_metadata_map
        self._facts = {key: json.loads(value) for key, value in metadata.items()}
        self.takes: str = self._facts["takes"]
        self.n_features: int = self._facts["n_features"]
        self.labels: list[str] = self._facts["labels"]
        self.columns: list[str] = self._facts.get("columns", [])
        self.categories: dict[str, list[str]] = self._facts.get("categories", {})
        self.index_base: int | None = self._facts.get("index_base")  # of the svmlight file that trained it
        self.window: int = self._facts.get("window", 0)
        self.hop: int = self._facts.get("hop", 0)
        self.groups: list[str] = self._facts.get("groups", [])  # no window crosses a change in these columns
        self._row_shape = (self.window, self.n_features) if self.window else (self.n_features,)
        self._outputs = [output.name for output in self.session.get_outputs()]
        self._vocabulary = {word: place for place, word in enumerate(self._facts.get("hashes", ()))}

    def scores(self, rows: Any) -> np.ndarray:
        """Int32, rows by scores: one for each label, or for each label set in a PowerSet model."""
        return self.run(rows)["scores"]

    def predict(self, rows: Any) -> list[list[str]]:
        return self.names(np.flatnonzero(flags) for flags in self.run(rows)["labels"])

    def top_k(self, rows: Any, k: int = 5) -> list[list[str]]:
        """The best `k` labels of each row, best first."""
        return self.names(self.best(self.run(rows), k)[0])

    def run(self, rows: Any) -> Outputs:
        """All of the graph's outputs."""
        parts = [self.session.run(None, inputs) for inputs in self.batches(rows)]
        return {name: np.concatenate([part[at] for part in parts]) for at, name in enumerate(self._outputs)}

    def batches(self, rows: Any) -> Iterator[dict[str, np.ndarray]]:
        """The graph's inputs, a few rows at a time. No rows make one empty batch."""
        form = {"text": self._word_counts, "sparse": self._sparse_rows}.get(self.takes, self._table)
        rows = form(rows)
        for start in range(0, max(len(rows), 1), ROWS_AT_ONCE):
            batch = rows[start : start + ROWS_AT_ONCE]
            yield from _padded(batch) if isinstance(batch, list) else [{"features": batch}]

    def best(self, outputs: Outputs, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The best `k` labels' positions and scores. A label ranks by the best label set that holds it."""
        scores = outputs.get("holders", outputs["scores"])  # in a FactorHD model, how many objects have it
        if "label_sets" in self._facts:
            by_set, scores = scores, np.full((len(scores), len(self.labels)), -(2**31 - 1), np.int32)
            for place, members in enumerate(self._facts["label_sets"]):
                scores[:, members] = np.maximum(scores[:, members], by_set[:, place, None])
        positions = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        return positions, np.take_along_axis(scores, positions, axis=1)

    def names(self, positions: Iterable[Iterable[int]]) -> list[list[str]]:
        return [[self.labels[label] for label in row] for row in positions]

    def _table(self, rows: Any) -> np.ndarray:
        if self.columns and hasattr(rows, "columns"):  # a data frame
            rows = rows[self.columns]
        if _are_mappings(rows) and not (self.window and rows):  # an empty list too
            table = np.zeros((len(rows), *self._row_shape), np.float32)
            for dense, row in zip(table, rows, strict=True):
                dense[list(_checked(row, self.n_features))] = _float32(list(row.values()))
            return table
        table = _float32(rows.toarray() if hasattr(rows, "toarray") else rows)
        self._check_shape(table.shape)
        return table

    def _sparse_rows(self, rows: Any) -> list[Mapping[int, float]]:
        if hasattr(rows, "tolil"):
            self._check_shape(rows.shape)
            lists = rows.tolil()
            return [dict(zip(*row, strict=True)) for row in zip(lists.rows, lists.data, strict=True)]
        if _are_mappings(rows):
            return [_checked(row, self.n_features) for row in rows]
        return [{place: row[place] for place in np.flatnonzero(row).tolist()} for row in self._table(rows)]

    def _word_counts(self, texts: Iterable[str | bytes]) -> list[Mapping[int, float]]:
        if isinstance(texts, (str, bytes)):
            raise ValueError("expected a list of texts, not one text")
        raw = (text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text for text in texts)
        prefix, max_words = self._facts["prefix"], self._facts["max_words"]
        return [_beside("tokenizer").count_words(text, self._vocabulary, prefix, max_words) for text in raw]

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if shape[1:] != self._row_shape:
            sizes = " samples by ".join(map(str, self._row_shape))
            raise ValueError(f"expected rows by {sizes} features, not the shape {shape}")


def _only_model() -> Path:
    models = sorted(HERE.glob("*.onnx"))
    if len(models) != 1:
        raise ValueError(f"{HERE} holds {len(models)} .onnx files: name the one to run")
    return models[0]


@cache
def _beside(module: str) -> SimpleNamespace:
    """The bundle's copy of one of hdedge's own modules."""
    return SimpleNamespace(**runpy.run_path(str(HERE / f"{module}.py")))


def _are_mappings(rows: Any) -> bool:
    return isinstance(rows, Sequence) and all(isinstance(row, Mapping) for row in rows)


def _float32(values: Any) -> np.ndarray:
    with np.errstate(over="ignore"):  # the model saturates an infinity as it does any large value
        return np.asarray(values, np.float32)


def _checked(row: Mapping[int, float], n_features: int) -> Mapping[int, float]:
    if row and not 0 <= min(row) <= max(row) < n_features:
        raise ValueError(f"a feature lies outside the model's {n_features}")
    return row


def _padded(rows: list[Mapping[int, float]]) -> Iterator[dict[str, np.ndarray]]:
    slots = max([1, *map(len, rows)])
    if slots > MOST_SLOTS:
        raise ValueError(f"a row has {slots} features, and the limit is {MOST_SLOTS}")
    if len(rows) > 1 and len(rows) * slots > SLOTS_AT_ONCE:
        yield from _padded(rows[: len(rows) // 2])
        yield from _padded(rows[len(rows) // 2 :])
        return
    used = np.arange(slots) < np.array([len(row) for row in rows], int)[:, None]
    ids, values = np.zeros(used.shape, np.int64), np.zeros(used.shape, np.float32)
    ids[used] = [place for row in rows for place in row]
    values[used] = _float32([value for row in rows for value in row.values()])
    yield {"ids": ids, "values": values}


def read_rows(classifier: Classifier, file: BinaryIO, source: str, pairs: bool) -> Iterator[Any]:
    """A file's rows, as the classifier takes them."""
    text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")
    line_number = 0

    def lines() -> Iterator[str]:
        nonlocal line_number
        for line in text:
            line_number += 1
            yield line

    try:
        if classifier.takes == "text":
            yield from lines()
        elif pairs or classifier.index_base is not None:
            yield from (_pairs(classifier, line) for line in lines() if not line.startswith("#"))
        else:
            yield from _table_rows(classifier, filter(None, csv.reader(lines(), skipinitialspace=True)))
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{source}:{line_number}: {error}") from None


def _pairs(classifier: Classifier, line: str) -> Mapping[int, float]:
    items = line.partition("#")[0].split()
    if classifier.index_base is not None and items and re.fullmatch(r"[-+\d,]+", items[0]):
        del items[0]  # the row's labels
    pairs = [item.split(":") for item in items]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("expected index:value pairs, such as 1:1 17:2.5")
    row = {int(index) - (classifier.index_base or 0): float(value) for index, value in pairs}
    if len(row) < len(pairs):
        raise ValueError("an index appears twice")
    return _checked(row, classifier.n_features)


def _table_rows(classifier: Classifier, records: Iterator[list[str]]) -> Iterator[list[Any]]:
    names, width = _beside("names"), classifier.n_features
    cells = [(place, _cell_reader([])) for place in range(width)]
    groups = []
    if classifier.columns:
        header = [names.tidy(name) for name in next(records, [])]
        places, counts, width = names.positions(classifier.columns, header), Counter(header), len(header)
        for column, place in zip(classifier.columns, places, strict=True):
            if place < 0 or counts[header[place]] > 1:
                raise ValueError(f"the header needs the column {column!r} once, with commas between columns")
        readers = (_cell_reader(classifier.categories.get(column, [])) for column in classifier.columns)
        cells = list(zip(places, readers, strict=True))
        groups = [place for place in names.positions(classifier.groups, header) if place >= 0]

    def group_and_row(record: list[str]) -> tuple[list[str], list[float]]:
        if len(record) != width:
            raise ValueError(f"expected {width} cells, not {len(record)}")
        return [names.fold(record[place]) for place in groups], [read(record[place]) for place, read in cells]

    for _, run in groupby(map(group_and_row, records), lambda pair: pair[0]):
        rows = (row for _, row in run)
        yield from _windows(rows, classifier.window, classifier.hop) if classifier.window else rows


def _windows(samples: Iterable[list[float]], length: int, hop: int) -> Iterator[list[list[float]]]:
    latest: deque[list[float]] = deque(maxlen=length)
    for start, sample in enumerate(samples, 1 - length):
        latest.append(sample)
        if start >= 0 and start % hop == 0:
            yield list(latest)


def _cell_reader(categories: list[str]) -> Callable[[str], float]:
    """Spellings match as they do in hdedge, and a category that training never saw is missing."""
    names = _beside("names")

    def number(cell: str) -> float:
        try:
            return float(cell)
        except ValueError:
            if names.fold(cell) not in names.MISSING | names.FLAGS.keys():
                raise ValueError(f"{cell!r} is not a number") from None
            return names.FLAGS.get(names.fold(cell), math.nan)

    @lru_cache(maxsize=1024)
    def category(cell: str) -> float:
        [position] = names.value_positions([names.tidy(cell)], categories)
        return math.nan if position < 0 else position

    return category if categories else number


def _answers(classifier: Classifier, rows: list[Any], top_k: int | None, scores: bool) -> Iterator[str]:
    outputs = classifier.run(rows)
    decided = map(np.flatnonzero, outputs["labels"]), outputs["scores"]
    chosen, shown = classifier.best(outputs, top_k) if top_k else decided
    for labels, row in zip(classifier.names(chosen), shown, strict=True):
        yield json.dumps({"labels": labels, **({"scores": row.tolist()} if scores else {})})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", nargs="?", default="-", help="the rows; by default, standard input")
    parser.add_argument("--top-k", type=int, metavar="K", help="give the K best labels, not the decision")
    parser.add_argument(
        "--scores", action="store_true", help="add all scores or, with --top-k, those labels' own"
    )
    parser.add_argument("--pairs", action="store_true", help="read index:value pairs, from index 0")
    parser.add_argument("--model", help="the .onnx file, if this folder holds several")
    arguments = parser.parse_args()
    if arguments.top_k is not None and arguments.top_k < 1:
        parser.error("--top-k needs 1 or more")
    live = arguments.file == "-"  # whoever feeds a pipe may wait for each answer
    try:
        classifier = Classifier(arguments.model and Path(arguments.model).resolve(strict=True))
        with sys.stdin.buffer if live else Path(arguments.file).open("rb") as file:
            rows = read_rows(classifier, file, arguments.file, arguments.pairs)
            while batch := list(islice(rows, 1 if live else ROWS_AT_ONCE)):
                print(*_answers(classifier, batch, arguments.top_k, arguments.scores), sep="\n", flush=True)
    except BrokenPipeError:
        os._exit(0)  # the reader has what it wanted, and a normal exit would try to flush again
    except (OSError, ValueError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
