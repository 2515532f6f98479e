"""RAVEN panels as FactorHD scenes, decoded from their symbolic descriptions. Half a minute.

    python benchmarks/factor_raven.py

The classes are the paper's: position, colour, and the 30 combinations of type and size.
"""

import io
import json
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
from common import DATA, save

from hdedge import FactorHD

DIMS = (512, 768, 1024, 1536, 2048, 4096)
MOST_OBJECTS = 9


@dataclass(frozen=True)
class Panel:
    configuration: str
    split: str
    image: np.ndarray
    objects: list[dict[str, list[str]]]


def _attributes() -> dict:
    return json.loads((DATA / "raven" / "attributes.json").read_text())


def _place(box: list[float]) -> str:
    return "row {:g}, column {:g}, side {:g}".format(*box)


def taxonomy() -> dict[str, list[str]]:
    facts = _attributes()
    parts = [part for one in facts["configurations"].values() for part in one["components"]]
    return {
        "position": sorted({_place(box) for part in parts for box in part["positions"]}),
        "colour": [str(grey) for grey in facts["color"]],
        "shape": [f"{kind} {size}" for kind in facts["type"][1:] for size in facts["size"]],
    }


def panels() -> Iterator[Panel]:
    facts = _attributes()

    def described(entity: dict[str, str]) -> dict[str, list[str]]:
        kind, size, colour = (facts[key.lower()][int(entity[key])] for key in ("Type", "Size", "Color"))
        return {
            "position": [_place(json.loads(entity["bbox"]))],
            "colour": [str(colour)],
            "shape": [f"{kind} {size}"],
        }

    for name, configuration in facts["configurations"].items():
        with tarfile.open(DATA / "raven" / f"{name}.tar.xz") as archive:
            files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
        for stem in sorted(file.removesuffix(".xml") for file in files if file.endswith(".xml")):
            images = np.load(io.BytesIO(files[f"{stem}.npz"]))["image"]
            for image, panel in zip(
                images, ElementTree.fromstring(files[f"{stem}.xml"]).iter("Panel"), strict=True
            ):
                objects = [described(entity.attrib) for entity in panel.iter("Entity")]
                yield Panel(configuration["paper_name"], stem.rpartition("_")[2], image, objects)


def accuracies(shown: list[Panel], found: list[dict]) -> dict[str, float]:
    """The share of panels with every object right and none too many, by configuration."""
    right: dict[str, list[bool]] = {}
    for panel, scene in zip(shown, found, strict=True):
        same = sorted(map(json.dumps, panel.objects)) == sorted(map(json.dumps, scene["objects"]))
        right.setdefault(panel.configuration, []).append(same)
    return {configuration: round(float(np.mean(each)), 4) for configuration, each in right.items()}


def main() -> None:
    shown, results = list(panels()), []
    for dim in DIMS:
        codec = FactorHD(taxonomy(), dim, max_objects=MOST_OBJECTS)
        vectors = codec.encode([panel.objects for panel in shown])
        for decoder in ("refined", "paper"):
            results.append(
                {"dim": dim, "decoder": decoder, **accuracies(shown, codec.decode(vectors, decoder=decoder))}
            )
            print(results[-1])
    save("factor_raven", {"panels": len(shown), "results": results})


if __name__ == "__main__":
    main()
