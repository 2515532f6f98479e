"""What a student is asked to learn: the methods differ only in their targets, loss and decision."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hdedge import limits
from hdedge.data.dataset import Dataset
from hdedge.errors import InputError
from hdedge.metrics import batches
from hdedge.model.decisions import LabelSets
from hdedge.model.stage import Array


@dataclass(frozen=True)
class Objective:
    loss: Callable[[Tensor, Tensor, Tensor | None], Tensor]
    """Of outputs, targets and each cell's weight, if any: the mean a row."""
    soften: Callable[[Tensor], Tensor]
    """A teacher's scores, or true labels, to targets."""
    resting: Callable[[Tensor], Tensor]
    """The mean of each target, to the output that a student starts from."""
    estimate: Callable[[Tensor], Tensor] = torch.positive
    """Outputs to the targets that they stand for."""


def _presence_loss(outputs: Tensor, targets: Tensor, weights: Tensor | None) -> Tensor:
    return binary_cross_entropy_with_logits(outputs, targets, weights, reduction="sum") / len(outputs)


def _ranking_loss(outputs: Tensor, targets: Tensor, weights: Tensor | None) -> Tensor:
    if weights is not None:
        outputs, targets = outputs + weights.clamp(min=1e-9).log(), targets * (weights > 0)
    return -torch.dot(outputs.log_softmax(dim=1).flatten(), targets.flatten()) / len(outputs)


def _any_of_loss(outputs: Tensor, targets: Tensor, weights: Tensor | None) -> Tensor:
    outputs = outputs if weights is None else outputs + weights.log()
    return (outputs.logsumexp(dim=1) - (outputs + targets.log()).logsumexp(dim=1)).mean()


def _shares(scores: Tensor) -> Tensor:
    """Squaring keeps a teacher's noise, spread over many labels, from taking most of a row."""
    squares = scores.clamp(min=0).square_()
    return squares.div_(squares.sum(dim=1, keepdim=True).clamp(min=1e-9))


PRESENCE = Objective(_presence_loss, lambda scores: scores.clamp(0, 1), torch.logit, torch.sigmoid)
"""Each output is the log-odds of its label."""

RANKING = Objective(_ranking_loss, _shares, torch.log, lambda outputs: outputs.softmax(dim=1))
"""A row's outputs compete, which spends a small model on the top ranks."""

ANY_OF = replace(RANKING, loss=_any_of_loss, soften=torch.positive)
"""One of a row's targets is right, and it is not known which. No teacher can learn from that."""


@dataclass(frozen=True, eq=False)
class Task:
    targets: csr_array
    """Rows by outputs."""
    objective: Objective
    unknown: csr_array | None = None
    sets: LabelSets | None = None
    """The decision, unless it is by thresholds."""

    @property
    def outputs(self) -> int:
        return self.targets.shape[1]

    def priors(self) -> Array:
        """The mean of each output where it is known, kept off 0 and 1."""
        known = self.targets.shape[0] - (0 if self.unknown is None else self.unknown.sum(axis=0))
        return (self.targets.sum(axis=0) + 0.5) / (known + 1)

    def squared_error(self, outputs: Array, validation: Dataset) -> float:
        """Of what these outputs estimate, over the known labels of their rows."""
        estimates, truth = self.objective.estimate(torch.from_numpy(outputs)).numpy(), validation.labels
        if self.sets is None:
            wanted = self.objective.soften(torch.from_numpy(truth.toarray()).float()).numpy()
        else:
            holds = csr_array(
                (np.ones(self.sets.members.size, np.float32), self.sets.members, self.sets.starts),
                (self.outputs, truth.shape[1]),
            )
            estimates, wanted = estimates @ holds, truth.toarray()
        errors = np.square(estimates - wanted)
        if validation.unknown is not None:
            errors[validation.unknown.nonzero()] = 0
        return float(errors.sum(dtype=np.float64) / len(errors))


def is_richly_labelled(dataset: Dataset) -> bool:
    """A row's labels are so many that they neither compete for the top ranks nor need a teacher's help."""
    return bool(np.median(np.diff(dataset.labels.indptr)) > 12)


def label_task(dataset: Dataset, ranking: bool) -> Task:
    """One output a label."""
    if dataset.schema.single_label:
        return Task(dataset.labels, RANKING, dataset.unknown, LabelSets.one_each(dataset.labels.shape[1]))
    competes = ranking and dataset.labels.shape[1] > 1 and not is_richly_labelled(dataset)
    return Task(dataset.labels, RANKING if competes else PRESENCE, dataset.unknown)


def set_task(dataset: Dataset) -> Task:
    """One output for each label set that occurs. A row with unknown cells may be any that fits."""
    if dataset.schema.single_label:
        return label_task(dataset, ranking=True)
    own_set, members = distinct_rows(dataset.labels)
    count = members.shape[0]
    try:
        limits.LABEL_SETS.check(count)
    except InputError as error:
        raise InputError(f"{error}: use the method ova") from None
    sets = LabelSets(members.shape[1], members.indptr.astype(np.int32), members.indices.astype(np.int32))
    if dataset.unknown is not None:
        return Task(_fitting_sets(dataset.labels, dataset.unknown, members), ANY_OF, sets=sets)
    return Task(
        csr_array((np.ones(len(own_set), bool), own_set, np.arange(len(own_set) + 1))), RANKING, sets=sets
    )


def few_sets(dataset: Dataset) -> bool:
    """Whether label sets repeat enough for PowerSet to be worth a trial."""
    if dataset.schema.single_label or dataset.unknown is not None:
        return False
    return distinct_rows(dataset.labels)[1].shape[0] <= min(len(dataset) / 4, 1024)


def distinct_rows(labels: csr_array) -> tuple[Array, csr_array]:
    """Each row's number among the distinct rows, and those rows."""
    numbers: dict[bytes, int] = {}
    rows = np.split(labels.sorted_indices().indices, labels.indptr[1:-1])
    own = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
    return own, labels[np.unique(own, return_index=True)[1]].sorted_indices()


def _fitting_sets(labels: csr_array, unknown: csr_array, members: csr_array) -> csr_array:
    """Rows by sets: whether the set agrees with all of the row's known cells."""
    holds, parts = members.T.astype(np.int32), []
    for rows in batches(labels.shape[0], members.shape[0]):
        present, excused = ((cells[rows] @ holds).toarray() for cells in (labels, unknown))
        has_all = present == labels[rows].sum(axis=1)[:, None]
        parts.append(csr_array(has_all & (present + excused == holds.sum(axis=0))))
    return vstack(parts, format="csr")
