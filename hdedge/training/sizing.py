"""The shapes that fit: within a default allowance of bytes, or within a budget."""

from collections.abc import Callable

import numpy as np

from hdedge.data.dataset import Features
from hdedge.errors import TargetError
from hdedge.model.bits import word_count
from hdedge.model.footprint import constant_bytes
from hdedge.model.inputs import Text
from hdedge.model.stage import Array
from hdedge.training.budget import Budget, Costs
from hdedge.training.course import Candidate, Course

DIMS = (8, 16, 32, 64, 96, 128, 192, 256, 288, 384, 512, 640, 768, 1024)

ALLOWANCE = 128 * 1024
"""Without a budget, a model leaves most of a common microcontroller's flash free. Text gets twice this."""

_MANY_LABELS, _BYTES_A_LABEL, _FEWEST_BYTES_A_LABEL, _MOST_BYTES = 1024, 192, 24, 2**24
"""Each label past the many raises the allowance, until training's 16 bytes for each bit are a burden."""

_NEARLY_FULL = 0.985
_SKETCH_EFFORT = 0.02


class Room:
    def __init__(self, course: Course, budget: Budget | None, features: Features) -> None:
        """A budget's instructions are counted on `features`."""
        self.course, self.budget, self._features = course, budget, features
        count, options = course.inputs.rows.shape[1], course.options
        self._counts = input_counts(min(count, options.max_inputs or count), course.is_dense)
        self._dims = (options.dim,) if options.dim else DIMS
        # Every other input, since a whole run of ids would take no bytes. An item also has a weight.
        some = course.inputs.stages(np.arange(0, count, 2))
        self._bytes_an_input = constant_bytes(some) / -(-count // 2) + (not course.is_dense)
        self._base = ALLOWANCE * (2 if isinstance(some[0], Text) else 1)
        self._costs: dict[Candidate, Costs] = {}

    def opening(self, candidate: Candidate) -> Candidate:
        """At the dimension that its outputs call for or, where that leaves too few inputs, a lower one."""
        outputs = self.course.task(candidate.method).outputs
        for dim in reversed(self._dims_up_to(self._ample_dim(candidate))):
            wanted = (
                4 * dim if self.course.is_dense else max(8 * dim, 0.75 * outputs)
            )  # rare labels need rare items
            enough = int(min(self._counts[-1], wanted))
            if self.load(candidate.reshaped(dim=dim, inputs=enough)) <= 1:
                break
        return self.filled(candidate.reshaped(dim=dim, inputs=int(self._counts[-1]))) or self.smallest(
            candidate
        )

    def smallest(self, candidate: Candidate) -> Candidate:
        return candidate.reshaped(dim=self._dims[0], inputs=1)

    def narrower(self, candidate: Candidate) -> Candidate | None:
        return self._with_dim(candidate, candidate.shape.dim / 2)

    def wider(self, candidate: Candidate) -> Candidate | None:
        """Unless it must give up most of its inputs for that."""
        wider = self._with_dim(candidate, candidate.shape.dim * 2)
        return wider if wider and 3 * wider.shape.inputs >= candidate.shape.inputs else None

    def halved(self, candidate: Candidate) -> Candidate:
        """With about half the inputs, unless they are few already."""
        if candidate.shape.inputs < 32:
            return candidate
        index = np.searchsorted(self._counts, candidate.shape.inputs / 2)
        return candidate.reshaped(inputs=int(self._counts[index]))

    def is_crowded(self, candidate: Candidate) -> bool:
        """Whether stored label vectors take most of the room and force the dimension far down."""
        shape, outputs = candidate.shape, self.course.task(candidate.method).outputs
        is_low = 4 * shape.dim <= self._ample_dim(candidate)
        return is_low and outputs > shape.inputs and self.load(candidate) > 0.5

    def filled(self, candidate: Candidate, share: float = 1.0) -> Candidate | None:
        """With about as many of its inputs as fit in this share of the room."""
        counts = self._counts[self._counts <= candidate.shape.inputs]
        # The estimate spares most of the measuring.
        for load in (self._estimated_load, self.load):
            counts = those_that_fit(counts, candidate, load, share)
            if counts.size == 0:
                return None
        return candidate.reshaped(inputs=int(counts[-1]))

    def load(self, candidate: Candidate) -> float:
        """The share of the room that a candidate takes."""
        estimated = self._estimated_load(candidate)
        if self.budget is None or estimated > 1:
            return estimated
        costs = self.costs(candidate)
        return max(estimated, self.budget.load(costs)) if costs else 2.0

    def costs(self, candidate: Candidate) -> Costs:
        """Of a briefly trained model. None without a budget, or if the board cannot even hold it."""
        if self.budget is not None and candidate not in self._costs:
            sketch = self.course.graduate(candidate, _SKETCH_EFFORT).model(level=0.0)
            try:
                self._costs[candidate] = self.budget.costs(sketch, self._features)
            except TargetError:  # if it is for another reason, the check of the winner reports it
                self._costs[candidate] = {}
        return self._costs.get(candidate, {})

    def _with_dim(self, candidate: Candidate, most: float) -> Candidate | None:
        """With as many inputs as then fit."""
        dim = self._dims_up_to(most)[-1]
        if dim == candidate.shape.dim:
            return None
        return self.filled(candidate.reshaped(dim=dim, inputs=int(self._counts[-1])))

    def _ample_dim(self, candidate: Candidate) -> float:
        return np.clip(26 * self.course.task(candidate.method).outputs ** 0.5, 128, DIMS[-1])

    def _dims_up_to(self, most: float) -> list[int]:
        return [dim for dim in self._dims if dim <= most] or [self._dims[0]]

    def _estimated_load(self, candidate: Candidate) -> float:
        """By about its `model_bytes`. A block counts as one of the default size, or else is measured."""
        shape, task = candidate.shape, self.course.task(candidate.method)
        row = 4 * word_count(shape.dim)
        encoder = shape.dim * 4 * word_count(shape.inputs) if self.course.is_dense else shape.inputs * row
        ending = task.outputs * (5 + (0 if shape.seeded else row)) + constant_bytes(task.sets)
        estimate = 256 + self._bytes_an_input * shape.inputs + encoder + 3 * shape.dim + ending
        if self.budget is not None and "flash_bytes" in self.budget.limits:
            return estimate / self.budget.limits["flash_bytes"]
        if self.course.options.dim:
            return 0.0
        allowance = min(self._base + _BYTES_A_LABEL * max(0, task.outputs - _MANY_LABELS), _MOST_BYTES)
        return (estimate + 1280 * len(shape.blocks)) / max(allowance, _FEWEST_BYTES_A_LABEL * task.outputs)


def input_counts(most: int, dense: bool) -> Array:
    """The numbers of inputs worth keeping. A projection's rows are whole words."""
    counts = [1, 2, 4, 8, 16, *range(32, most, 32)] if dense else np.linspace(1, most, 512).astype(int)
    return np.unique(np.minimum(np.append(counts, most), most))


def those_that_fit(
    counts: Array, candidate: Candidate, load: Callable[[Candidate], float], share: float
) -> Array:
    """The rising counts of inputs, up to about the last within `share`. Interpolation keeps loads few."""

    def load_at(index: int) -> float:
        return load(candidate.reshaped(inputs=int(counts[index]))) / share

    low, high = 0, len(counts) - 1
    if (high_load := load_at(high)) <= 1:
        return counts
    if (low_load := load_at(low)) > 1:
        return counts[:0]
    while high - low > 1 and low_load < _NEARLY_FULL:
        guess = np.interp((1 + _NEARLY_FULL) / 2, (low_load, high_load), counts[[low, high]])
        margin = max(1, (high - low) // 64)  # a load may be flat, where interpolation would crawl
        middle = int(np.clip(np.searchsorted(counts, guess, "right") - 1, low + margin, high - margin))
        if (middle_load := load_at(middle)) <= 1:
            low, low_load = middle, middle_load
        else:
            high, high_load = middle, middle_load
    return counts[: low + 1]
