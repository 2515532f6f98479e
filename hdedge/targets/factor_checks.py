"""Rows and calls that put a FactorHD model's own entries through parity."""

from collections.abc import Iterator

import numpy as np

from hdedge.backends.c.probe import Call
from hdedge.model.factor.design import random_scenes
from hdedge.model.factor.stage import DECODERS, NO_ITEM, Factorization, Scenes
from hdedge.model.stage import VECTOR_LIMIT, Array

_TYPICAL_ROWS = 64
_MOST_ENCODED = 256


def typical_vectors(stage: Factorization) -> Array:
    """Clean scenes of every size but empty, which is what `bench` times when it is given no data."""
    counts = 1 + np.arange(_TYPICAL_ROWS) % stage.max_objects
    return stage.encode(random_scenes(stage, counts, np.random.default_rng(0)))


def hard_vectors(stage: Factorization, rng: np.random.Generator) -> Array:
    """Scenes that are damaged, have twins or lack a class, then nothing and noise, then the typical ones."""
    scenes = random_scenes(stage, 1 + np.arange(24) % stage.max_objects, rng)
    scenes.items[::3, -1], scenes.items[1::3, 0, 0] = (
        scenes.items[::3, 0],
        _absence(stage, scenes.items[1::3, 0, 0]),
    )
    vectors = stage.encode(scenes).astype(np.float64)
    vectors[::2] *= rng.choice([1, -1], vectors[::2].shape, p=[0.9, 0.1])
    vectors[1::4] += rng.normal(0, stage.unit / 2, vectors[1::4].shape)
    noise = rng.normal(0, 1, (3, stage.codebook.dim)) * [[0], [1], [VECTOR_LIMIT]]
    return np.concatenate([vectors, noise, typical_vectors(stage)])


def _absence(stage: Factorization, items: Array) -> Array | int:
    return items if stage.codebook.required & 1 else NO_ITEM


def decode_calls(
    stage: Factorization, scores: Array, row: int, suffix: str, inputs: tuple[Array | int, ...], every: bool
) -> Iterator[Call]:
    """The whole row by the refined decoder and, with `every`, each decoder on some classes or all."""
    some = 1 + row % (2**stage.codebook.n_classes - 1)
    ways = [(decoder, classes) for decoder in DECODERS for classes in (0, some)]
    for decoder, classes in ways if every else ways[:1]:
        found = stage.decode(scores, classes, decoder)
        entry = "decode_paper" if decoder == "paper" else "decode"
        yield Call(
            entry + suffix, (*inputs, classes, found.items[0], found.explained), int(found.counts[0]), row
        )


def encode_calls(stage: Factorization, error: int) -> Iterator[Call]:
    """Each leaf of a small taxonomy, so that every stored word shows, and then each kind of bad object."""
    book, first_item = stage.codebook, 2 * stage.codebook.n_classes
    leaves = [book.leaves(turn) - first_item for turn in range(book.n_classes)]
    count = max(map(len, leaves)) if book.vectors.stored is not None else min(book.n_items, _MOST_ENCODED)
    objects = np.stack([np.resize(own[:: 1 + (len(own) - 1) // count], count) for own in leaves], axis=1)
    lacking = np.where(book.required >> np.arange(book.n_classes) & 1, objects[0], NO_ITEM)
    scenes = [
        *objects[:, None],
        lacking[None],
        objects[:0],
        np.resize(objects, (stage.max_objects, book.n_classes)),
    ]
    for items in (scene.astype(np.int32) for scene in scenes):
        vector = stage.encode(Scenes(np.array([len(items)]), items[None]))[0]
        yield Call("encode", (items, len(items), vector), misaligned=True)
    bad = [
        book.n_items,
        -2,
        *np.flatnonzero(~book.is_leaf[first_item:])[:1],
        *(own[0] for own in leaves[1:2]),
    ]
    for item in bad:
        yield Call(
            "encode", (np.array([item, *objects[0, 1:]], np.int32), 1, np.zeros(book.dim, np.int8)), error
        )
    yield Call("encode", (objects[0].astype(np.int32), stage.max_objects + 1, np.empty(0, np.int8)), error)


def graph_outputs(stage: Factorization, scores: Array) -> dict[str, Array]:
    """What the ONNX files must give beside the scores; the paper's under names with `paper_` before them."""
    outputs: dict[str, Array] = {}
    for prefix, decoder in zip(("", "paper_"), DECODERS, strict=True):
        found = stage.decode(scores, decoder=decoder)
        holders = stage.holders(found)
        outputs |= {
            prefix + name: one
            for name, one in (vars(found) | {"holders": holders, "labels": holders > 0}).items()
        }
    return outputs
