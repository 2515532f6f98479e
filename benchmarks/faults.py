"""Kill `train` and `export` at random moments, and flip weights in a bundle, to see that nothing slips by.

    python benchmarks/faults.py DATA_FOLDER

The tests make the same checks on small models and at chosen steps; these are real processes and files.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hdedge.backends.bundle import Bundle, open_bundle
from hdedge.model.bits import BitMatrix, unpack
from hdedge.targets.catalog import find_target
from hdedge.targets.rows import rows_for
from hdedge.targets.runs import check
from hdedge.targets.target import Tools

KILLS, FLIPS = 20, 100
HDEDGE = [sys.executable, "-m", "hdedge"]


def contents(folder: Path) -> dict[Path, bytes]:
    """All but drafts, which are hidden."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path: path.read_bytes() for path in files if not path.relative_to(folder).parts[0].startswith(".")
    }


def kill_at_random(command: list, folder: Path, rng: np.random.Generator) -> Counter[str]:
    """Half of the kills fall anywhere, and half just after the first sign of writing."""
    backup, old = shutil.copytree(folder, folder.with_suffix(".old")), contents(folder)
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    seconds, new, outcomes = time.perf_counter() - start, contents(folder), Counter[str]()
    for trial in range(KILLS):
        shutil.rmtree(folder)
        shutil.copytree(backup, folder)
        untouched = folder.stat().st_mtime_ns
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while trial % 2 and process.poll() is None and folder.stat().st_mtime_ns == untouched:
            time.sleep(0.0002)
        time.sleep(rng.uniform(0, 0.06 if trial % 2 else seconds))
        process.kill()
        process.wait()
        outcomes[judge(folder, old, new)] += 1
    return outcomes


def judge(folder: Path, old: dict[Path, bytes], new: dict[Path, bytes]) -> str:
    if contents(folder) in (old, new):
        return "old" if contents(folder) == old else "new"
    open_bundle(folder)
    return "new, once opened" if contents(folder) == new else "BROKEN"


def flip_weights(bundle: Bundle, rng: np.random.Generator) -> Counter[str]:
    """Flip one bit of a packed matrix in the C at a time. Only made-up rows are run."""
    source, rows, outcomes = bundle.path_of("c").read_text(), rows_for(bundle.model), Counter[str]()
    words = []
    for stage in bundle.model.stages:
        if isinstance(matrix := getattr(stage, "matrix", None), BitMatrix):
            array = re.search(rf"hd_model_{stage.kind}_matrix_stored\[.*?;", source, re.DOTALL)
            spans = [match.span() for match in re.compile(r"0x\w{8}").finditer(source, *array.span())]
            words += [(span, matrix, n % matrix.words.shape[1]) for n, span in enumerate(spans)]
    for choice in rng.integers(len(words), size=FLIPS):
        (start, end), matrix, word = words[choice]
        bit = 1 << int(rng.integers(32))
        is_padding = 32 * word + unpack(np.array([[bit]], np.uint32), 32).argmax() >= matrix.columns
        bundle.path_of("c").write_text(
            f"{source[:start]}{int(source[start:end], 16) ^ bit:#010x}{source[end:]}"
        )
        verdict = check(find_target("host"), bundle, rows, Tools())
        caught = "scores[" in (verdict.first_mismatch or "")
        outcomes[
            "caught by a score" if caught else "padding, no weight" if is_padding and verdict.ok else "MISSED"
        ] += 1
    bundle.path_of("c").write_text(source)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    scene, rng = parser.parse_args().data / "scene" / "scene-train.arff.gz", np.random.default_rng(0)
    with TemporaryDirectory() as scratch:
        models, out = Path(scratch, "models"), Path(scratch, "out")
        models.mkdir()
        model, train = models / "scene.hdm", [*HDEDGE, "train", scene, "--method", "ova", "--dim", "64", "-o"]
        export = [*HDEDGE, "export", model, "-o", out]
        for command in ([*train, model], export):
            subprocess.run(command, check=True, capture_output=True)
        results = {"weight flips in the C": flip_weights(open_bundle(out), rng)}
        results["kills of train"] = kill_at_random([*train, model, "--epochs", "5"], models, rng)
        subprocess.run([*train, model, "--recipe", "paper"], check=True, capture_output=True)
        results["kills of export"] = kill_at_random(export, out, rng)
    print(json.dumps(results, indent=1))
    Path(__file__).with_name("results").joinpath("faults.json").write_text(
        json.dumps(results, indent=1) + "\n"
    )
    sys.exit(any(outcome.isupper() for outcomes in results.values() for outcome in outcomes))


if __name__ == "__main__":
    main()
