"""Both FactorHD decoders on the paper's three representations, beside its two rivals. A few minutes.

    pip install torch-hd requests
    python benchmarks/factor_decoders.py [targets] [curves] [partial] [rivals] [cores]

Accuracy is of whole scenes. Times are CPU time on one thread.
"""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import processor, save

from hdedge import FactorHD
from hdedge.backends.bundle import write_bundle
from hdedge.backends.c.factor.native import NativeFactorization
from hdedge.data.factor.json import as_taxonomy
from hdedge.model.factor.design import factorization, random_scenes, vector_model
from hdedge.model.factor.stage import DECODERS, NO_ITEM
from hdedge.model.factor.taxonomy import Taxonomy
from hdedge.targets.catalog import find_target
from hdedge.targets.rows import rows_for
from hdedge.targets.target import Tools

TRIALS = 2000
CODEBOOKS = 4
CORE_TRIALS = 200
RESONATOR_TRIALS, RESONATOR_STEPS = 50, 500


@dataclass(frozen=True)
class Case:
    name: str
    dim: int
    classes: int = 3
    items: int = 256
    children: int = 10
    objects: int = 1
    max_objects: int = 1
    flipped: float = 0.0
    identical: bool = False
    noise: str = ""
    decoder: str = "refined"
    first_class_only: bool = False
    trials: int = TRIALS


REP_1 = Case("Rep 1", 128, items=1000, children=0)
REP_2 = Case("Rep 2", 512)
FLIPPED = Case("Rep 2, 10% flipped", 768, flipped=0.1)
PAIR = Case("Rep 3, 2 objects", 768, objects=2, max_objects=8)
TWINS = replace(PAIR, name="Rep 3, 2 identical objects", identical=True)
FOUR = Case("Rep 3, 4 objects", 1024, objects=4, max_objects=8)

NOISES = {
    "zeros": lambda rng, shape: np.zeros(shape, int),
    "signs": lambda rng, shape: rng.choice([-1, 1], shape),
    "gaussian": lambda rng, shape: np.rint(rng.normal(0, 2, shape)).astype(int),
    "sparse": lambda rng, shape: rng.choice([-1, 0, 1], shape, p=[1 / 16, 7 / 8, 1 / 16]),
}


@cache
def taxonomy(classes: int, items: int, children: int) -> Taxonomy:
    return as_taxonomy({turn: dict.fromkeys(range(items), range(children)) for turn in range(classes)})


