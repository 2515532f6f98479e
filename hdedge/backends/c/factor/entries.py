"""What a FactorHD model's C library has beside, or in place of, any other model's."""

from dataclasses import replace

import numpy as np

from hdedge.backends.c.factor.native import memory_words
from hdedge.backends.c.forms import QUERY, Intake
from hdedge.backends.c.identifiers import macro_names
from hdedge.backends.c.library import Answer, Buffer, Function, Library, Macro, Parameter, workspace_parameter
from hdedge.backends.c.schema_constants import Names
from hdedge.model.bits import seeded_words
from hdedge.model.factor.stage import NO_ITEM, WHOLE, Factorization, Scenes
from hdedge.model.factor.taxonomy import Taxonomy, label_of
from hdedge.model.stage import Array

_STAGE = "&hd_model_factorization"
_SCENE = (
    Parameter("value", "uint32_t", "classes"),
    Parameter("out", "int32_t", "items"),
    Parameter("out", "int32_t", "explained"),
)
_DECODE = (
    "Find the objects, and return how many. `items` gets {NAME}_MAX_OBJECTS rows of {NAME}_N_CLASSES: the "
    "label of a leaf, or {NAME}_NO_ITEM. `*explained` gets the share of the vector that they account for, "
    "out of {NAME}_WHOLE. Bit c of `classes` asks for class c alone, and 0 for all."
)
_ENCODE = (
    "Write the {NAME}_DIM elements of the vector of `count` objects, at most {NAME}_MAX_OBJECTS. `items` has "
    "a row of {NAME}_N_CLASSES for each: the label of a leaf of that class, or {NAME}_NO_ITEM."
)


def without_encoder(table: Intake) -> Intake:
    """A table's forms for a model whose inputs are the query."""
    raw, quantized = table.forms
    return replace(
        table,
        forms=(
            replace(raw, encode=(f"hd_table_quantize(&hd_model_table, features, {QUERY});",)),
            replace(quantized, encode=(f"hd_factor_query({_STAGE}, inputs, {QUERY});",)),
        ),
        encode_example=(f"hd_self_test_inputs(&hd_model_table, {QUERY});",),
    )


def _loaded(stage: Factorization, scoring: str) -> str:
    source = scoring if stage.from_scores else f"NULL, {QUERY}, NULL"
    return f"{_STAGE}, hd_factor_load({_STAGE}, {source}, workspace->factor)"


def answers(
    stage: Factorization, scoring: str, predict: Answer, top_k: Answer, scores: Answer
) -> tuple[Answer, ...]:
    loaded, counted = _loaded(stage, scoring), " A label's score is the number of objects that have it."
    return (
        Answer("decode", _DECODE, _SCENE, f"hd_factor_decode({loaded}, classes, items, explained)"),
        Answer(
            "decode_paper",
            "As {name}_decode, by the paper's decoder, which needs several times the dimensions.",
            _SCENE,
            f"hd_factor_decode_paper({loaded}, classes, items, explained)",
        ),
        replace(predict, call=f"hd_factor_predict({loaded}, labels)"),
        replace(top_k, doc=top_k.doc + counted, call=f"hd_factor_top_k({loaded}, k, labels, scores)"),
        scores
        if stage.from_scores
        else replace(scores, call=f"hd_factor_query_scores({_STAGE}, {QUERY}, scores)"),
    )


def self_test(stage: Factorization, scoring: str, scores: Array) -> Answer:
    """`scores` are those of the built-in row."""
    lasts = [
        stage.codebook.leaves(turn)[-1] - 2 * stage.codebook.n_classes
        for turn in range(stage.codebook.n_classes)
    ]
    vector = stage.encode(Scenes(np.ones(1, np.int32), np.array([[lasts]])))
    found = stage.decode(vector.astype(np.int32) << stage.shift)
    parts = (stage.vectors(scores).ravel(), vector.ravel(), found.items[0, : found.counts[0]].ravel())
    expected = sum(
        int((part.astype(np.uint32) * (seeded_words(seed, np.arange(part.size)) | 1)).sum())
        for seed, part in enumerate(parts, 1)
    )
    return Answer(
        "self",
        "Take in a built-in row, encode and decode a built-in object, and return 0 if all is right.",
        (),
        f"hd_factor_self_test({_loaded(stage, scoring)}, UINT32_C({expected % 2**32:#010x}))",
    )


def factor_library(stage: Factorization, taxonomy: Taxonomy, name: str, schema: Library) -> Library:
    """Takes the place of the `schema` library. Whole paths would take far more flash than the model."""
    steps = [
        label_of([step]).encode() for step in (*taxonomy.classes, *(path[-1] for path in taxonomy.paths))
    ]
    names = Names(np.cumsum([0, *map(len, steps)], dtype=np.int32), np.frombuffer(b"".join(steps), np.uint8))
    [label_name] = schema.entries
    encode = Function(
        "encode",
        (
            Parameter("in", "int32_t", "items"),
            Parameter("value", "size_t", "count"),
            Parameter("out", "int8_t", "vector"),
            workspace_parameter(name),
        ),
        (f"return hd_factor_encode({_STAGE}, items, count, workspace->factor, vector);",),
        _ENCODE,
    )
    classes = enumerate(zip(macro_names(taxonomy.classes), taxonomy.classes, strict=True))
    return Library(
        constants=(("names", names),),
        macros=(
            Macro("DIM", stage.codebook.dim),
            Macro("N_CLASSES", len(taxonomy.classes)),
            Macro("MAX_OBJECTS", stage.max_objects),
            Macro("NO_ITEM", f"({NO_ITEM})"),
            Macro("WHOLE", WHOLE),
            *(Macro(f"CLASS_{macro}", position, text) for position, (macro, text) in classes),
            *schema.macros,
        ),
        buffers=(Buffer("factor", memory_words(stage)),),
        entries=(
            encode,
            replace(
                label_name,
                body=(f"return hd_factor_name({_STAGE}.codebook, &hd_model_names, label, name, capacity);",),
            ),
        ),
    )
