"""Calls that teach a bundle's learner, and check its whole state and its answers after every step."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from hdedge.backends.c.probe import Call
from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import LabelSets
from hdedge.model.learner import Learned, state_of, teach
from hdedge.model.learning import ABSENT, PRESENT, UNKNOWN
from hdedge.model.stage import Array
from hdedge.model.window import Window
from hdedge.targets.expectations import ERROR_ARGUMENT, FORMS, answer_call
from hdedge.targets.rows import Rows
from hdedge.targets.window import as_counts, stream_calls

_LESSONS = 48


class _LearnedRows(Rows):
    @cached_property
    def scores(self) -> Array:
        return Learned(self.model).scores(self.features)


def learning_calls(rows: Rows, fits: Callable[[Call], bool]) -> Iterator[Call]:
    """A call that does not fit the target's buffer is never sent, so the reference must not learn from it."""
    model = rows.model
    if not (model.learning and model.learning.exported):
        return
    rng, rows = np.random.default_rng(0), rows.at_most(min(_LESSONS, 4 + len(rows) // 4))
    yield Call("learner_reset", ())
    yield _state_call(model)
    for step, row in enumerate(rng.permutation(len(rows))):
        suffix, inputs, features, before = _in_some_form(rows.take(np.array([row])), step)
        flags = _made_up_flags(model, rng)
        taught, [taken] = teach(model, features, flags[None])
        learn = Call(f"learn{suffix}", (*inputs, flags), 0 if taken else ERROR_ARGUMENT)
        if fits(learn):
            model, answer = taught, ("scores", "predict", "top_k")[step // 3 % 3]
            yield from (*before, learn, _state_call(model))
            learned = _LearnedRows(model, features, rows.origins[[row]])
            yield replace(
                answer_call(learned, 0, answer, f"_learned{suffix}", inputs, 1 + step % 8), row=None
            )


def _in_some_form(row: Rows, turn: int) -> tuple[str, tuple[Array | int, ...], Any, list[Call]]:
    """A form's suffix and arguments, the row for the reference, and the calls that must come first."""
    first = row.model.stages[0]
    if isinstance(first, Window) and turn % 3 == 1:
        counts = np.asarray(as_counts(row).features)
        return "_counts", (counts[0],), counts, []
    if isinstance(first, Window) and turn % 9 == 2:
        return "_stream", (), row.features, list(stream_calls(row.model, np.asarray(row.features)[0]))
    forms = list(FORMS[type(first)](first, row.features).items())
    suffix, arguments = forms[turn % len(forms)]
    return suffix, arguments(0), row.features, []


def _made_up_flags(model: IntegerModel, rng: np.random.Generator) -> Array:
    """Mostly labels that the model can answer, spare ones among them; now and then any, or unknown ones."""
    decision, count = model.stages[-1], len(model.schema.labels)
    present = rng.random(count) < 0.3
    if isinstance(decision, LabelSets) and rng.random() < 0.9:
        chosen = rng.integers(model.n_scores) if rng.random() < 0.8 else model.n_scores - 1
        present = np.isin(np.arange(count), decision.members[slice(*decision.starts[chosen : chosen + 2])])
    unknown = rng.random(count) < rng.choice([0, 0, 0, 0.5])
    return np.where(unknown, UNKNOWN, np.where(present, PRESENT, ABSENT)).astype(np.uint8)


def _state_call(model: IntegerModel) -> Call:
    return Call("learner_check", (np.frombuffer(state_of(model), np.uint32, 1),))
