"""How good a FactorHD model's scenes are."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hdedge.data.dataset import Features
from hdedge.data.factor.labels import SceneDataset
from hdedge.metrics import batches, best_labels, count_decisions, ranking_metrics
from hdedge.model.factor.stage import Factorization, Scenes


def evaluate_scenes(
    stage: Factorization,
    dataset: SceneDataset,
    classes: tuple[str, ...],
    decode: Callable[[Features], Scenes],
) -> dict[str, float]:
    """`eval`'s usual keys, over the items of all levels; whole scenes; and each class at each level."""
    book, first = stage.codebook, 2 * stage.codebook.n_classes
    level_of, class_of = (book.paths[first:] >= 0).sum(axis=1) - 1, book.classes[first:]
    levels = sorted(set(zip(class_of.tolist(), level_of.tolist(), strict=True)))
    right, counts, best = np.zeros(1 + len(levels)), [], []
    for rows in batches(len(dataset), max(book.n_nodes, book.dim)):
        truth = replace(dataset.scenes, counts=dataset.scenes.counts[rows], items=dataset.scenes.items[rows])
        found = decode(dataset.features[rows])
        holders = stage.holders(found)
        same = holders == stage.holders(truth)
        by_level = [same[:, (class_of == turn) & (level_of == level)].all(axis=1) for turn, level in levels]
        right += np.sum([found.equals(truth), *by_level], axis=1)
        counts.append(count_decisions(holders > 0, dataset.labels[rows], None))
        best.append(best_labels(holders))
    keys = ["scene_accuracy", *(f"accuracy/{classes[turn]}/{level}" for turn, level in levels)]
    ranking = ranking_metrics(np.concatenate(best), dataset.labels, np.ones(book.n_items))
    return {
        "rows": len(dataset),
        **dict(zip(keys, (right / len(dataset)).tolist(), strict=True)),
        **sum(counts[1:], counts[0]).metrics(),
        **{key: value for key, value in ranking.items() if not key.startswith("psp")},
    }
