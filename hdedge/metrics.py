"""How good a model's answers are. Rows go through in batches, and unknown label cells count nowhere."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hdedge.data.dataset import Dataset, Features
from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import NO_SCORE, Decision
from hdedge.model.stage import Array

RANKS = (1, 3, 5)
DECISION_METRICS = ("micro_f1", "macro_f1", "hamming_accuracy", "subset_accuracy", "balanced_accuracy")
RANKING_METRICS = tuple(f"{name}_at_{k}" for name in ("p", "ndcg", "psp") for k in RANKS)
METRICS = DECISION_METRICS + RANKING_METRICS

_CELLS_AT_ONCE = 2**24


@dataclass(frozen=True, eq=False)
class Counts:
    """Decisions against the truth. The arrays hold one count a label."""

    rows: int
    exact_rows: int
    hits: Array
    answered: Array
    present: Array
    known: Array

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def metrics(self) -> dict[str, float]:
        """An average over labels leaves out each label for which its measure is undefined."""
        false_alarms, absent = self.answered - self.hits, self.known - self.present
        errors = false_alarms + self.present - self.hits
        occurs, varies = self.answered + self.present > 0, (self.present > 0) & (absent > 0)
        f1 = 2 * self.hits[occurs] / (self.answered + self.present)[occurs]
        balanced = (self.hits[varies] / self.present[varies] + 1 - false_alarms[varies] / absent[varies]) / 2
        return {
            "micro_f1": _ratio(2 * self.hits.sum(), self.answered.sum() + self.present.sum()),
            "macro_f1": _ratio(f1.sum(), f1.size),
            "hamming_accuracy": _ratio(self.known.sum() - errors.sum(), self.known.sum()),
            "subset_accuracy": _ratio(self.exact_rows, self.rows),
            "balanced_accuracy": _ratio(balanced.sum(), balanced.size),
        }


def evaluate(
    model: IntegerModel, dataset: Dataset, scores: Callable[[Features], Array] | None = None
) -> dict[str, float]:
    """`rows` and all of `METRICS`. `scores` may stand in for the reference, `model.scores`."""
    decision = model.stages[-1]
    assert isinstance(decision, Decision)
    counts, best = [], []
    for rows in batches(len(dataset), max(model.n_scores, dataset.labels.shape[1], model.dim)):
        scored = (scores or model.scores)(dataset.features[rows])
        unknown = None if dataset.unknown is None else dataset.unknown[rows]
        counts.append(count_decisions(decision.apply(scored), dataset.labels[rows], unknown))
        counts = [sum(counts[1:], counts[0])]
        best.append(best_labels(decision.label_scores(scored), unknown))
    seen = np.zeros(dataset.labels.shape[1])
    seen[: len(model.schema.label_counts)] = model.schema.label_counts
    rewards = inverse_propensities(seen, model.schema.training_rows)
    ranking = ranking_metrics(np.concatenate(best), dataset.labels, rewards)
    return {"rows": len(dataset), **counts[0].metrics(), **ranking}


def batches(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows that are few enough to hold densely at this width."""
    size = max(1, _CELLS_AT_ONCE // width)
    return (slice(start, start + size) for start in range(0, rows, size))


def count_decisions(answers: Array, labels: csr_array, unknown: csr_array | None) -> Counts:
    """`labels` may be wider than `answers`: a label that the model has never seen is always missed."""
    rows, width = labels.shape
    answers = np.pad(answers, ((0, 0), (0, width - answers.shape[1])))
    known = np.full(width, rows)
    if unknown is not None:
        cells = unknown.nonzero()
        answers[cells] = False
        known -= np.bincount(cells[1], minlength=width)
    row, label = labels.nonzero()
    hit = answers[row, label]
    hits_a_row = np.bincount(row[hit], minlength=rows)
    exact = (hits_a_row == np.bincount(row, minlength=rows)) & (hits_a_row == np.count_nonzero(answers, 1))
    hits, present = np.bincount(label[hit], minlength=width), np.bincount(label, minlength=width)
    return Counts(rows, int(exact.sum()), hits, answers.sum(axis=0, dtype=np.int32), present, known)


def best_labels(ranking: Array, unknown: csr_array | None = None) -> Array:
    """Each row's best known labels, in a device's order of ties, and -1 past the last."""
    spent = NO_SCORE - 1
    ranking, rows = ranking.copy(), np.arange(len(ranking))
    if unknown is not None:
        ranking[unknown[:, : ranking.shape[1]].nonzero()] = spent
    best = np.empty((len(ranking), max(RANKS)), np.int64)
    for rank in range(max(RANKS)):  # a few passes cost less than a sort
        top = ranking.argmax(axis=1)
        best[:, rank] = np.where(ranking[rows, top] == spent, -1, top)
        ranking[rows, top] = spent
    return best


def inverse_propensities(label_counts: Array, training_rows: int) -> Array:
    """The reward for each label by its count in training: Jain, Prabhu and Varma's model (KDD 2016)."""
    a, b = 0.55, 1.5
    return 1 + max(np.log(max(training_rows, 1)) - 1, 0) * ((b + 1) / (label_counts + b)) ** a


def ranking_metrics(best: Array, labels: csr_array, rewards: Array) -> dict[str, float]:
    """Precision, nDCG, and propensity-scored precision as a share of the most that any ranking earns."""
    rows, width = labels.shape
    row, label = labels.nonzero()
    hit = np.isin(np.arange(rows)[:, None] * width + best, row.astype(np.int64) * width + label) & (best >= 0)
    sizes = np.bincount(row, minlength=rows)
    ideal_rewards = rewards[label][np.lexsort((-rewards[label], row))]
    ideal_rank = np.arange(row.size) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    discounts = 1 / np.log2(np.arange(max(RANKS)) + 2)
    found = {}
    for k in RANKS:
        ideal_gain = np.cumsum(discounts)[np.clip(sizes, 1, k) - 1]
        earned = (hit * rewards[best])[:, :k].sum()
        found[f"p_at_{k}"] = _ratio(hit[:, :k].sum(), k * rows)
        found[f"ndcg_at_{k}"] = _ratio((hit[:, :k] @ discounts[:k] / ideal_gain).sum(), rows)
        found[f"psp_at_{k}"] = _ratio(earned, ideal_rewards[ideal_rank < k].sum())
    return {name: found[name] for name in RANKING_METRICS}


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
