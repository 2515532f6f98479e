"""FactorHD for Python programs. Only `train` imports torch."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np

from hdedge import limits
from hdedge.api import Model, load
from hdedge.backends.c.factor.dimension import pick_dimension
from hdedge.data import from_memory
from hdedge.data.factor.images import images_in_memory
from hdedge.data.factor.json import as_taxonomy, is_scene
from hdedge.errors import InputError
from hdedge.factor.runner import FactorRunner, Scene
from hdedge.model.factor.design import factorization, vector_model
from hdedge.model.factor.stage import OBJECTS
from hdedge.model.stage import INT32_MAX, Array


class FactorHD:
    """Encodes scenes of hierarchical objects as hypervectors, and factorizes them again.

    >>> codec = FactorHD({"animal": {"dog": ["pug", "spaniel"]}, "colour": ["red", "white"]}, max_objects=2)
    >>> vector = codec.encode([{"animal": ["dog", "pug"], "colour": ["red"]}])
    >>> codec.decode(vector)
    {'objects': [{'animal': ['dog', 'pug'], 'colour': ['red']}], 'explained': 1.0}

    `taxonomy` is a mapping, or the path of its JSON. Without `dim`, trials choose one. `store` keeps the
    item vectors in the model or derives them from `seed`; by default, small ones are kept.
    """

    model_: Model

    def __init__(
        self,
        taxonomy: Mapping[str, Any] | str | PathLike[str],
        dim: int | None = None,
        *,
        max_objects: int = 1,
        seed: int = 0,
        store: bool | None = None,
    ) -> None:
        _check("max_objects", max_objects, 1, OBJECTS.most)
        _check("seed", seed, 0, INT32_MAX)
        names = as_taxonomy(taxonomy)
        dim = pick_dimension(names, max_objects, seed) if dim is None else dim
        _check("dim", dim, 1, limits.DIMENSIONS.most)
        stage = factorization(names.codebook(dim, seed), max_objects, store=store)
        self.model_ = Model(vector_model(names, stage))

    @classmethod
    def from_model(cls, model: Model) -> "FactorHD":
        if model.factor is None:
            raise InputError(f"this is a {model.integer.method} model, and has no taxonomy")
        made = cls.__new__(cls)
        made.model_ = model
        return made

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "FactorHD":
        return cls.from_model(load(path))

    @classmethod
    def train(cls, X: Any, y: Any, taxonomy: Any, **options: Any) -> "FactorHD":
        """Learn to map feature rows, texts or an array of uint8 images to the labels in `y`.

        For images, `y` may hold scenes instead. The options are `hdedge train`'s.
        """
        from hdedge.training import Options, train

        settings = Options("factorhd", taxonomy=taxonomy, **options)
        dataset = (
            images_in_memory(np.asarray(X), y, as_taxonomy(taxonomy), settings.image_size)
            if getattr(X, "ndim", 0) >= 3
            else from_memory(X, y)
        )
        return cls.from_model(Model(train(dataset, settings).model))

    def __repr__(self) -> str:
        classes, most = len(self._runner.taxonomy.classes), self._runner.stage.max_objects
        return f"<FactorHD {classes} classes, dim {self.dim}, max_objects {most}>"

    @property
    def dim(self) -> int:
        return self._runner.stage.codebook.dim

    def encode(self, scenes: Any) -> Array:
        """An int8 vector for a scene (a list of objects, or `{"objects": [...]}`), or rows for a list."""
        if isinstance(scenes, Mapping) and not is_scene(scenes):
            scenes = [scenes]  # one object
        if is_scene(scenes) or not isinstance(scenes, Iterable) or isinstance(scenes, str):
            return self._runner.encode([("the scene", scenes)])[0]
        return self._runner.encode((f"scene {number}", scene) for number, scene in enumerate(scenes, 1))

    def decode(self, vectors: Any, only: str | Iterable[str] = (), decoder: str = "refined") -> Any:
        """A `Scene` for one vector, or a list for rows. `only` names the classes to find."""
        rows = np.asarray(vectors)
        found = self._runner.decode(
            np.atleast_2d(rows), [only] if isinstance(only, str) else only or (), decoder
        )
        return found[0] if rows.ndim == 1 else found

    def predict(self, X: Any) -> list[Scene]:
        """The scenes in what a trained model takes: feature rows, texts or uint8 images."""
        return self._runner.named(self._runner.scenes(X))

    def save(self, path: str | PathLike[str]) -> None:
        self.model_.save(path)

    def export(
        self, folder: str | PathLike[str], name: str | None = None, formats: Collection[str] | None = None
    ) -> None:
        self.model_.export(folder, name, formats)

    @property
    def _runner(self) -> FactorRunner:
        assert self.model_.factor is not None
        return self.model_.factor


def _check(name: str, value: Any, low: int, high: int) -> None:
    if not isinstance(value, int | np.integer) or not low <= value <= high:
        raise InputError(f"{name} is {value!r}: give a whole number from {low} to {high:,}")
