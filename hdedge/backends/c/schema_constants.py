"""Label names, and a constant for each label, feature position and category code."""

from dataclasses import dataclass

import numpy as np

from hdedge.backends.c.identifiers import macro_names
from hdedge.backends.c.library import Function, Library, Macro, Parameter
from hdedge.model.schema import Schema
from hdedge.model.stage import Array, Ints


@dataclass(frozen=True, eq=False)
class Names:
    starts: Ints
    bytes: Array


def _macros(prefix: str, positions: list[tuple[str, int]]) -> list[Macro]:
    names = macro_names(text for text, _ in positions)
    return [
        Macro(f"{prefix}_{name}", value, text) for name, (text, value) in zip(names, positions, strict=True)
    ]


def schema_library(schema: Schema) -> Library:
    names = [label.encode() for label in schema.labels]
    starts = np.cumsum([0, *map(len, names)], dtype=np.int32)
    categories = [
        (f"{column.name} = {category}", code)
        for column in schema.columns
        for code, category in enumerate(column.categories)
    ]
    label_name = Function(
        "label_name",
        (
            Parameter("value", "size_t", "label"),
            Parameter("out", "char", "name"),
            Parameter("value", "size_t", "capacity"),
        ),
        ("return hd_name_copy(&hd_model_names, label, name, capacity);",),
        "Write a label's name in UTF-8, with a terminator, and return its length. "
        "A `capacity` of {NAME}_MAX_LABEL_NAME is always enough.",
    )
    return Library(
        includes=("names.h",),
        constants=(("names", Names(starts, np.frombuffer(b"".join(names) + b"\0", np.uint8))),),
        macros=(
            Macro("N_LABELS", len(names)),
            Macro("MAX_LABEL_NAME", max(map(len, names), default=0) + 1),
            *_macros("LABEL", [(label, n) for n, label in enumerate(schema.labels)]),
            *_macros("FEATURE", [(column.name, n) for n, column in enumerate(schema.columns)]),
            *_macros("CATEGORY", categories),
        ),
        entries=(label_name,),
    )
