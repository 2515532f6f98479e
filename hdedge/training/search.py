"""The learned recipe: try candidates on validation rows, then train the winner on all the rows.

The search starts from a shape that suits the numbers of labels and inputs, and changes one thing at a
time. Validation rows are few, so a change must win clearly, unless it makes the model smaller.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from hdedge.data.dataset import Dataset
from hdedge.metrics import DECISION_METRICS, RANKING_METRICS, evaluate
from hdedge.model.chain import IntegerModel
from hdedge.model.stage import Array
from hdedge.training.budget import Costs, budget_of
from hdedge.training.convhd import BlockShape
from hdedge.training.course import Candidate, Course, weight_count
from hdedge.training.inputs import Inputs
from hdedge.training.options import Options
from hdedge.training.sizing import Room
from hdedge.training.student import Shape
from hdedge.training.tasks import few_sets

NEAR_TIE = 0.005
"""A smaller model may lose this much of the metric..."""

NEAR_ERROR = 1.003
"""...if its error, which chance moves far less, grows by no more than this factor."""

CLEAR_ERROR = 0.98
"""An error this much lower wins, unless the metric clearly falls."""

BLOCK = BlockShape(channels=4, taps=31, dilation=7)

_ERROR_FLOOR = 0.05
"""Added to every error, since a ratio of nearly perfect ones rests on a row or two."""

_FAR_LOWER_ERROR = 0.89
_FEW_INPUTS = 8
_TRIAL_EFFORT = 0.25
_HEAVY_WEIGHTS = 2**22
"""Past this, trials would take too long, and the opening candidate stands."""

_SLIGHT_SHARE = 0.025


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    score: float
    error: float
    """Steadier than the score: the squared error or, for a ranking, the misses in the top 3 and 5."""
    level: float
    model_bytes: int
    costs: Costs
    """On a budget's target, of a briefly trained model of this shape."""

    def summary(self, metric: str) -> dict[str, object]:
        shape = self.candidate.shape
        return {
            "method": self.candidate.method,
            "dim": shape.dim,
            "inputs": shape.inputs,
            "bits": shape.bits,
            "blocks": len(shape.blocks),
            "label_vectors": "seeded" if shape.seeded else "stored",
            "teacher": self.candidate.mixing.teacher,
            "model_bytes": self.model_bytes,
            **self.costs,
            metric: self.score,
        }


@dataclass(frozen=True, eq=False)
class Training:
    model: IntegerModel
    trials: tuple[Trial, ...] = ()
    winner: Trial | None = None
    costs: Costs = field(default_factory=dict)
    """The model's own, on a budget's target."""


def train_learned(
    inputs: Inputs, dataset: Dataset, split: tuple[Array, Array], options: Options, device: torch.device
) -> Training:
    fitting, validation = split[0], dataset.take(split[1])
    validation = replace(validation, features=inputs.stages(np.arange(1))[0].takes.adapt(validation.features))
    course = Course(replace(inputs, rows=inputs.rows[fitting]), dataset.take(fitting), options, device)
    budget = budget_of(options)
    room = Room(course, budget, dataset.features)
    search = Search(course, validation, room)
    if budget is None and weight_count(search.opening, course) > _HEAVY_WEIGHTS:
        if len(validation) <= _SLIGHT_SHARE * len(dataset):  # a second run would gain next to nothing
            trial, model = search.judged(search.opening, effort=1.0)
            return Training(model, (trial,), trial)
        winner = search.trial(search.opening)
    else:
        winner = search.run()
    course.forget()
    final, share = Course(inputs, dataset, options, device), 1.0
    while True:
        model = final.graduate(winner.candidate).model(winner.level)
        costs = budget.costs(model, dataset.features) if budget else {}
        if budget is None or budget.load(costs) <= 1:
            return Training(model, tuple(search.trials.values()), winner, costs)
        smallest = room.smallest(winner.candidate)
        if winner.candidate == smallest:
            raise budget.refusal(costs)
        # Full training can widen an array, or keep other inputs, than the brief ones that were measured.
        share = min(share, room.load(winner.candidate)) / budget.load(costs) * 0.995
        winner = search.trial(room.filled(winner.candidate, share) or smallest)


