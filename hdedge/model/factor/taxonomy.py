"""The names of a taxonomy's nodes. A model's labels are its items' paths, such as `animal/dog/pug`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdedge.model.bits import BitMatrix
from hdedge.model.factor.codebook import Codebook
from hdedge.model.stage import require

Names = tuple[str, ...]
"""A class, then the items down to a node."""

Object = Mapping[str, Sequence[str]]
"""The path to a leaf, for each class that the object has."""


def label_of(path: Iterable[str]) -> str:
    return "/".join(re.sub(r"[/\\]", r"\\\g<0>", name) for name in path)


def path_of(label: str) -> Names:
    if "\\" not in label:
        return tuple(label.split("/"))
    return tuple(re.sub(r"(?s)\\(.)", r"\1", name) for name in re.findall(r"(?s)(?:\\.|[^/\\])+", label))


@dataclass(frozen=True)
class Taxonomy:
    paths: tuple[Names, ...]
    """Each item's, level by level, and within a level in the order of their parents."""

    @classmethod
    def from_labels(cls, labels: Iterable[str]) -> "Taxonomy":
        return cls(tuple(map(path_of, labels)))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(label_of, self.paths))

    @cached_property
    def classes(self) -> Names:
        return tuple(dict.fromkeys(path[0] for path in self.paths))

    @cached_property
    def items(self) -> dict[Names, int]:
        return {path: item for item, path in enumerate(self.paths)}

    @cached_property
    def branches(self) -> frozenset[Names]:
        """The classes, and the items that have others under them."""
        return frozenset(path[:-1] for path in self.paths)

    def children(self, branch: Names) -> list[str]:
        return [path[-1] for path in self.paths if path[:-1] == branch]

    def object_of(self, items: Iterable[int]) -> dict[str, list[str]]:
        return {self.paths[item][0]: list(self.paths[item][1:]) for item in items if item >= 0}

    def parents(self) -> list[int]:
        """Each item's parent, as a node of the codebook; -1 where the paths make no tree."""
        nodes: dict[Names, int] = {(name,): node for node, name in enumerate(self.classes)}
        nodes |= {path: 2 * len(self.classes) + item for path, item in self.items.items()}
        return [nodes.get(path[:-1], -1) for path in self.paths]

    def codebook(self, dim: int, seed: int, required: int = 0) -> Codebook:
        first = 2 * len(self.classes)
        starts = first + np.cumsum([0, *np.bincount(self.parents())], dtype=np.int32)
        owners = [self.classes.index(path[0]) for path in self.paths if path not in self.branches]
        # The largest of n standard normal draws is about sqrt(2 ln n).
        chance = np.ceil(2 * np.log(np.bincount(owners) + 1)).astype(np.int32)
        vectors = BitMatrix(first + len(self.paths), dim, seed)
        return Codebook(len(self.classes), starts, vectors, chance, required)

    def check(self, book: Codebook) -> None:
        same = self.parents() == book.parents[2 * book.n_classes :].tolist()
        require(same and len(self.classes) == book.n_classes, "the labels are not the codebook's paths")
