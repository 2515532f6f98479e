"""The FactorHD ending: a Loop over the rows around `Factorization._whole`."""

import numpy as np

from hdedge.backends.onnx.factor.search import Searches
from hdedge.backends.onnx.factor.tracing import Tracer, Value
from hdedge.backends.onnx.graph import Graph
from hdedge.backends.onnx.vectors import ZERO, to_vector
from hdedge.model.factor.stage import NO_ITEM, WHOLE, Factorization
from hdedge.model.stage import VECTOR_LIMIT


def lower_factorization(graph: Graph, stage: Factorization, given: str, by_paper: bool = False) -> str:
    book, tracer = stage.codebook, Tracer(graph)
    if stage.from_scores:
        given = to_vector(graph, graph.cast(given, np.float64), 2.0**-stage.shift, 0.5, VECTOR_LIMIT)
    vectors = Value(tracer, given, np.uint8).to(np.float32) - ZERO
    if not stage.from_scores:
        graph.output(vectors.to(np.int32).name, np.int32, ["rows", book.dim], "scores")
    searches, first_item = Searches(tracer, book), 2 * book.n_classes
    items = tracer.op("Range", np.int64, first_item, book.n_nodes, 1)

    def decode(row: Value) -> tuple[object, ...]:
        objects, count, residual = _whole(searches, stage, vectors[row], by_paper)
        total, left = searches.energy(vectors[row]), searches.energy(residual)
        explained = tracer.where(total > 0, (total - left).at_least(0) * WHOLE // total.at_least(1), WHOLE)
        nodes = tracer.where(count > np.arange(stage.max_objects)[:, None], objects, 0)
        held = tracer.join(*(step[nodes].reshape(-1, 1) for step in searches.paths[:-1]))
        holders = tracer.op("ReduceSum", np.float32, held.equals(items).to(np.float32), [0])
        return True, holders, count, (nodes - first_item).at_least(NO_ITEM), explained

    stacks = tracer.loop(tracer.op("Shape", np.int64, vectors)[0], True, (), decode)
    labels = graph.output(
        (stacks[0] > 0).reshape(-1, book.n_items).name, bool, ["rows", book.n_items], "labels"
    )
    shapes = {
        "holders": (book.n_items,),
        "counts": (),
        "items": (stage.max_objects, book.n_classes),
        "explained": (),
    }
    for value, (name, shape) in zip(stacks, shapes.items(), strict=True):
        graph.output(value.reshape(-1, *shape).to(np.int32).name, np.int32, ["rows", *shape], name)
    return labels


def _is_present(
    searches: Searches, stage: Factorization, residual: Value, nodes: Value, first: Value
) -> Value:
    vector = searches.bind(nodes)
    bar = searches.tracer.where(first, 0, searches.energy(vector) * stage.unit)
    strong = (residual * vector).sum().to() * 2 > bar
    unlikely = searches.is_unlikely(residual, searches.match_of(residual, nodes))
    return (nodes >= searches.classes).all() & ((first & stage.never_empty) | (strong & unlikely))


def _whole(searches: Searches, stage: Factorization, vector: Value, by_paper: bool) -> list[Value]:
    """The objects, how many of them are real, and the residual."""
    tracer, where, places = searches.tracer, searches.tracer.where, np.arange(stage.max_objects)
    revisits = stage.max_objects > 1 and not by_paper

    def scaled(nodes: Value, condition: Value) -> Value:
        return searches.bind(nodes) * (condition.to(np.float32) * stage.unit)

    def step(
        _: Value, objects: Value, count: Value, residual: Value, budget: Value, due: Value, stuck: Value
    ) -> tuple[Value, ...]:
        again, old = due > 0, objects[0]
        objects, count = where(again, objects[np.roll(places, -1)], objects), count - again.to()
        residual = residual + scaled(old, again)

        def search() -> tuple[Value, Value | int]:
            if by_paper:
                return searches.follow(residual, stage.threshold if stage.max_objects > 1 else None), 1
            return searches.search(residual, budget, objects[(count - 1).at_least(0)], count > 0)

        def revisit() -> tuple[Value, int]:
            return searches.climb(residual, old, 0, 0)[0], 1

        nodes, spent = tracer.branch(again, revisit, search) if revisits else search()
        kept = _is_present(searches, stage, residual, nodes, count.equals(0))
        objects, count = where(count.equals(places[:, None]), nodes, objects), count + kept.to()
        residual, budget = residual - scaled(nodes, kept), budget - spent

        full, same = count.equals(stage.max_objects), kept & nodes.equals(old).all()
        stuck = (again & same & (stuck > 0)) | full | (~again & ~kept)
        after_search = where(stuck & (count > 1) & revisits, count, 0)
        due = where(again, where(same, due - 1, count - kept.to()), after_search)
        go_on = (budget > 0) & ((due > 0) | ~stuck) & (searches.energy(residual) > 0)
        return go_on, objects, count, residual, budget, due, stuck.to()

    start = (np.tile(np.arange(searches.classes), (stage.max_objects, 1)), 0, vector, stage.climbs, 0, 0)
    return tracer.loop(stage.climbs, searches.energy(vector) > 0, start, step)[:3]