class Search:
    def __init__(self, course: Course, validation: Dataset, room: Room) -> None:
        self.course, self.validation, self.room, self.options = course, validation, room, course.options
        self.trials: dict[Candidate, Trial] = {}
        self._clear_win = max(NEAR_TIE, (0.1 / len(validation)) ** 0.5)  # about a standard error
        first, *self._other_methods = self._methods()
        blocks = BLOCK.as_asked(self.options, default_count=int(first == "tinyxml"))
        shape = Shape(0, 0, self.options.bits or 7, self.options.label_vectors == "seeded", blocks)
        self.opening = room.opening(Candidate(first, shape, course.mixing(first)))

    def run(self) -> Trial:
        best = self._resized(self._weaned(self.trial(self.opening), self.opening))
        if best.candidate.shape.inputs > 2 * _FEW_INPUTS:  # a few may be all that matter, in a haystack
            best = self._weaned(best, best.candidate.reshaped(inputs=_FEW_INPUTS))
        best = self._reshaped(best)
        for method in self._other_methods:
            best = self._challenged(best, self.room.filled(replace(best.candidate, method=method)))
        return best

    def trial(self, candidate: Candidate) -> Trial:
        if candidate not in self.trials:
            self.trials[candidate], _ = self.judged(candidate, _TRIAL_EFFORT)
        return self.trials[candidate]

    def judged(self, candidate: Candidate, effort: float) -> tuple[Trial, IntegerModel]:
        graduate = self.course.graduate(candidate, effort)
        level, error = graduate.level_and_error(self.validation)
        model = graduate.model(level)
        metrics, metric = evaluate(model, self.validation), self.options.optimize
        score = metrics[metric]
        if metric in RANKING_METRICS:  # calibration is beside the point, and the deeper ranks are as steady
            error = 1 - (metrics["p_at_3"] + metrics["p_at_5"]) / 2
        error += _ERROR_FLOOR
        return Trial(candidate, score, error, level, model.model_bytes, self.room.costs(candidate)), model

    def _methods(self) -> list[str]:
        """Those worth a trial, the likeliest first."""
        options = self.options
        if options.method != "auto":
            return [options.method]
        if options.blocks or options.label_vectors == "seeded":
            return ["tinyxml"]
        if options.optimize not in DECISION_METRICS or not few_sets(self.course.dataset):
            return ["ova"]
        return ["powerset", "ova"] if options.optimize == "subset_accuracy" else ["ova", "powerset"]

    def _weaned(self, best: Trial, candidate: Candidate) -> Trial:
        """A kernel blurs rules on a few inputs. But without it, a full run overfits more than a trial."""
        if not (self.opening.mixing.teacher and self.course.is_dense):
            return best
        unaided = self.trial(replace(candidate, mixing=self.course.unaided_mixing()))
        gain, errs_far_less = unaided.score - best.score, unaided.error < _FAR_LOWER_ERROR * best.error
        return unaided if gain > 2 * self._clear_win or (gain > -NEAR_TIE and errs_far_less) else best

    def _resized(self, opening: Trial) -> Trial:
        best = self._climbed(opening, self.room.narrower)
        if best is opening:
            best = self._climbed(opening, self.room.wider)
        # A rare label may hang on one rare flag, whose loss validation rows without that label cannot show.
        is_blind = (self.validation.labels.sum(axis=0) == 0)[self.course.dataset.labels.sum(axis=0) > 0].any()
        return best if is_blind and self.course.is_dense else self._climbed(best, self.room.halved)

    def _climbed(self, best: Trial, change: Callable[[Candidate], Candidate | None]) -> Trial:
        """Repeat a change for as long as it wins."""
        challenger = self._challenged(best, change(best.candidate))
        return best if challenger is best else self._climbed(challenger, change)

    def _reshaped(self, best: Trial) -> Trial:
        options = self.options
        if options.bits is None and options.max_instructions:  # one bit has a faster kernel
            best = self._challenged(best, self.room.opening(best.candidate.reshaped(bits=1)))
        # A block pays only beside seeded label vectors, and those only where stored ones crowd the room.
        if (
            options.method in ("auto", "tinyxml")
            and options.label_vectors == "auto"
            and self.room.is_crowded(best.candidate)
        ):
            seeded = best.candidate.reshaped(seeded=True, blocks=BLOCK.as_asked(options, default_count=1))
            best = self._challenged(best, self.room.opening(replace(seeded, method="tinyxml")))
        if options.method == "auto" and options.blocks is None and best.candidate.shape.blocks:
            best = self._challenged(best, best.candidate.reshaped(blocks=()))
        return best

    def _challenged(self, best: Trial, candidate: Candidate | None) -> Trial:
        if candidate is None or candidate in self.trials:
            return best
        trial = self.trial(candidate)
        task, wins_clearly = self.course.task(candidate.method), trial.score > best.score + self._clear_win
        if task is not self.course.task(best.candidate.method):  # their errors do not compare
            return trial if wins_clearly else best
        if trial.error < CLEAR_ERROR * best.error:
            return trial if trial.score > best.score - self._clear_win else best
        if wins_clearly and trial.error <= best.error:
            return trial
        least = min(
            one.error
            for one in self.trials.values()
            if one.candidate.mixing == candidate.mixing and self.course.task(one.candidate.method) is task
        )
        is_near_tie = trial.score >= best.score - NEAR_TIE and trial.error <= NEAR_ERROR * least
        return trial if is_near_tie and trial.model_bytes < 0.95 * best.model_bytes else best
