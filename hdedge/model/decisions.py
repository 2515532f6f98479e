"""Decisions: scores to labels. Every tie goes to the lowest index."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hdedge import limits
from hdedge.model.stage import INT32_MAX, Array, Ints, Port, Stage, require, require_array

NO_SCORE = -INT32_MAX
"""The ranking score of a label that no set holds."""


class Decision(Stage):
    def label_scores(self, scores: Array) -> Array:
        """The int32 score by which each label ranks, rows by labels."""
        raise NotImplementedError

    def top_k(self, scores: Array, k: int) -> tuple[Array, Array]:
        """The best `k` labels of each row, or all if there are fewer, and their scores."""
        ranking = self.label_scores(scores)
        best = np.argsort(-ranking, axis=1, kind="stable")[:, :k]
        return best.astype(np.int32), np.take_along_axis(ranking, best, axis=1)


@dataclass(frozen=True, eq=False)
class Thresholds(Decision):
    """A label is present when its score reaches its threshold, so an answer may be empty."""

    kind = "thresholds"

    threshold: Ints

    def __post_init__(self) -> None:
        require_array("thresholds", self.threshold, (self.threshold.size,), -INT32_MAX, INT32_MAX)

    @property
    def takes(self) -> Port:
        return Port("scores", self.threshold.size)

    @property
    def gives(self) -> Port:
        return Port("labels", self.threshold.size)

    def apply(self, rows: Array) -> Array:
        return rows >= self.threshold

    def label_scores(self, scores: Array) -> Array:
        return scores


@dataclass(frozen=True, eq=False)
class LabelSets(Decision):
    """The answer is the best score's set, `members[starts[i]:starts[i + 1]]`.

    A label ranks by the best set that holds it.
    """

    kind = "label_sets"

    n_labels: int
    starts: Ints
    members: Ints

    def __post_init__(self) -> None:
        limits.LABELS.check(self.n_labels)
        require(self.n_labels > 0 and self.starts.size > 1, "there is no label set")
        require_array("label_sets.starts", self.starts, (self.starts.size,), 0, self.members.size)
        require_array("label_sets.members", self.members, (self.members.size,), 0, self.n_labels - 1)
        spans_all = self.starts[0] == 0 and self.starts[-1] == self.members.size
        require(spans_all and (np.diff(self.starts) >= 0).all(), "label_sets.starts do not rise")

    @classmethod
    def one_each(cls, n_labels: int) -> "LabelSets":
        """Ordinary multi-class: the best score names one label. Its arrays take no flash."""
        return cls(n_labels, np.arange(n_labels + 1, dtype=np.int32), np.arange(n_labels, dtype=np.int32))

    @property
    def takes(self) -> Port:
        return Port("scores", self.starts.size - 1)

    @property
    def gives(self) -> Port:
        return Port("labels", self.n_labels)

    def apply(self, rows: Array) -> Array:
        holds = (np.ones(self.members.size, bool), self.members, self.starts)
        return csr_array(holds, shape=(self.takes.width, self.n_labels))[rows.argmax(axis=1)].toarray()

    def label_scores(self, scores: Array) -> Array:
        ranking = np.full((self.n_labels, len(scores)), NO_SCORE, np.int32)
        np.maximum.at(ranking, self.members, np.repeat(scores.T, np.diff(self.starts), axis=0))
        return ranking.T
