"""The FactorHD ending: a hypervector to the objects that add up to it."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from hdedge import limits
from hdedge.model.centroids import MAX_SCORE
from hdedge.model.decisions import Decision
from hdedge.model.factor import paper, refined
from hdedge.model.factor.codebook import Codebook
from hdedge.model.factor.evidence import SCALE, energy, is_unlikely, match_of
from hdedge.model.stage import VECTOR_LIMIT, Array, Port, require, round_shift

OBJECTS = limits.Limit("objects in a scene", VECTOR_LIMIT)
DECODERS = ("refined", "paper")

NO_ITEM = -1
WHOLE = 1000
"""`explained` for objects that add up to the vector exactly."""


@dataclass(frozen=True, eq=False)
class Scenes:
    """A batch of scenes, all in int32."""

    counts: Array
    items: Array
    """Rows by objects by classes: the label of a leaf. `NO_ITEM` for an absent class and past the count."""
    explained: Array = field(default_factory=lambda: np.empty(0, np.int32))
    """From a decoder: the thousandths of each vector's energy that its objects account for."""

    def equals(self, other: "Scenes") -> Array:
        """For each row, whether both hold the same objects, in any order."""

        def contents(scenes: Scenes) -> list[list[list[int]]]:
            return [
                sorted(row[:count]) for row, count in zip(scenes.items.tolist(), scenes.counts, strict=True)
            ]

        return np.array(
            [ours == theirs for ours, theirs in zip(contents(self), contents(other), strict=True)], bool
        )


