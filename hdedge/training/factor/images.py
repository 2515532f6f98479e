"""Images to scenes: a pretrained ResNet-18, fine-tuned onto the hypervectors."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from hdedge.data.factor.labels import SceneDataset
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.backbone import SIDE, WIDTHS, Backbone, grid_of
from hdedge.model.factor.codebook import Codebook
from hdedge.model.factor.design import vector_model
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.stage import Array
from hdedge.training.checkpoints import checkpoint_path
from hdedge.training.factor.ending import ending_for, target_vectors
from hdedge.training.factor.resnet import ResNet, as_layer
from hdedge.training.hardware import product_format, rank_and_size
from hdedge.training.inputs import Inputs
from hdedge.training.lessons import Lesson
from hdedge.training.loop import Run, seeded, teach
from hdedge.training.options import Options
from hdedge.training.tasks import Objective, Task

BATCH = 64
RATE = 0.0015
EPOCHS = 15
SHIFT = 1 / 16
"""Images move by up to this share of a side. None is mirrored or zoomed: place and size can be labels."""

_LEAST_DIM = 512
_CELL_PACE = 30  # a cell's row must be able to change sign within a short run
_CONTRAST, _SHARPNESS = 0.5, 8


@dataclass(frozen=True, eq=False)
class ImageLessons:
    """Each pass has every image once.

    With `superpose`, a row is the mean of up to that many images, and its target is the sum of theirs.
    """

    images: Tensor
    targets: Tensor
    task: Task
    superpose: int
    seed: int

    def __getitem__(self, index: int) -> Lesson:
        (rank, processes), count = rank_and_size(), len(self.images)
        epoch, step = divmod(index, -(-count // BATCH))
        order = np.random.default_rng([self.seed, epoch]).permutation(count)
        rows = np.resize(np.roll(order, -step * BATCH), min(BATCH, max(count, 2 * processes)))[
            rank::processes
        ]
        rng = np.random.default_rng([self.seed, epoch, step, rank])
        groups = np.column_stack([rows, rng.integers(count, size=(rows.size, self.superpose - 1))])
        shown = np.arange(self.superpose) <= rng.integers(self.superpose, size=(rows.size, 1))
        side = self.images.shape[1]
        reach = int(SHIFT * side)
        lines = np.clip(np.arange(side) + rng.integers(-reach, reach + 1, (2, *groups.shape, 1)), 0, side - 1)
        picks, weights, (down, across) = (
            torch.tensor(part, device=self.images.device) for part in (groups, shown, lines)
        )
        pixels = self.images[picks[..., None, None], down[..., None], across[..., None, :]]
        shares = weights / weights.sum(dim=1, keepdim=True)
        mixed = (pixels * shares[..., None, None, None]).sum(dim=1)
        return Lesson(mixed, (self.targets[picks] * weights[..., None]).sum(dim=1), None, None)


def codeword_loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """Squared error keeps an output near a codeword. Cross-entropy over the batch picks the right one."""
    distances = torch.cdist(outputs, targets).square() / targets.square().sum(dim=1).mean().clamp(min=1)
    own = torch.arange(len(outputs), device=outputs.device)
    return distances.diagonal().mean() + _CONTRAST * cross_entropy(-_SHARPNESS * distances, own)


class BindingHead(nn.Module):
    """The head that `Backbone` describes. It starts from each class's mean clause, in every cell alike."""

    def __init__(self, book: Codebook, cells: int, objects: float) -> None:
        super().__init__()
        means = [book.clauses(book.leaves(turn)[:256]).mean(axis=0) for turn in range(book.n_classes)]
        self.weights = nn.Parameter(torch.zeros(book.n_classes * book.dim, WIDTHS[-1]))
        self.bias = nn.Parameter(torch.tensor(np.concatenate(means), dtype=torch.float32))
        self.places = nn.Parameter(torch.zeros(cells, book.dim))
        self.objects = objects

    def cells(self) -> Tensor:
        return (self.objects + _CELL_PACE * self.places) / len(self.places)

    def forward(self, maps: Tensor) -> Tensor:
        clauses = (maps.flatten(2).mT @ self.weights.T + self.bias).split(self.places.shape[1], dim=2)
        return prod(clauses, start=self.cells()).sum(dim=1)


class ImageStudent(nn.Module):
    def __init__(self, side: int, head: nn.Module) -> None:
        super().__init__()
        self.resnet, self.head = ResNet(side), head

    def forward(self, lesson: Lesson) -> Tensor:
        pixels = cast(Tensor, lesson.rows)
        dtype = product_format(pixels.device, 2**31)
        with torch.autocast(pixels.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            maps = self.resnet(pixels)
        return self.head(maps.float())


def fine_tune(
    head: nn.Module,
    images: Array,
    targets: Array,
    loss: Callable[[Tensor, Tensor], Tensor],
    options: Options,
    device: torch.device,
    checkpoint: Path | None = None,
) -> ImageStudent:
    with seeded(options.seed):
        student = ImageStudent(options.image_size or SIDE, head)
    student.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    pixels, wanted = (torch.tensor(part, device=device) for part in (images, targets))
    objective = Objective(lambda outputs, given, _: loss(outputs, given), torch.positive, torch.positive)
    lessons = ImageLessons(
        pixels, wanted, Task(csr_array((0, 0)), objective), options.superpose or 1, options.seed
    )
    steps = (options.epochs or EPOCHS) * -(-len(images) // BATCH)
    teach(
        student, cast(Any, lessons), Run(steps, RATE, "ResNet-18" if options.progress else None, checkpoint)
    )
    return student


def train_images(
    dataset: SceneDataset, taxonomy: Taxonomy, options: Options, device: torch.device
) -> IntegerModel:
    images, side = cast(Array, dataset.features), options.image_size or SIDE
    stage = ending_for(taxonomy, dataset.scenes, options, _LEAST_DIM)
    head = BindingHead(stage.codebook, grid_of(side) ** 2, float(dataset.scenes.counts.mean()))
    targets = target_vectors(stage, dataset.scenes)
    checkpoint = checkpoint_path(Inputs(images, lambda kept: ()), dataset, options, zlib.crc32(targets.data))
    student = fine_tune(head, images, targets, codeword_loss, options, device, checkpoint)
    cells = head.cells().detach().T.half().contiguous().cpu().numpy()
    backbone = Backbone(
        images.shape[1],
        side,
        student.resnet.layers(),
        as_layer(head.weights[..., None, None], head.bias),
        cells,
    )
    return replace(
        vector_model(taxonomy, stage, stage.unit.bit_length() - 1), recipe="learned", backbone=backbone
    )
