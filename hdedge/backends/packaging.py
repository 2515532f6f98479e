"""The files that make one bundle a library for CMake, Arduino, PlatformIO, Zephyr and ESP-IDF."""

from hdedge.backends.templates import render
from hdedge.model.chain import IntegerModel

_BUILD_FILES = (
    "CMakeLists.txt",  # also the ESP-IDF component's
    "library.properties",
    "library.json",
    "zephyr/module.yml",
    "zephyr/CMakeLists.txt",
)

_SKETCHES = {
    ("table", "labels"): "table",
    ("sparse", "labels"): "sparse",
    ("text", "labels"): "text",
    ("window", "labels"): "window",
}
"""By the kind of a model's first stage and of its answer. Any other model's sketch runs the self-test."""


def packaging_files(model: IntegerModel, name: str) -> dict[str, bytes]:
    context = {
        "name": name,
        "NAME": name.upper(),
        "version": "1.0.0",
        "summary": f"The hyperdimensional model {name}, exported by hdedge.",
        "n_features": model.schema.n_features,
    }
    sketch = _SKETCHES.get((model.stages[0].kind, model.stages[-1].gives.kind), "base")
    templates = {path: path for path in _BUILD_FILES}
    templates[f"examples/{name}_serial/{name}_serial.ino"] = f"sketch/{sketch}.ino"
    return {path: render(f"packaging/{each}.j2", **context).encode() for path, each in templates.items()}
