"""Training students of any shape on one set of rows, with one teacher and one ranking of the inputs."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from hdedge.data.dataset import Dataset
from hdedge.metrics import RANKING_METRICS
from hdedge.model.chain import IntegerModel
from hdedge.model.inputs import Sparse
from hdedge.model.stage import Array, Stage
from hdedge.training.inputs import Inputs
from hdedge.training.lessons import Lessons, Mixing
from hdedge.training.loop import Run, seeded, teach
from hdedge.training.options import Options
from hdedge.training.student import Shape, Student, new_student
from hdedge.training.tasks import Task, label_task, set_task
from hdedge.training.thresholds import best_level, leanings, thresholds
from hdedge.training.usefulness import rank_inputs

BATCH = 256
RATE = 0.02
STEPS = 2000


@dataclass(frozen=True)
class Candidate:
    method: str
    shape: Shape
    mixing: Mixing


@dataclass(frozen=True, eq=False)
class Graduate:
    """A trained student as integer stages, which lack only their decision."""

    method: str
    stages: tuple[Stage, ...]
    scale: float
    """The score that stands for an output of 1."""
    task: Task

    def level(self, validation: Dataset, metric: str) -> float:
        """The best threshold on these rows, for `model`."""
        if self.task.sets is not None:
            return 0.0
        sample = validation.take(
            np.arange(len(validation))[:: 1 + len(validation) * self.task.outputs // 2**24]
        )
        scores = sample.features
        for stage in self.stages:
            scores = stage.apply(scores)
        outputs = (scores / self.scale - leanings(self.task.priors(), metric)).astype(np.float32)
        return best_level(outputs, sample, metric)

    def model(self, dataset: Dataset, metric: str, level: float) -> IntegerModel:
        decision = self.task.sets or thresholds(level + leanings(self.task.priors(), metric), self.scale)
        return IntegerModel(self.method, "learned", dataset.schema, (*self.stages, decision))


class Course:
    def __init__(self, inputs: Inputs, dataset: Dataset, options: Options, device: torch.device) -> None:
        """`inputs` and `dataset` hold the same rows."""
        self.inputs, self.dataset, self.options, self.device = inputs, dataset, options, device
        self._tasks: dict[bool, Task] = {}
        self._lessons: dict[tuple[Task, Mixing], Lessons] = {}

    def task(self, method: str) -> Task:
        by_sets = method == "powerset"
        if by_sets not in self._tasks:
            ranking = self.options.optimize in RANKING_METRICS
            self._tasks[by_sets] = set_task(self.dataset) if by_sets else label_task(self.dataset, ranking)
        return self._tasks[by_sets]

    @cached_property
    def _ranking(self) -> Array:
        return rank_inputs(self.inputs.rows, self.dataset.labels)

    def kept(self, count: int) -> Array:
        """The `count` most useful inputs, in rising order."""
        return np.arange(count) if count == self.inputs.rows.shape[1] else np.sort(self._ranking[:count])

    def lessons(self, candidate: Candidate) -> Lessons:
        key = (self.task(candidate.method), candidate.mixing)
        if key not in self._lessons:
            self._lessons.clear()  # they are large
            self._lessons[key] = Lessons(self.inputs.rows, *key, BATCH, self.options.seed, self.device)
        return self._lessons[key]

    def student(self, candidate: Candidate, steps: int) -> Student:
        kept, lessons = self.kept(candidate.shape.inputs), self.lessons(candidate)
        last = self.inputs.stages(kept)[-1]
        with seeded(self.options.seed):
            student = new_student(
                lessons, candidate.shape, kept, last.levels.max() if isinstance(last, Sparse) else 1
            )
        title = f"{candidate.method}, {candidate.shape.dim} dimensions" if self.options.progress else None
        teach(
            student,
            lessons,
            Run(
                steps,
                RATE,
                title,
                checkpoint_path(self.inputs, self.dataset, self.options, (candidate, steps)),
            ),
        )
        return student

    def graduate(self, candidate: Candidate, steps: int) -> Graduate:
        stages, scale = self.student(candidate, steps).stages(
            self.inputs.stages(self.kept(candidate.shape.inputs))
        )
        return Graduate(candidate.method, stages, scale, self.task(candidate.method))


def checkpoint_path(inputs: Inputs, dataset: Dataset, options: Options, run: object) -> Path | None:
    """Named after all that a run depends on, so that no other run can resume from it."""
    if options.checkpoint is None:
        return None
    settings = replace(options, device="auto", checkpoint=None, progress=False)
    digest = hashlib.sha256(repr((settings, run)).encode())
    for rows in (inputs.rows, dataset.labels, dataset.unknown):
        if rows is not None:
            for array in [rows] if isinstance(rows, np.ndarray) else [rows.indptr, rows.indices, rows.data]:
                digest.update(np.ascontiguousarray(array))
    options.checkpoint.mkdir(parents=True, exist_ok=True)
    return options.checkpoint / f"{digest.hexdigest()[:16]}.safetensors"
