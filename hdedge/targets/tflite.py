"""The bundle's TFLite file, in LiteRT or tflite-runtime, and in TFLite Micro built for this machine."""

import json
from dataclasses import replace
from pathlib import Path

from hdedge.backends.bundle import Bundle
from hdedge.errors import TargetError
from hdedge.targets.graph_runtime import GraphRuntime
from hdedge.targets.rows import Rows
from hdedge.targets.target import Tools, Verdict

_TFLITE = GraphRuntime("tflite", "tflite", ("ai_edge_litert", "tflite_runtime")).target(
    "the TFLite file, in LiteRT or tflite-runtime", speed=1e10
)
_MICRO = GraphRuntime("tflite-micro", "tflite", ("tflite_micro",)).target(
    "the TFLite file, in TFLite Micro with the arena that the bundle states", speed=3e9
)


def _check_micro(bundle: Bundle, rows: Rows, tools: Tools) -> Verdict:
    """TFLite Micro's wheel registers every operator, so the stated ones are compared with the file's."""
    from hdedge.backends.tflite.flatbuffer import operators_in

    verdict, model = _MICRO.check(bundle, rows, tools), bundle.path_of("tflite")
    stated = json.loads(Path(f"{model}.json").read_bytes()).get("operators", [])
    if unstated := operators_in(model.read_bytes()) - set(stated):
        raise TargetError(
            f"{model} needs {', '.join(sorted(unstated))}, which {model.name}.json does not state"
        )
    return verdict


TARGETS = (_TFLITE, replace(_MICRO, check=_check_micro))
