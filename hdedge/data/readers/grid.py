"""Finds the table in the rows of a CSV file or a sheet, among titles, blank rows and totals."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice

import numpy as np

from hdedge import limits
from hdedge.data.cells import to_columns
from hdedge.data.names import fold, tidy
from hdedge.data.numbers import is_number
from hdedge.data.origin import Origin
from hdedge.data.table import Table

Record = tuple[int, list[str]]
"""The line where a row starts, and its cells."""

HEAD_ROWS = 200
_RULE = re.compile(r"\s*[-=:\[][-=:\[\]\s]*")
"""A line under the header, or a row of units that has none to give."""
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?")


def to_table(records: Iterator[Record], origin: Origin) -> Table:
    records = (record for record in records if record[1] == [""] or any(map(str.strip, record[1])))
    head = list(islice(records, 1))
    origin.check(limits.COLUMNS, len(head[0][1]) if head else 0)
    head += islice(records, HEAD_ROWS)
    if not head:
        raise origin.error("there are no rows of data")
    at = _header_position([row for _, row in head])
    line, header = head[at]
    names = [tidy(name) for name in header]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes it
    if _is_data(names):
        raise origin.error(
            "these are values, and the first row must name the columns: add a header", line=line
        )
    lines: list[int] = []
    origin = replace(origin, lines=lines)
    below = dropwhile(lambda record: _RULE.fullmatch("".join(record[1])), head[at + 1 :])
    rows = _body(chain(below, records), header, lines, origin)
    columns = to_columns(names, rows, origin)
    used = [cells for cells in columns if cells.name or cells.words or not np.isnan(cells.values).all()]
    return Table(origin, len(lines), used)


def _header_position(rows: list[list[str]]) -> int:
    """The first row with a name above each column of data. A pandas index has none."""
    body = rows[len(rows) // 2 :]
    filled = Counter(at for row in body for at, cell in enumerate(row) if at and cell.strip())
    needed = [at for at, count in filled.items() if count > len(body) / 2]
    partial = None
    for position, row in enumerate(rows):
        if row[0].startswith("# ") and position + 1 < len(rows) and rows[position + 1][0].startswith("# "):
            continue
        named = [row[at] for at in needed if at < len(row) and row[at].strip()]
        numbers = any(map(is_number, named))
        if len(named) == len(needed):
            return partial if numbers and partial is not None else position
        if len(named) >= len(needed) / 2 and not numbers and len(row) > max(needed):
            partial = position
    return partial or 0


def _is_data(names: list[str]) -> bool:
    """Numbers can name columns, as 0, 1, 2 or wavelengths do, but then they are many and in order."""
    numbers = [name for name in names if is_number(name)]
    if len(numbers) <= len(list(filter(None, names))) / 2:
        return False
    if set(numbers) == {str(n) for n in range(len(numbers))} and len(numbers) > 1:
        return False
    try:
        values = [float(name.replace(",", ".")) for name in numbers]
    except ValueError:
        return True
    in_order = len(set(values)) == len(values) and values in (sorted(values), sorted(values, reverse=True))
    return not (in_order and (len(values) >= 8 or len(numbers) < len(names)))


def _body(
    records: Iterator[Record], header: list[str], lines: list[int], origin: Origin
) -> Iterator[list[str]]:
    """The rows of data, each as wide as the header. Their lines are added to `lines`."""
    width = len(header)
    named = max((at + 1 for at, name in enumerate(header) if name.strip()), default=1)
    last = None
    for line, row in records:
        if len(row) != width:
            if row == [""] or row[0].startswith(("# ", "```")) or (len(row) == 1 and row[0][0] == "#"):
                continue
            if len(row) < named or any(map(str.strip, row[width:])):
                raise origin.error(f"the header has {named} columns, and this row has {len(row)}", line=line)
            row = (row + [""] * width)[:width]
        if row == header and width > 1:  # a logger that restarts writes its header again
            continue
        if last is not None:
            yield last
        last = row
        lines.append(line)
    if last is not None and len(lines) > 2 and _is_total(last):
        origin.warn(f"{origin.unit} {lines.pop()} holds totals, and is left out")
    elif last is not None:
        yield last


def _is_total(row: list[str]) -> bool:
    first, *rest = [cell for cell in row if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(fold(first)) and rest and all(map(is_number, rest)))