@dataclass(frozen=True, eq=False)
class Factorization(Decision):
    """A scene's vector is `unit` times the sum of its objects. Label `i` is the codebook's item `i`."""

    kind = "factorization"

    codebook: Codebook
    max_objects: int
    climbs: int
    """The bound on the work: climbs, or the paper's searches, for one vector."""
    threshold: int
    """The paper's TH, as a dot product."""
    unit: int = 1
    never_empty: bool = False
    """Report the best first object, however poor it is."""
    from_scores: bool = False
    """The vector is the centroids' scores, shifted and clipped, and not the input stage's own."""
    shift: int = 0

    def __post_init__(self) -> None:
        OBJECTS.check(self.max_objects)
        require(self.max_objects > 0 and self.unit > 0, "a scene has no room for an object")
        require(self.max_objects * self.unit <= VECTOR_LIMIT, "a scene can overflow its vector")
        require(0 < self.climbs < 2**15, "factorization.climbs leaves the range 1 to 32,767")
        require(0 <= self.threshold <= MAX_SCORE, "factorization.threshold is out of range")
        require(0 <= self.shift <= 30 * self.from_scores, "factorization.shift is out of range")

    @property
    def takes(self) -> Port:
        return Port("scores" if self.from_scores else "vector", self.codebook.dim)

    @property
    def gives(self) -> Port:
        return Port("objects", self.codebook.n_items)

    @property
    def products(self) -> int:
        book = self.codebook
        scanned = min(book.n_items, int(book.starts[book.n_classes]) * book.depth)
        return self.max_objects**2 * scanned * book.dim

    def apply(self, rows: Array) -> Array:
        """The items, at any level, that some object has."""
        return self.label_scores(rows) > 0

    def label_scores(self, scores: Array) -> Array:
        return self.holders(self.decode(scores))

    def holders(self, scenes: Scenes) -> Array:
        """How many objects have each item, rows by items."""
        first = 2 * self.codebook.n_classes
        rows, *_ = held = np.nonzero(scenes.items != NO_ITEM)
        counts = np.zeros((len(scenes.items), self.codebook.n_nodes + 1), np.int32)
        np.add.at(counts, (rows[:, None], self.codebook.paths[scenes.items[held] + first]), 1)
        return counts[:, first:-1]

    def nodes(self, items: Array) -> Array:
        classes = self.codebook.n_classes
        return np.where(items == NO_ITEM, classes + np.arange(classes), items + 2 * classes)

    def encode(self, scenes: Scenes) -> Array:
        vectors = np.zeros((len(scenes.items), self.codebook.dim), np.int8)
        for vector, count, objects in zip(vectors, scenes.counts, self.nodes(scenes.items), strict=True):
            vector += self.unit * sum(map(self.codebook.bind, objects[:count]))
        return vectors

    def vectors(self, scores: Array) -> Array:
        shifted = round_shift(scores.astype(np.int64), self.shift)
        return np.clip(shifted, -VECTOR_LIMIT, VECTOR_LIMIT).astype(np.int8)

    def decode(self, scores: Array, classes: int = 0, decoder: str = "refined") -> Scenes:
        """Bit `c` of `classes` asks for class `c`. With none of the classes' bits set, all are decoded."""
        n_classes = self.codebook.n_classes
        wanted = (classes % 2**n_classes or -1) >> np.arange(n_classes) & 1 == 1
        counts, explained = np.zeros((2, len(scores)), np.int32)
        items = np.full((len(scores), self.max_objects, n_classes), NO_ITEM, np.int32)
        for row, vector in enumerate(self.vectors(scores)):
            objects, explained[row] = self._scene(vector.tobytes(), tuple(wanted), decoder == "paper")
            counts[row] = len(objects)
            for place, nodes in enumerate(objects):
                items[row, place, wanted] = np.maximum(nodes[wanted] - 2 * n_classes, NO_ITEM)
        return Scenes(counts, items, explained)

    @lru_cache(maxsize=4096)  # noqa: B019 - parity asks about each row for every entry and every target
    def _scene(self, content: bytes, wanted: tuple[bool, ...], by_paper: bool) -> tuple[list[Array], int]:
        vector = np.frombuffer(content, np.int8).astype(np.int64)
        objects, left = self._part(vector, np.array(wanted), by_paper) or self._whole(vector, by_paper)
        total = energy(vector)
        return objects, WHOLE * max(total - left, 0) // total if total else WHOLE

    def _is_present(self, residual: Array, nodes: Array, first: bool) -> bool:
        """The first object may be faint, but each further one must shrink the residual."""
        vector, score = self.codebook.bind(nodes), match_of(self.codebook, residual, nodes)
        strong = 2 * residual @ vector > (0 if first else self.unit * energy(vector))
        return (first and self.never_empty) or (strong and is_unlikely(self.codebook, residual, nodes, score))

    def _part(self, vector: Array, wanted: Array, by_paper: bool) -> tuple[list[Array], int] | None:
        """The short cut for some classes. Several objects must be subtracted, and that takes all classes."""
        if wanted.all() or self.max_objects > 1:
            return None
        nodes = (paper.descend if by_paper else refined.glance)(self.codebook, vector, wanted)
        if (nodes[wanted] < nodes.size).any() or not self._is_present(vector, nodes, first=True):
            return None
        return [nodes], energy(vector) - match_of(self.codebook, vector, nodes) // SCALE

    def _search(self, residual: Array, by_paper: bool, budget: int, last: Array | None) -> tuple[Array, int]:
        if not by_paper:
            return refined.search(self.codebook, residual, budget, last)
        if self.max_objects == 1:
            return paper.descend(self.codebook, residual, np.ones(self.codebook.n_classes, bool)), 1
        return paper.combine(self.codebook, residual, self.threshold), 1

    def _whole(self, residual: Array, by_paper: bool) -> tuple[list[Array], int]:
        """The objects, and the energy that they leave.

        Objects are found and subtracted until that gets stuck. Then the refined decoder revisits each in
        turn with the others subtracted, until none changes, and if any did, it looks for more.
        """
        book, objects = self.codebook, list[Array]()
        budget, due, stuck = self.climbs, 0, False
        while budget > 0 and (due or not stuck) and residual.any():
            if due:
                old = objects.pop(0)
                residual = residual + self.unit * book.bind(old)
                nodes, spent = refined.climb(book, residual, old)[0], 1
            else:
                nodes, spent = self._search(residual, by_paper, budget, objects[-1] if objects else None)
            budget -= spent
            kept = bool(nodes.min() >= nodes.size and self._is_present(residual, nodes, first=not objects))
            if kept:
                objects.append(nodes)
                residual = residual - self.unit * book.bind(nodes)
            if not due:
                stuck = not kept or len(objects) == self.max_objects
                due = len(objects) if stuck and len(objects) > 1 and not by_paper else 0
            elif kept and (nodes == old).all():
                due -= 1
            else:
                due, stuck = len(objects) - kept, len(objects) == self.max_objects
        return objects, energy(residual)
