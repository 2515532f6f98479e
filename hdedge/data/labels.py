"""Label columns to a matrix: a class a row, a list a row, or a column a label."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from hdedge.data.names import FLAGS, MISSING, fold, positions, some, tidy, value_positions, vocabulary
from hdedge.data.numbers import is_number
from hdedge.data.roles import LABEL_PREFIX
from hdedge.data.table import Cells, Labels, Origin, look_up
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

_MARKS = {**FLAGS, "x": 1, "\N{CHECK MARK}": 1, "-1": -1}
_NOT_A_FLAG = "is not 0 or 1, yes or no, true or false, or empty"


def flag_matrix(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def from_lists(lists: Sequence[Sequence[str]], names: Sequence[str] | None = None) -> Labels:
    """Labels from each row's names."""
    words = list(chain.from_iterable(lists))
    names = vocabulary(words) if names is None else names
    different = list(dict.fromkeys(words))
    found = dict(zip(different, positions([tidy(word) for word in different], names), strict=True))
    rows = np.repeat(np.arange(len(lists)), [len(row) for row in lists])
    present = flag_matrix(rows, np.array([found[word] for word in words], int), (len(lists), len(names)))
    return Labels(tuple(names), present, single=is_single(present))


def is_single(present: csr_array) -> bool:
    return bool((np.diff(present.indptr) == 1).all())


def from_columns(columns: Sequence[Cells], declared: bool, schema: Schema | None = None) -> Labels:
    """Labels from dense columns. `declared` says that the format calls them labels of a multi-label set."""
    first = columns[0]
    if schema and schema.label_form == "columns" and positions([first.name], schema.label_columns) != [-1]:
        return _from_flags(columns, schema)
    if len(columns) == 1 and not ((declared or LABEL_PREFIX.fullmatch(fold(first.name))) and _is_flag(first)):
        return _from_names(first, schema)
    numbered = len({re.sub(r"\d+$", "", fold(cells.name)) for cells in columns}) == 1
    if numbered and all(not c.declared and (c.words or np.isnan(c.values).all()) for c in columns):
        slots = [cells.known() for cells in columns]
        if any(fold(word) not in _MARKS for _, words in slots for word in words[:1]):
            # Columns such as tag1, tag2, tag3 are the places of one list.
            places = [[words[code] if code >= 0 else "" for code in codes] for codes, words in slots]
            return from_lists([[word for word in row if word] for row in zip(*places, strict=True)])
    return _from_flags(columns, schema)


def align(labels: Labels, schema: Schema, origin: Origin) -> Labels:
    """The same labels in the schema's order, followed by those that it lacks."""
    found = np.array(value_positions(labels.names, schema.labels), int)
    numbered = all(name.isdecimal() and len(name) < 9 for name in labels.names)
    if labels.form == "positions" and (numbered or (found < 0).all()):
        if schema.label_form != "names" or (found < 0).all():
            found = np.arange(found.size)
    elif schema.label_form == "positions" and numbered:
        found = np.array(labels.names, int)
    new = (found < 0) | (found >= len(schema.labels))
    found[new] = len(schema.labels) + np.arange(new.sum())
    extra = [name for name, is_new in zip(labels.names, new, strict=True) if is_new]
    if extra:
        origin.warn(f"the model does not know, and so always misses, the label {some(extra)}")
    shape = (labels.present.shape[0], len(schema.labels) + len(extra))

    def move(matrix: csr_array) -> csr_array:
        rows, columns = matrix.nonzero()
        return flag_matrix(rows, found[columns], shape)

    unknown = None if labels.unknown is None else move(labels.unknown)
    return replace(labels, names=(*schema.labels, *extra), present=move(labels.present), unknown=unknown)


def unknown_rows(rows: Array, n_labels: int) -> csr_array | None:
    """Marks every label of these rows as unknown."""
    if not rows.any():
        return None
    return csr_array(rows[:, None]) @ csr_array(np.ones((1, n_labels), bool))


def _from_names(cells: Cells, schema: Schema | None) -> Labels:
    """One column, with a class or a list in each cell."""
    codes, words = cells.known()
    bracketed = bool(words) and all(re.fullmatch(r"(?s)[\[({].*[\])}]|set\(\)", tidy(w)) for w in words)
    separator = "" if bracketed or cells.declared == "nominal" else _separator(cells.name, words, schema)
    listed = bracketed or bool(separator) or (schema is not None and not schema.single_label)
    if not listed and cells.declared != "nominal":
        _check_classes(cells, codes, words)
    lists = [_unbracket(word) if bracketed else _split(word, separator) for word in words]
    declared = list(dict.fromkeys(words)) if cells.declared == "nominal" else None
    if declared:
        labels = Labels(tuple(words), flag_matrix(*_filled(codes), (codes.size, len(words))))
    else:
        labels = from_lists([lists[code] if code >= 0 else () for code in codes.tolist()])
    if schema:
        labels = align(labels, schema, cells.origin)
    # Where a list has no brackets, an empty cell is the only way to write an empty one.
    blank = (codes < 0) & ~np.isnan(cells.values) if listed and not bracketed else codes < 0
    single = bool((np.diff(labels.present.indptr)[~blank] == 1).all())
    return replace(labels, unknown=unknown_rows(blank, len(labels.names)), single=single)


def _filled(codes: Array) -> tuple[Array, Array]:
    return np.flatnonzero(codes >= 0), codes[codes >= 0]


