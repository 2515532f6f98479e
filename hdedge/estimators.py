"""The methods as scikit-learn estimators."""

from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from hdedge.api import Model
from hdedge.data import from_memory
from hdedge.model.decisions import Decision, Thresholds
from hdedge.model.stage import Array
from hdedge.training import Options, train


class _Classifier(ClassifierMixin, BaseEstimator):
    """The parameters are the flags of `hdedge train`, and training chooses whatever is None.

    `X` is dense, sparse, a DataFrame or texts. `y` is one class a row, or an indicator matrix in which
    NaN is unknown. After `fit`, `model_` is the integer model, which makes every prediction.
    """

    _method: ClassVar[str]

    def __init__(
        self,
        *,
        recipe: str = "learned",
        optimize: str = "micro_f1",
        dim: int | None = None,
        bits: int | None = None,
        max_inputs: int | None = None,
        embeddings: Path | str | None = None,
        epochs: int | None = None,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.recipe = recipe
        self.optimize = optimize
        self.dim = dim
        self.bits = bits
        self.max_inputs = max_inputs
        self.embeddings = embeddings
        self.epochs = epochs
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows of one of the `groups` stay on one side of the validation split."""
        settings = self.get_params()
        state = settings.pop("random_state")
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1)
        dataset = from_memory(X, y, groups=groups)
        training = train(dataset, Options(method=self._method, seed=int(seed), **settings))
        self.model_, self.trials_ = Model(training.model), training.trials
        schema = training.model.schema
        self.classes_ = np.arange(len(schema.labels))
        if schema.single_label:  # each label's own value, from the first row that has it
            self.classes_ = np.ravel(y)[dataset.labels.argmax(axis=0)]
        if not isinstance(dataset.features, list):
            self.n_features_in_ = schema.n_features
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn from more examples exactly as a device does, or `fit` if there is no model yet.

        A new class or label may come at any time, so `classes` is not needed.
        """
        if not hasattr(self, "model_"):
            return self.fit(X, y)
        labels = self.model_.partial_fit(X, y).labels
        if not self._is_single():
            self.classes_ = np.arange(len(labels))
        elif len(labels) > len(self.classes_):
            self.classes_ = np.append(self.classes_, np.setdiff1d(y, self.classes_))
        return self

    def predict(self, X: Any) -> Array:
        """A class a row, or an indicator matrix, as `y` was."""
        check_is_fitted(self)
        present = self.model_.predict(X)
        return self.classes_[present.argmax(axis=1)] if self._is_single() else present.astype(np.int8)

    def decision_function(self, X: Any) -> Array:
        """Each label's score, less its threshold if it has one. Two classes share one column."""
        check_is_fitted(self)
        decision = self.model_.integer.stages[-1]
        assert isinstance(decision, Decision)
        scores = decision.label_scores(self.model_.scores(X)).astype(np.float64)
        if isinstance(decision, Thresholds):
            return scores - decision.threshold + 0.5  # positive just when the label is present
        return scores[:, 1] - scores[:, 0] if self._is_single() and len(self.classes_) == 2 else scores

    def _is_single(self) -> bool:
        return self.model_.integer.schema.single_label

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.classifier_tags.multi_label = True
        return tags


class OneVsAllHD(_Classifier):
    """A centroid and a threshold for each label."""

    _method = "ova"


class PowerSetHD(_Classifier):
    """A centroid for each label set that occurs in training. The best at exact matches."""

    _method = "powerset"


class TinyXMLHD(_Classifier):
    """ConvHD blocks between the encoder and the label vectors, which may be seeded to take no flash."""

    _method = "tinyxml"

    def __init__(
        self,
        *,
        recipe: str = "learned",
        optimize: str = "micro_f1",
        dim: int | None = None,
        bits: int | None = None,
        max_inputs: int | None = None,
        embeddings: Path | str | None = None,
        epochs: int | None = None,
        device: str = "auto",
        random_state: int | None = 0,
        label_vectors: str = "auto",
        blocks: int | None = None,
        channels: int | None = None,
        taps: int | None = None,
        dilation: int | None = None,
    ) -> None:
        super().__init__(
            recipe=recipe,
            optimize=optimize,
            dim=dim,
            bits=bits,
            max_inputs=max_inputs,
            embeddings=embeddings,
            epochs=epochs,
            device=device,
            random_state=random_state,
        )
        self.label_vectors = label_vectors
        self.blocks = blocks
        self.channels = channels
        self.taps = taps
        self.dilation = dilation
