"""svmlight, `label,label index:value ...`, and Extreme Classification text, which adds a header of sizes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hdedge import limits
from hdedge.data.labels import Labels, flag_matrix, from_lists, is_single, numbered
from hdedge.data.names import quote, spell, tidy
from hdedge.data.origin import Origin
from hdedge.data.readers.source import Source, open_source
from hdedge.data.table import Table
from hdedge.model.stage import Array

_HEADER = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})\s*")
_NUMBER = r"[-+]?+(?:(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?+\d++)?+|nan|inf(?:inity)?+)"
_PAIR = re.compile(rf"\d{{1,18}}+:{_NUMBER}", re.ASCII | re.IGNORECASE)
_PAIRS = re.compile(rf"(?:{_PAIR.pattern}(?:[ \t]++|$))*+", _PAIR.flags)
_LABEL = re.compile(_NUMBER, _PAIR.flags)
_CHUNK_ROWS = 2**12


def resembles(head: bytes) -> bool:
    """Whether rows end in `index:value`, below no header of names, which a table with times would have."""
    rows = [row for line in head.splitlines()[:100] if (row := line.partition(b"#")[0].strip())]
    has_pairs = [bool(re.search(rb"(?:^|\s)\d+:[^\s:,;]+$", row)) for row in rows]
    return any(has_pairs) and (has_pairs[0] or not re.search(rb"[A-Za-z]", rows[0]))


def read(source: Source) -> Table:
    lines, origin = source.lines(comment="#")
    header = _HEADER.fullmatch(lines[0]) if lines else None
    if header:
        n_rows, width, n_labels = map(int, header.groups())
        origin.check(limits.SPARSE_FEATURES, width)
        origin.check(limits.LABELS, n_labels)
        lines, origin = _counted_rows(source, lines, origin, n_rows)
    lists, pairs = _split_rows(lines, origin)
    rows, ids, values = _parse_pairs(pairs)
    if header:
        base, names = 0, _names_beside(source, "features.txt", width)
        _refuse(ids >= width, rows, origin, f"a feature's index is past the {width:,} that the header states")
        labels = _numbered_labels(lists, _names_beside(source, "labels.txt", n_labels), n_labels, origin)
    else:
        (base, width), names = _extent(ids, source), []
        labels = from_lists(lists)
    known = (ids >= base) & (ids < base + width)
    if not known.all():
        origin.warn(f"{(~known).sum():,} values are of features that training never saw, and are left out")
        rows, ids, values = rows[known], ids[known], values[known]
    features = csr_array((values, (rows, ids - base)), shape=(len(lines), width))
    repeats = np.diff(features.indptr) != np.bincount(rows, minlength=len(lines))
    _refuse(repeats, np.arange(len(lines)), origin, "a feature's index is there twice")
    return Table(origin, len(lines), labels=labels, features=features, feature_names=names, index_base=base)


def _refuse(bad: Array, rows: Array, origin: Origin, problem: str) -> None:
    if bad.any():
        raise origin.row_error(rows[bad.argmax()], problem)


def _counted_rows(source: Source, lines: list[str], origin: Origin, n_rows: int) -> tuple[list[str], Origin]:
    """The rows below the header. If the count needs them, blank lines are rows that hold nothing."""
    first, *numbers = origin.lines
    if len(numbers) == n_rows:
        return lines[1:], replace(origin, lines=numbers)
    below = source.text().removesuffix("\n").split("\n")[first:]
    if len(below) < n_rows or any(map(str.strip, below[n_rows:])):
        raise origin.error(f"the header states {n_rows:,} rows, and there are {len(numbers):,}", line=first)
    return below[:n_rows], replace(origin, lines=range(first + 1, first + 1 + n_rows))


def _split_rows(lines: Sequence[str], origin: Origin) -> tuple[list[list[str]], list[str]]:
    """Each row's labels, and the text of its `index:value` pairs."""
    lists, pairs = [], []
    spellings: dict[str, str] = {}
    for row, line in enumerate(lines):
        line = line.partition("#")[0].strip()
        if "qid:" in line:
            line = re.sub(r"qid:\S*", "", line).strip()
        colon = line.find(":")
        start = len(line) if colon < 0 else max(line.rfind(" ", 0, colon), line.rfind("\t", 0, colon)) + 1
        if not _PAIRS.fullmatch(line, start):
            bad = next((pair for pair in line[start:].split() if not _PAIR.fullmatch(pair)), line[start:])
            raise origin.row_error(row, f"{quote(bad)} is not index:value")
        labels = [label for label in map(str.strip, line[:start].split(",")) if label]
        for label in labels:
            if label not in spellings:
                if not _LABEL.fullmatch(label) or not float(label).is_integer():
                    raise origin.row_error(row, f"the label {quote(label)} is not a whole number")
                spellings[label] = spell(float(label))
        lists.append([spellings[label] for label in labels])
        pairs.append(line[start:])
    return lists, pairs


def _parse_pairs(pairs: Sequence[str]) -> tuple[Array, Array, Array]:
    """The row, the index and the value of every pair."""
    ids, values = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    for start in range(0, len(pairs), _CHUNK_ROWS):
        if text := " ".join(pairs[start : start + _CHUNK_ROWS]).replace(":", " ").strip():
            numbers = np.loadtxt([text], ndmin=1)
            ids.append(numbers[::2].astype(np.int64))
            with np.errstate(over="ignore"):
                values.append(numbers[1::2].astype(np.float32))
    rows = np.repeat(np.arange(len(pairs), dtype=np.int32), [row.count(":") for row in pairs])
    return rows, np.concatenate(ids), np.concatenate(values)


def _extent(ids: Array, source: Source) -> tuple[int, int]:
    """The first index and the width. Only a training file decides them: any other may lack either end."""
    lowest, highest = int(ids.min(initial=1)), int(ids.max(initial=0))
    if source.schema is None:
        source.origin.check(limits.SPARSE_FEATURES, highest + 1 - lowest)
        return lowest, highest + 1 - lowest
    base, width = source.schema.index_base, source.schema.n_features
    if base is None and (highest > width or (lowest == 0) == (highest == width)):
        raise source.origin.error(
            f"its indices do not show whether the model's {width:,} features count from 0 or from 1: "
            "count from 0, and add a first line of three numbers: rows, features, labels"
        )
    return lowest if base is None else base, width


def _numbered_labels(lists: Sequence[list[str]], names: list[str], n_labels: int, origin: Origin) -> Labels:
    rows = np.repeat(np.arange(len(lists)), [len(labels) for labels in lists])
    ids = np.array([label for labels in lists for label in labels], np.float64)
    _refuse((ids < 0) | (ids >= n_labels), rows, origin, f"a label is not among the header's {n_labels:,}")
    present = flag_matrix(rows, ids.astype(int), (len(lists), n_labels))
    return Labels(tuple(names) or numbered(n_labels), present, None, "positions", is_single(present))


def _names_beside(source: Source, file_name: str, count: int) -> list[str]:
    """The lines of a file in the same folder, if it has a different one for each index."""
    path = source.path.with_name(file_name)
    if path == source.path or not path.is_file():
        return []
    lines = open_source(path).text().rstrip("\n").split("\n")
    for names in (list(map(tidy, lines)), lines):  # words of a vocabulary may differ only in spaces
        if len(names) == len(set(names)) == count:
            return names
    source.origin.warn(f"{file_name} is not used, as it does not hold {count:,} different names")
    return []
