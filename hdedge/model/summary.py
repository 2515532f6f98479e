"""A model as plain data, for `inspect` and reports."""

from dataclasses import asdict
from typing import Any

from hdedge.model.chain import IntegerModel
from hdedge.model.decisions import Thresholds
from hdedge.model.encoders import Bundling, Projection
from hdedge.model.factor.stage import Factorization
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.file import FORMAT_VERSION, identity
from hdedge.model.footprint import constant_bytes
from hdedge.model.learner import has_learned
from hdedge.model.stage import Port
from hdedge.model.window import describe_window


def summarize(model: IntegerModel) -> dict[str, Any]:
    encoder, thresholds = model.find(Projection) or model.find(Bundling), model.find(Thresholds)
    return {
        "method": model.method,
        "recipe": model.recipe,
        "dim": model.dim,
        "bits": encoder.activation.bits if encoder else None,
        "blocks": len(model.blocks),
        "model_bytes": model.model_bytes,
        "learned": has_learned(model),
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
        **describe_window(model.stages[0], model.schema),
        **({"thresholds": thresholds.threshold.tolist()} if thresholds else {}),
        **_factorization(model),
    }


def _factorization(model: IntegerModel) -> dict[str, Any]:
    if not (stage := model.find(Factorization)):
        return {}
    return {
        "classes": list(Taxonomy.from_labels(model.schema.labels).classes),
        "max_objects": stage.max_objects,
        "backbone_bytes": constant_bytes(model.backbone),
    }


def _spell(port: Port) -> str:
    return port.kind if port.kind == "text" else f"{port.kind}[{port.width}]"
