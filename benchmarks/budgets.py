"""Accuracy against flash under `--max-flash`, checked by `hdedge bench`, and its plot beside the peers.

    python benchmarks/budgets.py 'scene*' --seeds 1

The peers come from the results of accuracy.py and many_labels.py. Their sizes are weights alone.
"""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure
from training_common import RESULTS, Figures, model_path, over_seeds, run_parts, timed_command, trained

BUDGETS = {"scene": ("micro_f1", (4, 8, 16, 64)), "bibtex": ("p_at_1", (32, 64, 128))}
PLOT = Path(__file__).parents[1] / "docs" / "images" / "budgets.png"

SCENE_PEER_BYTES = {"logistic": 294 * 6 + 6 * 4, "mlp": (294 + 6) * 64 + (64 + 6) * 4}
"""With int8 weights and int32 biases, at no loss of accuracy: the best case for them."""


def fitted(name: str, kilobytes: int, seeds: range) -> Figures:
    metric = BUDGETS[name][0]
    flags, runs, flash = f"--optimize {metric} --max-flash {kilobytes}KB", [], []
    for seed in seeds:
        runs.append(trained(name, flags, seed))
        with TemporaryDirectory() as scratch:
            timed_command("export", model_path(name, flags, seed), "-o", Path(scratch, name), "--format", "c")
            report, _ = timed_command("bench", Path(scratch, name), "--target", "cortex-m4", "--json")
        flash.append(json.loads(report)["targets"][0]["flash_bytes"])
    return over_seeds(runs, [metric]) | {"flash_bytes": max(flash)}


def plot(results: Figures) -> None:
    peers = json.loads((RESULTS / "accuracy.json").read_text()) | json.loads(
        (RESULTS / "many_labels.json").read_text()
    )
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, (name, (metric, _)) in zip(figure.subplots(1, 2), BUDGETS.items(), strict=True):
        ours = [
            (one["flash_bytes"] / 1024, one[metric]) for key, one in results.items() if key.startswith(name)
        ]
        axes.plot(*zip(*sorted(ours), strict=True), "o-", label="hdedge, with its code")
        for key, one in peers.items():
            peer = key.removeprefix(f"{name} peer ")
            if peer != key and (size := one.get("model_bytes") or SCENE_PEER_BYTES.get(peer)):
                axes.plot(size / 1024, one[metric], "s", label=f"{peer}, weights alone")
        axes.set(title=name, xlabel="flash (KiB)", ylabel=f"{metric} (%)")
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(PLOT, dpi=100)


if __name__ == "__main__":
    parts = {
        f"{name} {size}KB": partial(fitted, name, size)
        for name, (_, sizes) in BUDGETS.items()
        for size in sizes
    }
    plot(run_parts("budgets", __doc__, parts))
