"""Flash, RAM and instructions by stage, from the exported C on an emulated core."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from hdedge.backends.bundle import write_bundle
from hdedge.backends.c.lowering import lower
from hdedge.data.dataset import Features
from hdedge.model.chain import IntegerModel
from hdedge.model.footprint import constant_bytes
from hdedge.targets.catalog import find_target
from hdedge.targets.cores import instructions_by_stage
from hdedge.targets.rows import rows_for
from hdedge.targets.target import Tools
from hdedge.targets.toolchain import CORES

_CORE = "cortex-m4"

# The stages that may own each buffer of the workspace. Any other buffer is the input stage's.
_OWNERS = {
    "sums": ("bundling",),
    "query": ("projection", "bundling"),
    "signals": ("convhd",),
    "factor": ("factorization",),
    "signs": ("centroids",),
}


@dataclass(frozen=True)
class Line:
    name: str
    flash: int
    ram: int
    instructions: int | None


@dataclass(frozen=True)
class Costs:
    lines: list[Line]
    total: Line
    compiler: str


def device_costs(model: IntegerModel, features: Features) -> Costs:
    rows = rows_for(model, features, made_up=False)
    with TemporaryDirectory() as scratch:
        bundle = write_bundle(model, Path(scratch), "model", ["c"])
        whole = find_target(_CORE).measure(bundle, rows, Tools())
        instructions = instructions_by_stage(bundle, rows, CORES[_CORE])
    ram: Counter[int] = Counter()
    for buffer in lower(model, "model").buffers:
        owners = (n for n, stage in enumerate(model.stages) if stage.kind in _OWNERS.get(buffer.name, ()))
        ram[next(owners, 0)] += 4 * buffer.words
    lines = [
        Line(stage.kind.replace("_", " "), constant_bytes(stage), ram[n], instructions.get(n))
        for n, stage in enumerate(model.stages)
    ]
    total = Line("in all", whole["flash_bytes"], whole["ram_bytes"], sum(instructions.values()))
    rest = Line("code and stack", total.flash - model.model_bytes, total.ram - ram.total(), None)
    return Costs([*lines, rest], total, whole["compiler"])
