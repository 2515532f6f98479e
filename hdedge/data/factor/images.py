"""Images and their scenes, from a folder, a NumPy archive or memory."""

import json
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hdedge.data.dataset import Dataset
from hdedge.data.factor.json import as_scenes, at, is_scene, read_lines, read_taxonomy, scenes_of
from hdedge.data.factor.labels import SceneDataset, item_flags, labels_to_scenes, with_scenes
from hdedge.data.origin import Origin
from hdedge.data.readers import memory_labels
from hdedge.data.readers.source import DAMAGE
from hdedge.data.table import Table
from hdedge.errors import InputError
from hdedge.model.factor.backbone import SIDE
from hdedge.model.factor.stage import Scenes
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.model.schema import Schema
from hdedge.model.stage import Array

SCENES_FILE = "scenes.jsonl"
EXTRA = "images need the extra: pip install 'hdedge[images]'"
_SAMPLE = 20  # the images that are opened to find their size
_SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


def holds_images(path: Path) -> bool:
    """A folder, or an archive with an array `images` and no array of features."""
    if not zipfile.is_zipfile(path):
        return path.is_dir()
    with zipfile.ZipFile(path) as archive:
        names = {name.lower() for name in archive.namelist()}
    return "images.npy" in names and not names & {"x.npy", "features.npy", "data.npy"}


def read_images(
    path: Path, taxonomy: Taxonomy, side: Callable[[int], int], labelled: bool = True
) -> SceneDataset:
    """The features are uint8, rows by side by side by RGB. `side` is told the images' own."""
    images, scenes, files = (_folder if path.is_dir() else _archive)(path, taxonomy, side, labelled)
    return _dataset(
        images, scenes or scenes_of([[]] * len(images), len(taxonomy.classes), None), taxonomy, files
    )


def training_images(path: Path, taxonomy: Path, side: int | None) -> SceneDataset | None:
    """None if `path` holds no images."""
    names = read_taxonomy(taxonomy)
    return read_images(path, names, _at_most(side)) if holds_images(path) else None


def images_in_memory(X: Array, y: Any, taxonomy: Taxonomy, side: int | None) -> SceneDataset:
    """`y` has a scene for each image, or labels as for feature rows."""
    images, origin = squared(X, _at_most(side)), Origin("y")
    if isinstance(y, Sequence) and all(map(is_scene, y)):
        if len(y) != len(images):
            raise origin.error(f"there are {len(y):,} scenes and {len(images):,} images")
        placed = ((origin.address(row), scene) for row, scene in enumerate(y))
        return _dataset(images, as_scenes(placed, taxonomy, None), taxonomy)
    labels = memory_labels.attach(Table(origin, len(images)), y).labels
    assert labels is not None
    rows = Dataset(Schema(labels.names, 1), images, labels.present, labels.unknown, origin=origin)
    known, scenes = with_scenes(rows, labels.names, taxonomy)
    return _dataset(np.asarray(known.features), scenes, taxonomy)


def _at_most(side: int | None) -> Callable[[int], int]:
    """Small images stay small: the network enlarges them."""
    return lambda own: min(own, side or SIDE)


def _dataset(images: Array, scenes: Scenes, taxonomy: Taxonomy, files: tuple[str, ...] = ()) -> SceneDataset:
    schema = Schema(taxonomy.labels, images[0].size)
    return SceneDataset(schema, images, item_flags(scenes, taxonomy), scenes=scenes, files=files)


def squared(images: Array, side: Callable[[int], int]) -> Array:
    """A batch of grey or RGB images as RGB squares."""
    if (
        images.dtype != np.uint8
        or images.ndim < 3
        or images.shape[3:] not in ((), (1,), (3,))
        or not images.size
    ):
        raise InputError(
            "images must be uint8, rows by height by width and, in colour, by 3; "
            f"these are {images.dtype} of shape {images.shape}"
        )
    coloured, size = (
        np.broadcast_to(images.reshape(*images.shape[:3], -1), (*images.shape[:3], 3)),
        side(max(images.shape[1:3])),
    )
    if images.shape[1:3] == (size, size):
        return np.ascontiguousarray(coloured)
    return np.stack([_resized(_pillow().Image.fromarray(image), size) for image in coloured])


