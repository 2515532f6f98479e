"""ARFF, dense and sparse, with labels from MEKA's `-C` option or from a Mulan XML file beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

import numpy as np

from hdedge.data.names import positions, quote, some
from hdedge.data.readers.source import Source, open_source
from hdedge.data.table import Cells, Origin, Table, look_up, to_cells, to_columns
from hdedge.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+((?:\d+\s+)?(?:{_QUOTED})|(?!['"])[^,]*+)\s*+(,|$)""")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

_Type = Literal["", "number", "nominal", "date"]
_TYPES: dict[str, _Type] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "",
    "date": "date",
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: _Type
    categories: tuple[str, ...] = ()


def read(source: Source) -> Table:
    lines, origin = source.lines(comment="%")
    lines = [_uncomment(line).strip() for line in lines]
    start = next((at + 1 for at, line in enumerate(lines) if line.lower() == "@data"), 0)
    if not start:
        origin.fail("there is no @data line")
    relation, attributes = _header(lines[: start - 1], origin)
    rows, origin = lines[start:], replace(origin, lines=(origin.lines or [])[start:])
    if any(row.startswith("{") for row in rows):
        columns = _sparse_columns(rows, attributes, origin)
    else:
        names, verbatim = [a.name for a in attributes], [a.type != "number" for a in attributes]
        cells = (_dense_row(row, at, len(names), origin) for at, row in enumerate(rows))
        columns = to_columns(names, cells, origin, verbatim=verbatim)
    columns = [_typed(cells, attribute) for cells, attribute in zip(columns, attributes, strict=True)]
    table = Table(origin, len(rows), columns)
    return replace(table, declared_labels=_meka_labels(relation, table) or _mulan_labels(source.path, table))


def read_label_xml(path: Path) -> list[str]:
    """The names in a Mulan label file, nested ones too."""
    source = open_source(path)
    try:
        root = ElementTree.fromstring(source.content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        source.origin.fail(f"it is not valid XML ({error})")
    names = [item.get("name", "").strip() for item in root.iter() if item.tag.rpartition("}")[2] == "label"]
    if not names:
        source.origin.fail('it has no <label name="..."> element')
    return list(dict.fromkeys(names))


def _meka_labels(relation: str, table: Table) -> list[str]:
    """`-C 3` makes the first three attributes the labels, and `-C -3` the last three."""
    option = re.search(r"[\s:]-C\s+(-?\d{1,9})\b", relation) if ":" in relation else None
    count = int(option[1]) if option else 0
    if abs(count) >= len(table.columns):
        table.origin.fail(f"-C {count} leaves no feature among the {len(table.columns)} attributes")
    return table.names[:count] if count >= 0 else table.names[count:]


def _mulan_labels(path: Path, table: Table) -> list[str]:
    """The labels of the XML file beside the data that fits it: its namesake, or else the only one."""
    fitting = {}
    for candidate in sorted(path.parent.glob("*.[xX][mM][lL]")):
        try:
            names = read_label_xml(candidate)
        except InputError:
            continue
        if table.has(names):
            fitting[candidate.stem.lower()] = [cells.name for cells in table.find(names)]
    if namesakes := [stem for stem in fitting if path.name.lower().startswith(stem)]:
        return fitting[max(namesakes, key=len)]
    return next(iter(fitting.values())) if len(set(map(frozenset, fitting.values()))) == 1 else []


def _uncomment(line: str) -> str:
    kept = _BEFORE_COMMENT.match(line) if "%" in line else None
    return kept[0] if kept else line


def _header(lines: Sequence[str], origin: Origin) -> tuple[str, list[_Attribute]]:
    relation, attributes = "", []
    for at, line in enumerate(lines):
        if line.lower().startswith("@relation"):
            relation = line
        elif not (declared := _ATTRIBUTE.fullmatch(line)):
            origin.fail_row(at, f"{quote(line)} is not @relation, @attribute NAME TYPE or @data")
        elif declared[2].startswith("{") and declared[2].endswith("}"):
            categories = dict.fromkeys(map(_unquote, _split(declared[2][1:-1], at, origin)))
            attributes.append(_Attribute(_unquote(declared[1]), "nominal", tuple(filter(None, categories))))
        elif (keyword := declared[2].split()[0].lower()) in _TYPES:
            attributes.append(_Attribute(_unquote(declared[1]), _TYPES[keyword]))
        else:
            origin.fail_row(at, f"the type {quote(declared[2])} is not numeric, string, date or {{a, list}}")
    if not attributes:
        origin.fail("there is no @attribute line")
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
    origin.fail_row(row, f"the quotes in {quote(line[start:])} do not close")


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
        origin.fail_row(row, f"the header has {width} attributes, and this row has {len(cells)} values")
    return list(map(_unquote, cells)) if re.search(r"""[?'"]""", line) else cells


def _sparse_row(line: str, row: int, width: int, origin: Origin) -> Iterator[tuple[int, str]]:
    if not line.endswith("}") or re.search(r"\}\s*,\s*\{[^{]*$", line):
        origin.fail_row(row, "a sparse row must end at its } and have no weight")
    seen = set()
    for cell in filter(str.strip, _split(line[1:-1], row, origin)):
        index, *value = cell.split(None, 1)
        at = int(index) if index.isdecimal() and len(index) < 10 else width
        if at >= width or not value or at in seen:
            origin.fail_row(row, f"{quote(cell)} is not a new index below {width} and a value")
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
        columns.append(replace(column, rows=np.array(its_rows, int)))
    return columns


def _typed(cells: Cells, attribute: _Attribute) -> Cells:
    """Checks a nominal column against its declaration, and numbers its words in the declared order."""
    if attribute.type != "nominal":
        return replace(cells, declared=attribute.type)
    codes, words = cells.coded()
    found = look_up(positions(words, attribute.categories), codes, np.nan)
    cells.refuse(found < 0, f"is not one of the declared values {some(attribute.categories)}")
    return replace(cells, values=found, words=attribute.categories, declared="nominal")
