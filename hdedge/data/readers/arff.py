"""ARFF, dense and sparse, with labels from MEKA's `-C` option or from a Mulan XML file beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hdedge.data.cells import Cells, Type, look_up, to_cells, to_columns
from hdedge.data.names import positions, quote, some
from hdedge.data.numbers import to_numbers
from hdedge.data.origin import Origin
from hdedge.data.readers.mulan import labels_beside
from hdedge.data.readers.source import Source
from hdedge.data.table import Table

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+((?:\d+\s+)?(?:{_QUOTED})|(?!['"])[^,]*+)\s*+(,|$)""")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

_TYPES: dict[str, Type] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "",
    "date": "date",
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: Type
    categories: tuple[str, ...] = ()


def read(source: Source) -> Table:
    lines, origin = source.lines(comment="%")
    lines = [_uncomment(line).strip() for line in lines]
    start = next((at + 1 for at, line in enumerate(lines) if line.lower() == "@data"), 0)
    if not start:
        raise origin.error("there is no @data line")
    relation, attributes = _header(lines[: start - 1], origin)
    rows, origin = lines[start:], replace(origin, lines=origin.lines[start:])
    if any(row.startswith("{") for row in rows):
        columns = _sparse_columns(rows, attributes, origin)
    else:
        names, verbatim = [a.name for a in attributes], [a.type != "number" for a in attributes]
        cells = (_dense_row(row, at, len(names), origin) for at, row in enumerate(rows))
        columns = to_columns(names, cells, origin, verbatim=verbatim)
    columns = [_typed(cells, attribute) for cells, attribute in zip(columns, attributes, strict=True)]
    table = Table(origin, len(rows), columns)
    if source.schema and source.schema.label_columns:
        return table
    return replace(table, declared_labels=_meka_labels(relation, table) or labels_beside(source.path, table))


def _meka_labels(relation: str, table: Table) -> list[str]:
    """`-C 3` makes the first three attributes the labels, and `-C -3` the last three."""
    option = re.search(r"[\s:]-C\s+(-?\d{1,9})(?![\d.])", relation) if ":" in relation else None
    count = int(option[1]) if option else 0
    if abs(count) >= len(table.columns):
        raise table.origin.error(f"-C {count} leaves no feature among the {len(table.columns)} attributes")
    return table.names[:count] if count >= 0 else table.names[count:]


def _uncomment(line: str) -> str:
    kept = _BEFORE_COMMENT.match(line) if "%" in line else None
    return kept[0] if kept else line


def _header(lines: Sequence[str], origin: Origin) -> tuple[str, list[_Attribute]]:
    relation, attributes = "", []
    for at, line in enumerate(lines):
        if line.lower().startswith("@relation"):
            relation = line
        elif not (declared := _ATTRIBUTE.fullmatch(line)):
            raise origin.row_error(at, f"{quote(line)} is not @relation, @attribute NAME TYPE or @data")
        elif declared[2].startswith("{") and declared[2].endswith("}"):
            categories = dict.fromkeys(map(_unquote, _split(declared[2][1:-1], at, origin)))
            attributes.append(_Attribute(_unquote(declared[1]), "nominal", tuple(filter(None, categories))))
        elif (keyword := declared[2].split()[0].lower()) in _TYPES:
            attributes.append(_Attribute(_unquote(declared[1]), _TYPES[keyword]))
        else:
            raise origin.row_error(
                at, f"the type {quote(declared[2])} is not numeric, string, date or {{a, list}}"
            )
    if not attributes:
        raise origin.error("there is no @attribute line")
    return relation, attributes


def _split(line: str, row: int, origin: Origin) -> list[str]:
    """The cells between commas, still in their quotes."""
    if "'" not in line and '"' not in line:
        return line.split(",")
    cells, start = [], 0
    while cell := _CELL.match(line, start):
        cells.append(cell[1])
        if not cell[2]:
            return cells
        start = cell.end()
    raise origin.row_error(row, f"the quotes in {quote(line[start:])} do not close")


def _unquote(cell: str) -> str:
    """The value of a cell; nothing for a missing one."""
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return "" if cell == "?" else cell


def _dense_row(line: str, row: int, width: int, origin: Origin) -> list[str]:
    cells = _split(line, row, origin)
    if len(cells) == 1 < width:
        cells = re.findall(rf"{_QUOTED}|\S+", line)  # Weka takes tabs and spaces for commas
    if len(cells) == width + 1 and not cells[-1].strip():
        cells.pop()
    if len(cells) != width:
        raise origin.row_error(
            row, f"the header has {width} attributes, and this row has {len(cells)} values"
        )
    return list(map(_unquote, cells)) if re.search(r"""[?'"]""", line) else cells


def _sparse_row(line: str, row: int, width: int, origin: Origin) -> Iterator[tuple[int, str]]:
    if not line.endswith("}") or re.search(r"\}\s*,\s*\{[^{]*$", line):
        raise origin.row_error(row, "a sparse row must end at its } and have no weight")
    seen = set()
    for cell in filter(str.strip, _split(line[1:-1], row, origin)):
        index, *value = cell.split(None, 1)
        at = int(index) if index.isdecimal() and len(index) < 10 else width
        if at >= width or not value or at in seen:
            raise origin.row_error(row, f"{quote(cell)} is not a new index below {width} and a value")
        seen.add(at)
        yield at, _unquote(value[0])


def _sparse_columns(lines: Sequence[str], attributes: Sequence[_Attribute], origin: Origin) -> list[Cells]:
    width = len(attributes)
    rows: list[list[int]] = [[] for _ in attributes]
    words: list[list[str]] = [[] for _ in attributes]
    for row, line in enumerate(lines):
        sparse = line.startswith("{")
        cells = (
            _sparse_row(line, row, width, origin)
            if sparse
            else enumerate(_dense_row(line, row, width, origin))
        )
        for at, word in cells:
            rows[at].append(row)
            words[at].append(word)
    columns = []
    for attribute, its_rows, its_words in zip(attributes, rows, words, strict=True):
        # An omitted value is 0, which for a nominal attribute means its first category.
        omitted = "0" if attribute.type == "number" else next(iter(attribute.categories), "")
        column = to_cells(attribute.name, [*its_words, omitted], origin, verbatim=attribute.type != "number")
        columns.append(replace(column, rows=np.array(its_rows, int), n_rows=len(lines)))
    return columns


def _typed(cells: Cells, attribute: _Attribute) -> Cells:
    """Checks a column against its declaration, and numbers a nominal one's words in the declared order."""
    if attribute.type != "nominal":
        if attribute.type == "number" and cells.words is not None:
            cells = replace(cells, values=to_numbers(cells, "."), words=None)
        return replace(cells, declared=attribute.type)
    codes, words = cells.coded()
    found = look_up(positions(words, attribute.categories), codes, np.nan)
    cells.refuse(found < 0, f"is not one of the declared values {some(attribute.categories)}")
    return replace(cells, values=found, words=attribute.categories, declared="nominal")
