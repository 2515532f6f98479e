"""The student: the integer model's chain in torch, for every method."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from hdedge.model.inputs import Sparse
from hdedge.model.stage import Array, Stage
from hdedge.training.bags import Bags, inverse_frequencies, places_of
from hdedge.training.convhd import BlockLayer, BlockShape
from hdedge.training.layers import BundlingLayer, CentroidLayer, ProjectionLayer, to_ints
from hdedge.training.lessons import Lesson, Lessons


@dataclass(frozen=True)
class Shape:
    """All that decides a model's size and speed, given its inputs and outputs."""

    dim: int
    inputs: int
    bits: int = 7
    seeded: bool = False
    blocks: tuple[BlockShape, ...] = ()


class Student(nn.Module):
    def __init__(self, encoder: Any, unit: float, shape: Shape, centroids: Any) -> None:
        """The integer form of the encoder's queries is `unit` times theirs."""
        super().__init__()
        self.encoder, self.blocks, self.centroids = encoder, nn.Sequential(), centroids
        for block_shape in shape.blocks:
            block = BlockLayer(shape.dim, block_shape, unit)
            self.blocks.append(block)
            unit = block.output_unit
        self.unit = unit

    def forward(self, lesson: Lesson) -> Tensor:
        return self.centroids(self.blocks(self.encoder(lesson.rows)), lesson)

    def block_stages(self) -> tuple[Stage, ...]:
        return tuple(block.stage() for block in self.blocks if isinstance(block, BlockLayer))

    def stages(self, input_stages: tuple[Stage, ...]) -> tuple[tuple[Stage, ...], float]:
        """The chain up to the scores, and the score that stands for an output of 1."""
        *earlier, last = input_stages
        if isinstance(self.encoder, BundlingLayer):
            assert isinstance(last, Sparse)
            last = replace(last, weight=to_ints(self.encoder.weights(), 0, self.encoder.max_weight))
        centroids, scale = self.centroids.stage(self.unit)
        return (*earlier, last, self.encoder.stage(), *self.block_stages(), centroids), scale


def new_student(lessons: Lessons, shape: Shape, kept: Array, top_level: int = 1) -> Student:
    """An untrained student that reads the inputs `kept`. Items reach it with levels up to `top_level`."""
    rows, columns = lessons.rows, torch.tensor(kept, dtype=torch.int64, device=lessons.device)
    encoder: BundlingLayer | ProjectionLayer
    if isinstance(rows, Bags):
        idf = inverse_frequencies(rows)[columns]
        encoder = BundlingLayer(places_of(columns, rows.width), idf, top_level, shape.dim, shape.bits)
    else:
        encoder = ProjectionLayer(columns, lessons.mean, lessons.spread, shape.dim, shape.bits)
    resting = lessons.task.objective.resting(lessons.priors)
    centroids = CentroidLayer(shape.dim, resting, lessons.seed if shape.seeded else None)
    return Student(encoder, encoder.quantizer.limit, shape, centroids).to(lessons.device)
