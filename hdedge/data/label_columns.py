"""Which columns hold the labels, and in what form."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from hdedge.data.cells import Cells
from hdedge.data.label_flags import from_flags, is_flag
from hdedge.data.label_names import from_names
from hdedge.data.labels import Labels, align, from_lists
from hdedge.data.names import fold, some
from hdedge.data.table import Table
from hdedge.model.schema import Schema

_PREFIXED = re.compile(r"labels? ?:.+")
_CONVENTIONS = (
    (_PREFIXED, True),
    (re.compile(r"labels?|class(es)?|targets?|class ?(label|name)"), False),
    (re.compile(r"labels?([ ./-].+|\d+)"), True),
    (re.compile(r"tags"), False),
)
"""In order of trust, each with whether it may name several columns."""


def conventional(table: Table, ignored: Collection[Cells] = ()) -> list[Cells]:
    """The columns that the format or a usual name marks as the labels, if any."""
    if declared := [cells for cells in table.find(table.declared_labels) if cells not in ignored]:
        return declared
    for pattern, several in _CONVENTIONS:
        found = [c for c in table.columns if pattern.fullmatch(fold(c.name)) and c not in ignored]
        names = [cells.name for cells in found]
        # label_id beside label_source is no set of labels, as label_cat beside label_dog is.
        if len(found) > 1 and not (several and (pattern is _PREFIXED or _are_a_set(found))):
            raise table.origin.error(f"any of {some(names)} could be the labels: choose with --labels")
        if found:
            return table.find(names)
    return []


def leaking(table: Table) -> list[Cells]:
    """Columns that hold labels even if they were not chosen. As features they would give the answer away."""
    declared = set(table.declared_labels)
    return [
        cells
        for cells in table.columns
        if cells.name in declared
        or re.fullmatch(r"labels?( ?:.+)?", fold(cells.name))
        or (re.fullmatch(r"labels?[ ./-].+", fold(cells.name)) and not _is_measured(cells))
    ]


def read(table: Table, columns: Sequence[Cells], schema: Schema | None = None) -> Labels:
    """With a schema, the labels come in its order."""
    first = columns[0]
    if schema and schema.label_form == "columns" and table.has(schema.label_columns or schema.labels):
        return from_flags(columns, table.n_rows, schema)
    marked = first.name in table.declared_labels or _PREFIXED.fullmatch(fold(first.name))
    if len(columns) == 1 and not (marked and is_flag(first)):
        return from_names(first.dense(), schema)
    labels = _from_places(columns) if _are_places(columns) else from_flags(columns, table.n_rows, None)
    return align(labels, schema, table.origin) if schema else labels


def _is_measured(cells: Cells) -> bool:
    return cells.words is None and (
        np.unique(cells.values).size > 20 or bool(np.nansum(np.modf(cells.values)[0]))
    )


def _are_a_set(columns: Sequence[Cells]) -> bool:
    return all(map(is_flag, columns)) or _are_places(columns)


def _are_places(columns: Sequence[Cells]) -> bool:
    """Whether columns such as tag1, tag2 and tag3 are the places of one list."""
    stems = {fold(cells.name).rstrip("0123456789") for cells in columns}
    worded = all(not c.declared and (c.words or np.isnan(c.values).all()) for c in columns)
    return len(stems) == 1 and worded and not all(map(is_flag, columns))


def _from_places(columns: Sequence[Cells]) -> Labels:
    coded = (cells.dense().known() for cells in columns)
    places = [[words[code] if code >= 0 else "" for code in codes.tolist()] for codes, words in coded]
    return from_lists([list(filter(None, row)) for row in zip(*places, strict=True)])
