"""A trained model as Python programs see it. Imports no torch."""

from collections.abc import Collection
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from hdedge.backends.c.identifiers import library_name
from hdedge.backends.c.native import NativeModel
from hdedge.data import match_features, read_matching
from hdedge.data.dataset import Dataset
from hdedge.data.factor_labels import SceneDataset
from hdedge.factor_runner import FactorRunner
from hdedge.metrics import evaluate
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.stage import Factorization
from hdedge.model.file import read_model, write_model
from hdedge.model.stage import Array


class Model:
    """Runs the integer model on the C runtime. `X` is dense, sparse, a DataFrame or texts.

    A window model answers once for each window. It takes windows by samples by columns, or cuts them
    from one sample a row, within the groups of a DataFrame that has its group columns.
    """

    def __init__(self, integer: IntegerModel) -> None:
        self.integer = integer
        self._takes = integer.stages[0].takes

    def __reduce__(self) -> tuple[type, tuple[IntegerModel]]:
        return Model, (self.integer,)  # the native binding is pointers, and is made again on demand

    def __repr__(self) -> str:
        model = self.integer
        return (
            f"<Model {model.method}, {len(self.labels)} labels, dim {model.dim}, {model.model_bytes} bytes>"
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return self.integer.schema.labels

    def scores(self, X: Any) -> Array:
        """Int32, rows by scores: one for each label, or for each label set in a PowerSet model."""
        return self.native.scores(self._rows(X))

    def predict(self, X: Any) -> Array:
        """Bool, rows by labels."""
        return self.native.predict(self._rows(X))

    def top_k(self, X: Any, k: int = 5) -> Array:
        """Rows by `k` positions in `labels`, best first; all labels if there are fewer."""
        return self.ranking(X, k)[0]

    def ranking(self, X: Any, k: int = 5) -> tuple[Array, Array]:
        """What `top_k` gives, and those labels' scores."""
        return self.native.top_k(self._rows(X), k)

    def read(self, path: Path, *, labelled: bool) -> Dataset:
        """A data file as this model takes it."""
        if self.factor:
            return self.factor.read(path, labelled)
        return read_matching(path, self.integer.schema, labelled=labelled)

    def evaluate(self, dataset: Dataset) -> dict[str, float]:
        """`eval`'s figures, on what `read` gave."""
        if self.factor and isinstance(dataset, SceneDataset):
            return self.factor.evaluate(dataset)
        return evaluate(self.integer, dataset, self.scores)

    def save(self, path: str | PathLike[str]) -> None:
        write_model(self.integer, Path(path))

    def export(
        self, folder: str | PathLike[str], name: str | None = None, formats: Collection[str] | None = None
    ) -> None:
        """Write a bundle, as `hdedge export` does. By default it is named after the folder."""
        from hdedge.backends.bundle import write_bundle

        write_bundle(self.integer, Path(folder), name or library_name(Path(folder).resolve().name), formats)

    @cached_property
    def native(self) -> NativeModel:
        return self.factor.native if self.factor else NativeModel(self.integer)

    @cached_property
    def factor(self) -> FactorRunner | None:
        stage = self.integer.find(Factorization)
        return FactorRunner(self.integer, stage) if stage else None

    def _rows(self, X: Any) -> Any:
        X = self.factor.features(X) if self.factor else X
        return self._takes.adapt(match_features(X, self.integer.schema))


def load(path: str | PathLike[str]) -> Model:
    return Model(read_model(Path(path)))
