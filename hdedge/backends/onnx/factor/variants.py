"""A FactorHD model's further graphs. Each has a folder, so that the runner finds one graph beside it."""

from functools import partial

from hdedge.backends.onnx.factor.backbone import lower_backbone
from hdedge.backends.onnx.factor.lowering import lower_factorization
from hdedge.backends.onnx.lowering import LOWERINGS, lower
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.stage import Factorization


def variant_files(model: IntegerModel, name: str) -> dict[str, bytes]:
    graphs = {}
    if model.find(Factorization):
        by_paper = partial(lower_factorization, by_paper=True)
        graphs["paper"] = lower(model, name, lowerings={**LOWERINGS, Factorization: by_paper})
    if backbone := model.backbone:
        graphs["images"] = lower(
            model, name, inputs={"features": lambda graph, _: lower_backbone(graph, backbone)}
        )
    return {
        f"{folder}/{name}.onnx": graph.SerializeToString(deterministic=True)
        for folder, graph in graphs.items()
    }
