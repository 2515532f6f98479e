"""A column of cells, and how rows of strings become such columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal

import numpy as np

from hdedge.data.names import MISSING, fold, quote, spell
from hdedge.data.origin import Origin
from hdedge.model.stage import Array

Type = Literal["", "number", "nominal", "date"]

_CHUNK_CELLS = 2**16
_LEADING_ZERO = re.compile(r"\n0\d")
_THOUSANDS = re.compile(r"(?:\n *(?:-?[1-9]\d{0,2}\.\d{3}|-?\d{1,3}|nan)?+ *)*+", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Cells:
    name: str
    origin: Origin
    values: Array
    """Float64, NaN where a cell is empty: the numbers themselves, or positions in `words`."""
    words: Sequence[str] | None = None
    declared: Type = ""
    """The type, where the format states one."""
    rows: Array | None = None
    """In a sparse column, the row of each value but the last, which is that of every other row."""
    n_rows: int = 0
    """The length of a sparse column."""

    def spread(self, values: Array) -> Array:
        """One item a row, from one for each of this column's values."""
        if self.rows is None:
            return values
        full = np.full(self.n_rows, values[-1])
        full[self.rows] = values[:-1]
        return full

    def where(self, chosen: Array) -> Array:
        """The rows of the chosen values."""
        if self.rows is None or chosen[-1]:
            return np.flatnonzero(self.spread(chosen))
        return self.rows[chosen[:-1]]

    def dense(self) -> "Cells":
        return replace(self, values=self.spread(self.values), rows=None)

    def coded(self) -> tuple[Array, Sequence[str]]:
        """Each value's position among the different cells, -1 where it is empty, and those cells as words."""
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
        """Name the first of the `bad` values, if there is one."""
        if bad.any() and (rows := self.where(bad)).size:
            value = float(self.spread(self.values)[rows[0]])
            word = spell(value) if self.words is None else self.words[int(value)]
            raise self.origin.row_error(rows[0], f"{quote(word)} in column {quote(self.name)} {problem}")


def look_up(table: Sequence[float] | Array, codes: Array, empty: float) -> Array:
    """`table[codes]`, with `empty` for the code -1."""
    return np.array([*table, empty])[codes]


def to_columns(
    names: Sequence[str], rows: Iterable[Sequence[str]], origin: Origin, *, verbatim: Sequence[bool] = ()
) -> list[Cells]:
    """Columns of numbers where every cell plainly is one. The rest, and `verbatim` ones, are words.

    It works a chunk at a time, so that only a chunk's numbers are ever Python objects.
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
    # To Python these are all numbers, but 1_2 and 007 may be names, and 1.200 twelve hundred.
    text = "\n" + "\n".join(words)
    if "_" in text or _LEADING_ZERO.search(text) or ("." in text and _THOUSANDS.fullmatch(text)):
        return words
    try:
        return np.array([word or "nan" for word in words] if "" in words else words, np.float64)
    except ValueError:
        return words


def _join(name: str, origin: Origin, chunks: list[Array | list[str]]) -> Cells:
    if not any(isinstance(chunk, list) for chunk in chunks):
        return Cells(name, origin, np.concatenate([np.empty(0), *chunks]))
    cells = list(chain.from_iterable(c if isinstance(c, list) else map(_respell, c.tolist()) for c in chunks))
    different = dict.fromkeys(cells, np.nan)
    words = [word for word in different if word.strip()]
    different.update(zip(words, range(len(words)), strict=True))
    return Cells(name, origin, np.fromiter(map(different.__getitem__, cells), np.float64, len(cells)), words)


def _respell(number: float) -> str:
    return spell(number) if number == number else ""
