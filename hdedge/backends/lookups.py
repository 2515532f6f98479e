"""Lookup tables that stand in for branches, in the back ends that are graphs: ONNX and TFLite."""

import numpy as np

from hdedge.model.convhd import SIGNAL_LIMIT, Convolution
from hdedge.model.decisions import LabelSets
from hdedge.model.inputs import FLAG, Role, Table
from hdedge.model.stage import VECTOR_LIMIT, Array

MISSING_STEP = VECTOR_LIMIT + 1
"""Stands for NaN among the quantizer's steps."""

_LARGEST_ANSWER_TABLE = 2**16


def role_table(table: Table) -> tuple[Array, Array]:
    """`(entries, origin)`, where input `i` is `entries[origin[i] + its step]`."""
    runs = np.zeros((len(Role), VECTOR_LIMIT + 1 + MISSING_STEP), np.int8)
    runs[Role.NUMBER, :-1] = np.arange(-VECTOR_LIMIT, VECTOR_LIMIT + 1)
    runs[Role.CATEGORY, VECTOR_LIMIT] = runs[Role.MISSING, -1] = FLAG
    return runs.ravel(), table.role * runs.shape[1] + VECTOR_LIMIT


def signal_table(layer: Convolution) -> Array:
    """The layer's output for each clipped sum, from the lowest."""
    return np.arange(-SIGNAL_LIMIT, SIGNAL_LIMIT + 1, dtype=np.int8) if layer.table is None else layer.table


def answer_table(sets: LabelSets) -> Array | None:
    """Which labels each set holds, unless that table is large. Then `runs_by_label` serves."""
    shape = (sets.takes.width, sets.n_labels)
    if shape[0] * shape[1] > _LARGEST_ANSWER_TABLE:
        return None
    answers = np.zeros(shape, bool)
    answers[_owners(sets), sets.members] = True
    return answers


def runs_by_label(sets: LabelSets) -> tuple[Array, Array]:
    """`(holders, edges)`: the sets that hold label `i` come after `edges[i]`, up to and with `edges[i + 1]`.

    So a label is present when a running count of the best set, along `holders`, rises between its edges.
    """
    holders = np.append(np.int32(-1), _owners(sets)[np.argsort(sets.members, kind="stable")])
    return holders, np.cumsum(np.bincount(sets.members + 1, minlength=sets.n_labels + 1), dtype=np.int32)


def _owners(sets: LabelSets) -> Array:
    return np.repeat(np.arange(sets.takes.width, dtype=np.int32), np.diff(sets.starts))
