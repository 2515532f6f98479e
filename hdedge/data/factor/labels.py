"""A data set's labels as scenes of a taxonomy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from hdedge.data.dataset import Dataset
from hdedge.data.factor.json import at, leaf_at, scenes_of
from hdedge.data.names import fold, quote, some
from hdedge.errors import InputError
from hdedge.model.factor.stage import NO_ITEM, Scenes
from hdedge.model.factor.taxonomy import Names, Taxonomy, label_of


@dataclass(frozen=True, eq=False, kw_only=True)
class SceneDataset(Dataset):
    """Its labels are the taxonomy's items. They say which items a row has, and `scenes` in which objects."""

    scenes: Scenes
    files: tuple[str, ...] = ()
    """Each row's, where the rows are a folder of images."""


def item_flags(scenes: Scenes, taxonomy: Taxonomy) -> csr_array:
    """The items, at any level, that each scene's objects have."""
    rows, *_ = held = np.nonzero(scenes.items != NO_ITEM)
    cells = {
        (row, taxonomy.items[path[:end]])
        for row, item in zip(rows.tolist(), scenes.items[held].tolist(), strict=True)
        for path in [taxonomy.paths[item]]
        for end in range(2, len(path) + 1)
    }
    places = np.array(sorted(cells), int).reshape(-1, 2).T
    return csr_array((np.ones(len(cells), bool), places), shape=(len(scenes.counts), len(taxonomy.paths)))


def with_scenes(
    dataset: Dataset, names: Sequence[str], taxonomy: Taxonomy, whole: bool = True
) -> tuple[Dataset, Scenes]:
    """The rows whose labels are known, and their scenes. Columns past `names` are left out.

    A row without labels is an empty scene, unless its labels are only unknown.
    """
    unknown = 0 if dataset.unknown is None else dataset.unknown.sum(axis=1)
    known = dataset.take(np.flatnonzero((dataset.labels.sum(axis=1) > 0) | (unknown == 0)))
    if not len(known):
        raise dataset.origin.error("no row has a known label")
    rows = [
        (known.origin.address(row), tuple(names[label] for label in labels if label < len(names)))
        for row, labels in enumerate(np.split(known.labels.indices, known.labels.indptr[1:-1]))
    ]
    return known, labels_to_scenes(rows, taxonomy, whole)


def labels_to_scenes(rows: Sequence[tuple[str, Names]], taxonomy: Taxonomy, whole: bool = True) -> Scenes:
    """From each row's place and labels. A label is an item's name or the end of its path: `pug`, `dog/pug`,
    or `column=pug`. With one class, each leaf is an object; with more, a row is one object.

    Unless `whole`, a path may stop short of a leaf.
    """
    endings: dict[str, list[Names]] = defaultdict(list)
    for path in taxonomy.paths:
        for ending in {
            fold(spell(path[start:])) for start in range(len(path)) for spell in (label_of, "/".join)
        }:
            endings[ending].append(path)
    objects: dict[Names, list[list[int]]] = {}
    for place, names in rows:
        if names not in objects:
            with at(place):
                paths = _settle({name: _meanings(name, endings, taxonomy) for name in names})
                objects[names] = _objects(paths, taxonomy, whole)
    return scenes_of([objects[names] for _, names in rows], len(taxonomy.classes), None)


def _meanings(name: str, endings: dict[str, list[Names]], taxonomy: Taxonomy) -> list[Names]:
    column, _, value = name.partition("=")
    if not (paths := endings.get(fold(name))):
        name, paths = value, endings.get(fold(value), [])
        if fold(column) in map(fold, taxonomy.classes):
            paths = [path for path in paths if fold(path[0]) == fold(column)]
    if not paths:
        raise InputError(f"the label {quote('='.join(filter(None, (column, value))))} is not in the taxonomy")
    return [path for path in paths if name.endswith(path[-1])] or paths


def _settle(meanings: dict[str, list[Names]]) -> set[Names]:
    """The deepest nodes that a row names. Of a label's meanings, the one under most of the others holds."""
    named, chosen = {path for paths in meanings.values() for path in paths}, set()
    for name, paths in meanings.items():
        support = [sum(path[:end] in named for end in range(2, len(path))) for path in paths]
        best = [path for path, count in zip(paths, support, strict=True) if count == max(support)]
        if len(best) > 1:
            raise InputError(
                f"the label {quote(name)} could be {some(list(map(label_of, best)))}: give its path"
            )
        chosen.add(best[0])
    return chosen - {path[:end] for path in chosen for end in range(len(path))}


def _objects(paths: set[Names], taxonomy: Taxonomy, whole: bool) -> list[list[int]]:
    items = {path: leaf_at(path, taxonomy) if whole else taxonomy.items[path] for path in sorted(paths)}
    if len(taxonomy.classes) == 1:
        return [[item] for item in items.values()]
    by_class = {path[0]: item for path, item in items.items()}
    if len(by_class) < len(items):
        raise InputError(f"the labels {some(list(map(label_of, items)))} are more than one object can have")
    return [[by_class.get(name, NO_ITEM) for name in taxonomy.classes]] if items else []