def _pillow() -> Any:
    try:
        import PIL.ImageOps
    except ImportError:
        raise InputError(EXTRA) from None
    return PIL


def _resized(image: Any, side: int) -> Array:
    return np.asarray(image.resize((side, side), _pillow().Image.Resampling.BILINEAR))


def _open(path: Path) -> Any:
    """As a viewer shows it: upright, on white where it is transparent, and in 8 bits."""
    pillow = _pillow()
    try:
        with pillow.Image.open(path) as file:
            image = pillow.ImageOps.exif_transpose(file)
    except (OSError, SyntaxError, ValueError, pillow.Image.DecompressionBombError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or 'not a whole image'}") from None
    if image.mode.startswith("I"):
        image = pillow.Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    white = pillow.Image.new("RGBA", image.size, "white")
    return pillow.Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def _folder(
    folder: Path, taxonomy: Taxonomy, side: Callable[[int], int], labelled: bool
) -> tuple[Array, Scenes | None, tuple[str, ...]]:
    """Its scenes are in `SCENES_FILE`, or else an image's labels are the folders that it lies in."""
    if (folder / SCENES_FILE).exists():
        lines = list(read_lines(folder / SCENES_FILE))
        for place, line in lines:
            if not isinstance(line, dict) or not isinstance(line.get("image"), str):
                raise InputError(f'{place}: name the file, as in {{"image": "1.png", "objects": [...]}}')
        files = [Path(line["image"]) for _, line in lines]
        scenes = as_scenes(lines, taxonomy, None) if labelled else None
    else:
        found = (path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES)
        files = sorted(path for path in found if not any(part.startswith(".") for part in path.parts))
        names = [
            (str(folder / path), tuple(part for part in path.parent.parts if part not in taxonomy.classes))
            for path in files
        ]
        if labelled and (loose := [place for place, labels in names if not labels]):
            raise InputError(f"{loose[0]} has no label: put it in a folder named after its item")
        scenes = labels_to_scenes(names, taxonomy) if labelled else None
    if not files:
        raise InputError(f"{folder} holds no image")
    size = side(max(max(_open(folder / path).size) for path in files[:: 1 + len(files) // _SAMPLE]))
    return np.stack([_resized(_open(folder / path), size) for path in files]), scenes, tuple(map(str, files))


def _archive(
    path: Path, taxonomy: Taxonomy, side: Callable[[int], int], labelled: bool
) -> tuple[Array, Scenes | None, tuple[str, ...]]:
    """Its scenes are `scenes`, of JSON, or else `labels` and any `*_labels`, named by their `*_names`."""
    with at(str(path)):
        try:
            with np.load(path, allow_pickle=False) as archive:
                arrays = {name.lower(): archive[name] for name in archive.files}
        except (*DAMAGE, ValueError):
            raise InputError("it is not a whole NumPy archive of numbers and strings") from None
        images = squared(arrays["images"], side)
        if not labelled:
            return images, None, ()
        keys = (
            ["scenes"]
            if "scenes" in arrays
            else [key for key in arrays if key == "y" or key.endswith("labels")]
        )
        if not keys:
            raise InputError("no array is named labels or scenes")
        columns = [_column(arrays, key, len(images)) for key in keys]
        rows = [(f"image {number}", names) for number, names in enumerate(zip(*columns, strict=True), 1)]
        if keys != ["scenes"]:
            return images, labels_to_scenes(rows, taxonomy), ()
        return (
            images,
            as_scenes(((place, _scene(place, text)) for place, (text,) in rows), taxonomy, None),
            (),
        )


def _column(arrays: dict[str, Array], key: str, rows: int) -> Sequence[str]:
    values, stem = arrays[key], key.removesuffix("labels") if key.endswith("_labels") else "label_"
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{key} has shape {values.shape}, and there are {rows:,} images")
    if values.dtype.kind in "iu" and (names := arrays.get(f"{stem}names")) is not None:
        if not 0 <= values.min() <= values.max() < names.size:
            raise InputError(f"{key} run from {values.min()} to {values.max()}, and have {names.size} names")
        values = names.ravel()[values]
    return values.astype(str).ravel().tolist()


def _scene(place: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{place}: its scene is not JSON") from None
