"""The recipes as published, for reproducing them: a fixed random encoder, then centroids or ConvHD blocks."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from hdedge.data.dataset import Dataset
from hdedge.metrics import batches, evaluate
from hdedge.model.bits import BitMatrix
from hdedge.model.centroids import Centroids
from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import Thresholds
from hdedge.model.encoders import Activation, Bundling, Projection
from hdedge.model.stage import Array, Stage
from hdedge.training.bags import Bags
from hdedge.training.checkpoints import checkpoint_path
from hdedge.training.convhd import BlockShape
from hdedge.training.embeddings import word_hypervectors
from hdedge.training.inputs import Inputs
from hdedge.training.layers import to_numpy
from hdedge.training.lessons import Lesson, Lessons, Mixing
from hdedge.training.loop import Run, seeded, teach
from hdedge.training.options import Options
from hdedge.training.student import Shape, Student
from hdedge.training.tasks import Objective, few_sets, label_task, set_task
from hdedge.training.thresholds import best_level, thresholds
from hdedge.training.usefulness import most_useful

DIM = 1024
BLOCK = BlockShape(channels=128, taps=255, dilation=7)
EPOCHS = 20
_BATCH = 64
_RATE = 0.02


@dataclass(frozen=True, eq=False)
class _Encoded:
    stages: tuple[Stage, ...]
    queries: Array


def train_paper(
    inputs: Inputs, dataset: Dataset, split: tuple[Array, Array], options: Options, device: torch.device
) -> IntegerModel:
    encoded = _encode(inputs, dataset, options)
    if options.method == "tinyxml" or options.blocks:
        ending = _tinyxml(encoded.queries, inputs, dataset, options, device)
        return IntegerModel("tinyxml", "paper", dataset.schema, encoded.stages + ending)

    def fitted(method: str, rows: Array) -> IntegerModel:
        ending = _retrained(method, encoded.queries[rows], dataset.take(rows), options, device)
        return IntegerModel(method, "paper", dataset.schema, encoded.stages + ending)

    def validated(method: str) -> float:
        return evaluate(fitted(method, split[0]), dataset.take(split[1]))[options.optimize]

    method = options.method
    if method == "auto":
        method = max(("ova", "powerset"), key=validated) if few_sets(dataset) else "ova"
    return fitted(method, np.arange(len(dataset)))


def _encode(inputs: Inputs, dataset: Dataset, options: Options) -> _Encoded:
    """The sign of a seeded projection or, with word vectors, of the bundle of their signed projections."""
    dim = options.dim or DIM
    kept = most_useful(inputs.rows, dataset.labels, options.max_inputs)
    sign = Activation(1, 0, np.zeros(dim, np.int32), np.ones(dim, np.int32))
    encoder: Stage
    if isinstance(inputs.rows, np.ndarray):
        encoder = Projection(BitMatrix(dim, kept.size, options.seed), sign)
    elif inputs.vectors is None:
        encoder = Bundling(BitMatrix(kept.size, dim, options.seed), sign)
    else:
        kept = kept[inputs.vectors[kept].any(axis=1)]
        encoder = Bundling(
            BitMatrix.from_signs(word_hypervectors(inputs.vectors[kept], dim, options.seed)), sign
        )
    rows = inputs.rows[:, kept]
    queries = np.concatenate([encoder.apply(rows[part]) for part in batches(len(dataset), dim)])
    return _Encoded((*inputs.stages(kept), encoder), queries)


def _retrained(
    method: str, queries: Array, dataset: Dataset, options: Options, device: torch.device
) -> tuple[Stage, ...]:
    """One-shot centroids, then perceptron passes until the signed centroids make no mistake."""
    paired = method == "ova"
    task = label_task(dataset, ranking=False) if paired else set_task(dataset)
    vectors, targets = torch.tensor(queries, device=device), Bags.from_csr(task.targets, device)
    unknown = None if task.unknown is None else Bags.from_csr(task.unknown, device)
    sums = torch.zeros(task.outputs * (1 + paired), queries.shape[1], device=device)
    random = torch.Generator().manual_seed(options.seed)
    for epoch in range(1 + (options.epochs or EPOCHS)):
        mistakes = torch.zeros((), device=device)
        for rows in torch.randperm(len(vectors), generator=random).to(device).split(4 * _BATCH):
            batch, truth = vectors[rows].float(), targets[rows].dense()
            updates = _sides(truth) if paired else truth
            if epoch:
                dots = batch @ sums.sign().T
                answers = _sides((dots[:, ::2] > dots[:, 1::2]).float()) if paired else _winners(dots)
                updates = updates - answers
            if unknown is not None:
                updates = updates * (1 - unknown[rows].dense()).repeat_interleave(1 + paired, dim=1)
            sums.addmm_(updates.T, batch)
            mistakes += updates.abs().sum()
        if mistakes == 0:
            break
    ones = np.ones(task.outputs, np.int32)
    return Centroids(BitMatrix.from_signs(to_numpy(sums)), ones, 0 * ones, paired), task.sets or Thresholds(
        ones
    )


def _sides(present: Tensor) -> Tensor:
    """Each label's column as two: for its positive centroid and its negative one."""
    return torch.stack([present, 1 - present], dim=2).flatten(1)