def _check_classes(cells: Cells, codes: Array, words: Sequence[str]) -> None:
    numeric = [is_number(word) for word in words]
    whole = [bool(re.fullmatch(r"-?\d{1,15}", fold(word))) for word in words]
    odd = look_up([not is_whole for is_whole in whole], codes, False)
    if all(numeric) or cells.words is None:
        cells.refuse(odd, "is not a class: hdedge classifies, and does not predict continuous values")
    if odd.sum() == 1 and codes.size >= 4 * len(words):
        cells.refuse(odd, "is not a whole number, as every other class is")


def _split(word: str, separator: str) -> list[str]:
    return [part for part in word.split(separator) if tidy(part)] if separator else [word]


def _unbracket(word: str) -> list[str]:
    """The items of a list as JSON, Python, NumPy or a person writes it."""
    inside = tidy(word).removeprefix("set")[1:-1]
    items = re.findall(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""", inside)
    if not items or not re.match(r"""\s*(np\.str_\()?["']""", inside):
        return _split(inside, next((mark for mark in ",;|" if mark in inside), " "))
    return [name for name in map(_unquote, items) if tidy(name)]


def _unquote(item: str) -> str:
    try:
        return item[1:-1] if "\\" not in item else (json.loads if item[0] == '"' else ast.literal_eval)(item)
    except (SyntaxError, ValueError):
        return item[1:-1]


def _separator(name: str, words: Sequence[str], schema: Schema | None) -> str:
    """What parts the labels in a cell, or nothing where each cell is one name."""
    if all(re.fullmatch(r"-?\d+(,0+)?", tidy(word)) for word in words) and "0" not in words:
        return ""  # whole numbers with a decimal comma
    marks = [mark for mark in ";|, " if any(mark in tidy(word) for word in words)]
    if schema:
        if schema.single_label and marks == [" "]:
            return ""
        return next((mark for mark in marks if not any(mark in label for label in schema.labels)), "")
    plural = bool(re.search(r"[^su]s$", fold(name)))
    for mark in marks:
        lists = {tuple(map(fold, _split(word, mark))) for word in words}
        uses = Counter(chain.from_iterable(lists))
        alone = {items[0] for items in lists if len(items) == 1}
        joined = {item for items in lists if len(items) > 1 for item in items}
        recombined = len(joined & alone) > len(joined) / 2 or (plural and len(lists) > len(uses))
        if mark in ";|" or recombined or (mark == "," and (plural or max(uses.values(), default=0) > 1)):
            return mark
    return ""


def _marks(cells: Cells) -> Array:
    """1, 0 or -1 for each cell; NaN where it is empty, and 2 where it is no mark."""
    codes, words = cells.known()
    return look_up(
        [np.nan if key in MISSING else _MARKS.get(key, 2) for key in map(fold, words)], codes, np.nan
    )


def _is_flag(cells: Cells) -> bool:
    if cells.declared == "nominal":
        flags = [_MARKS.get(fold(word), 2) for word in cells.words or ()]
        return 2 not in flags and len({flag > 0 for flag in flags}) == len(flags)
    marks = _marks(cells)
    return bool((marks == 2).sum() <= np.isfinite(marks).sum() / 4 + 0.5)


def _from_flags(columns: Sequence[Cells], schema: Schema | None) -> Labels:
    """A label for each column of flags, and a label `column=value` for each value of any other."""
    if schema:
        at = positions([cells.name for cells in columns], schema.label_columns)
        names = [
            cells.name if n < 0 else schema.label_columns[n] for cells, n in zip(columns, at, strict=True)
        ]
        known = set(schema.labels)
        flags = [
            _is_flag(c) if n < 0 else name in known for c, n, name in zip(columns, at, names, strict=True)
        ]
    else:
        names, flags = [cells.name for cells in columns], [_is_flag(cells) for cells in columns]
    flagged = [cells for cells, flag in zip(columns, flags, strict=True) if flag]
    has_zero, has_minus = (any((_marks(cells) == mark).any() for cells in flagged) for mark in (0, -1))
    labels: list[str] = []
    present: list[Array] = []
    unknown: list[Array] = []
    for cells, name, flag in zip(columns, names, flags, strict=True):
        if flag:
            marks = _marks(cells)
            cells.refuse((marks == 2) | ((marks == -1) & has_zero), _NOT_A_FLAG)
            # Where nothing says no, as in a sheet of ticks, an empty cell does.
            ticks = not (has_zero or has_minus or cells.declared)
            labels.append(name)
            present.append(np.flatnonzero(marks == 1))
            unknown.append(np.flatnonzero(np.isnan(marks) & (not ticks)))
            continue
        codes, words = cells.known()
        if cells.declared != "nominal":
            _check_classes(cells, codes, words)
        values = list(dict.fromkeys(words) if cells.declared == "nominal" else vocabulary(words))
        if schema:
            old = [label.removeprefix(f"{name}=") for label in schema.labels if label.startswith(f"{name}=")]
            values = old + [v for v, n in zip(values, positions(values, old), strict=True) if n < 0]
        codes = look_up(positions(words, values), codes, -1)
        labels += [f"{name}={value}" for value in values]
        present += [np.flatnonzero(codes == code) for code in range(len(values))]
        unknown += [np.flatnonzero(codes < 0)] * len(values)
    n_rows = columns[0].values.size
    some_unknown = _stack(unknown, n_rows) if any(map(len, unknown)) else None
    result = Labels(tuple(labels), _stack(present, n_rows), some_unknown, form="columns")
    return align(result, schema, columns[0].origin) if schema else result


def _stack(columns: Sequence[Array], n_rows: int) -> csr_array:
    """A matrix from the rows that are set in each column."""
    at = np.repeat(np.arange(len(columns)), [rows.size for rows in columns])
    return flag_matrix(np.concatenate([np.empty(0, int), *columns]), at, (n_rows, len(columns)))
