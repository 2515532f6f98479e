"""Batches for a student: training rows mixed in pairs, with targets from a teacher and the true labels."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from hdedge.model.stage import VECTOR_LIMIT, Array
from hdedge.training.bags import Bags, Rows, places_of
from hdedge.training.hardware import rank_and_size
from hdedge.training.tasks import Task
from hdedge.training.teachers import fit_teacher

SPARSE_FULL = 0
SOURCES = 2
KEEPVAR = 0
POOL = 2**18
SAMPLED_PAST = 2**15
"""With more outputs, a lesson holds its rows' own labels and a sample of the others."""

_SAMPLED_OUTPUTS = 2**11
_KEPT_BYTES = 2**29


@dataclass(frozen=True)
class Mixing:
    share: float = 0.0
    """The most that a row takes from its partner."""
    noise: float = 0.0
    """For vectors, in standard deviations; for items, the share that is dropped."""
    teacher: float = 0.0
    """The teacher's part in the targets."""


@dataclass(frozen=True, eq=False)
class Lesson:
    rows: Rows
    targets: Tensor
    weights: Tensor | None
    outputs: Tensor | None
    """Which outputs `targets` and `weights` are for, if not all."""


class Lessons:
    """An endless series in which lesson `i` depends only on the seed, `i` and the process.

    A teacher costs more than a student, so its lessons are kept, and repeat once memory is full.
    """

    def __init__(
        self, rows: Array | csr_array, task: Task, mixing: Mixing, size: int, seed: int, device: torch.device
    ) -> None:
        self.task, self.mixing, self.size, self.seed, self.device = task, mixing, size, seed, device
        dense = isinstance(rows, np.ndarray)
        self.rows: Rows = torch.tensor(rows, device=device) if dense else Bags.from_csr(rows, device)
        self.targets = Bags.from_csr(task.targets, device)
        self.unknown = None if task.unknown is None else Bags.from_csr(task.unknown, device)
        self.priors = torch.tensor(task.priors(), dtype=torch.float32, device=device)
        self.teacher = (
            fit_teacher(self.rows, self.targets, self.unknown, self.priors) if mixing.teacher else None
        )
        if isinstance(self.rows, Tensor):
            sample = self.rows[:: 1 + len(self.rows) // 2**14].float()
            self.mean, self.spread = sample.mean(dim=0), sample.std(dim=0, correction=0)
        row_bytes = rows.shape[1] if dense else 80 * rows.nnz // rows.shape[0]  # type: ignore[union-attr]
        self._room = POOL // size
        self._kept: dict[int, Lesson] = {}

    def __getitem__(self, index: int) -> Lesson:
        if self.teacher is None:
            return self._make(index)
        index %= self._room
        if index not in self._kept:
            self._kept[index] = self._make(index)
        return self._kept[index]

    def _make(self, index: int) -> Lesson:
        rank, processes = rank_and_size()
        count, size = len(self.rows), -(-self.size // processes)
        seed = np.random.SeedSequence([self.seed, index, rank]).generate_state(1)
        random = torch.Generator(self.device).manual_seed(int(seed[0]))
        pairs = torch.randint(count, (SOURCES * size,), generator=random, device=self.device)
        share = self.mixing.share * torch.rand(size, generator=random, device=self.device)
        parts = torch.stack([1 - share] + [share / (SOURCES - 1)] * (SOURCES - 1), dim=1).flatten()
        rows = self._mix(pairs, parts, random)

        labels, outputs, weights = _blend(self.targets[pairs], parts), None, None
        unknown = None if self.unknown is None else _blend(self.unknown[pairs], parts)
        if labels.width > SAMPLED_PAST:
            outputs, weights = self._sample_outputs(labels, random)
            places = places_of(outputs, labels.width)
            labels = labels.renumbered(places, len(outputs))
            unknown = unknown and unknown.renumbered(places, len(outputs))
        targets = labels.dense()
        if unknown is not None:
            known = (1 - unknown.dense()).clamp_(min=0)
            targets = (targets / known.clamp(min=1e-3)).clamp_(max=1)
            weights = known if weights is None else known * weights
        targets = self.task.objective.soften(targets)
        if self.teacher is not None:
            taught = self.task.objective.soften(self.teacher(rows))
            targets = targets.lerp_(taught, self.mixing.teacher).half()
        return Lesson(rows, targets, weights, outputs)

    def _mix(self, pairs: Tensor, parts: Tensor, random: torch.Generator) -> Rows:
        drawn = self.rows[pairs]
        if isinstance(drawn, Bags):
            chances = torch.rand(len(drawn.ids), generator=random, device=self.device)
            return drawn.where(chances < ((1 - self.mixing.noise) * parts)[drawn.owners]).joined(SOURCES)
        mixed = (drawn * parts[:, None]).view(-1, SOURCES, drawn.shape[1]).sum(dim=1)
        noise = torch.randn(mixed.shape, generator=random, device=self.device)
        if KEEPVAR:
            mixed = (mixed - self.mean) / parts.view(-1, SOURCES).norm(dim=1, keepdim=True) + self.mean
        mixed.addcmul_(noise, self.spread, value=self.mixing.noise)
        return mixed.round_().clamp_(-VECTOR_LIMIT, VECTOR_LIMIT).to(torch.int8)

    def _sample_outputs(self, labels: Bags, random: torch.Generator) -> tuple[Tensor, Tensor]:
        """Each sampled output weighs as much as all that it stands for."""
        others = torch.randint(labels.width, (_SAMPLED_OUTPUTS,), generator=random, device=self.device)
        outputs = torch.cat([labels.ids, others]).unique()
        return outputs, torch.where(torch.isin(outputs, labels.ids), 1.0, labels.width / _SAMPLED_OUTPUTS)


def _blend(cells: Bags, parts: Tensor) -> Bags:
    return cells.where(parts[cells.owners] > 0).scaled_rows(parts).joined(SOURCES)
