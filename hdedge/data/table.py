"""What a reader hands over, and how its columns are found by name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from scipy.sparse import csr_array

from hdedge.data.cells import Cells
from hdedge.data.labels import Labels
from hdedge.data.names import fold, positions, quote, some, tidy
from hdedge.data.origin import Origin
from hdedge.model.stage import Array


@dataclass(frozen=True, eq=False)
class Table:
    origin: Origin
    n_rows: int
    columns: Sequence[Cells] = ()
    declared_labels: Sequence[str] = ()
    """The columns that the format marks as labels."""
    labels: Labels | None = None
    """Where the format keeps labels apart from the columns."""
    features: Array | csr_array | list[bytes] | None = None
    """Where the format keeps features as one matrix or as texts, and not as columns."""
    feature_names: Sequence[str] = ()
    index_base: int | None = None

    @property
    def names(self) -> list[str]:
        return [cells.name for cells in self.columns]

    def has(self, names: Sequence[str]) -> bool:
        return -1 not in positions(names, self.names)

    def find(self, names: Sequence[str]) -> list[Cells]:
        """The columns with these names, in this order."""
        counts, found = Counter(self.names), positions(names, self.names)
        # Where T and t are both wanted, one column cannot stand for the two.
        taken = {at for name, at in zip(names, found, strict=True) if name in counts}
        missing = [
            name
            for name, at in zip(names, found, strict=True)
            if at < 0 or (name not in counts and at in taken)
        ]
        if missing:
            others = f"; the columns are {some(self.names, 10)}" if self.columns else "; it names none"
            raise self.origin.error(f"there is no column {some(missing)}{others}")
        columns = [self.columns[at] for at in found]
        if twice := [cells.name for cells in columns if counts[cells.name] > 1]:
            raise self.origin.error(f"more than one column is named {quote(twice[0])}")
        return columns

    def select(self, patterns: str | None) -> list[Cells]:
        """The columns that a comma-separated list of names or globs stands for."""
        if not patterns:
            return []
        names: list[str] = []
        for pattern in [patterns] if self.has([patterns]) else filter(None, map(tidy, patterns.split(","))):
            if self.has([pattern]) or not re.search(r"[*?[]", pattern):
                names.append(pattern)
            else:
                names += [name for name in self.names if fnmatchcase(fold(name), fold(pattern))] or [pattern]
        return list(dict.fromkeys(self.find(names)))
