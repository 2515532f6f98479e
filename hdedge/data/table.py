"""What a reader hands over: columns of cells, each of which knows the line that it came from."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain, islice
from typing import Literal, NoReturn

import numpy as np
from scipy.sparse import csr_array

from hdedge.data.names import MISSING, fold, positions, quote, some, spell, tidy
from hdedge.errors import InputError
from hdedge.limits import Limit
from hdedge.model.stage import Array

_CHUNK_CELLS = 2**16


class DataWarning(UserWarning):
    """The data was read, and some of it is of no use to the model."""


@dataclass(frozen=True, eq=False)
class Origin:
    """Where rows come from, for messages."""

    name: str
    lines: Sequence[int] | None = None
    """The line of each row. Without them, rows count from 0, as in Python."""
    unit: str = "line"

    def fail(self, problem: str, *, line: int | None = None) -> NoReturn:
        place = self.name if line is None else f"{self.name}, {self.unit} {line}"
        raise InputError(f"{place}: {problem}") from None

    def place(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"{self.unit} {self.lines[row]}"

    def fail_row(self, row: int, problem: str) -> NoReturn:
        raise InputError(f"{self.name}, {self.place(row)}: {problem}") from None

    def warn(self, note: str) -> None:
        warnings.warn(f"{self.name}: {note}", DataWarning, stacklevel=2)

    def check(self, limit: Limit, count: int) -> None:
        try:
            limit.check(count)
        except InputError as error:
            self.fail(str(error))


@dataclass(frozen=True, eq=False)
class Cells:
    """One column."""

    name: str
    origin: Origin
    values: Array
    """Float64, NaN where a cell is empty: the numbers themselves, or positions in `words`."""
    words: Sequence[str] | None = None
    declared: Literal["", "number", "nominal", "date"] = ""
    """The type, where the format states one."""
    rows: Array | None = None
    """In a sparse column, the row of each value but the last, which is that of every other row."""

    def spread(self, values: Array, n_rows: int) -> Array:
        """One item a row, from one for each of this column's values."""
        if self.rows is None:
            return values
        full = np.full(n_rows, values[-1])
        full[self.rows] = values[:-1]
        return full

    def dense(self, n_rows: int) -> "Cells":
        return replace(self, values=self.spread(self.values, n_rows), rows=None)

    def coded(self) -> tuple[Array, Sequence[str]]:
        """The different cells as words, and each cell's position among them; -1 where it is empty."""
        filled = ~np.isnan(self.values)
        codes = np.full(self.values.size, -1)
        if self.words is not None:
            codes[filled] = self.values[filled]
            return codes, self.words
        numbers, codes[filled] = np.unique(self.values[filled], return_inverse=True)
        return codes, [spell(number) for number in numbers.tolist()]

    def known(self) -> tuple[Array, Sequence[str]]:
        """Like `coded`, with the marks for a missing value, such as `NA`, counted as empty."""
        codes, words = self.coded()
        if self.declared == "nominal":
            return codes, words
        kept = np.array([fold(word) not in MISSING for word in words], bool)
        renumbered = np.where(kept, np.cumsum(kept) - 1, -1)
        return look_up(renumbered, codes, -1), [word for word, keep in zip(words, kept, strict=True) if keep]

    def refuse(self, bad: Array, problem: str) -> None:
        """Name the first of the `bad` cells, if there is one."""
        if not bad.any():
            return
        at = int(bad.argmax())
        value = float(self.values[at])
        word = spell(value) if self.words is None or np.isnan(value) else self.words[int(value)]
        message = f"{quote(word)} in column {quote(self.name)} {problem}"
        if self.rows is not None and at == self.rows.size:
            self.origin.fail(message)
        self.origin.fail_row(at if self.rows is None else self.rows[at], message)


