"""Time each job through each interface, on made-up data that nothing was tuned to, and at ten times its size.

    python benchmarks/interfaces.py 'dense*'

Training makes one pass at a fixed dimension, so that its work is known. Commands give CPU seconds and
peak MB.
"""

import json
import multiprocessing
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from training_common import Figures, run_parts, timed_command

import hdedge

PRESENT = 40


def dense(rng: np.random.Generator, rows: int, features: int, labels: int) -> list[str]:
    X = rng.standard_normal((rows, features)).round(3)
    flags = (X @ rng.standard_normal((features, labels)) > features**0.5).astype(int)
    header = [*(f"x{n}" for n in range(features)), *(f"label:{n}" for n in range(labels))]
    return [",".join(map(str, row)) for row in (header, *map(list.__add__, X.tolist(), flags.tolist()))]


def bags(rng: np.random.Generator, rows: int, features: int, labels: int) -> list[tuple[list, list]]:
    """Each row's features, by Zipf's law, and the labels that the first of them bring."""
    drawn = (features ** rng.random((rows, PRESENT))).astype(int) - 1
    drawn[:, :3] = rng.integers(features, size=(rows, 3))
    own = (drawn[:, :3] * 7919 + rng.integers(1 + labels // features, size=(rows, 3))) % labels
    return [(sorted(set(a)), sorted(set(b))) for a, b in zip(drawn.tolist(), own.tolist(), strict=True)]


def sparse(rng: np.random.Generator, *size: int) -> list[str]:
    lines = (f"{','.join(map(str, own))} {' '.join(f'{n}:1' for n in ids)}" for ids, own in bags(rng, *size))
    return [" ".join(map(str, size)), *lines]


def text(rng: np.random.Generator, *size: int) -> list[str]:
    return [
        " ".join([*(f"__label__{n}" for n in own), *(f"w{n}" for n in ids)]) for ids, own in bags(rng, *size)
    ]


def samples(rng: np.random.Generator, rows: int, features: int, labels: int) -> list[str]:
    activity = np.arange(rows) // 1000 % labels
    waves = np.sin(np.arange(rows)[:, None] * (1 + activity[:, None]) / 9) + rng.standard_normal(
        (rows, features)
    )
    header = [*(f"x{n}" for n in range(features)), "label"]
    return [",".join(map(str, row)) for row in (header, *np.c_[(100 * waves).astype(int), activity].tolist())]


OVA = "--method ova --dim 256"
KINDS: dict[str, tuple[Callable[..., list[str]], tuple[int, int, int], str]] = {
    "dense": (dense, (10_000, 100, 10), OVA),
    "sparse": (sparse, (10_000, 5000, 500), OVA),
    "text": (text, (10_000, 5000, 500), OVA),
    "window": (samples, (200_000, 3, 4), f"{OVA} --window 100 --hop 50"),
    "convhd": (sparse, (10_000, 5000, 500), "--method tinyxml --dim 256"),
    "factorhd": (samples, (10_000, 40, 8), "--method factorhd --dim 256 --taxonomy {}"),
}
GROWTH = {"": (1, 1, 1), ", 10x rows": (10, 1, 1), ", 10x features": (1, 10, 1), ", 10x labels": (1, 1, 10)}
GROWN = ("dense", "sparse")


def microseconds(job: Callable[[], object]) -> float:
    return 1e6 * min(timeit.repeat(job, number=1, repeat=3 if timeit.timeit(job, number=1) > 0.01 else 200))


def measured(kind: str, growth: tuple[int, int, int], seeds: range) -> Figures:
    make, size, flags = KINDS[kind]
    size = tuple(np.multiply(size, growth).tolist())
    with TemporaryDirectory() as scratch:
        data, path, bundle, taxonomy = (
            Path(scratch, name) for name in ("data.txt", "m.hdm", "out", "t.json")
        )
        data.write_text("\n".join(make(np.random.default_rng(0), *size)) + "\n")
        taxonomy.write_text(json.dumps({"kind": list(map(str, range(size[2])))}))
        commands = {
            "train": ("train", data, "-o", path, "--epochs", 1, *flags.format(taxonomy).split()),
            "predict": ("predict", path, data, "--top-k", 5),
            "export": ("export", path, "-o", bundle),
            "parity": ("parity", bundle, "--target", "host", "--target", "onnxruntime"),
        }
        # A process starts with its parent's peak memory, so the parent is a fresh one.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            usage = {name: pool.apply(timed_command, command)[1] for name, command in commands.items()}
        report, _ = timed_command(
            "bench", bundle, "--data", data, "--target", "host", "--target", "onnxruntime", "--json"
        )
        model = hdedge.load(path)
        dataset = model.read(data, labelled=False)
        first = dataset.features[:1]
        return {
            "size": size,
            **{name: [one["cpu_seconds"], one["peak_mb"]] for name, one in usage.items()},
            "read_ms": microseconds(lambda: model.read(data, labelled=True)) / 1e3,
            "load_ms": microseconds(lambda: hdedge.load(path)) / 1e3,
            "python_one_row_us": microseconds(lambda: model.top_k(first, 5)),
            "python_batch_us": microseconds(lambda: model.top_k(dataset.features, 5)) / len(dataset),
            **{f"{one['name']}_us": one["us_per_row"] for one in json.loads(report)["targets"]},
        }


def start_up(seeds: range) -> Figures:
    """The best wall time of five, on the demo's small files."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        timed_command("demo", "-o", folder)
        commands = {
            "help": ("--help",),
            "predict": ("predict", folder / "digits.hdm", folder / "test.csv"),
            "export": ("export", folder / "digits.hdm", "-o", folder / "out"),
        }
        return {
            name: min(timed_command(*one)[1]["seconds"] for _ in range(5)) for name, one in commands.items()
        }


if __name__ == "__main__":
    parts = {
        kind + suffix: partial(measured, kind, growth)
        for kind in KINDS
        for suffix, growth in GROWTH.items()
        if kind in GROWN or not suffix
    }
    run_parts("interfaces", __doc__, {"start-up": start_up, **parts})
