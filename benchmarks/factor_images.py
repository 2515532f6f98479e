"""ResNet-18 in front of FactorHD, beside a softmax head that is trained the same way.

    python benchmarks/factor_images.py cifar10 cifar10-softmax raven

FactorHD's figures are the exported model's: the float16 backbone in onnxruntime, then the C decoder.
On one core with bfloat16, a run on CIFAR takes about 13 minutes and the one on RAVEN 25.
"""

import argparse
import json
import time
from functools import partial

import factor_raven
import numpy as np
import torch
from common import DATA, RESULTS, processor, save

from hdedge import FactorHD
from hdedge.model.factor.backbone import SIDE, WIDTHS
from hdedge.training import Options
from hdedge.training.factor.heads import Head, RegressingHead
from hdedge.training.factor.images import fine_tune
from hdedge.training.hardware import training_device
from hdedge.training.lessons import Lesson


def cifar(name: str, validation: bool) -> tuple[dict, dict, dict]:
    """The taxonomy, the training arrays and the held-out ones."""
    fitting, held = (dict(np.load(DATA / name / f"{part}.npz")) for part in ("train", "test"))
    if validation:
        count = len(fitting["images"])
        fitting, held = (
            {key: array[rows] if len(array) == count else array for key, array in fitting.items()}
            for rows in (slice(-2000), slice(-2000, None))
        )
    tree = (
        fitting["label_names"].tolist()
        if name == "cifar10"
        else json.loads((DATA / name / "hierarchy.json").read_text())
    )
    return {"kind": tree}, fitting, held


def leaves(arrays: dict) -> np.ndarray:
    return (
        arrays["label_names"][arrays["labels"]]
        if "labels" in arrays
        else arrays["fine_names"][arrays["fine_labels"]]
    )


def factorhd(name: str, validation: bool, **options) -> dict:
    taxonomy, fitting, held = cifar(name, validation)
    codec = FactorHD.train(fitting["images"], leaves(fitting), taxonomy, **options)
    images, truth = held["images"], leaves(held)

    def found(scenes: list[dict], level: int = -1) -> list[list[str]]:
        return [sorted(one["kind"][level] for one in scene["objects"]) for scene in scenes]

    def share(answers: list[list[str]], *columns: np.ndarray) -> float:
        return float(
            np.mean([answer == sorted(names) for answer, *names in zip(answers, *columns, strict=True)])
        )

    scenes = codec.predict(images)
    results = {"dim": codec.dim, "accuracy": share(found(scenes), truth)}
    if name == "cifar100":
        results["coarse_accuracy"] = share(found(scenes, 0), held["coarse_names"][held["coarse_labels"]])
    if "superpose" in options:
        blends = ((images.astype(np.uint16) + np.roll(images, 1, axis=0) + 1) // 2).astype(np.uint8)
        results["both_of_two"] = share(found(codec.predict(blends)), truth, np.roll(truth, 1))
    return results


class SoftmaxHead(Head):
    pace = RegressingHead.pace

    def __init__(self, labels: np.ndarray) -> None:
        super().__init__()
        self.targets = labels[:, None]
        self.linear = torch.nn.Linear(WIDTHS[-1], labels.max() + 1)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return self.linear(maps.mean(dim=(2, 3)))

    def loss(self, outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(outputs, targets.flatten().long())


def softmax(name: str, validation: bool, **options) -> dict:
    _, fitting, held = cifar(name, validation)
    key = "labels" if name == "cifar10" else "fine_labels"
    torch.manual_seed(options["seed"])
    head = SoftmaxHead(fitting[key].astype(np.int32))
    with training_device("auto") as device:
        student = fine_tune(
            head, fitting["images"], Options("factorhd", taxonomy={}, **options), device
        ).eval()
        with torch.no_grad():
            batches = torch.tensor(held["images"], device=device).split(100)
            best = (
                torch.cat(
                    [student(Lesson(batch.float(), batch, None, None)).argmax(dim=1) for batch in batches]
                )
                .cpu()
                .numpy()
            )
    results = {"accuracy": float(np.mean(best == held[key]))}
    if name == "cifar100":
        results["coarse_accuracy"] = float(np.mean(held["fine_to_coarse"][best] == held["coarse_labels"]))
    return results


def raven(validation: bool, **options) -> dict:
    """One model for all seven configurations."""
    panels, held_out = list(factor_raven.panels()), ("val", "test") if validation else ("test",)
    fitting = [panel for panel in panels if panel.split not in held_out]
    held = [panel for panel in panels if panel.split == held_out[0]]
    images, scenes = np.stack([panel.image for panel in fitting]), [panel.objects for panel in fitting]
    codec = FactorHD.train(images, scenes, factor_raven.taxonomy(), **options)
    found = codec.predict(np.stack([panel.image for panel in held]))
    return {
        "dim": codec.dim,
        "training_panels": len(fitting),
        "panels": len(held),
        **factor_raven.accuracies(held, found),
    }


RUNS = {
    "cifar10": partial(factorhd, "cifar10"),
    "cifar10-softmax": partial(softmax, "cifar10"),
    "cifar10-superposed": partial(factorhd, "cifar10", superpose=2),
    "cifar100": partial(factorhd, "cifar100"),
    "cifar100-softmax": partial(softmax, "cifar100"),
    "raven": raven,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("runs", nargs="+", choices=RUNS)
    parser.add_argument("--validation", action="store_true", help="hold out training data, and save nothing")
    parser.add_argument("--epochs", type=int, help="by default, as hdedge train chooses")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--image-size", type=int, default=SIDE)
    arguments, saved = parser.parse_args(), RESULTS / "factor_images.json"
    options = {"epochs": arguments.epochs, "image_size": arguments.image_size, "seed": arguments.seed}
    for run in arguments.runs:
        hardware = torch.cuda.get_device_name() if torch.cuda.is_available() else processor()
        began = time.process_time()
        figures = RUNS[run](arguments.validation, **options)
        cost = {"cpu_minutes": round((time.process_time() - began) / 60, 1), "trained_on": hardware}
        result = {f"{run}, seed {arguments.seed}": figures | options | cost}
        print(json.dumps(result), flush=True)
        if not arguments.validation:
            save("factor_images", (json.loads(saved.read_text()) if saved.exists() else {}) | result)


if __name__ == "__main__":
    main()
