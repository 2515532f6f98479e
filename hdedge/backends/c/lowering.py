"""An integer model as a C library: each form of input, times each kind of answer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hdedge.backends.c.factor import entries as factor_entries
from hdedge.backends.c.forms import FEATURES, INTAKES, QUERY, Form, Intake
from hdedge.backends.c.learning import learning_answers, learning_library
from hdedge.backends.c.library import Answer, Function, Library, Macro, Parameter, workspace_parameter
from hdedge.backends.c.schema_constants import schema_library
from hdedge.backends.c.window import stream_library, window_intake
from hdedge.backends.c.workspace import has_one_bit_query, workspace_buffers
from hdedge.model.bits import seeded_words
from hdedge.model.chain import IntegerModel
from hdedge.model.convhd import ConvBlock
from hdedge.model.decisions import Decision
from hdedge.model.factor.stage import Factorization
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.inputs import Table
from hdedge.model.window import Window

_QUANTIZE = Function(
    "quantize",
    (FEATURES, Parameter("out", "int8_t", "inputs")),
    ("hd_table_quantize(&hd_model_table, features, inputs);", "return 0;"),
    "Turn {NAME}_N_FEATURES raw values into the {NAME}_N_INPUTS inputs of the quantized entries.",
)


def lower(model: IntegerModel, name: str) -> Library:
    names = schema_library(model.schema)
    if stage := model.find(Factorization):
        names = factor_entries.factor_library(stage, Taxonomy.from_labels(model.schema.labels), name, names)
    states = stream_library(name, model.find(Window)) + learning_library(model, name)
    return _stages(model) + states + _entries(model, name) + names


def _constant_name(model: IntegerModel, position: int) -> str:
    stage = model.stages[position]
    return f"{stage.kind}_{position}" if isinstance(stage, ConvBlock) else stage.kind


def _stages(model: IntegerModel) -> Library:
    return Library(
        includes=(*dict.fromkeys(f"{stage.kind}.h" for stage in model.stages), "self_test.h"),
        constants=tuple((_constant_name(model, n), stage) for n, stage in enumerate(model.stages)),
        macros=(Macro("N_SCORES", model.n_scores),),
        buffers=tuple(buffer for buffer in workspace_buffers(model) if buffer.words),
    )


def scoring_arguments(model: IntegerModel) -> str:
    """The centroids, the query and its packed signs, as the runtime's scoring functions take them."""
    return f"&hd_model_centroids, {QUERY}, {'workspace->signs' if has_one_bit_query(model) else 'NULL'}"


def _answers(model: IntegerModel, name: str) -> tuple[Answer, ...]:
    scoring, decision = scoring_arguments(model), model.stages[-1].kind
    scores = Answer(
        "scores",
        "Write {NAME}_N_SCORES scores.",
        (Parameter("out", "int32_t", "scores"),),
        f"hd_scores({scoring}, scores)",
    )
    if not isinstance(model.stages[-1], Decision):
        return (scores,)
    predict = Answer(
        "predict",
        "Write {NAME}_N_LABELS flags: 1 for a label that is present, else 0.",
        (Parameter("out", "uint8_t", "labels"),),
        f"hd_{decision}_predict(&hd_model_{decision}, {scoring}, labels)",
    )
    top_k = Answer(
        "top_k",
        "Write the best `k` labels and their scores, best first, and return how many: fewer than `k` only "
        "if the model has fewer labels.",
        (
            Parameter("value", "size_t", "k"),
            Parameter("out", "int32_t", "labels"),
            Parameter("out", "int32_t", "scores"),
        ),
        f"hd_{decision}_top_k(&hd_model_{decision}, {scoring}, k, labels, scores)",
    )
    if stage := model.find(Factorization):
        return factor_entries.answers(stage, scoring, predict, top_k, scores)
    return predict, top_k, scores, *learning_answers(model, name, scoring, (predict, top_k, scores))


def _query_helper(model: IntegerModel, name: str, form: Form) -> Function:
    """From one form of input to the query that the centroids see."""
    finish = []
    for position, stage in enumerate(model.stages):
        if isinstance(stage, ConvBlock):
            block, room = (
                _constant_name(model, position),
                "(int8_t *)workspace->signals, sizeof workspace->signals",
            )
            finish += [f"HD_TRACE({position});", f"hd_convhd_apply(&hd_model_{block}, {QUERY}, {room});"]
    finish.append(f"HD_TRACE({max(len(model.stages) - 2, 1)});")
    if has_one_bit_query(model):
        finish.append(f"hd_pack_signs({QUERY}, {model.dim}, workspace->signs);")
    body = (
        "int status = HD_FLASH_STATUS;",
        *form.encode,
        "if (status != 0) {",
        "    return status;",
        "}",
        *finish,
        "return 0;",
    )
    return Function(f"hd_model_query{form.suffix}", (*form.parameters, workspace_parameter(name)), body)


def _entry(name: str, form: Form, answer: Answer) -> Function:
    arguments = ", ".join([*(parameter.name for parameter in form.parameters), "workspace"])
    return Function(
        answer.name + form.suffix,
        (*form.parameters, *answer.parameters, workspace_parameter(name)),
        (
            f"int status = hd_model_query{form.suffix}({arguments});",
            f"return status != 0 ? status : {answer.call};",
        ),
        f"{answer.doc} {form.doc}".strip(),
    )


def _self_test(model: IntegerModel, intake: Intake) -> tuple[Form, Answer]:
    if stage := model.find(Factorization):
        test = factor_entries.self_test(stage, scoring_arguments(model), model.scores(intake.example))
        return Form("_test", "", (), intake.encode_example), test
    scores = model.scores(intake.example)[0].astype(np.uint32)
    expected = (scores * (seeded_words(1, np.arange(scores.size)) | 1)).sum(dtype=np.uint32)
    answer = Answer(
        "self",
        "Score a built-in row, and return 0 if the scores are the ones that the reference gave.",
        (),
        f"hd_self_test_scores({scoring_arguments(model)}, UINT32_C({expected:#010x}))",
    )
    return Form("_test", "", (), intake.encode_example), answer


def _entries(model: IntegerModel, name: str) -> Library:
    intakes: dict[type, Callable[[Any], Intake]] = INTAKES | {Window: partial(window_intake, name)}
    intake = intakes[type(model.stages[0])](model.stages[0])
    if (stage := model.find(Factorization)) and not stage.from_scores:
        intake = factor_entries.without_encoder(intake)
    test = _self_test(model, intake)
    pairs = [(form, answer) for form in intake.forms for answer in _answers(model, name)]
    return Library(
        macros=intake.macros,
        helpers=tuple(_query_helper(model, name, form) for form in (*intake.forms, test[0])),
        entries=(*(_entry(name, *pair) for pair in (*pairs, test)), *[_QUANTIZE] * bool(model.find(Table))),
    )
