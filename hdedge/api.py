"""A trained model as Python programs see it. Imports no torch."""

import warnings
from collections.abc import Collection
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from hdedge.backends.c.identifiers import library_name
from hdedge.backends.c.native import NativeModel
from hdedge.data import DataWarning, match_features, read_matching
from hdedge.data.dataset import Dataset
from hdedge.data.factor.labels import SceneDataset
from hdedge.data.learning import flag_examples, read_examples, unseen
from hdedge.factor.runner import FactorRunner
from hdedge.metrics import evaluate
from hdedge.model import learner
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
        return self._engine.scores(self._rows(X))

    def predict(self, X: Any) -> Array:
        """Bool, rows by labels."""
        return self._engine.predict(self._rows(X))

    def top_k(self, X: Any, k: int = 5) -> Array:
        """Rows by `k` positions in `labels`, best first; all labels if there are fewer."""
        return self.ranking(X, k)[0]

    def ranking(self, X: Any, k: int = 5) -> tuple[Array, Array]:
        """What `top_k` gives, and those labels' scores."""
        return self._engine.top_k(self._rows(X), k)

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Learn from these examples in order, exactly as `NAME_learn` does. A new label is added."""
        rows, labels = read_examples(X, y, self.integer.schema)
        model = learner.with_labels(self.integer, unseen(labels, self.integer.schema))
        features, flags = flag_examples(rows, labels, model.schema)
        self.integer, taken = learner.teach(model, self._takes.adapt(features), flags)
        if skipped := len(taken) - taken.sum():
            note = f"y: skipped {skipped:,} of {len(taken):,} rows, whose label sets this model cannot answer"
            warnings.warn(note, DataWarning, stacklevel=2)
        return self

    @property
    def state(self) -> bytes:
        """What has been learned, as the bytes of a `NAME_learner_t`. Set it to a device's, or to None."""
        return learner.state_of(self.integer)

    @state.setter
    def state(self, state: bytes | None) -> None:
        self.integer = learner.with_state(self.integer, state)
        self.__dict__.pop("native", None)  # it may lack labels that were added since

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
        self,
        folder: str | PathLike[str],
        name: str | None = None,
        formats: Collection[str] | None = None,
        *,
        learn: bool = False,
        spare: int = 0,
    ) -> None:
        """Write a bundle, as `hdedge export` does. By default it is named after the folder."""
        from hdedge.backends.bundle import write_bundle

        model = learner.for_export(self.integer, learn, spare)
        write_bundle(model, Path(folder), name or library_name(Path(folder).resolve().name), formats)

    @cached_property
    def native(self) -> NativeModel:
        return self.factor.native if self.factor else NativeModel(self.integer)

    @cached_property
    def factor(self) -> FactorRunner | None:
        stage = self.integer.find(Factorization)
        return FactorRunner(self.integer, stage) if stage else None

    @property
    def _engine(self) -> NativeModel | learner.Learned:
        return learner.Learned(self.integer) if learner.has_learned(self.integer) else self.native

    def _rows(self, X: Any) -> Any:
        X = self.factor.features(X) if self.factor else X
        return self._takes.adapt(match_features(X, self.integer.schema))


def load(path: str | PathLike[str]) -> Model:
    return Model(read_model(Path(path)))
