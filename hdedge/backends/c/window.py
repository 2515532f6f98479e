"""The window stage in C: whole windows of floats or counts, and a stream that takes a sample at a time."""

import numpy as np

from hdedge.backends.c.forms import VECTOR, Form, Intake, project
from hdedge.backends.c.library import Function, Library, Macro, Parameter
from hdedge.model.bits import seeded_words
from hdedge.model.window import Window

_ROOM = "hd_window_room_of(workspace->query, workspace->sums, workspace->signals, workspace->vector)"
_SAMPLE_TYPES = {"": ("float", "raw values, with NaN for a missing one"), "_counts": ("int32_t", "integers")}


def window_intake(name: str, window: Window) -> Intake:
    whole = (
        Form(
            suffix,
            f"`samples` is {{NAME}}_WINDOW samples, oldest first, each of {{NAME}}_N_FEATURES {values}.",
            (Parameter("in", ctype, "samples"),),
            (f"hd_window_of_samples(&hd_model_window, samples, {is_count}, {_ROOM});", *project(VECTOR)),
        )
        for is_count, (suffix, (ctype, values)) in enumerate(_SAMPLE_TYPES.items())
    )
    latest = Form(
        "_stream",
        "The input is the last {NAME}_WINDOW samples pushed. It is an error if there have been fewer.",
        (_stream(name),),
        (
            "if (!hd_window_of_stream(&hd_model_window, stream->next, stream->seen, stream->ring,",
            f"                         {_ROOM})) {{",
            "    return HD_ERROR_ARGUMENT;",
            "}",
            *project(VECTOR),
        ),
    )
    counters = np.arange(window.length * window.n_features).reshape(1, window.length, -1)
    example = (seeded_words(1, counters) >> 19) - 4096.0  # as hd_line_of_test draws it
    example[..., window.source] = np.ldexp(example[..., window.source] + window.zero, -window.shift)
    return Intake(
        (*whole, latest),
        (Macro("N_FEATURES", window.n_features), Macro("WINDOW", window.length), Macro("HOP", window.hop)),
        example,
        (f"hd_window_of_test(&hd_model_window, {_ROOM});", *project(VECTOR)),
    )


def stream_library(name: str, window: Window | None) -> Library:
    if window is None:
        return Library()
    reset = Function(
        "stream_reset",
        (_stream(name),),
        ("stream->next = stream->seen = 0;", "return 0;"),
        "Forget all samples, as after a gap in them. A static stream, being all zeros, starts so.",
    )
    pushes = (
        Function(
            f"push{suffix}",
            (Parameter("in", ctype, "sample"), _stream(name)),
            (
                f"return hd_stream_push(&hd_model_window, sample, {is_count}, "
                "&stream->next, &stream->seen, stream->ring);",
            ),
            f"Add a sample of {{NAME}}_N_FEATURES {values}. Return 1 when it is time to call "
            "{name}_predict_stream, else 0: after {NAME}_WINDOW samples, and then every {NAME}_HOP.",
        )
        for is_count, (suffix, (ctype, values)) in enumerate(_SAMPLE_TYPES.items())
    )
    declaration = (
        "/* The latest samples of one sensor. */\n"
        "typedef struct {\n"
        "    uint32_t next, seen;\n"
        f"    uint16_t ring[{window.source.size * window.length}];\n"
        f"}} {name}_stream_t;"
    )
    return Library(includes=("window_stream.h",), types=(declaration,), entries=(reset, *pushes))


def _stream(name: str) -> Parameter:
    return Parameter("state", f"{name}_stream_t", "stream")
