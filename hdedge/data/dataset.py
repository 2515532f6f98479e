"""The one form that all data takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from hdedge.data.origin import Origin
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

Features: TypeAlias = Array | csr_array | list[bytes]
"""Float32 rows with NaN for missing values, the same as canonical CSR, or UTF-8 texts.

Where the schema has a window they are `Windows`, which stand for a 3-D array.
"""


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    features: Features
    labels: csr_array
    """Bool, rows by labels. Columns past the schema's are labels that the model has never seen."""
    unknown: csr_array | None = None
    """Bool, like `labels`: the cells that count in no loss and no metric."""
    groups: Array | None = None
    """Integer codes, rows by group columns."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The columns that are neither features nor labels, each with the reason."""
    origin: Origin = field(default_factory=lambda: Origin("the data"))

    def __len__(self) -> int:
        return self.labels.shape[0]

    def take(self, rows: Array) -> "Dataset":
        """The rows at these positions."""
        return replace(
            self,
            features=take_rows(self.features, rows),
            labels=self.labels[rows],
            unknown=None if self.unknown is None else self.unknown[rows],
            groups=None if self.groups is None else self.groups[rows],
            origin=self.origin.take(np.arange(len(self))[rows].tolist()),
        )


def take_rows(features: Features, rows: Array) -> Features:
    return [features[row] for row in rows] if isinstance(features, list) else features[rows]
