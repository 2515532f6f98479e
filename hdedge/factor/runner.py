"""What running a FactorHD model takes beyond any other: its names, its own kinds of data, its backbone."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from hdedge.backends.c.factor.native import NativeFactorModel
from hdedge.data import match_features, read_matching
from hdedge.data.dataset import Dataset
from hdedge.data.factor.images import holds_images, read_images, squared
from hdedge.data.factor.json import as_scenes, read_lines
from hdedge.data.factor.labels import SceneDataset, item_flags, with_scenes
from hdedge.data.names import quote, some
from hdedge.errors import InputError
from hdedge.factor.metrics import evaluate_scenes
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.stage import DECODERS, WHOLE, Factorization, Scenes
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.stage import VECTOR_LIMIT, Array


class Scene(TypedDict):
    objects: list[dict[str, list[str]]]
    explained: float
    """The share of the vector's energy that the objects account for: 1 only if they add up to it."""


class FactorRunner:
    def __init__(self, model: IntegerModel, stage: Factorization) -> None:
        self.model, self.stage = model, stage
        self.taxonomy = Taxonomy.from_labels(model.schema.labels)

    @cached_property
    def native(self) -> NativeFactorModel:
        return NativeFactorModel(self.model, self.stage)

    def encode(self, placed: Iterable[tuple[str, Any]]) -> Array:
        """Int8 vectors of scenes, each of which comes with its place, for messages."""
        return self.native.factorization.encode(as_scenes(placed, self.taxonomy, self.stage.max_objects))

    def decode(self, vectors: Array, only: Iterable[str] = (), decoder: str = "refined") -> list[Scene]:
        """From rows as `encode` gives them. Fractions are rounded."""
        if decoder not in DECODERS:
            raise InputError(f"the decoders are {' and '.join(DECODERS)}, not {decoder!r}")
        mask = self.class_mask(only)
        scores = _whole_numbers(vectors, self.stage.codebook.dim) << self.stage.shift
        return self.named(self.native.factorization.decode(scores, mask, decoder))

    def class_mask(self, names: Iterable[str]) -> int:
        classes, wanted = self.taxonomy.classes, set(names)
        if unknown := sorted(wanted - set(classes)):
            raise InputError(f"there is no class {quote(unknown[0])}, only {some(classes)}")
        return sum(1 << classes.index(name) for name in wanted)

    def named(self, scenes: Scenes) -> list[Scene]:
        rows = zip(scenes.items.tolist(), scenes.counts.tolist(), scenes.explained.tolist(), strict=True)
        return [
            Scene(objects=[self.taxonomy.object_of(one) for one in objects[:count]], explained=share / WHOLE)
            for objects, count, share in rows
        ]

    def scenes(self, X: Any) -> Scenes:
        """The objects in what the model takes: features, texts, images or vectors."""
        rows = self.model.stages[0].takes.adapt(match_features(self.features(X), self.model.schema))
        return self.native.factorization.decode(self.native.scores(rows))

    def details(self, dataset: Dataset, rows: slice) -> list[dict[str, Any]]:
        """What `predict` prints beside the labels of these rows."""
        files = dataset.files[rows] if isinstance(dataset, SceneDataset) else ()
        scenes = self.named(self.scenes(dataset.features[rows]))
        return [{**scene, **({"image": files[row]} if files else {})} for row, scene in enumerate(scenes)]

    def features(self, X: Any) -> Any:
        """Images go through the backbone; anything else is features already."""
        backbone = self.model.backbone
        if backbone is None or np.ndim(X) < 3:
            return X
        return self._image_encoder(squared(np.asarray(X), lambda _: backbone.given))

    def read(self, path: Path, labelled: bool) -> Dataset:
        backbone, schema = self.model.backbone, self.model.schema
        if backbone and holds_images(path):
            images = read_images(path, self.taxonomy, lambda _: backbone.given, labelled)
            return replace(images, schema=schema, features=self.features(images.features))
        if self.model.recipe == "symbolic" and path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
            scenes = as_scenes(read_lines(path), self.taxonomy, self.stage.max_objects)
            if not scenes.counts.size:
                raise InputError(f"{path}: there is no scene")
            return self._dataset(self.native.factorization.encode(scenes).astype(np.float32), scenes)
        if not labelled:
            return read_matching(path, schema, labelled=False)
        if not self.stage.from_scores:
            raise InputError(f"{path}: this model is measured on {'images' if backbone else 'scenes'}")
        dataset = read_matching(path, replace(schema, labels=schema.data_labels), labelled=True)
        dataset, scenes = with_scenes(dataset, schema.data_labels, self.taxonomy, whole=False)
        return self._dataset(dataset.features, scenes)

    def evaluate(self, dataset: SceneDataset) -> dict[str, float]:
        return evaluate_scenes(self.stage, dataset, self.taxonomy.classes, self.scenes)

    def _dataset(self, features: Any, scenes: Scenes) -> SceneDataset:
        return SceneDataset(self.model.schema, features, item_flags(scenes, self.taxonomy), scenes=scenes)

    @cached_property
    def _image_encoder(self) -> Callable[[Array], Array]:
        from hdedge.backends.onnx.factor.backbone import ImageEncoder

        assert self.model.backbone is not None
        return ImageEncoder(self.model.backbone)


def _whole_numbers(vectors: Array, dim: int) -> Array:
    if vectors.dtype.kind not in "if" or vectors.ndim != 2 or vectors.shape[1] != dim:
        raise InputError(
            f"expected rows of {dim} signed numbers, not {vectors.dtype} of shape {vectors.shape}"
        )
    whole = np.rint(vectors) if vectors.dtype.kind == "f" else vectors
    if not (fits := (whole >= -VECTOR_LIMIT) & (whole <= VECTOR_LIMIT)).all():
        row, column = np.argwhere(~fits)[0]
        raise InputError(f"row {row + 1} holds {vectors[row, column]}: a scene stays within +-{VECTOR_LIMIT}")
    if whole is not vectors and (lost := np.abs(whole).sum(axis=1) < np.abs(vectors).sum(axis=1) / 2).any():
        raise InputError(
            f"row {lost.argmax() + 1} mostly rounds to 0: give sums of objects, not normalized ones"
        )
    return whole.astype(np.int64)
