"""Learning on the device in C: the learner's state, `learn`, and the answers that take the learner in."""

from dataclasses import dataclass

import numpy as np

from hdedge.backends.c.library import Answer, Buffer, Function, Library, Macro, Parameter
from hdedge.model.bits import word_count
from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import LabelSets
from hdedge.model.learner import state_of, tag
from hdedge.model.learning import UNKNOWN, Learning
from hdedge.model.stage import Array

ERROR_STATE = -4


@dataclass(frozen=True, eq=False)
class Learner:
    learning: Learning
    n_scores: int
    tag: Array


def learning_library(model: IntegerModel, name: str) -> Library:
    if not (model.learning and model.learning.exported):
        return Library()
    reset = Function(
        "learner_reset",
        (_learner(name),),
        ("return hd_learner_reset(&hd_model_learner, learner->bytes);",),
        "Set a learner up, or make it forget all that this device has taught it.",
    )
    check = Function(
        "learner_check",
        (Parameter("out", "uint32_t", "checksum"), _learner(name)),
        ("return hd_learner_check(&hd_model_learner, learner->bytes, checksum);",),
        "Return 0 if a learner, such as one read back from storage, is whole and this model's. "
        "`checksum` may be NULL. It changes when the learner does, so it tells when to save.",
    )
    declaration = (
        "/* All that has been learned. Save and restore it as it is. Python's Model.state equals it. */\n"
        f"typedef struct {{\n    uint8_t bytes[{len(state_of(model))}];\n}} {name}_learner_t;"
    )
    return Library(
        includes=("learned.h",),
        constants=(
            ("learner", Learner(model.learning, model.n_scores, np.frombuffer(tag(model), np.uint8))),
        ),
        macros=(
            Macro("ERROR_STATE", f"({ERROR_STATE})"),
            Macro("N_SPARE", model.learning.spare),
            Macro("UNKNOWN", UNKNOWN),
        ),
        types=(declaration,),
        buffers=(Buffer("centred", 8 * word_count(model.dim)), Buffer("scores", model.n_scores, "int32_t")),
        entries=(reset, check),
    )


def learning_answers(
    model: IntegerModel, name: str, scoring: str, plain: tuple[Answer, ...]
) -> tuple[Answer, ...]:
    """`learn`, and the twin of each of the `plain` answers."""
    if not (model.learning and model.learning.exported):
        return ()

    def example(scores: str = "workspace->scores") -> str:
        room = f"(int8_t *)workspace->centred, {scores}"
        return f"hd_example_of(&hd_model_learner, {scoring}, learner->bytes, {room})"

    kind = model.stages[-1].kind
    sets = "&hd_model_label_sets" if model.find(LabelSets) else "NULL"
    calls = {
        "predict": f"hd_{kind}_predict_learned(&hd_model_{kind}, {example()}, labels)",
        "top_k": f"hd_top_k_learned({sets}, {example()}, k, labels, scores)",
        "scores": f"hd_learned_scores({example('scores')})",
    }
    learn = Answer(
        "learn",
        "Learn from an example. `labels` is {NAME}_N_LABELS flags: 1 for a label that is present, 0 for an "
        "absent one, or {NAME}_UNKNOWN. After an error the learner is as it was.",
        (Parameter("in", "uint8_t", "labels"), _learner(name)),
        f"hd_{kind}_learn(&hd_model_{kind}, {example()}, labels)",
    )
    twins = (
        Answer(
            f"{answer.name}_learned",
            f"As {{name}}_{answer.name}, with all that the learner has learned.",
            (*answer.parameters, _learner(name)),
            calls[answer.name],
        )
        for answer in plain
    )
    return learn, *twins


def _learner(name: str) -> Parameter:
    return Parameter("state", f"{name}_learner_t", "learner")
