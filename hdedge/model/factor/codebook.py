"""A taxonomy's shape, the hypervector of each of its nodes, and how objects are made of them.

With F classes, node `c` is the label of class `c`, node `F + c` says that an object lacks class `c`, and
the items follow, level by level. An object is one node for each class: a leaf or, while a decoder has
not yet decided, the label.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hdedge import limits
from hdedge.model.bits import BitMatrix
from hdedge.model.stage import Array, Ints, require, require_array

CLASSES = limits.Limit("classes", 16)
LEVELS = limits.Limit("levels in a class", 30)


@dataclass(frozen=True, eq=False)
class Codebook:
    """The items under node `i` run from `starts[i]` to `starts[i + 1]`; nodes past `starts` are leaves."""

    n_classes: int
    starts: Ints
    vectors: BitMatrix
    chance: Ints
    """For each class, the squared z-score that the luckiest of its leaves gets from noise."""
    required: int = 0
    """Bit `c` is set if no object can lack class `c`."""

    def __post_init__(self) -> None:
        classes, starts = self.n_classes, self.starts
        CLASSES.check(classes)
        limits.LABELS.check(self.n_items)
        limits.DIMENSIONS.check(self.dim)
        require(0 < classes < starts.size <= self.n_nodes, "the codebook has no class")
        require_array("codebook.starts", starts, (starts.size,), 2 * classes, self.n_nodes)
        sizes = np.diff(starts)
        require(starts[0] == 2 * classes and starts[-1] == self.n_nodes, "codebook.starts miss some items")
        require((sizes >= 0).all() and (starts > np.arange(starts.size)).all(), "the codebook is no tree")
        require(sizes[:classes].all(), "a class has no item")
        require(not sizes[classes : 2 * classes].any(), "an absent class has items")
        require_array("codebook.chance", self.chance, (classes,), 0, 255)
        require(0 <= self.required < 2**classes, "codebook.required names a class that is not there")
        LEVELS.check(self.depth)

    @property
    def dim(self) -> int:
        return self.vectors.columns

    @property
    def n_nodes(self) -> int:
        return self.vectors.rows

    @property
    def n_items(self) -> int:
        return self.n_nodes - 2 * self.n_classes

    @cached_property
    def depth(self) -> int:
        """The items on the longest path, which is the last node's."""
        node, depth = self.n_nodes - 1, 0
        while node >= 0 and depth <= LEVELS.most + 1:
            node, depth = self.parents[node], depth + 1
        return depth - 1

    @cached_property
    def parents(self) -> Array:
        """Each node's parent; -1 for a label, and for an absence that cannot be."""
        classes = np.arange(self.n_classes)
        of_absences = np.where(self.required >> classes & 1, -1, classes)
        of_items = np.repeat(np.arange(self.starts.size - 1), np.diff(self.starts))
        return np.concatenate([np.full(self.n_classes, -1), of_absences, of_items])

    @cached_property
    def is_leaf(self) -> Array:
        return np.bincount(self.parents + 1, minlength=self.n_nodes + 1)[1:] == 0

    @cached_property
    def paths(self) -> Array:
        """For each node: itself and its ancestors up to the label, then -1s."""
        columns = [np.arange(self.n_nodes)]
        for _ in range(self.depth):
            columns.append(np.where(columns[-1] < 0, -1, self.parents[columns[-1]]))
        return np.stack(columns, axis=1)

    @cached_property
    def classes(self) -> Array:
        """The class of each node."""
        return np.where(self.paths < 0, self.n_nodes, self.paths).min(axis=1) % self.n_classes

    def leaves(self, of_class: int) -> Array:
        """The items of a class that have none under them."""
        return np.flatnonzero(self.is_leaf & (self.classes == of_class))[1:]  # the first is its absence

    def children(self, nodes: Array | int) -> Array:
        return np.flatnonzero(np.isin(self.parents, nodes))

    def signs(self, nodes: Array) -> Array:
        """The +-1 hypervector of each node. All absent classes share one, the paper's NULL."""
        absent = (self.n_classes <= nodes) & (nodes < 2 * self.n_classes)
        return self.vectors.signs(np.where(absent, self.n_classes, nodes))

    def clauses(self, nodes: Array) -> Array:
        """For each node, the sign of the sum of its class's label and the items on its path."""
        sums = np.zeros((len(nodes), self.dim), np.int8)
        for step in self.paths[nodes].T:
            sums[step >= 0] += self.signs(step[step >= 0])
        return np.sign(sums)

    def bind(self, nodes: Array) -> Array:
        """The product of the nodes' clauses: an object's hypervector, of -1, 0 and 1."""
        return self.clauses(nodes).prod(axis=0)
