"""The learned recipe: try candidates on validation rows, then train the winner on all the rows."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from hdedge.data.dataset import Dataset
from hdedge.metrics import evaluate
from hdedge.model.chain import IntegerModel
from hdedge.model.stage import Array
from hdedge.training.course import Candidate, Course
from hdedge.training.inputs import Inputs
from hdedge.training.lessons import Mixing
from hdedge.training.options import Options
from hdedge.training.student import Shape


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    score: float
    level: float
    model_bytes: int

    def summary(self, metric: str) -> dict[str, object]:
        shape = self.candidate.shape
        return {
            "method": self.candidate.method,
            "dim": shape.dim,
            "inputs": shape.inputs,
            "blocks": len(shape.blocks),
            "model_bytes": self.model_bytes,
            metric: self.score,
        }


def train_learned(
    inputs: Inputs, dataset: Dataset, split: tuple[Array, Array], options: Options, device: torch.device
) -> tuple[IntegerModel, tuple[Trial, ...]]:
    fitting, validation = split[0], dataset.take(split[1])
    validation = replace(validation, features=inputs.stages(np.arange(1))[0].takes.adapt(validation.features))
    course = Course(replace(inputs, rows=inputs.rows[fitting]), dataset.take(fitting), options, device)
    count = min(inputs.rows.shape[1], options.max_inputs or 2**30)
    shape = Shape(options.dim or 64, count, options.bits or 7)
    method = "ova" if options.method == "auto" else options.method
    candidate = Candidate(method, shape, Mixing(0.5, 0.3, 1.0))
    graduate = course.graduate(candidate, 500)
    level = graduate.level(validation, options.optimize)
    model = graduate.model(dataset, options.optimize, level)
    trial = Trial(candidate, evaluate(model, validation)[options.optimize], level, model.model_bytes)
    final = Course(inputs, dataset, options, device).graduate(candidate, 1500)
    return final.model(dataset, options.optimize, level), (trial,)
