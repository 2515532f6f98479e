"""The searches for one object, function for function as in `hdedge.model.factor`.

Hypervectors are float32, in which their dot products are exact, and all else is int64.
"""

import numpy as np

from hdedge.backends.onnx.factor.tracing import Tracer, Value
from hdedge.model.factor.codebook import Codebook
from hdedge.model.factor.evidence import DOUBT, SCALE
from hdedge.model.factor.paper import COMBINATIONS
from hdedge.model.factor.refined import LAG, SEEDS, SHORTLIST, SWEEPS, most_climbs

_IDS = 2**27  # a key is a score times this, plus the complement of an id, so the lowest id wins a tie
_NODES = 2**23
_NO_KEY = -(2**62)
_NO_ID = _IDS - 1  # what `_NO_KEY` holds


class Searches:
    def __init__(self, tracer: Tracer, book: Codebook) -> None:
        self.tracer, self.book, self.classes = tracer, book, book.n_classes
        self.labels = tracer.value(np.arange(book.n_classes))
        # The runtime folds these tables as it loads the graph. Node -1 finds a last row of zeros.
        signs = Value(tracer, tracer.graph.signs(book.signs(np.arange(book.n_nodes))), np.int8).to(np.float32)
        self.signs = tracer.op("Pad", np.float32, signs, [0, 0, 1, 0])
        self.parents = tracer.value(book.parents, np.int32).to()
        self.paths = [tracer.value(step, np.int32).to() for step in book.paths.T]
        self.is_leaf = tracer.value(book.is_leaf, bool)
        sums = tracer.op("Sum", np.float32, *(self.signs[step] for step in self.paths))
        self.clauses = tracer.op("Sign", np.float32, sums)

    def product(self, vectors: Value, without: Value | None = None) -> Value:
        """Of one hypervector a class."""
        if without is not None:
            left_out = self.labels.equals(without).reshape(-1, 1)
            vectors = self.tracer.op("Where", np.float32, left_out, self.tracer.value(1, np.float32), vectors)
        return self.tracer.op("ReduceProd", np.float32, vectors, axes=[0], keepdims=0)

    def bind(self, nodes: Value) -> Value:
        return self.product(self.clauses[nodes])

    def put(self, nodes: Value, turn: Value, node: Value) -> Value:
        return self.tracer.where(self.labels.equals(turn), node, nodes)

    def children(self, nodes: Value) -> Value:
        """An id that is no node has none."""
        beyond = self.book.n_nodes
        places, nothing = (
            nodes.reshape(-1).at_most(beyond),
            self.tracer.op("ConstantOfShape", np.float32, [beyond + 2]),
        )
        chosen = self.tracer.op("ScatterElements", np.float32, nothing, places, (places + 1).to(np.float32))
        return chosen[self.parents].nonzero()

    def keys(self, scores: Value, ids: Value, valid: Value) -> Value:
        return self.tracer.where(valid, scores * _IDS + _NO_ID - ids, _NO_KEY)

    def best(self, keys: Value, count: int) -> tuple[Value, Value]:
        """Ids and scores; `_NO_ID` past the last."""
        padded = self.tracer.join(keys, np.full(count, _NO_KEY))
        top = Value(
            self.tracer, self.tracer.graph.multiple("TopK", 2, padded.name, np.array([count]))[0], np.int64
        )
        rest = top % _IDS
        return rest * -1 + _NO_ID, (top - rest) // _IDS

    def energy(self, vector: Value) -> Value:
        return (vector * vector).to().sum()

    def match(self, dots: Value, weights: Value) -> Value:
        positive = dots.to().at_least(0)
        return positive * positive * SCALE // weights.to().at_least(1)

    def match_of(self, residual: Value, nodes: Value) -> Value:
        vector = self.bind(nodes)
        return self.match((residual * vector).sum(), abs(vector).sum())

    def is_unlikely(self, residual: Value, score: Value) -> Value:
        """For an object whose classes are all decided."""
        z_squared = min(DOUBT + int(self.book.chance.sum()), self.book.dim)
        return score * self.book.dim >= self.energy(residual) * (SCALE * z_squared)

    def solve(self, residual: Value, nodes: Value, turn: Value) -> tuple[Value, Value]:
        others = self.product(self.clauses[nodes], without=turn)
        unbound, support = (residual * others).reshape(-1, 1), abs(others).reshape(-1, 1)
        leaves, branches = [], turn
        for _ in range(self.book.depth):
            # A label is no leaf, and can lead nowhere new; with it, no operand is ever empty.
            children = self.tracer.join(self.children(branches), [0])
            clauses, is_leaf = self.clauses[children], self.is_leaf[children]
            dots = (clauses @ unbound).reshape(-1)
            leaves.append(
                self.keys(self.match(dots, (abs(clauses) @ support).reshape(-1)), children, is_leaf)
            )
            if len(leaves) < self.book.depth:
                branches, dots = self.best(
                    self.keys(dots.to(), children, ~is_leaf & (children > 0)), SHORTLIST
                )
                lag = self.tracer.where(branches < _NO_ID, dots[0] - dots, 0)
                branches = self.tracer.where(lag * lag > self.energy(residual) * LAG, _NO_ID, branches)
        return self.best(self.tracer.join(*leaves), SEEDS)

    def climb(self, residual: Value, nodes: Value, first: Value | int, rank: Value | int) -> list[Value]:
        where, perfect = self.tracer.where, self.energy(residual) * SCALE

        def step(index: Value, nodes: Value, score: Value, settled: Value) -> tuple[Value, ...]:
            turn = (index + first) % self.classes
            leaves, scores = self.solve(residual, nodes, turn)
            pick = where(index.equals(0), ((leaves < _NO_ID).to().sum() - 1).at_most(rank), 0)
            gains = nodes[turn].equals(turn) | (scores[pick] > score)
            nodes, score = (
                where(gains, self.put(nodes, turn, leaves[pick]), nodes),
                where(gains, scores[pick], score),
            )
            settled = where(gains, 0, settled) + 1
            exact = score.equals(perfect) & (nodes >= self.classes).all()
            return ~exact & (settled < self.classes), nodes, score, settled

        start = (nodes, self.match_of(residual, nodes), 0)
        return self.tracer.loop(SWEEPS * self.classes, True, start, step)[:2]

    def search(self, residual: Value, budget: Value, last: Value, has_last: Value) -> tuple[Value, Value]:
        where, perfect = self.tracer.where, self.energy(residual) * SCALE

        def step(start: Value, found: Value, top: Value, spent: Value) -> tuple[Value, ...]:
            nodes, score = self.climb(residual, self.labels, start % self.classes, start // self.classes)
            done = score.equals(perfect) | (score.equals(top) & self.is_unlikely(residual, score))
            return ~done, where(score > top, nodes, found), score.at_least(top), spent + 1

        top = where(has_last, self.match_of(residual, last), -1)
        found, _, spent = self.tracer.loop(
            budget.at_most(most_climbs(self.classes)), True, (last, top, 0), step
        )
        return found, spent

    def similarities(self, residual: Value, others: Value, turn: Value, children: Value) -> Value:
        unbound = residual * self.product(self.signs[others], without=turn)
        return (self.signs[children] @ unbound.reshape(-1, 1)).reshape(-1).to()

    def follow(self, residual: Value, threshold: int | None) -> Value:
        """The paper's `combine` or, with no threshold, its `descend`, which keeps one combination."""
        where, width = self.tracer.where, 1 if threshold is None else COMBINATIONS

        def extend(turn: Value, place: Value, nodes: Value, total: Value) -> Value:
            node = nodes[turn]
            children = self.tracer.join(self.children(node), node.reshape(1))  # a leaf goes on as it is
            is_child, gain = ~children.equals(node), self.similarities(residual, self.labels, turn, children)
            passes = is_child
            if threshold is not None:
                alone, gain = gain, self.similarities(residual, nodes, turn, children)
                passes = is_child & (alone > threshold) & (gain > threshold)
            return self.keys(
                total + where(is_child, gain, 0), place * _NODES + children, passes | self.is_leaf[node]
            )

        def step(index: Value, kept: Value, totals: Value, count: Value) -> tuple[Value, ...]:
            turn = index % self.classes
            [grown] = self.tracer.loop(
                count,
                True,
                [[_NO_KEY]],
                lambda place, keys: (
                    True,
                    self.tracer.join(keys, extend(turn, place, kept[place], totals[place])),
                ),
            )
            ids, totals = self.best(grown, width)
            count = (ids < _NO_ID).to().sum()
            sources = (ids // _NODES).at_most(width - 1)
            return count > 0, self.put(kept[sources], turn, (ids % _NODES).reshape(-1, 1)), totals, count

        start = (np.tile(np.arange(self.classes), (width, 1)), np.zeros(width), 1)
        kept, _, count = self.tracer.loop(self.book.depth * self.classes, True, start, step)
        return where(count > 0, kept[0], self.labels)
