"""Feature rows or texts to scenes, through the integer encoder."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn.functional import mse_loss

from hdedge.data.dataset import Dataset
from hdedge.data.factor.labels import with_scenes
from hdedge.model.centroids import Centroids
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.stage import Scenes
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.stage import Array
from hdedge.training.course import Candidate, Course
from hdedge.training.factor.ending import ending_for, target_vectors
from hdedge.training.inputs import fit_inputs
from hdedge.training.options import Options
from hdedge.training.student import Shape
from hdedge.training.tasks import Objective, Task

_LEAST_DIM = 256


class _SceneCourse(Course):
    scene_task: Task

    def task(self, method: str) -> Task:
        return self.scene_task


def train_rows(dataset: Dataset, taxonomy: Taxonomy, options: Options, device: torch.device) -> IntegerModel:
    dataset, scenes = with_scenes(dataset, dataset.schema.labels, taxonomy)
    stage = ending_for(taxonomy, scenes, options, _LEAST_DIM)
    inputs = fit_inputs(dataset, options)
    course = _SceneCourse(inputs, dataset, options, device)
    _, firsts, own = np.unique(scenes.items, axis=0, return_index=True, return_inverse=True)
    vectors = target_vectors(stage, Scenes(scenes.counts[firsts], scenes.items[firsts]))
    course.scene_task = _task(own.ravel(), torch.tensor(vectors, dtype=torch.float32, device=device))
    shape = Shape(
        stage.codebook.dim, min(inputs.rows.shape[1], options.max_inputs or 2**31), options.bits or 7
    )
    graduate = course.graduate(Candidate("factorhd", shape, course.mixing("factorhd")))

    *earlier, centroids = graduate.stages
    assert isinstance(centroids, Centroids)
    # Scale the scores down until an output of 1 is the unit times a power of two.
    shift = int(np.log2(graduate.scale / stage.unit))
    gain, bias = (
        np.rint(part * (stage.unit * 2**shift / graduate.scale)).astype(np.int32)
        for part in (centroids.gain, centroids.bias)
    )
    stages = (
        *earlier,
        replace(centroids, gain=gain, bias=bias),
        replace(stage, from_scores=True, shift=shift),
    )
    schema = replace(
        dataset.schema, labels=taxonomy.labels, data_labels=dataset.schema.labels, label_counts=()
    )
    return IntegerModel("factorhd", "learned", schema, stages)


def _task(own: Array, vectors: torch.Tensor) -> Task:
    """Teachers and mixing share a row out among the scenes that occur. Its target is their mean vector."""

    def shares(scores: torch.Tensor) -> torch.Tensor:
        squares = scores.clamp(min=0).square()
        return squares / squares.sum(dim=-1, keepdim=True).clamp(min=1e-9)

    objective = Objective(
        lambda outputs, targets, _: mse_loss(outputs, targets @ vectors),
        shares,
        lambda priors: priors / priors.sum() @ vectors,
    )
    return Task(csr_array((np.ones(own.size, np.float32), own, np.arange(own.size + 1))), objective)
