"""Batches of images, shifted and perhaps blended."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hdedge.training.hardware import rank_and_size
from hdedge.training.lessons import Lesson
from hdedge.training.tasks import Task


@dataclass(frozen=True, eq=False)
class ImageLessons:
    """Each pass has every image once. None is mirrored or zoomed: place and size can be labels.

    A row is the mean of up to `superpose` images. It has the targets of each, then zeros.
    """

    images: Tensor
    targets: Tensor
    task: Task
    batch: int
    shift: float
    """Images move by up to this share of a side."""
    superpose: int
    seed: int

    @property
    def steps_a_pass(self) -> int:
        return -(-len(self.images) // self.batch)

    def __getitem__(self, index: int) -> Lesson:
        (rank, processes), count = rank_and_size(), len(self.images)
        epoch, step = divmod(index, self.steps_a_pass)
        order = np.random.default_rng([self.seed, epoch]).permutation(count)
        size = max(min(self.batch, count), 2 * processes)  # batch normalization needs two rows
        rows = np.resize(np.roll(order, -step * self.batch), size)[rank::processes]
        rng = np.random.default_rng([self.seed, epoch, step, rank])
        groups = np.column_stack([rows, rng.integers(count, size=(rows.size, self.superpose - 1))])
        shown = np.arange(self.superpose) <= rng.integers(self.superpose, size=(rows.size, 1))
        side = self.images.shape[1]
        reach = int(self.shift * side)
        lines = np.clip(np.arange(side) + rng.integers(-reach, reach + 1, (2, *groups.shape, 1)), 0, side - 1)
        picks, weights, (down, across) = (
            torch.tensor(part, device=self.images.device) for part in (groups, shown, lines)
        )
        pixels = self.images[picks[..., None, None], down[..., None], across[..., None, :]]
        shares = weights / weights.sum(dim=1, keepdim=True)
        mixed = (pixels * shares[..., None, None, None]).sum(dim=1)
        return Lesson(mixed, self.targets[picks] * weights[..., None], None, None)
