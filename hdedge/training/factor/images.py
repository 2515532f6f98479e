"""Images to scenes: a pretrained ResNet-18, fine-tuned onto the hypervectors."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from hdedge.data.factor.labels import SceneDataset
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.backbone import SIDE
from hdedge.model.factor.design import vector_model
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.stage import Array
from hdedge.training.checkpoints import checkpoint_path
from hdedge.training.factor.ending import ending_for
from hdedge.training.factor.heads import Head, head_for
from hdedge.training.factor.image_lessons import ImageLessons
from hdedge.training.factor.resnet import ResNet
from hdedge.training.hardware import product_format
from hdedge.training.inputs import Inputs
from hdedge.training.lessons import Lesson
from hdedge.training.loop import Run, seeded, teach
from hdedge.training.options import Options
from hdedge.training.tasks import Objective, Task

_LEAST_DIM = 512
_IMAGES_SEEN, _FEWEST_EPOCHS, _MOST_EPOCHS = 60_000, 4, 30
# A small batch's statistics blur sizes and shades, so the end of a run uses those that the export will.
_STEADY_FROM = 0.7


class ImageStudent(nn.Module):
    def __init__(self, resnet: ResNet, head: Head) -> None:
        super().__init__()
        self.resnet, self.head = resnet, head

    def forward(self, lesson: Lesson) -> Tensor:
        pixels = cast(Tensor, lesson.rows)
        dtype = product_format(pixels.device, 2**31)
        with torch.autocast(pixels.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            maps = self.resnet(pixels)
        return self.head(maps.float())


def default_epochs(images: int) -> int:
    return min(max(_IMAGES_SEEN // images, _FEWEST_EPOCHS), _MOST_EPOCHS)


def fine_tune(
    head: Head, images: Array, options: Options, device: torch.device, checkpoint: Path | None = None
) -> ImageStudent:
    with seeded(options.seed):
        resnet, pace = ResNet(options.image_size or SIDE, head.stride), head.pace
    edges = nn.ModuleList([resnet.conv1, resnet.bn1, resnet.layer1])
    if pace.keeps_edges:
        edges.requires_grad_(False).eval()
    student = ImageStudent(resnet, head)
    student.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    pixels, targets = (torch.tensor(part, device=device) for part in (images, head.targets))
    objective = Objective(lambda outputs, given, _: head.loss(outputs, given), torch.positive, torch.positive)
    task = Task(csr_array((0, 0)), objective)
    lessons = ImageLessons(
        pixels, targets, task, pace.batch, pace.shift, options.superpose or 1, options.seed
    )
    run = Run(
        (options.epochs or default_epochs(len(images))) * lessons.steps_a_pass,
        pace.rate,
        "ResNet-18" if options.progress else None,
        checkpoint,
        slow=() if pace.keeps_edges else (*edges.parameters(), *resnet.layer2.parameters()),
        steady_from=_STEADY_FROM,
    )
    teach(student, cast(Any, lessons), run)
    return student


def train_images(
    dataset: SceneDataset, taxonomy: Taxonomy, options: Options, device: torch.device
) -> IntegerModel:
    images, side = cast(Array, dataset.features), options.image_size or SIDE
    stage = ending_for(taxonomy, dataset.scenes, options, _LEAST_DIM)
    with seeded(options.seed):
        head = head_for(stage, dataset.scenes, side)
    run = (head.pace, zlib.crc32(head.targets.data))
    checkpoint = checkpoint_path(Inputs(images, lambda kept: ()), dataset, options, run)
    resnet = fine_tune(head, images, options, device, checkpoint).resnet
    model = vector_model(taxonomy, stage, stage.unit.bit_length() - 1)
    return replace(model, recipe="learned", backbone=head.behind(images.shape[1], side, resnet.layers()))
