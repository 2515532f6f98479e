"""Training students of any shape on one set of rows, with one teacher and one ranking of the inputs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from hdedge import limits
from hdedge.data.dataset import Dataset
from hdedge.metrics import RANKING_METRICS
from hdedge.model.chain import IntegerModel
from hdedge.model.inputs import Sparse, Table
from hdedge.model.schema import Schema
from hdedge.model.stage import Array, Stage
from hdedge.training.checkpoints import checkpoint_path
from hdedge.training.embeddings import word_hypervectors
from hdedge.training.inputs import Inputs
from hdedge.training.lessons import Lessons, Mixing
from hdedge.training.loop import Run, seeded, teach
from hdedge.training.options import Options
from hdedge.training.student import Shape, Student, new_student
from hdedge.training.tasks import ANY_OF, Task, is_richly_labelled, label_task, set_task
from hdedge.training.teachers import can_teach, is_linear
from hdedge.training.thresholds import best_level, leanings, thresholds
from hdedge.training.usefulness import rank_inputs

RATE = 0.012
STEPS = 2400
"""Enough for any number of rows, because the batch grows with them."""

_WEIGHT_UPDATES = 5e10
"""Fewer steps for a very large model, so that its time stays in bounds."""


@dataclass(frozen=True)
class Candidate:
    method: str
    shape: Shape
    mixing: Mixing

    def reshaped(self, **changes: Any) -> "Candidate":
        return replace(self, shape=replace(self.shape, **changes))


@dataclass(frozen=True, eq=False)
class Graduate:
    """A trained student as integer stages, which lack only their decision."""

    method: str
    schema: Schema
    metric: str
    task: Task
    stages: tuple[Stage, ...]
    scale: float
    """The score that stands for an output of 1."""

    def model(self, level: float) -> IntegerModel:
        decision = self.task.sets or thresholds(level + leanings(self.task.priors(), self.metric), self.scale)
        return IntegerModel(self.method, "learned", self.schema, (*self.stages, decision))

    def level_and_error(self, validation: Dataset) -> tuple[float, float]:
        """The best threshold on these rows, for `model`, and the squared error of the estimates."""
        stride = 1 + len(validation) * self.task.outputs // 2**24
        sample = validation.take(np.arange(len(validation))[::stride])
        outputs = (self.model(0.0).scores(sample.features) / self.scale).astype(np.float32)
        error = self.task.squared_error(outputs, sample)
        if self.task.sets is not None:
            return 0.0, error
        outputs -= leanings(self.task.priors(), self.metric)
        return best_level(outputs, sample, self.metric), error


class Course:
    def __init__(self, inputs: Inputs, dataset: Dataset, options: Options, device: torch.device) -> None:
        """`inputs` and `dataset` hold the same rows."""
        self.inputs, self.dataset, self.options, self.device = inputs, dataset, options, device
        self.is_dense = isinstance(inputs.rows, np.ndarray)
        # About 24 steps an epoch.
        self.batch = int(np.clip(2 ** np.rint(np.log2(len(dataset) / 24)), 256, 4096))
        self._tasks: dict[bool, Task] = {}
        self._lessons: dict[tuple[Task, Mixing], Lessons] = {}

    def task(self, method: str) -> Task:
        by_sets = method == "powerset"
        if by_sets not in self._tasks:
            ranking = self.options.optimize in RANKING_METRICS
            self._tasks[by_sets] = set_task(self.dataset) if by_sets else label_task(self.dataset, ranking)
        return self._tasks[by_sets]

    def mixing(self, method: str) -> Mixing:
        task = self.task(method)
        if (
            task.objective is ANY_OF
            or is_richly_labelled(self.dataset)
            or not can_teach(self.inputs.rows, task.outputs)
        ):
            return self.unaided_mixing()
        if self.is_dense:
            return Mixing(2, 0.5, 0.3, teacher=True)
        # A kernel knows its own documents by heart, and only broad blends keep a student from learning that.
        return (
            Mixing(4, 0.8, teacher=True)
            if is_linear(self.inputs.rows.shape[1])
            else Mixing(8, 1.0, teacher=True)
        )

    def unaided_mixing(self) -> Mixing:
        return Mixing(2, 0.4, 0.25, dropout=0.15) if self.is_dense else Mixing(4, 0.25, 0.1, dropout=0.3)

    def graduate(self, candidate: Candidate, effort: float = 1.0) -> Graduate:
        return self.graduated(candidate, self.student(candidate, effort))

    def graduated(self, candidate: Candidate, student: Student) -> Graduate:
        stages, scale = student.stages(self.inputs.stages(self._kept(candidate.shape.inputs)))
        task = self.task(candidate.method)
        return Graduate(candidate.method, self.dataset.schema, self.options.optimize, task, stages, scale)

    def student(self, candidate: Candidate, effort: float = 1.0) -> Student:
        """Trained for this share of the full number of steps."""
        shape, options = candidate.shape, self.options
        limits.TRAINED_WEIGHTS.check(weight_count(candidate, self))
        kept, lessons = self._kept(shape.inputs), self._lessons_for(candidate)
        last = self.inputs.stages(kept)[-1]
        top_level = int(last.levels.max()) if isinstance(last, Sparse) else 1
        with seeded(options.seed):
            student = new_student(lessons, shape, kept, top_level)
        if self.inputs.vectors is not None:
            student.encoder.start_from(word_hypervectors(self.inputs.vectors[kept], shape.dim, options.seed))
        title = f"{'Training' if effort == 1 else 'Trying'} {candidate.method}, {shape.dim} dimensions"
        path = checkpoint_path(self.inputs, self.dataset, options, (candidate, effort))
        steps = math.ceil(effort * self._steps(candidate))
        teach(student, lessons, Run(steps, RATE, title if options.progress else None, path))
        return student

    def forget(self) -> None:
        """Free the teacher and its lessons."""
        self._lessons.clear()

    def _steps(self, candidate: Candidate) -> float:
        count = len(self.dataset)
        if self.options.epochs:
            return self.options.epochs * count / self.batch
        affordable = _WEIGHT_UPDATES / weight_count(candidate, self)
        return max(min(STEPS, 200 + 2 * count, affordable), 2 * count / self.batch)

    @cached_property
    def _ranking(self) -> Array:
        return rank_inputs(self.inputs.rows, self.dataset.labels)

    def _kept(self, count: int) -> Array:
        """The `count` most useful inputs, in rising order.

        A table of few inputs repeats them in the bits that its word has to spare, so that their +-1
        weights can add up to zero or to several sizes.
        """
        kept = np.arange(count) if count == self.inputs.rows.shape[1] else np.sort(self._ranking[:count])
        copies = min(4, 16 // count * 2) if isinstance(self.inputs.stages(kept[:1])[-1], Table) else 1
        return np.repeat(kept, max(copies, 1))

    def _lessons_for(self, candidate: Candidate) -> Lessons:
        # Dropout takes dimensions to spare, which a narrow model lacks, and one with seeded labels too.
        dropout = 0.0 if candidate.shape.seeded else min(candidate.mixing.dropout, candidate.shape.dim / 2000)
        key = (self.task(candidate.method), replace(candidate.mixing, dropout=dropout))
        if key not in self._lessons:
            if candidate.mixing.teacher:
                self.forget()
            self._lessons[key] = Lessons(self.inputs.rows, *key, self.batch, self.options.seed, self.device)
        return self._lessons[key]


def weight_count(candidate: Candidate, course: Course) -> int:
    return candidate.shape.dim * (candidate.shape.inputs + course.task(candidate.method).outputs)