def timed(work: Callable[[], object]) -> tuple[object, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def measure(case: Case) -> dict:
    right, seconds = [], 0.0
    for seed in range(101, 101 + CODEBOOKS):
        book = taxonomy(case.classes, case.items, case.children).codebook(case.dim, seed)
        native, rng = NativeFactorization(factorization(book, case.max_objects)), np.random.default_rng(seed)
        scenes = random_scenes(native.stage, np.full(case.trials // CODEBOOKS, case.objects), rng)
        if case.identical:
            scenes.items[:, 1] = scenes.items[:, 0]
        vectors = native.encode(scenes)
        vectors[rng.random(vectors.shape) < case.flipped] *= -1
        if case.noise:
            vectors = NOISES[case.noise](rng, vectors.shape)
        if case.first_class_only:
            scenes.items[:, :, 1:] = NO_ITEM
        found, spent = timed(lambda: native.decode(vectors, case.first_class_only, case.decoder))  # noqa: B023
        right, seconds = [*right, *found.equals(scenes)], seconds + spent
    settings = {key: value for key, value in asdict(case).items() if value}
    return shown(
        settings | {"accuracy": round(float(np.mean(right)), 4), "us": round(1e6 * seconds / len(right), 1)}
    )


def shown(result: dict) -> dict:
    print(result, flush=True)
    return result


def targets() -> list[dict]:
    scenes = [REP_1, REP_2, FLIPPED, PAIR, TWINS, FOUR, replace(TWINS, flipped=0.1)]
    nothing = [
        replace(case, name="No object", objects=0, max_objects=8, noise=noise, decoder=decoder)
        for case in (REP_1, PAIR)
        for noise in NOISES
        for decoder in DECODERS
    ]
    return [measure(case) for case in scenes + nothing]


def curves() -> list[dict]:
    """Accuracy by dimension, up to the first at which it reaches 99.8%. Eq. 2 is given the true count."""
    results = []
    for case in (
        REP_1,
        REP_2,
        replace(REP_2, name="Rep 2, 2 classes", classes=2),
        FLIPPED,
        PAIR,
        TWINS,
        FOUR,
    ):
        for decoder in DECODERS:
            most = case.objects if decoder == "paper" else case.max_objects
            for dim in (64, 96, 128, 192, 256, 384, 512, 768, 1000, 1536, 2048, 2560, 3072, 4096, 6144):
                if dim >= case.dim // 2 - 128 * (case.classes == 2):
                    results.append(
                        measure(replace(case, dim=dim, decoder=decoder, max_objects=most, trials=1000))
                    )
                    if results[-1]["accuracy"] >= 0.998:
                        break
    return results


def partial() -> list[dict]:
    cases = [REP_2, replace(REP_2, dim=1024), replace(REP_2, dim=2560, decoder="paper")]
    return [measure(replace(case, first_class_only=only)) for case in cases for only in (False, True)]


def resonator(classes: int, items: int, dim: int) -> dict:
    """torchhd's, which stops early once no estimate changes. It takes a query at a time."""
    import torch
    import torchhd

    torch.set_num_threads(1)
    torch.manual_seed(0)
    books = torch.stack([torchhd.random(items, dim) for _ in range(classes)])
    truth = torch.randint(items, (RESONATOR_TRIALS, classes))
    products = books[torch.arange(classes), truth].prod(dim=1)

    def factorize(product: torch.Tensor) -> torch.Tensor:
        estimates = books.sum(dim=1).expand(*product.shape[:-1], classes, dim)
        for _ in range(RESONATOR_STEPS):
            estimates, earlier = torchhd.resonator(product, estimates, books), estimates
            if torch.equal(estimates, earlier):
                break
        return torchhd.dot_similarity(estimates.unsqueeze(-2), books).squeeze(-2).abs().argmax(dim=-1)

    found, seconds = timed(lambda: torch.stack([factorize(product) for product in products]))
    result = {"name": "resonator", "dim": dim, "classes": classes, "items": items, "trials": RESONATOR_TRIALS}
    accuracy = round((found == truth).all(dim=1).float().mean().item(), 4)
    return shown(result | {"accuracy": accuracy, "us": round(1e6 * seconds / RESONATOR_TRIALS, 1)})


def class_instance(classes: int, items: int, dim: int) -> dict:
    """The sign of the sum of each class's label times its item, with ties broken at random; in NumPy."""
    rng = np.random.default_rng(0)
    bound = rng.choice(np.float32([-1, 1]), (classes, items, dim))  # a label times a random item is as random
    truth = rng.integers(items, size=(TRIALS, classes))
    vectors = np.sign(
        bound[np.arange(classes), truth].sum(axis=1) + rng.choice(np.float32([-0.5, 0.5]), (TRIALS, dim))
    )
    found, seconds = timed(lambda: (vectors @ bound.mT).argmax(axis=2).T)
    result = {"name": "class-instance", "dim": dim, "classes": classes, "items": items, "trials": TRIALS}
    accuracy = round(float((found == truth).all(axis=1).mean()), 4)
    return shown(result | {"accuracy": accuracy, "us": round(1e6 * seconds / TRIALS, 1)})


def one_call(items: int, dim: int) -> dict:
    """As the resonator is timed: a Python call for each vector, here with checks and names too."""
    codec = FactorHD({turn: range(items) for turn in range(3)}, dim)
    choices = np.random.default_rng(0).integers(items, size=(TRIALS, 3)).tolist()
    vectors = codec.encode([[dict(enumerate(choice))] for choice in choices])
    _, seconds = timed(lambda: [codec.decode(vector) for vector in vectors])
    return shown({"name": "one call", "dim": dim, "items": items, "us": round(1e6 * seconds / TRIALS, 1)})


def rivals() -> list[dict]:
    """The paper's Fig. 4. FactorHD has two bits a dimension, so it gets half the dimensions."""
    contests = [
        (resonator, 3, 1500, (10, 22, 46, 100, 215)),
        (resonator, 4, 2000, (6, 10, 18, 32)),
        (class_instance, 3, 256, (10, 100, 1000)),
        (class_instance, 4, 512, (10, 100, 1000)),
    ]
    results = []
    for rival, classes, dim, sizes in contests:
        for items in sizes:
            ours = replace(REP_1, dim=dim // 2, classes=classes, items=items)
            results += [
                rival(classes, items, dim),
                *(measure(replace(ours, decoder=one)) for one in DECODERS),
            ]
    largest = [
        replace(REP_1, dim=dim, classes=classes, decoder=one)
        for classes, dim in ((3, 750), (4, 1000))
        for one in DECODERS
    ]
    return results + [measure(case) for case in largest] + [one_call(100, 750)]


def cores() -> list[dict]:
    """Rep 2 under emulation. `bench` times a few rows at once, so it is called many times."""
    names = taxonomy(REP_2.classes, REP_2.items, REP_2.children)
    model = vector_model(names, factorization(names.codebook(REP_2.dim, 0), 1))
    scenes = random_scenes(model.stages[-1], np.ones(CORE_TRIALS), np.random.default_rng(1))
    rows = rows_for(model, model.stages[-1].encode(scenes).astype(np.float32), made_up=False)
    with TemporaryDirectory() as scratch:
        bundle = write_bundle(model, Path(scratch), "scenes", ["c"])
        parts = np.arange(CORE_TRIALS).reshape(-1, 25)
        runs = [find_target("cortex-m4").measure(bundle, rows.take(part), Tools()) for part in parts]
    mean = round(np.mean([run["instructions"] for run in runs]))
    sizes = {key: runs[0][key] for key in ("flash_bytes", "ram_bytes", "compiler")}
    return [shown({"core": "cortex-m4", "trials": CORE_TRIALS, "instructions": mean, **sizes})]


if __name__ == "__main__":
    os.environ["HDEDGE_THREADS"] = "1"
    parts = {part.__name__: part for part in (targets, curves, partial, rivals, cores)}
    for name in sys.argv[1:] or parts:
        save(f"factor_{name}", {"processor": processor(), "results": parts[name]()})