def _winners(dots: Tensor) -> Tensor:
    return torch.zeros_like(dots).scatter_(1, dots.argmax(dim=1, keepdim=True), 1)


class _Cosines(nn.Module):
    """A query's cosine with each fixed label vector."""

    vectors: Tensor

    def __init__(self, labels: BitMatrix) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.from_numpy(labels.signs()), persistent=False)

    def forward(self, query: Tensor, lesson: Lesson) -> Tensor:
        vectors = self.vectors if lesson.outputs is None else self.vectors[lesson.outputs]
        return nn.functional.normalize(query) @ vectors.T.float() / query.shape[1] ** 0.5


class _Given(nn.Module):
    def forward(self, queries: Tensor) -> Tensor:
        return queries.float()


def _cosine_loss(cosines: Tensor, present: Tensor, weights: Tensor | None) -> Tensor:
    return ((1 - cosines) * present).sum() / len(cosines)


def _tinyxml(
    queries: Array, inputs: Inputs, dataset: Dataset, options: Options, device: torch.device
) -> tuple[Stage, ...]:
    count, dim = queries.shape
    task = replace(
        label_task(dataset, ranking=True), objective=Objective(_cosine_loss, torch.positive, torch.zeros_like)
    )
    # Another seed than the encoder's, or label `i` would be item `i`'s hypervector.
    labels, ones = BitMatrix(task.outputs, dim, options.seed ^ 2**30), np.ones(task.outputs, np.int32)
    shape = Shape(dim, dim, 1, True, BLOCK.as_asked(options, default_count=1))
    with seeded(options.seed):
        student = Student(_Given(), 1, shape, _Cosines(labels)).to(device)
    if shape.blocks:
        steps = -(-(options.epochs or EPOCHS) * count // _BATCH)
        title = "tinyxml, as published" if options.progress else None
        run = Run(steps, _RATE, title, checkpoint_path(inputs, dataset, options, "paper"))
        teach(student, Lessons(queries, task, Mixing(), _BATCH, options.seed, device), run)
    scoring = (*student.block_stages(), Centroids(labels, ones, 0 * ones))
    if task.sets is not None:
        return *scoring, task.sets
    # The paper only ranks. The threshold comes from a sample of the training rows.
    sample = np.arange(count)[:: 1 + count // min(1024, 2**24 // task.outputs)]
    with torch.no_grad():
        bound = student.blocks(torch.tensor(queries[sample], dtype=torch.float32, device=device))
    scores = labels.dots(to_numpy(bound * student.unit))
    scale = max(scores.std(), 1.0)
    return *scoring, thresholds(
        best_level(scores / scale, dataset.take(sample), options.optimize) * ones, scale
    )
