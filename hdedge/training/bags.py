"""Sparse rows on a device."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag, pad


@dataclass(frozen=True, eq=False)
class Bags:
    """CSR in tensors. An id may repeat within a row, and then its values add."""

    starts: Tensor
    ids: Tensor
    values: Tensor
    width: int

    @classmethod
    def from_csr(cls, rows: csr_array, device: torch.device) -> "Bags":
        starts, ids = (
            torch.tensor(part, dtype=torch.int64, device=device) for part in (rows.indptr, rows.indices)
        )
        return cls(starts, ids, torch.tensor(rows.data, dtype=torch.float32, device=device), rows.shape[1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def device(self) -> torch.device:
        return self.ids.device

    @property
    def owners(self) -> Tensor:
        """The row of each entry."""
        return torch.repeat_interleave(self.starts.diff(), output_size=len(self.ids))

    @cached_property
    def transposed(self) -> "Bags":
        order = self.ids.int().argsort(stable=True)
        starts = _starts(torch.bincount(self.ids, minlength=self.width))
        return Bags(starts, self.owners[order], self.values[order], len(self))

    def __getitem__(self, rows: Tensor) -> "Bags":
        sizes = self.starts[rows + 1] - self.starts[rows]
        starts = _starts(sizes)
        moves = torch.repeat_interleave(self.starts[rows] - starts[:-1], sizes)
        entries = moves + torch.arange(len(moves), device=self.device)
        return Bags(starts, self.ids[entries], self.values[entries], self.width)

    def __matmul__(self, matrix: Tensor) -> Tensor:
        weights = self.values.to(matrix.dtype)
        return embedding_bag(self.ids, matrix, self.starts[:-1], mode="sum", per_sample_weights=weights)

    def where(self, kept: Tensor) -> "Bags":
        """Only the entries that are true in `kept`."""
        entries = kept.nonzero()[:, 0]
        return Bags(_starts(kept)[self.starts], self.ids[entries], self.values[entries], self.width)

    def renumbered(self, places: Tensor, width: int) -> "Bags":
        """Id `i` becomes `places[i]`, or goes where that is negative."""
        moved = replace(self, ids=places[self.ids], width=width)
        return moved.where(moved.ids >= 0)

    def scaled(self, factors: Tensor) -> "Bags":
        """Each entry times its factor."""
        return replace(self, values=self.values * factors)

    def scaled_rows(self, factors: Tensor) -> "Bags":
        return self.scaled(factors[self.owners])

    def joined(self, count: int) -> "Bags":
        """Each run of `count` rows as one."""
        return replace(self, starts=self.starts[::count].contiguous())

    def dense(self) -> Tensor:
        cells = self.values.new_zeros(len(self) * self.width)
        return cells.index_add_(0, self.owners * self.width + self.ids, self.values).view(
            len(self), self.width
        )


Rows = Tensor | Bags
"""Quantized inputs: int8 vectors, or items with their levels."""


def places_of(chosen: Tensor, width: int) -> Tensor:
    """For each id below `width`, its position in `chosen`, or -1."""
    places = chosen.new_full((width,), -1)
    places[chosen] = torch.arange(len(chosen), device=chosen.device)
    return places


def inverse_frequencies(rows: Bags) -> Tensor:
    return torch.log((len(rows) + 1) / (torch.bincount(rows.ids, minlength=rows.width) + 1)) + 1


def _starts(sizes: Tensor) -> Tensor:
    return pad(sizes.cumsum(0), (1, 0))
