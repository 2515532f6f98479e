"""The forms that input takes in C, and the calls that turn each into the workspace's query."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hdedge.backends.c.library import Macro, Parameter
from hdedge.backends.templates import c_string
from hdedge.model.bits import seeded_words
from hdedge.model.inputs import Sparse, Table, Text

VECTOR, QUERY = "(int8_t *)workspace->vector", "(int8_t *)workspace->query"
FEATURES = Parameter("in", "float", "features")
_EXAMPLE_ITEMS = 8


@dataclass(frozen=True)
class Form:
    suffix: str
    doc: str
    parameters: tuple[Parameter, ...]
    encode: tuple[str, ...]
    """Statements that leave the encoder's output in the query, and may set `status` to an error."""


@dataclass(frozen=True)
class Intake:
    """The lowering of a model's input stages and encoder."""

    forms: tuple[Form, ...]
    macros: tuple[Macro, ...]
    example: Any
    """The self-test's one row, for the reference."""
    encode_example: tuple[str, ...]


def project(inputs: str, position: int = 1) -> tuple[str, ...]:
    return f"HD_TRACE({position});", f"hd_project(&hd_model_projection, {inputs}, {VECTOR}, {QUERY});"


def _table(table: Table) -> Intake:
    raw = Form(
        "",
        "`features` is {NAME}_N_FEATURES raw values, with NaN for a missing one.",
        (FEATURES,),
        (f"hd_table_quantize(&hd_model_table, features, {VECTOR});", *project(VECTOR)),
    )
    quantized = Form(
        "_quantized",
        "`inputs` is {NAME}_N_INPUTS values from -63 to 63, as {name}_quantize writes them.",
        (Parameter("in", "int8_t", "inputs"),),
        project("inputs"),
    )
    random = seeded_words(1, np.arange(table.n_features))
    return Intake(
        (raw, quantized),
        (Macro("N_FEATURES", table.n_features), Macro("N_INPUTS", table.gives.width)),
        ((random & 0x81FFFFFF) | 0x3E000000).view(np.float32)[None],  # as hd_self_test_inputs draws it
        (f"hd_self_test_inputs(&hd_model_table, {VECTOR});", *project(VECTOR)),
    )


def _sparse(sparse: Sparse) -> Intake:
    def encode(ids: str, values: str, count: object) -> tuple[str, ...]:
        stages, room = "&hd_model_sparse, &hd_model_bundling", f"workspace->sums, {QUERY}"
        return (f"status = status ? status : hd_sparse_encode({stages}, {ids}, {values}, {count}, {room});",)

    dense = Form(
        "",
        "`features` is all {NAME}_N_FEATURES raw values, of which at most 65,535 are not 0.",
        (FEATURES,),
        encode("NULL", "features", sparse.n_features),
    )
    slots = Form(
        "_sparse",
        "The input is `count` different feature ids, from 0 and in any order, and their raw values. "
        "A value of 0 is skipped; any other needs an id below {NAME}_N_FEATURES.",
        (
            Parameter("in", "uint32_t", "ids"),
            Parameter("in", "float", "values"),
            Parameter("value", "size_t", "count"),
        ),
        encode("ids", "values", "count"),
    )
    items = slice(None, None, -(-sparse.ids.size // _EXAMPLE_ITEMS))
    ids, values = sparse.ids[items], np.ldexp(np.float32(2), -sparse.shift[items])
    arrays = (
        f"const uint32_t ids[] = {{{', '.join(map(str, ids))}}};",
        f"const uint32_t values[] = {{{', '.join(map(hex, values.view(np.uint32)))}}};",
    )
    return Intake(
        (dense, slots),
        (Macro("N_FEATURES", sparse.n_features),),
        csr_array((values, ids, [0, ids.size]), shape=(1, sparse.n_features)),
        (*arrays, *encode("ids", "values", ids.size)),
    )


def _text(text: Text) -> Intake:
    def encode(string: str, length: object) -> tuple[str, ...]:
        stages = "&hd_model_sparse, &hd_model_bundling"
        return (
            f"const uint8_t *bytes = (const uint8_t *){string};",
            f"size_t used = hd_text_count(&hd_model_text, bytes, {length}, workspace->slots);",
            "HD_TRACE(1);",
            f"hd_text_encode({stages}, workspace->slots, used, workspace->sums, {QUERY});",
        )

    form = Form(
        "_text",
        "`text` is `length` bytes of UTF-8, with no need of a terminator. "
        "Known words past the first {NAME}_MAX_WORDS different ones are ignored.",
        (Parameter("in", "char", "text"), Parameter("value", "size_t", "length")),
        encode("text", "length"),
    )
    example = b" ".join(text.words[:_EXAMPLE_ITEMS]).decode(errors="ignore")
    return Intake(
        (form,),
        (Macro("N_FEATURES", text.hashes.size), Macro("MAX_WORDS", text.max_words)),
        [example.encode()],
        encode(c_string(example), len(example.encode())),
    )


INTAKES: dict[type, Callable[[Any], Intake]] = {Table: _table, Sparse: _sparse, Text: _text}
"""By the type of a model's first stage."""
