"""Activity recognition from raw samples, and learning on the device, beside scikit-learn.

    python benchmarks/sensors.py DATA_FOLDER --models build/models [--only PART]

Every hdedge figure comes from an integer model that was trained with the defaults.
"""

import argparse
import copy
import json
from collections.abc import Callable
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import skew
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdedge import Model, load
from hdedge.backends.bundle import Bundle, write_bundle
from hdedge.data import Dataset, from_memory, read_training
from hdedge.model.learner import for_export
from hdedge.targets import cores
from hdedge.targets.boards import find_board, firmware_for_model
from hdedge.targets.boards.emulators import emulate
from hdedge.targets.calls import messages_for, request_bytes
from hdedge.targets.catalog import find_target
from hdedge.targets.emulator import Emulator
from hdedge.targets.learning import learning_calls
from hdedge.targets.rows import Rows, rows_for
from hdedge.targets.runs import measure
from hdedge.targets.target import Tools
from hdedge.targets.toolchain import CORES
from hdedge.targets.window import stream_calls
from hdedge.training import Options, train

RESULTS = Path(__file__).parent / "results/sensors.json"
SEEDS, DRAWS = range(3), 20
PROTOCOLS = {  # for each activity: the share of its segments that teach, at least one, and how many windows
    "5 windows of one segment": (0, 5),
    "5 windows of half the segments": (0.5, 5),
    "all windows of half the segments": (0.5, None),
}
PEERS = {
    "logistic regression": LogisticRegression(max_iter=1000),
    "MLP-64": MLPClassifier((64,), random_state=0),
    "forest": RandomForestClassifier(random_state=0),
}


@cache
def hapt(data: Path, part: str) -> Dataset:
    """Activities 1 to 6, in windows of 128 with a hop of 64."""
    samples = pd.read_csv(data / f"hapt/{part}.csv.gz").query("activity <= 6")
    with TemporaryDirectory() as scratch:
        samples.to_csv(path := Path(scratch, "samples.csv"), index=False)
        return read_training(path, labels="activity", group="subject,segment", window=128, hop=64)


def trained(path: Path, dataset: Callable[[], Dataset], seed: int = 0) -> Model:
    if not path.exists():
        Model(train(dataset(), Options(seed=seed)).model).save(path)
    return load(path)


def hapt_model(data: Path, models: Path, seed: int = 0) -> Model:
    return trained(models / f"hapt-{seed}.hdm", lambda: hapt(data, "train"), seed)


def float_features(dataset: Dataset) -> np.ndarray:
    """For the peers: mean, log sd, min, max, skew and 8 log band energies a channel, and correlations."""
    windows = np.asarray(dataset.features, np.float64)
    standard = (windows - windows.mean(axis=1, keepdims=True)) / windows.std(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(windows, axis=1)) ** 2
    own = [windows.mean(1), np.log(windows.std(1)), windows.min(1), windows.max(1), skew(windows, 1)]
    own += [np.log1p(power[:, low:high].sum(1)) for low, high in pairwise([1, 3, 5, 8, 12, 18, 27, 40, 65])]
    pairs = [(standard[..., a] * standard[..., b]).mean(1) for a, b in combinations(range(6), 2)]
    return np.column_stack([*own, *pairs])


@cache
def fitted_peer(data: Path, name: str) -> Any:
    dataset = hapt(data, "train")
    return make_pipeline(StandardScaler(), PEERS[name]).fit(float_features(dataset), classes(dataset))


def classes(dataset: Dataset) -> np.ndarray:
    return dataset.labels.argmax(axis=1)


def best(model: Model, X: Any) -> np.ndarray:
    return model.top_k(X, 1)[:, 0]


def percent(values: Any) -> float:
    return round(100 * float(np.mean(values)), 2)


