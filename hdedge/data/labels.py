"""Labels as matrices, and how one file's labels line up with a model's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from hdedge.data.names import positions, some, value_positions, vocabulary
from hdedge.data.origin import Origin
from hdedge.model.schema import Schema
from hdedge.model.stage import Array


@dataclass(frozen=True, eq=False)
class Labels:
    names: tuple[str, ...]
    present: csr_array
    unknown: csr_array | None = None
    form: str = "names"
    """As `Schema.label_form`."""
    single: bool = False


def flag_matrix(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def numbered(count: int) -> tuple[str, ...]:
    """The names of what has only positions."""
    return tuple(map(str, range(count)))


def from_lists(lists: Sequence[Sequence[str]]) -> Labels:
    """Labels from each row's names."""
    words = list(chain.from_iterable(lists))
    names, different = vocabulary(words), list(dict.fromkeys(words))
    found = dict(zip(different, positions(different, names), strict=True))
    rows = np.repeat(np.arange(len(lists)), [len(row) for row in lists])
    present = flag_matrix(rows, np.array([found[word] for word in words], int), (len(lists), len(names)))
    return Labels(names, present, single=is_single(present))


def is_single(present: csr_array) -> bool:
    return bool((np.diff(present.indptr) == 1).all())


def unknown_rows(rows: Array, n_labels: int) -> csr_array | None:
    """Marks every label of these rows as unknown."""
    if not rows.any():
        return None
    return csr_array(rows[:, None]) @ csr_array(np.ones((1, n_labels), bool))


def align(labels: Labels, schema: Schema, origin: Origin) -> Labels:
    """The same labels in the schema's order, followed by those that it lacks."""
    found = positions_in(schema, labels)
    new = (found < 0) | (found >= len(schema.labels))
    if new.all() and new.size > 1:
        raise origin.error(
            f"none of its labels, {some(labels.names)}, is among the model's: {some(schema.labels)}"
        )
    found[new] = len(schema.labels) + np.arange(new.sum())
    extra = [name for name, is_new in zip(labels.names, new, strict=True) if is_new]
    if extra:
        origin.warn(f"the model has no label {some(extra)}")
    shape = (labels.present.shape[0], len(schema.labels) + len(extra))

    def move(matrix: csr_array) -> csr_array:
        rows, columns = matrix.nonzero()
        return flag_matrix(rows, found[columns], shape)

    unknown = None if labels.unknown is None else move(labels.unknown)
    return replace(labels, names=(*schema.labels, *extra), present=move(labels.present), unknown=unknown)


def positions_in(schema: Schema, labels: Labels) -> Array:
    """By name, unless one side has only positions, as a file does that was moved from its `labels.txt`."""
    count, known = len(labels.names), len(schema.labels)
    by_name = np.array(value_positions(labels.names, schema.labels), int)
    no_name_fits = bool((by_name < 0).all())
    if labels.form == "names":
        if schema.label_form == "positions" and no_name_fits:  # svmlight's labels may be those positions
            return np.array(
                [int(name) if name.isdecimal() and len(name) < 10 else -1 for name in labels.names], int
            )
        return by_name
    if labels.form == "positions" and labels.names == numbered(count):
        by_position = schema.label_form != "names" or no_name_fits
    else:
        unnamed = schema.label_form == "positions" and schema.labels == numbered(known)
        by_position = unnamed and (labels.form == "positions" or (no_name_fits and count == known))
    return np.arange(count) if by_position else by_name
