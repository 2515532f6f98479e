"""A model as plain data, for `inspect` and reports."""

from dataclasses import asdict
from typing import Any

from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import Thresholds
from hdedge.model.encoders import Bundling, Projection
from hdedge.model.file import FORMAT_VERSION, identity
from hdedge.model.footprint import constant_bytes
from hdedge.model.stage import Port


def summarize(model: IntegerModel) -> dict[str, Any]:
    encoder, thresholds = model.find(Projection) or model.find(Bundling), model.find(Thresholds)
    return {
        "method": model.method,
        "recipe": model.recipe,
        "dim": model.dim,
        "bits": encoder.activation.bits if encoder else None,
        "blocks": len(model.blocks),
        "model_bytes": model.model_bytes,
        "format": FORMAT_VERSION,
        "identity": identity(model),
        "stages": [
            {
                "kind": one.kind,
                "takes": _spell(one.takes),
                "gives": _spell(one.gives),
                "bytes": constant_bytes(one),
            }
            for one in model.stages
        ],
        "n_features": model.schema.n_features,
        "features": [asdict(column) for column in model.schema.columns],
        "labels": list(model.schema.labels),
        **({"thresholds": thresholds.threshold.tolist()} if thresholds else {}),
    }


def _spell(port: Port) -> str:
    return port.kind if port.kind == "text" else f"{port.kind}[{port.width}]"
