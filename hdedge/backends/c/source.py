"""The `src/` folder of a bundle."""

from hdedge.backends.c.descriptors import definition
from hdedge.backends.c.lowering import lower
from hdedge.backends.c.runtime import runtime_files
from hdedge.backends.templates import render
from hdedge.model.chain import IntegerModel
from hdedge.model.file import identity
from hdedge.model.footprint import constant_bytes


def c_files(model: IntegerModel, name: str) -> dict[str, bytes]:
    library = lower(model, name)
    context = {"library": library, "name": name, "NAME": name.upper(), "identity": identity(model)}
    definitions = [definition(f"hd_model_{key}", part) for key, part in library.constants]
    # A sparse model's features are only ever ids, which are 32 bits wide everywhere.
    most_elements = max(stage.gives.width for stage in model.stages)
    context["constant_bytes"] = sum(constant_bytes(part) for _, part in library.constants)
    return {
        f"src/{name}.h": render("c/model.h.j2", **context).encode(),
        f"src/{name}.c": render(
            "c/model.c.j2", definitions=definitions, most_elements=most_elements, **context
        ).encode(),
        **{f"src/hdedge/{path}": content for path, content in runtime_files(library.includes).items()},
    }
