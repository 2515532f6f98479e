"""CSV, TSV and their kin, with the separator found from the first rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from hdedge.data.origin import Origin
from hdedge.data.readers.grid import HEAD_ROWS, Record, to_table
from hdedge.data.readers.source import Source
from hdedge.data.table import Table

_SEPARATORS = "\t;,|"
_LONGEST_CELL = 2**31 - 1


def read(source: Source) -> Table:
    csv.field_size_limit(_LONGEST_CELL)
    text = source.text()
    if "\0" in text[:2]:
        raise source.origin.error("this is not UTF-8 text: save the file as UTF-8", line=1)
    lines = text.split("\n")
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):  # Excel's own hint
        lines[0] = ""
    separator = stated[1] if stated and stated[1] in _SEPARATORS else _separator(lines)
    return to_table(_records(lines, separator, source.origin), source.origin)


def _rows(lines: Sequence[str], separator: str, *, strict: bool = False) -> Any:
    ended = (line.strip() + "\n" if separator == " " else line + "\n" for line in lines)
    return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(lines: Sequence[str], separator: str, origin: Origin) -> Iterator[Record]:
    lines = [*lines, ""]  # so that a quote left open always takes in another line
    rows, line = _rows(lines, separator), 1
    for row in rows:
        if rows.line_num > line:
            _check_quotes(lines[line - 1 : rows.line_num], separator, origin, line)
        if row != [""] or '"' in lines[line - 1]:
            yield line, row
        line = rows.line_num + 1


def _check_quotes(lines: Sequence[str], separator: str, origin: Origin, line: int) -> None:
    """A stray quote does no harm within a line, but it must not swallow the rows below."""
    try:
        list(_rows(lines, separator, strict=True))
    except csv.Error:
        problem = 'a quoted cell does not end where it should: write a quote inside one as ""'
        raise origin.error(problem, line=line) from None


def _separator(lines: Sequence[str]) -> str:
    """The one that gives the most rows the same width. Spaces count only if nothing else does."""
    head = list(islice(filter(str.strip, lines), HEAD_ROWS))

    def agreement(separator: str) -> float:
        widths = Counter(map(len, _rows(head, separator)))
        return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)

    best = max(_SEPARATORS, key=agreement)
    if agreement(best):
        return best
    return " " if agreement(" ") == 1 else ","
