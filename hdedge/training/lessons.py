"""Batches for a student: blends of training rows, with targets from a teacher or from the true labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from hdedge.model.stage import VECTOR_LIMIT, Array
from hdedge.training.bags import Bags, Rows, places_of
from hdedge.training.hardware import rank_and_size
from hdedge.training.tasks import Task
from hdedge.training.teachers import fit_teacher

SAMPLED_PAST = 2**12
"""With more outputs, a lesson holds only some chunks of them."""

_CHUNK = 2**10
_KEPT_ROWS, _KEPT_BYTES = 2**18, 2**29


@dataclass(frozen=True)
class Mixing:
    sources: int = 1
    """The rows in a blend."""
    share: float = 0.0
    """The most that the first of them leaves to the others."""
    noise: float = 0.0
    """For vectors, in standard deviations; for items, the share that is dropped."""
    teacher: bool = False
    """Whether targets come from a teacher, in place of the blend of the true labels."""
    dropout: float = 0.0
    """Without a teacher, the share of each query's dimensions that is hidden from the centroids."""


@dataclass(frozen=True, eq=False)
class Lesson:
    rows: Rows
    targets: Tensor
    weights: Tensor | None
    outputs: Tensor | None
    """Which outputs `targets` and `weights` are for, if not all."""
    dropout: Callable[[Tensor], Tensor] = torch.positive


class Lessons:
    """An endless series in which lesson `i` depends only on the seed, `i` and the process.

    A kernel teacher costs more than a student, so its lessons are kept, and in the end repeat.
    """

    def __init__(
        self, rows: Array | csr_array, task: Task, mixing: Mixing, size: int, seed: int, device: torch.device
    ) -> None:
        self.task, self.mixing, self.size, self.seed, self.device = task, mixing, size, seed, device
        self.rows: Rows
        if isinstance(rows, np.ndarray):
            self.rows = torch.tensor(rows, device=device)
            sample = self.rows[:: 1 + len(rows) // 2**14].float()
            self.mean, self.spread = sample.mean(dim=0), sample.std(dim=0, correction=0)
        else:
            self.rows = Bags.from_csr(rows, device)
        self.targets = Bags.from_csr(task.targets, device)
        self.unknown = None if task.unknown is None else Bags.from_csr(task.unknown, device)
        self.priors = torch.tensor(task.priors(), dtype=torch.float32, device=device)
        self._chunks: tuple[Tensor, ...] = (torch.arange(task.outputs, device=device),)
        if task.outputs > SAMPLED_PAST:
            self._chunks = self.priors.argsort(descending=True, stable=True).split(_CHUNK)
        self.teacher = None
        if mixing.teacher:
            self.teacher = fit_teacher(self.rows, self.targets, self.unknown, self.priors, self._chunks)
        row_bytes = rows.shape[1] if isinstance(rows, np.ndarray) else 24 * rows.nnz // rows.shape[0]
        self._pool = 1 + min(_KEPT_ROWS, _KEPT_BYTES // (row_bytes + 2 * task.outputs)) // size
        self._kept: dict[int, Lesson] = {}

    def __getitem__(self, index: int) -> Lesson:
        if self.teacher is None or not self.teacher.is_costly:
            return self._make(index)
        index %= self._pool
        if index not in self._kept:
            lesson = self._make(index)
            self._kept[index] = replace(lesson, targets=lesson.targets.half())
        return self._kept[index]

    def _make(self, index: int) -> Lesson:
        rank, processes = rank_and_size()
        size, sources = -(-self.size // processes), self.mixing.sources
        seed = np.random.SeedSequence([self.seed, index, rank]).generate_state(1)
        random = torch.Generator(self.device).manual_seed(int(seed[0]))
        drawn = torch.randint(len(self.rows), (sources * size,), generator=random, device=self.device)
        share = self.mixing.share * torch.rand(size, 1, generator=random, device=self.device)
        parts = torch.cat([1 - share, share.expand(-1, sources - 1) / (sources - 1)], dim=1).flatten()
        rows = self._blended_rows(self.rows[drawn], parts, random)
        periods = _chunk_periods(len(self._chunks), index)
        if self.teacher is None:
            lesson = self._from_labels(rows, drawn, parts, periods)
            return replace(lesson, dropout=partial(_dropout, self.mixing.dropout, random))
        # A teacher has a target for any output, so a choice of chunks biases nothing.
        outputs = torch.cat([self._chunks[chunk] for chunk in periods]) if len(self._chunks) > 1 else None
        return Lesson(
            rows, self.task.objective.soften(self.teacher.scores(rows, list(periods))), None, outputs
        )

    def _from_labels(self, rows: Rows, drawn: Tensor, parts: Tensor, periods: dict[int, int]) -> Lesson:
        labels, outputs, weights = self.targets[drawn], None, None
        if len(self._chunks) > 1:
            # True labels are rare, so they join the chunks, whose others weigh as all that they stand for.
            weights = torch.zeros_like(self.priors)
            for chunk, period in periods.items():
                weights[self._chunks[chunk]] = period
            weights[labels.ids] = 1
            outputs = weights.nonzero()[:, 0]
            weights = weights[outputs]

        def blended(cells: Bags) -> Tensor:
            cells = cells.scaled_rows(parts).joined(self.mixing.sources)
            if outputs is not None:
                cells = cells.renumbered(places_of(outputs, cells.width), len(outputs))
            return cells.dense()

        truth = blended(labels)
        if self.unknown is not None:
            known = (1 - blended(self.unknown[drawn])).clamp_(min=0)
            truth = (truth / known.clamp(min=1e-3)).clamp_(max=1)
            weights = known if weights is None else known * weights
        return Lesson(rows, self.task.objective.soften(truth), weights, outputs)

    def _blended_rows(self, drawn: Rows, parts: Tensor, random: torch.Generator) -> Rows:
        if isinstance(drawn, Bags):
            chances = torch.rand(len(drawn.ids), generator=random, device=self.device)
            return drawn.where(chances < ((1 - self.mixing.noise) * parts)[drawn.owners]).joined(
                self.mixing.sources
            )
        weights = parts.view(-1, 1, self.mixing.sources)
        weights = weights / weights.norm(dim=2, keepdim=True)  # so that blends spread as widely as rows do
        mixed = (weights @ (drawn - self.mean).view(len(weights), self.mixing.sources, -1))[:, 0] + self.mean
        noise = torch.randn(mixed.shape, generator=random, device=self.device)
        mixed.addcmul_(noise, self.spread, value=self.mixing.noise)
        return mixed.round_().clamp_(-VECTOR_LIMIT, VECTOR_LIMIT).to(torch.int8)


def _dropout(share: float, random: torch.Generator, queries: Tensor) -> Tensor:
    if share == 0:
        return queries
    chances = torch.rand(queries.shape, generator=random, device=queries.device)
    return queries * chances.ge_(share).div_(1 - share)


def _chunk_periods(chunks: int, index: int) -> dict[int, int]:
    """The chunks of lesson `index`, each with how often it comes. Common outputs come first and most."""
    periods = [2**band for band in range((chunks - 1).bit_length())]
    return {0: 1} | {
        period + index % period: period for period in periods if period + index % period < chunks
    }
