"""The bundle: a folder of a model's exports, which needs no hdedge."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from hdedge.backends.c.identifiers import check_library_name
from hdedge.backends.c.lowering import lower
from hdedge.backends.c.source import c_files
from hdedge.backends.folder import read_manifest, update_folder
from hdedge.backends.packaging import packaging_files
from hdedge.backends.templates import render
from hdedge.errors import InputError
from hdedge.model.chain import IntegerModel
from hdedge.model.file import model_to_bytes, read_model
from hdedge.model.learner import has_learned

Files = Mapping[str, bytes]

_ONLY_C_LEARNS = "only the C can hold what this model has learned since its training"

# The graph back ends are slow to import, so each waits until it is asked for.
FORMATS: dict[str, Callable[[IntegerModel, str], Files]] = {
    "c": lambda model, name: c_files(model, name) | packaging_files(model, name),
    "onnx": lambda model, name: import_module("hdedge.backends.onnx").onnx_files(model, name),
    "tflite": lambda model, name: import_module("hdedge.backends.tflite").tflite_files(model, name),
}


@dataclass(frozen=True)
class Bundle:
    folder: Path
    name: str
    model: IntegerModel

    def path_of(self, form: str) -> Path:
        """The main file of a format, whether or not it was exported."""
        return self.folder / ("src" if form == "c" else "") / f"{self.name}.{form}"

    @property
    def formats(self) -> list[str]:
        """Those that were exported, even if their files have been lost since."""
        listed = {self.folder / path for path in read_manifest(self.folder).files}
        return [form for form in FORMATS if self.path_of(form) in listed or self.path_of(form).exists()]


def open_bundle(folder: Path) -> Bundle:
    name = read_manifest(folder).name
    return Bundle(folder, name, read_model(folder / f"{name}.hdm"))


def obstacles(model: IntegerModel) -> dict[str, str]:
    """The formats that cannot express this model, each with the reason."""
    if has_learned(model):
        return dict.fromkeys(FORMATS.keys() - {"c"}, _ONLY_C_LEARNS)
    reason = import_module("hdedge.backends.tflite").obstacle(model)
    return {"tflite": reason} if reason else {}


def bundle_files(model: IntegerModel, name: str, formats: Collection[str] | None = None) -> dict[str, bytes]:
    """By default, in every format that can express the model."""
    check_library_name(name)
    formats = FORMATS.keys() - obstacles(model) if formats is None else formats
    if not formats or not set(formats) <= FORMATS.keys():
        raise InputError(f"the formats are {', '.join(FORMATS)}, not {','.join(formats)!r}")
    if has_learned(model) and set(formats) != {"c"}:
        raise InputError(_ONLY_C_LEARNS)
    files = {f"{name}.hdm": model_to_bytes(model)}
    for form in FORMATS:
        files |= FORMATS[form](model, name) if form in formats else {}
    context = {"model": model, "name": name, "NAME": name.upper(), "library": lower(model, name)}
    return files | {"README.md": render("README.md.j2", formats=formats, files=files, **context).encode()}


def write_bundle(
    model: IntegerModel,
    folder: Path,
    name: str,
    formats: Collection[str] | None = None,
    extra: Files | None = None,
) -> Bundle:
    update_folder(folder, name, bundle_files(model, name, formats) | dict(extra or {}))
    return Bundle(folder, name, model)