def activities(data: Path, models: Path) -> dict[str, Any]:
    test, features, seeds = hapt(data, "test"), float_features(hapt(data, "test")), []
    for seed in SEEDS:
        model = hapt_model(data, models, seed)
        rows = rows_for(model.integer, test.features, made_up=False)
        with TemporaryDirectory() as scratch:
            bundle = write_bundle(model.integer, Path(scratch), "m", ["c"])
            costs = [measure(find_target(core), bundle, rows, Tools()) for core in ("cortex-m4", "cortex-m0")]
            hop = list(stream_calls(model.integer, test.features.samples[:192].astype(np.int32)))
            hop = [call for call in hop if call.entry in ("stream_reset", "push_counts", "predict_stream")]
            streamed = sum(m4_instructions(bundle, rows, hop)[-65:])
        seeds.append(
            {
                "accuracy": percent(best(model, test.features) == classes(test)),
                "dim": model.integer.dim,
                "statistics": model.integer.stages[0].gives.width,
                "model_bytes": model.integer.model_bytes,
                "m4_instructions_a_streamed_hop": streamed,
                "costs": costs,
            }
        )
    peers = {name: percent(fitted_peer(data, name).predict(features) == classes(test)) for name in PEERS}
    accuracy = round(float(np.mean([one["accuracy"] for one in seeds])), 2)
    return {"windows": len(test), "accuracy": accuracy, "seeds": seeds, "peers": peers}


def m4_instructions(bundle: Bundle, rows: Rows, calls: list[Any]) -> list[int]:
    room = request_bytes(rows)
    emulator = Emulator(
        "cortex-m4", cores.link(bundle, CORES["cortex-m4"], None, "probe_call", room), 2 * room
    )
    pairs = zip(calls, messages_for(bundle, calls), strict=True)
    return [
        emulator.measure(message.request, f"m_{call.entry}")[1].by_stage.total() for call, message in pairs
    ]


def streaming(data: Path, models: Path) -> dict[str, Any]:
    """A segment of each activity of each test subject, a sample at a time, on the emulated micro:bit."""
    model, test, board = hapt_model(data, models).integer, hapt(data, "test"), find_board("microbit")
    counts = dict.fromkeys(("samples", "decisions", "mismatches"), 0)
    with emulate(board, firmware_for_model(model, "m", board).hex, 60) as link:
        _, firsts = np.unique(6 * test.groups[:, 0] + classes(test), return_index=True)
        for turn, segment in enumerate(test.groups[firsts, 1]):
            starts = test.features.starts[test.groups[:, 1] == segment]
            samples = test.features.samples[starts[0] : starts[-1] + 128]
            calls = list(stream_calls(model, samples.astype(np.int32) if turn % 4 < 2 else samples))
            messages = messages_for(Bundle(Path(), "m", model), calls)
            responses = link.exchange([message.request for message in messages])
            counts["samples"] += len(samples)
            counts["decisions"] += sum(call.entry == "predict_stream" for call in calls)
            counts["mismatches"] += sum(
                got != one.response for got, one in zip(responses, messages, strict=True)
            )
    return counts


