"""The integer model: a chain of stages from raw input to a decision."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from hdedge import limits
from hdedge.model.centroids import Centroids
from hdedge.model.convhd import ConvBlock
from hdedge.model.decisions import LabelSets, Thresholds
from hdedge.model.encoders import Bundling, Projection
from hdedge.model.factor.backbone import Backbone
from hdedge.model.factor.stage import Factorization
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.footprint import constant_bytes
from hdedge.model.inputs import Sparse, Table, Text
from hdedge.model.learning import Learning
from hdedge.model.schema import Schema
from hdedge.model.stage import Array, Stage, require
from hdedge.model.window import Window

STAGES: tuple[type[Stage], ...] = (
    Text,
    Sparse,
    Table,
    Window,
    Bundling,
    Projection,
    ConvBlock,
    Centroids,
    Thresholds,
    LabelSets,
    Factorization,
)
"""Every kind of stage, in the order that they take in a chain. Only blocks repeat."""

S = TypeVar("S", bound=Stage)


@dataclass(frozen=True, eq=False)
class IntegerModel:
    method: str
    recipe: str
    schema: Schema
    stages: tuple[Stage, ...]
    backbone: Backbone | None = None
    """For images: a float network that gives the features. It runs in ONNX alone."""
    learning: Learning | None = None
    """How the model goes on learning, and what it has learned. `scores` is always as trained."""

    def __post_init__(self) -> None:
        require(self.stages, "there is no stage")
        limits.BLOCKS.check(len(self.blocks))
        for earlier, later in pairwise(self.stages):
            in_order = STAGES.index(type(earlier)) < STAGES.index(type(later))
            repeats = isinstance(earlier, ConvBlock) and isinstance(later, ConvBlock)
            fits = earlier.gives == later.takes and (in_order or repeats)
            require(fits, f"{later.kind} cannot follow {earlier.kind}")
        first, last = self.stages[0].takes, self.stages[-1].gives
        require(first.kind in ("features", "windows", "sparse", "text"), "there is no input stage")
        if self.find(Centroids):
            require(self.find(Projection) or self.find(Bundling), "there is no encoder")
        require(last.kind in ("labels", "objects"), "there is no decision")
        require(first.width == self.schema.n_features, "the input stage and the columns differ in number")
        window = self.find(Window)
        cut = (window.length, window.hop) if window else (0, 0)
        require(cut == (self.schema.window, self.schema.hop), "the input stage and the data differ in window")
        require(len(self.schema.columns) in (0, first.width), "some features have no column")
        require(last.width == len(self.schema.labels), "the decision and the labels differ in number")
        if factorization := self.find(Factorization):
            require(factorization.from_scores or len(self.stages) == 2, "an encoder has no centroids")
            Taxonomy.from_labels(self.schema.labels).check(factorization.codebook)
        if self.learning:
            require(isinstance(self.stages[-1], Thresholds | LabelSets), "only a classifier can learn")
            self.learning.check(self.n_scores, len(self.schema.labels), self.dim)
        if self.backbone:
            require(factorization and not factorization.from_scores, "a backbone has no place here")
            self.backbone.check(factorization.codebook.n_classes if factorization else 0, first.width)

    def find(self, kind: type[S]) -> S | None:
        return next((stage for stage in self.stages if isinstance(stage, kind)), None)

    @property
    def blocks(self) -> tuple[ConvBlock, ...]:
        return tuple(stage for stage in self.stages if isinstance(stage, ConvBlock))

    @property
    def dim(self) -> int:
        centroids = self.find(Centroids)
        return (centroids or self.stages[-1]).takes.width

    @property
    def n_scores(self) -> int:
        return self.stages[-1].takes.width

    @property
    def model_bytes(self) -> int:
        """Every constant that inference needs; label names apart."""
        return constant_bytes(self.stages)

    @property
    def products(self) -> int:
        """Roughly how many multiplications a row takes, to plan work by."""
        return sum(stage.products for stage in self.stages)

    def scores(self, rows: Any) -> Array:
        """The reference: what the decision is given, for rows in the form that the first stage takes."""
        for stage in self.stages[:-1]:
            rows = stage.apply(rows)
        return rows.astype("int32", copy=False)
