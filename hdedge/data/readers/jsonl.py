"""JSON Lines, an object a row, or one JSON array of such objects. Keys are columns."""

import json
from collections.abc import Iterator
from typing import Any

from hdedge import limits
from hdedge.data.cells import to_cells
from hdedge.data.names import quote, tidy
from hdedge.data.origin import Origin
from hdedge.data.readers.source import Source
from hdedge.data.table import Table


def read(source: Source) -> Table:
    records, origin = _records(source)
    columns: dict[str, dict[int, Any]] = {}
    spellings: dict[str, str] = {}
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise origin.row_error(row, f"{quote(json.dumps(record))} is not a JSON object")
        for key, value in _flatten(record):
            # One row's "Text" is another's "text", unless a row has both.
            name = key if key in columns else spellings.setdefault(key.strip().casefold(), key)
            columns.setdefault(key if row in columns.get(name, ()) else name, {})[row] = value
    origin.check(limits.COLUMNS, len(columns))
    if len(columns) * len(records) > max(2**22, 50 * sum(map(len, columns.values()))):
        raise origin.error(
            "its objects have few keys in common: save sparse features as svmlight, and labels as lists"
        )
    cells = [
        to_cells(tidy(_word(name)), [_word(values.get(row)) for row in range(len(records))], origin)
        for key, column in columns.items()
        for name, values in _unpack(key, column)
    ]
    return Table(origin, len(records), cells)


def _records(source: Source) -> tuple[list[Any], Origin]:
    lines, origin = source.lines(comment=("#", "//", "```"))
    if lines and lines[0].lstrip().startswith("[") and lines[-1].rstrip().endswith("]"):
        records = _parse(source.text(), 1, origin)
        return records, Origin(origin.name, range(1, len(records) + 1), "object")
    return [_parse(line, number, origin) for line, number in zip(lines, origin.lines, strict=True)], origin


def _parse(text: str, line: int, origin: Origin) -> Any:
    try:
        return json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise origin.error(
            f"this is not JSON: {error.msg}, at character {error.colno}", line=line + error.lineno - 1
        ) from None
    except (RecursionError, ValueError) as error:
        raise origin.error(f"this JSON cannot be read: {error}", line=line) from None


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(items)
    if len(record) < len(items) and (
        clashes := [key for key, value in items if repr(record[key]) != repr(value)]
    ):
        raise ValueError(f"the key {quote(clashes[0])} has two values")
    return record


def _flatten(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Nested objects give columns such as `acc.x`."""
    pending = list(record.items())[::-1]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{key}.{inner}", item) for inner, item in value.items()][::-1]
        else:
            yield key, value


def _unpack(name: str, column: dict[int, Any]) -> list[tuple[str, dict[int, Any]]]:
    """A column for each place of a vector. Other lists of numbers, such as sets of labels, stay whole."""
    lists = list(column.values())
    if not all(isinstance(row, list) and len(row) == len(lists[0]) > 1 for row in lists):
        return [(name, column)]
    if not all(item is None or isinstance(item, int | float) for row in lists for item in row):
        return [(name, column)]
    is_set = all(len(set(row)) == len(row) and all(type(item) is int for item in row) for row in lists)
    if is_set and name.lower().endswith(("labels", "tags", "classes")) and max(map(max, lists)) > 1:
        return [(name, column)]
    return [
        (f"{name}.{at}", {row: items[at] for row, items in column.items()}) for at in range(len(lists[0]))
    ]


def _word(value: Any) -> str:
    if isinstance(value, list):
        return json.dumps([str(item) for item in value if item is not None])
    # JSON can spell half of a surrogate pair, which is no character.
    return "" if value is None else str(value).encode(errors="replace").decode()