@dataclass(frozen=True, eq=False)
class Labels:
    names: tuple[str, ...]
    present: csr_array
    unknown: csr_array | None = None
    form: str = "names"
    """As `Schema.label_form`."""
    single: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    origin: Origin
    n_rows: int
    columns: Sequence[Cells] = ()
    declared_labels: Sequence[str] = ()
    """The columns that the format marks as labels."""
    labels: Labels | None = None
    """Where the format keeps labels apart from the columns."""
    features: Array | csr_array | list[bytes] | None = None
    """Where the format keeps features as one matrix or as texts, and not as columns."""
    feature_names: Sequence[str] = ()
    index_base: int | None = None

    @property
    def names(self) -> list[str]:
        return [cells.name for cells in self.columns]

    def has(self, names: Sequence[str]) -> bool:
        return -1 not in positions(names, self.names)

    def find(self, names: Sequence[str]) -> list[Cells]:
        """The columns with these names, in this order."""
        counts, found = Counter(self.names), positions(names, self.names)
        taken = {at for name, at in zip(names, found, strict=True) if name in counts}
        missing = [
            name
            for name, at in zip(names, found, strict=True)
            if at < 0 or (name not in counts and at in taken)
        ]
        if missing:
            others = f"; the columns are {some(self.names, 10)}" if self.columns else "; it names none"
            self.origin.fail(f"there is no column {some(missing)}{others}")
        columns = [self.columns[at] for at in found]
        if twice := [cells.name for cells in columns if counts[cells.name] > 1]:
            self.origin.fail(f"more than one column is named {quote(twice[0])}")
        return columns

    def select(self, patterns: str | None) -> list[Cells]:
        """The columns that a comma-separated list of names or globs stands for."""
        if not patterns:
            return []
        names: list[str] = []
        for pattern in [patterns] if self.has([patterns]) else filter(None, map(tidy, patterns.split(","))):
            if self.has([pattern]) or not re.search(r"[*?[]", pattern):
                names.append(pattern)
            else:
                names += [name for name in self.names if fnmatchcase(fold(name), fold(pattern))] or [pattern]
        return list(dict.fromkeys(self.find(names)))


def look_up(table: Sequence[float] | Array, codes: Array, empty: float) -> Array:
    """`table[codes]`, with `empty` for the code -1."""
    return np.array([*table, empty])[codes]


def to_columns(
    names: Sequence[str], rows: Iterable[Sequence[str]], origin: Origin, *, verbatim: Sequence[bool] = ()
) -> list[Cells]:
    """Columns from rows of strings: numbers where every cell is one, else words, as in `verbatim` ones.

    It works a chunk at a time, so that only a chunk's cells are ever Python objects.
    """
    width, rows = len(names), iter(rows)
    chunks: list[list[Array | list[str]]] = [[] for _ in names]
    while cells := list(chain.from_iterable(islice(rows, max(64, _CHUNK_CELLS // width)))):
        for at, column in enumerate(chunks):
            words = cells[at::width]
            column.append(words if verbatim and verbatim[at] else _as_numbers(words))
    return [_join(name, origin, column) for name, column in zip(names, chunks, strict=True)]


def to_cells(name: str, words: list[str], origin: Origin, *, verbatim: bool = False) -> Cells:
    return _join(name, origin, [words if verbatim else _as_numbers(words)])


def _as_numbers(words: list[str]) -> Array | list[str]:
    if "_" in "".join(words):  # to Python, 1_2 is a number
        return words
    try:
        return np.array([word or "nan" for word in words] if "" in words else words, np.float64)
    except ValueError:
        return words


def _join(name: str, origin: Origin, chunks: list[Array | list[str]]) -> Cells:
    if not any(isinstance(chunk, list) for chunk in chunks):
        return Cells(name, origin, np.concatenate([np.empty(0), *chunks]))
    cells = [
        word
        for chunk in chunks
        for word in (chunk if isinstance(chunk, list) else map(spell, chunk.tolist()))
    ]
    different = dict.fromkeys(cells, np.nan)
    words = [word for word in different if word.strip()]
    different.update(zip(words, range(len(words)), strict=True))
    return Cells(name, origin, np.fromiter(map(different.__getitem__, cells), np.float64, len(cells)), words)
