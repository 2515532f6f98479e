"""Labels that cells give by name: a class a row, or a list in one cell."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from hdedge.data.cells import Cells, look_up
from hdedge.data.labels import Labels, align, flag_matrix, from_lists, is_single, unknown_rows
from hdedge.data.names import fold, tidy
from hdedge.data.numbers import is_number
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

_BRACKETED = re.compile(r"\[.*\]|\(.*\)|\{.*\}|set\(\)", re.DOTALL)


def from_names(cells: Cells, schema: Schema | None) -> Labels:
    """Labels from one dense column."""
    codes, words = cells.known()
    blank = codes < 0
    if cells.declared == "nominal":
        present = flag_matrix(np.flatnonzero(~blank), codes[~blank], (codes.size, len(words)))
        labels = Labels(tuple(words), present)
    else:
        bracketed = [bool(_BRACKETED.fullmatch(tidy(word))) for word in words]
        in_brackets = sum(bracketed) > len(words) / 2
        separator = _separator(
            cells.name, [w for w, b in zip(words, bracketed, strict=True) if not b], schema
        )
        if not in_brackets and (separator or (schema and not schema.single_label)):
            blank &= ~np.isnan(cells.values)  # an empty cell is the only way to write an empty list
        elif not in_brackets:
            check_classes(cells, codes, words)
        lists = [
            _unbracket(word) if has_brackets and in_brackets else _split(word, separator)
            for word, has_brackets in zip(words, bracketed, strict=True)
        ]
        labels = from_lists([lists[code] if code >= 0 else () for code in codes.tolist()])
    if blank.any():
        first = cells.origin.place(int(blank.argmax()))
        cells.origin.warn(
            f"{blank.sum():,} of the rows have no label, and count in no loss or metric: see {first}"
        )
    if schema:
        labels = align(labels, schema, cells.origin)
    return replace(
        labels, unknown=unknown_rows(blank, len(labels.names)), single=is_single(labels.present[~blank])
    )


def check_classes(cells: Cells, codes: Array, words: Sequence[str]) -> None:
    """Refuse continuous values, and a lone word among numbered classes."""
    odd = look_up([not re.fullmatch(r"-?\d{1,15}", fold(word)) for word in words], codes, False)
    if cells.words is None or all(map(is_number, words)):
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
    if "\\" in item:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            name = json.loads(item) if item[0] == '"' else ast.literal_eval(item)
            return name.encode(errors="replace").decode()
    return item[1:-1]


def _separator(name: str, words: Sequence[str], schema: Schema | None) -> str:
    """What parts the labels in a cell, or nothing where each cell is one name."""
    if all(re.fullmatch(r"-?\d+,0+", tidy(word)) for word in words):
        return ""  # whole numbers with a decimal comma
    marks = [mark for mark in ";|, " if any(mark in tidy(word) for word in words)]
    if schema:
        if schema.single_label and marks == [" "]:
            return ""
        return next((mark for mark in marks if not any(mark in label for label in schema.labels)), "")
    # A comma or a space can be part of a name, so those need evidence that the parts are labels.
    plural = bool(re.search(r"[^su]s$", fold(name)))
    for mark in marks:
        lists = {tuple(map(fold, _split(word, mark))) for word in words}
        uses = Counter(chain.from_iterable(lists))
        alone = {items[0] for items in lists if len(items) == 1}
        joined = {item for items in lists if len(items) > 1 for item in items}
        recombined = len(joined & alone) > len(joined) / 2 or (plural and len(lists) > len(uses))
        if mark in ";|" or recombined or all(map(str.isdecimal, uses)):
            return mark
        if mark == "," and (plural or max(uses.values(), default=0) > 1):
            return mark
    return ""