def lessons(test: Dataset, subject: int, protocol: str, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The windows to teach, one activity after another, and those of the subject's other segments."""
    own, segments, taught = test.groups[:, 0] == subject, test.groups[:, 1], []
    share, count = PROTOCOLS[protocol]
    for activity in range(6):
        found, sizes = np.unique(segments[own & (classes(test) == activity)], return_counts=True)
        chosen = rng.permutation(found[sizes >= 5])[: max(1, int(share * found.size))]
        taught += list(rng.permutation(np.flatnonzero(np.isin(segments, chosen)))[:count])
    return np.array(taught), np.flatnonzero(own & ~np.isin(segments, segments[taught]))


def error_changes(errors: list[list[list[float]]]) -> dict[str, Any]:
    """Of error rates by subject, try, and before or after."""
    before, after = np.mean(errors, axis=1).T
    return {
        "error_before": percent(before),
        "error_after": percent(after),
        "removed_of_mean_error": percent(1 - after.mean() / before.mean()),
        "mean_removed_a_subject": percent(1 - after[before > 0] / before[before > 0]),
        "by_subject": [[percent(one), percent(other)] for one, other in zip(before, after, strict=True)],
    }


def new_user(data: Path, models: Path) -> dict[str, Any]:
    test, training, rng = hapt(data, "test"), hapt(data, "train"), np.random.default_rng(0)
    X, y, factory = test.features, classes(test), [hapt_model(data, models, seed) for seed in SEEDS]
    scaler, logistic = fitted_peer(data, "logistic regression")
    features, known = (scaler.transform(float_features(one)) for one in (test, training))

    def ours(model: Model, taught: np.ndarray, scored: np.ndarray) -> list[float]:
        adapted = Model(model.integer).partial_fit(X[taught], np.array(model.labels)[y[taught]])
        return [(best(one, X[scored]) != y[scored]).mean() for one in (model, adapted)]

    def peer(taught: np.ndarray, scored: np.ndarray) -> list[float]:
        """What no device can do: fit again on all training windows, and on the taught ones 20 times."""
        again = np.repeat(taught, 20)
        refitted = copy.deepcopy(logistic).set_params(warm_start=True)
        refitted.fit(np.vstack([known, features[again]]), np.append(classes(training), y[again]))
        return [(one.predict(features[scored]) != y[scored]).mean() for one in (logistic, refitted)]

    results: dict[str, Any] = {"cost": learning_cost(factory[0], X)}
    for name in PROTOCOLS:
        draws = [
            [lessons(test, who, name, rng) for _ in range(DRAWS)] for who in np.unique(test.groups[:, 0])
        ]
        results[name] = {
            "hdedge": error_changes([[ours(m, *one) for one in own for m in factory] for own in draws]),
            "logistic regression, refitted": error_changes(
                [[peer(*one) for one in own[:4]] for own in draws]
            ),
        }
    return results


def learning_cost(model: Model, X: Any) -> dict[str, int]:
    """What the Cortex-M4 spends on a whole window of floats, to set beside `predict`."""
    learner = for_export(model.integer, learn=True)
    rows = rows_for(learner, X, made_up=False)
    with TemporaryDirectory() as scratch:
        bundle = write_bundle(learner, Path(scratch), "m", ["c"])
        calls = list(learning_calls(rows, lambda call: call.entry == "learn"))
        counts = list(zip(calls, m4_instructions(bundle, rows, calls), strict=True))
        found = {"state_bytes": len(Model(learner).state)}
        for entry in ("predict", "predict_learned", "learn"):
            found[f"{entry}_flash_bytes"] = cores.link(
                bundle, CORES["cortex-m4"], None, f"m_{entry}"
            ).flash_bytes
    for entry in ("predict_learned", "learn"):
        found[f"{entry}_instructions"] = max(count for call, count in counts if call.entry == entry)
    return found


def new_label(data: Path, models: Path) -> dict[str, Any]:
    """Each letter's first 40 rows are for training or teaching, and its last 20 for scoring."""
    frame, rng = pd.read_csv(data / "isolet1/isolet1.csv.gz"), np.random.default_rng(0)
    X, y = frame.drop(columns="letter").to_numpy(np.float32), frame["letter"].astype(str).to_numpy(str)
    scored, ours, peer = frame.groupby("letter").cumcount().to_numpy() >= 40, [], []
    for letter in np.unique(y):
        known, is_new = np.flatnonzero(~scored & (y != letter)), y[scored] == letter
        model = trained(models / f"isolet1-{letter}.hdm", lambda rows=known: from_memory(X[rows], y[rows]))
        for _ in range(DRAWS):
            taught = rng.choice(np.flatnonzero(~scored & (y == letter)), 10, replace=False)
            models_in_turn = model, Model(model.integer).partial_fit(X[taught], y[taught])
            named = [np.array(one.labels)[best(one, X[scored])] for one in models_in_turn]
            nearest = [
                NearestCentroid().fit(X[r], y[r]).predict(X[scored]) for r in (known, [*known, *taught])
            ]
            for results, answers in ((ours, named), (peer, nearest)):
                before, after = np.array(answers) == y[scored]
                results.append([after[is_new].mean(), before[~is_new].mean(), after[~is_new].mean()])
    keys = ("recall", "others_before", "others_after")
    return {
        name: dict(zip(keys, map(percent, np.transpose(results)), strict=True))
        for name, results in (("hdedge", ours), ("nearest centroid", peer))
    }


PARTS = {part.__name__: part for part in (activities, streaming, new_user, new_label)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, required=True, help="where trained models are kept and reused")
    parser.add_argument("--only", choices=PARTS, action="append")
    arguments = parser.parse_args()
    arguments.models.mkdir(parents=True, exist_ok=True)
    for name in arguments.only or PARTS:
        result = {name: PARTS[name](arguments.data, arguments.models)}
        print(json.dumps(result))
        earlier = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps(earlier | result, indent=1) + "\n")


if __name__ == "__main__":
    main()
