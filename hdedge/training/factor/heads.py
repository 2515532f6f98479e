"""The two heads that `Backbone` describes, in torch, each with its targets, its loss and its pace."""

from dataclasses import dataclass
from math import log, prod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, logsigmoid

from hdedge.model.factor.backbone import FINE_STRIDE, STRIDE, WIDTHS, Backbone, Layer, cell_count
from hdedge.model.factor.stage import Factorization, Scenes
from hdedge.model.stage import Array
from hdedge.training.factor.ending import target_vectors
from hdedge.training.factor.resnet import as_layer, as_stored

_CONTRAST, _SHARPNESS = 0.5, 8
# A cell's own values must be able to change sign within a short run.
_FACTOR_GAIN, _OFFSET_GAIN = 30, 10


@dataclass(frozen=True)
class Pace:
    rate: float
    batch: int
    shift: float
    keeps_edges: bool
    """The first layers stay as they were pretrained. Otherwise they learn slowly."""


class Head(nn.Module):
    pace: Pace
    stride = STRIDE
    targets: Array
    """A row for each scene."""

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """`targets` has a row for each image of each blend, and zeros where a blend has fewer."""
        raise NotImplementedError

    def behind(self, given: int, side: int, layers: tuple[Layer, ...]) -> Backbone:
        raise NotImplementedError


class RegressingHead(Head):
    """It starts from each class's mean clause, in every cell alike."""

    pace = Pace(rate=0.0015, batch=32, shift=1 / 16, keeps_edges=True)

    def __init__(self, stage: Factorization, scenes: Scenes, side: int) -> None:
        super().__init__()
        book = stage.codebook
        means = [book.clauses(book.leaves(turn)[:256]).mean(axis=0) for turn in range(book.n_classes)]
        self.weights = nn.Parameter(torch.zeros(book.n_classes * book.dim, WIDTHS[-1]))
        self.bias = nn.Parameter(torch.tensor(np.concatenate(means), dtype=torch.float32))
        self.places = nn.Parameter(torch.zeros(cell_count(side, self.stride), book.dim))
        self.objects = float(scenes.counts.mean())
        self.targets = target_vectors(stage, scenes)

    def cells(self) -> Tensor:
        return (self.objects + _FACTOR_GAIN * self.places) / len(self.places)

    def forward(self, maps: Tensor) -> Tensor:
        clauses = (maps.flatten(2).mT @ self.weights.T + self.bias).split(self.places.shape[1], dim=2)
        return prod(clauses, start=self.cells()).sum(dim=1)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Squared error keeps an output near a codeword. Cross-entropy over the batch picks the right one."""
        vectors = targets.sum(dim=1)
        distances = torch.cdist(outputs, vectors).square() / vectors.square().sum(dim=1).mean().clamp(min=1)
        own = torch.arange(len(outputs), device=outputs.device)
        return distances.diagonal().mean() + _CONTRAST * cross_entropy(-_SHARPNESS * distances, own)

    def behind(self, given: int, side: int, layers: tuple[Layer, ...]) -> Backbone:
        head = as_layer(self.weights[..., None, None], self.bias)
        return Backbone(given, side, layers, head, as_stored(self.cells().T))


class DetectingHead(Head):
    """It chooses among the leaves that its scenes have. A scene's target is its objects' score numbers."""

    pace = Pace(rate=0.006, batch=16, shift=1 / 20, keeps_edges=False)
    stride = FINE_STRIDE  # small objects need cells of their own

    def __init__(self, stage: Factorization, scenes: Scenes, side: int) -> None:
        super().__init__()
        nodes = stage.nodes(scenes.items)
        real = np.arange(nodes.shape[1]) < scenes.counts[:, None]
        leaves = [np.unique(column) for column in nodes[real].T]
        self.clauses = tuple(stage.codebook.clauses(one).astype(np.float16) for one in leaves)
        self.sizes = [1, *map(len, leaves)]
        numbers = np.zeros(stage.codebook.n_nodes, np.int32)
        numbers[np.concatenate(leaves)] = np.arange(1, sum(self.sizes))
        self.targets = (numbers[nodes] * real[..., None]).reshape(len(nodes), -1)

        cells = cell_count(side, self.stride)
        slots = -(-2 * stage.max_objects // cells)  # objects crowd, so leave room for twice as many
        self.scores = nn.Conv2d(WIDTHS[-1], sum(self.sizes) * slots, 1)
        self.places = nn.Parameter(torch.zeros(sum(self.sizes), slots * cells))
        objects = float(scenes.counts.mean())
        self.scores.get_parameter("bias").data.zero_()[:slots] = log(objects / (slots * cells - objects))

    def forward(self, maps: Tensor) -> Tensor:
        """Log-probabilities, rows by scores by slots."""
        scores = self.scores(maps).reshape(-1, *self.places.shape) + _OFFSET_GAIN * self.places
        presence, *classes = scores.split(self.sizes, dim=1)
        return torch.cat([logsigmoid(presence), *(one.log_softmax(dim=1) for one in classes)], dim=1)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The Poisson likelihood of the objects. Their rates add over the slots, so none needs a box."""
        objects = targets.long().view(len(outputs), -1, len(self.clauses))
        rows = torch.arange(len(outputs), device=outputs.device)[:, None, None]
        log_rates = (outputs[:, :1] + outputs[rows, objects].sum(dim=2)).logsumexp(dim=2)
        return (outputs[:, 0].exp().sum() - (log_rates * (objects[..., 0] > 0)).sum()) / len(outputs)

    def behind(self, given: int, side: int, layers: tuple[Layer, ...]) -> Backbone:
        head, cells = as_layer(*self.scores.parameters()), as_stored(_OFFSET_GAIN * self.places)
        return Backbone(given, side, layers, head, cells, self.clauses)


def head_for(stage: Factorization, scenes: Scenes, side: int) -> Head:
    """Regression is the more accurate, until it must learn which items belong to the same object."""
    must_bind = stage.codebook.n_classes > 1 and stage.max_objects > 1
    return (DetectingHead if must_bind else RegressingHead)(stage, scenes, side)
