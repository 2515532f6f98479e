"""The rows that a check runs: the user's, then ones made up to reach what real data misses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from hdedge.data.dataset import Features, take_rows
from hdedge.model.chain import IntegerModel
from hdedge.model.stage import Array
from hdedge.targets.made_up import made_up_rows, timing_rows

_MOST_SCORES = 20_000_000  # held in memory at once
_FEWEST_ROWS = 4


@dataclass(frozen=True, eq=False)
class Rows:
    model: IntegerModel
    features: Features
    """In the form that the model's first stage takes."""
    origins: Array
    """A data row's number from 1, or the negative of a made-up row's."""

    def __len__(self) -> int:
        return len(self.origins)

    @cached_property
    def scores(self) -> Array:
        """The reference's."""
        return self.model.scores(self.features)

    def describe(self, row: int) -> str:
        origin = int(self.origins[row])
        return f"row {origin}" if origin > 0 else f"made-up row {-origin}"

    def take(self, rows: Array) -> "Rows":
        return Rows(self.model, take_rows(self.features, rows), self.origins[rows])

    def at_most(self, count: int) -> "Rows":
        """An even spread. If both kinds are many, real and made-up rows get half each."""
        if count >= len(self):
            return self
        real, made_up = np.flatnonzero(self.origins > 0), np.flatnonzero(self.origins < 0)
        n_real = min(real.size, max((count + 1) // 2, count - made_up.size))
        return self.take(np.concatenate([spread(real, n_real), spread(made_up, count - n_real)]))

    def within(self, products: float) -> "Rows":
        """As many rows as take about this many multiplications."""
        affordable = min(products / max(self.model.products, 1), _MOST_SCORES / self.model.n_scores)
        return self.at_most(max(_FEWEST_ROWS, int(affordable)))


def spread(items: Array, count: int) -> Array:
    return items[np.linspace(0, items.size - 1, min(count, items.size)).astype(int)]


def rows_for(model: IntegerModel, real: Features | None = None, *, made_up: bool = True) -> Rows:
    parts = [(model.stages[0].takes.adapt(real), 1)] if real is not None else []
    parts += [((made_up_rows if made_up else timing_rows)(model), -1)] if made_up or real is None else []
    origins = np.concatenate([sign * np.arange(1, _count(part) + 1) for part, sign in parts])
    return Rows(model, _join([part for part, _ in parts]), origins)


def _count(features: Features) -> int:
    return len(features) if isinstance(features, list) else features.shape[0]


def _join(parts: list[Features]) -> Features:
    if isinstance(parts[0], list):
        return [text for part in parts for text in part]
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
