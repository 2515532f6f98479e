"""What ConvHD blocks add and cost on delicious, and the speed of a paper-size training step.

python benchmarks/convhd.py 'seeded*' --seeds 1
"""

import json
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from training_common import (
    DATA,
    FILES,
    Figures,
    model_path,
    over_seeds,
    percentages,
    run_parts,
    splits,
    timed_command,
    trained,
)

from hdedge.metrics import best_labels, evaluate, ranking_metrics
from hdedge.training import Options, paper, search
from hdedge.training.bags import Bags
from hdedge.training.convhd import BlockLayer
from hdedge.training.course import Candidate, Course
from hdedge.training.inputs import fit_inputs
from hdedge.training.lessons import Lesson
from hdedge.training.student import Shape

METRICS = ("p_at_1", "p_at_3", "p_at_5")
TINYXML = "--method tinyxml --optimize p_at_1"
LEARNED = {"default": ""} | {
    f"{vectors} {blocks}": f"--dim 256 --label-vectors {vectors} --blocks {blocks}"
    for vectors in ("stored", "seeded")
    for blocks in (0, 1)
}


def scored(flags: str, seeds: range) -> Figures:
    return over_seeds([trained("delicious", f"{TINYXML} {flags}", seed) for seed in seeds], METRICS)


def costs(seeds: range) -> Figures:
    """On an emulated Cortex-M4, of the models that the other parts left."""
    found, test = {}, DATA / FILES["delicious"].format("test")
    for name, flags in LEARNED.items():
        with TemporaryDirectory() as scratch:
            model, bundle = model_path("delicious", f"{TINYXML} {flags}"), Path(scratch) / "model"
            timed_command("export", model, "-o", bundle, "--format", "c")
            report, _ = timed_command("bench", bundle, "--data", test, "--target", "cortex-m4", "--json")
        (figures,) = json.loads(report)["targets"]
        found[name] = {key: figures[key] for key in ("instructions_top_5", "flash_bytes", "ram_bytes")}
    return found


def against_float(seeds: range) -> Figures:
    """One student, as its integer stages and as a network whose block rounds nothing."""
    (train, test), options = splits("delicious"), Options(optimize="p_at_1")
    inputs, device = fit_inputs(train, options), torch.device("cpu")
    course, kept = Course(inputs, train, options, device), np.arange(inputs.rows.shape[1])
    candidate = Candidate("tinyxml", Shape(640, kept.size, blocks=(search.BLOCK,)), course.mixing("tinyxml"))
    student = course.student(candidate).eval()
    integer = evaluate(course.graduated(candidate, student).model(level=0), test)
    student.blocks[0].quantized = False
    with torch.no_grad():
        rows = Bags.from_csr(inputs.stages(kept)[0].apply(test.features), device)
        outputs = student(Lesson(rows, None, None, None)).numpy()
    floating = ranking_metrics(best_labels(outputs), test.labels, np.ones(test.labels.shape[1]))
    return {
        name: percentages({key: one[key] for key in METRICS})
        for name, one in (("int8", integer), ("float", floating))
    }


def step_seconds(seeds: range) -> Figures:
    """Forward and backward through one paper-size block, for a batch of 64. Only ours also quantizes."""
    shape, layers = paper.BLOCK, []
    for inputs, outputs in shape.widths:
        layers += [
            torch.nn.Conv1d(inputs, outputs, shape.taps, dilation=shape.dilation, padding="same"),
            torch.nn.Tanh(),
        ]
    plain, queries = torch.nn.Sequential(*layers[:-1]), torch.randn(64, paper.DIM).sign()
    blocks = {"hdedge": BlockLayer(paper.DIM, shape, 1), "conv1d": lambda h: plain(h[:, None])[:, 0] * h}
    return {
        name: min(timeit.repeat(lambda block=block: block(queries).sum().backward(), number=1, repeat=2))
        for name, block in blocks.items()
    }


if __name__ == "__main__":
    parts = {name: partial(scored, flags) for name, flags in LEARNED.items()} | {"costs": costs}
    parts["paper 8 channels"] = partial(scored, "--recipe paper --channels 8 --epochs 5")
    parts["paper 128 channels"] = partial(scored, "--recipe paper --epochs 1")
    run_parts("convhd", __doc__, parts | {"against float": against_float, "step seconds": step_seconds})
