"""Taxonomies and scenes, from JSON files or from Python's dicts and lists."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from hdedge import limits
from hdedge.data.names import quote, some
from hdedge.errors import InputError
from hdedge.model.factor.codebook import CLASSES, LEVELS
from hdedge.model.factor.stage import NO_ITEM, Scenes
from hdedge.model.factor.taxonomy import Names, Taxonomy, label_of

_NAME_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|-?\d[\d.eE+-]*|true|false')
_EXAMPLE = '{"animal": {"dog": ["pug", "spaniel"]}, "colour": ["red", "white"]}'


class _Pairs(dict):
    """A JSON object that keeps its repeated keys, which would otherwise replace each other in silence."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_taxonomy(path: Path) -> Taxonomy:
    text, seen = _read_text(path), list[Names]()
    tree = _parse(text, path, 1)
    try:
        return _taxonomy(tree, seen)
    except InputError as error:
        # Names are met in the order of the text, so the trouble is at the last one that was seen.
        token = next(islice(_NAME_TOKEN.finditer(text), max(len(seen) - 1, 0), None), None)
        line = 1 + text.count("\n", 0, token.start() if token else 0)
        raise InputError(f"{path}, line {line}: {error}") from None


def as_taxonomy(source: Any) -> Taxonomy:
    """From a mapping, or from the path of a file."""
    return read_taxonomy(Path(source)) if isinstance(source, str | PathLike) else _taxonomy(source, [])


def read_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """Each line's place and value."""
    for number, line in enumerate(_read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", _parse(line, path, number)


def is_scene(value: Any) -> bool:
    if isinstance(value, Mapping):
        objects = value.get("objects")
        return isinstance(objects, list | tuple) and all(isinstance(one, Mapping) for one in objects)
    return isinstance(value, list | tuple) and all(
        isinstance(one, Mapping) and not is_scene(one) for one in value
    )


def as_scenes(placed: Iterable[tuple[str, Any]], taxonomy: Taxonomy, max_objects: int | None) -> Scenes:
    """A scene is `{"objects": [...]}` or the list alone. Each comes with its place, for messages."""
    rows = []
    for place, scene in placed:
        with at(place):
            objects = _objects(scene)
            if max_objects is not None and len(objects) > max_objects:
                raise InputError(
                    f"the scene has {len(objects)} objects, and the model takes at most {max_objects}: "
                    "make one with a larger --max-objects"
                )
            rows.append([_items(one, taxonomy) for one in objects])
    return scenes_of(rows, len(taxonomy.classes), max_objects)


def scenes_of(rows: Sequence[Sequence[Sequence[int]]], n_classes: int, max_objects: int | None) -> Scenes:
    counts = np.array([len(objects) for objects in rows], np.int32)
    items = np.full((len(rows), max_objects or counts.max(initial=1), n_classes), NO_ITEM, np.int32)
    real = np.arange(items.shape[1]) < counts[:, None]
    items[real] = np.reshape([one for objects in rows for one in objects], (-1, n_classes))
    return Scenes(counts, items)


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = 1 + content.count(b"\n", 0, error.start)
        raise InputError(f"{path}, line {line}: the text is not UTF-8; save it as that") from None


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_Pairs, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise InputError(f"{path}, line {first_line + error.lineno - 1}: not JSON ({problem})") from None
    except RecursionError:
        raise InputError(f"{path}, line {first_line}: the JSON is nested too deeply") from None


def _pairs(mapping: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    return getattr(mapping, "pairs", mapping.items())


def _name(value: Any) -> str:
    """A number names an item by its spelling."""
    if isinstance(value, bool) or not isinstance(value, str | Real) or value != value:
        raise InputError(f"{value!r:.60} is not a name")
    if not str(value).strip() or re.search("[\0\ud800-\udfff]", str(value)):
        raise InputError(f"{value!r:.60} is blank, or holds a character that is no text")
    return str(value)


def _taxonomy(tree: Any, seen: list[Names]) -> Taxonomy:
    if not isinstance(tree, Mapping) or not tree:
        raise InputError(f"a taxonomy maps each class to its items, as in {_EXAMPLE}")
    _walk(tree, (), seen)
    limits.LABELS.check(len(seen) - len(tree))
    # A stable sort by level keeps each level in the order of its parents.
    return Taxonomy(tuple(sorted((path for path in seen if len(path) > 1), key=len)))


def _walk(branch: Any, above: Names, seen: list[Names]) -> None:
    """Add all that is under a node to `seen`, in the order of the text."""
    if not isinstance(branch, Mapping | list | tuple | range):
        raise InputError(f"{quote(label_of(above))} needs a list or a mapping of items, not {branch!r:.60}")
    names: set[str] = set()
    for entry in [branch] if isinstance(branch, Mapping) else branch:
        for key, below in _pairs(entry) if isinstance(entry, Mapping) else [(entry, None)]:
            seen.append((*above, str(key)))
            path = (*above, _name(key))
            if path[-1] in names:
                raise InputError(f"{quote(label_of(path))} stands twice")
            names.add(path[-1])
            LEVELS.check(len(above))
            if not above and len(names) > CLASSES.most:
                raise InputError(
                    f"there are more than {CLASSES.most} classes. Where an object has just one of them, "
                    'they are items of one class: {"kind": {...}}'
                )
            count = len(seen)
            _walk(() if below is None else below, path, seen)
            if not above and len(seen) == count:
                raise InputError(f"the class {quote(path[0])} has no item")


def _objects(scene: Any) -> Sequence[Any]:
    if isinstance(scene, Mapping) and [key for key, _ in _pairs(scene)].count("objects") == 1:
        scene = scene["objects"]
    if not isinstance(scene, list | tuple) or not all(isinstance(one, Mapping) for one in scene):
        raise InputError('a scene is a list of objects, as in {"objects": [{"colour": ["red"]}]}')
    return scene


def _items(one: Mapping[Any, Any], taxonomy: Taxonomy) -> list[int]:
    items: dict[str, int] = {}
    for key, steps in _pairs(one):
        name = _name(key)
        if name not in taxonomy.classes:
            raise InputError(f"there is no class {quote(name)}, only {some(taxonomy.classes)}")
        if name in items:
            raise InputError(f"an object has the class {quote(name)} twice")
        steps = steps if isinstance(steps, list | tuple) else [] if steps is None else [steps]
        items[name] = leaf_at((name, *map(_name, steps)), taxonomy) if steps else NO_ITEM
    return [items.get(name, NO_ITEM) for name in taxonomy.classes]


def leaf_at(path: Names, taxonomy: Taxonomy) -> int:
    if path in taxonomy.branches:
        choices = some(taxonomy.children(path))
        raise InputError(f"{quote(label_of(path))} stops short of a leaf: it goes on to {choices}")
    if path not in taxonomy.items:
        known = next(
            path[:end] for end in range(len(path), 0, -1) if end == 1 or path[:end] in taxonomy.items
        )
        choices = some(taxonomy.children(known)) or "nothing"
        raise InputError(
            f"there is no {quote(path[len(known)])} under {quote(label_of(known))}, which has {choices}"
        )
    return taxonomy.items[path]
