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

BYTES_A_LABEL, MOST_BYTES, FEWEST_BYTES_A_LABEL = 192, 2**24, 24
"""Many labels raise the allowance, up to where training's 16 bytes for each bit become a burden."""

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
        inputs_a_dimension = 4 if self.course.is_dense else 8
        for dim in reversed(self._dims_up_to(self._ample_dim(candidate))):
            enough = int(min(self._counts[-1], inputs_a_dimension * dim))
            if self.load(candidate.reshaped(dim=dim, inputs=enough)) <= 1:
                break
        return self.filled(candidate.reshaped(dim=dim, inputs=int(self._counts[-1]))) or self.smallest(
            candidate
        )

    def smallest(self, candidate: Candidate) -> Candidate:
        return candidate.reshaped(dim=self._dims[0], inputs=1)

    def neighbour(self, candidate: Candidate, step: int) -> Candidate | None:
        """With about half (`step` -1) or twice (1) the dimensions, and the inputs that then fit."""
        dim = self._dims_up_to(candidate.shape.dim * 2**step)[-1]
        return self.filled(candidate.reshaped(dim=dim, inputs=int(self._counts[-1])))

    def halved(self, candidate: Candidate) -> Candidate:
        """With about half the inputs, unless they are few already."""
        if candidate.shape.inputs < 32:
            return candidate
        index = np.searchsorted(self._counts, candidate.shape.inputs / 2)
        return candidate.reshaped(inputs=int(self._counts[index]))

    def is_crowded(self, candidate: Candidate) -> bool:
        """Whether stored label vectors take most of the room and force the dimension far down."""
        shape, outputs = candidate.shape, self.course.task(candidate.method).outputs
        is_low = 4 * shape.dim <= self._ample_dim(candidate) <= self._dims[-1]
        return is_low and outputs > shape.inputs and self.load(candidate) > 0.5

    def filled(self, candidate: Candidate, share: float = 1.0) -> Candidate | None:
        """With about as many of its inputs as fit in this share of the room."""
        inputs: int | None = candidate.shape.inputs
        for load in (self._estimated_load, self.load):  # the estimate spares most of the measuring
            if inputs is not None:
                counts = self._counts[self._counts <= inputs]
                inputs = most_that_fit(
                    counts, lambda count, load=load: load(candidate.reshaped(inputs=count)) / share
                )  # type: ignore[misc]
        return None if inputs is None else candidate.reshaped(inputs=inputs)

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

    def _ample_dim(self, candidate: Candidate) -> float:
        return np.clip(26 * self.course.task(candidate.method).outputs ** 0.5, 128, DIMS[-1])

    def _dims_up_to(self, most: float) -> list[int]:
        return [dim for dim in self._dims if dim <= most] or [self._dims[0]]

    def _estimated_load(self, candidate: Candidate) -> float:
        """By about its `model_bytes`. A block whose size the user chose is on top of the allowance."""
        shape, task = candidate.shape, self.course.task(candidate.method)
        row = 4 * word_count(shape.dim)
        encoder = shape.dim * 4 * word_count(shape.inputs) if self.course.is_dense else shape.inputs * row
        ending = task.outputs * (5 + (0 if shape.seeded else row)) + constant_bytes(task.sets)
        estimate = 256 + self._bytes_an_input * shape.inputs + encoder + 3 * shape.dim + ending
        if self.budget is not None and "flash_bytes" in self.budget.limits:
            return estimate / self.budget.limits["flash_bytes"]
        if self.course.options.dim:
            return 0.0
        by_labels = max(min(BYTES_A_LABEL * task.outputs, MOST_BYTES), FEWEST_BYTES_A_LABEL * task.outputs)
        return (estimate + 1280 * len(shape.blocks)) / max(self._base, by_labels)


def input_counts(most: int, dense: bool) -> Array:
    """The numbers of inputs worth keeping. A projection's rows are whole words."""
    counts = [1, 2, 4, 8, 16, *range(32, most, 32)] if dense else np.geomspace(1, most, 1024).astype(int)
    return np.unique(np.minimum(np.append(counts, most), most))


def most_that_fit(counts: Array, load: Callable[[int], float]) -> int | None:
    """About the largest of these rising counts with a load of at most 1, from few calls of `load`."""
    low, high = 0, len(counts) - 1
    if (high_load := load(int(counts[high]))) <= 1:
        return int(counts[high])
    if (low_load := load(int(counts[low]))) > 1:
        return None
    while high - low > 1 and low_load < _NEARLY_FULL:
        guess = np.interp((1 + _NEARLY_FULL) / 2, (low_load, high_load), counts[[low, high]])
        margin = max(1, (high - low) // 16)  # a load may be flat, where interpolation would crawl
        middle = int(np.clip(np.searchsorted(counts, guess, "right") - 1, low + margin, high - margin))
        if (middle_load := load(int(counts[middle]))) <= 1:
            low, low_load = middle, middle_load
        else:
            high, high_load = middle, middle_load
    return int(counts[low])
