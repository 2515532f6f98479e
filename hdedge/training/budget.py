"""Fitting a model to a chip. Every cost here is measured, by linking the exported C and running it."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hdedge.backends.bundle import write_bundle
from hdedge.data.dataset import Features
from hdedge.errors import InputError, TargetError
from hdedge.model.chain import IntegerModel
from hdedge.targets.boards.description import find_board
from hdedge.targets.catalog import find_target
from hdedge.targets.emulator import MODELS
from hdedge.targets.rows import rows_for
from hdedge.targets.runs import measure
from hdedge.targets.target import Target, Tools
from hdedge.training.options import Options

DEFAULT_TARGET = "cortex-m4"

BOARD_SHARE = 0.5
"""What a board's name allows of its flash and RAM. The rest is for the firmware around the model."""

Costs = dict[str, int]
"""By `bench`'s keys."""


@dataclass(frozen=True)
class Budget:
    target: Target
    limits: Costs

    def costs(self, model: IntegerModel, features: Features) -> Costs:
        """What `hdedge bench` reports on these rows. It runs the model, and checks its answers."""
        with TemporaryDirectory() as scratch:
            bundle = write_bundle(model, Path(scratch) / "model", "model", ["c"])
            figures = measure(self.target, bundle, rows_for(model, features, made_up=False), Tools())
        if "error" in figures:
            raise TargetError(f"{self.target.name}: {figures['error']}")
        return {
            key: value
            for key, value in figures.items()
            if key in ("flash_bytes", "ram_bytes", "instructions", "cycles")
        }

    def load(self, costs: Costs) -> float:
        return max(costs[key] / limit for key, limit in self.limits.items())

    def refusal(self, smallest: Costs) -> InputError:
        flags = {"flash_bytes": "--max-flash", "ram_bytes": "--max-ram"}
        needs = " ".join(
            f"{flags.get(key, '--max-instructions')} {smallest[key]}"
            for key, limit in self.limits.items()
            if smallest[key] > limit
        )
        return InputError(f"no model fits this budget on {self.target.name}: the smallest needs {needs}")


def budget_of(options: Options) -> Budget | None:
    asked = {
        "flash_bytes": options.max_flash,
        "ram_bytes": options.max_ram,
        "instructions": options.max_instructions,
    }
    limits = {key: limit for key, limit in asked.items() if limit is not None}
    if not limits and options.target is None:
        return None
    name = options.target or DEFAULT_TARGET
    target = find_target(name)
    if name in MODELS:
        if not limits:
            raise InputError(
                f"{name} is a core with no size of its own: give a limit, such as --max-flash 16KB"
            )
        return Budget(target, limits)
    try:
        board = find_board(name)
    except InputError as error:
        raise InputError(f"a budget needs a core ({', '.join(MODELS)}) or a board, and {error}") from None
    if (
        board.family == "avr" and "instructions" in limits
    ):  # its simulator counts cycles, which are never fewer
        limits["cycles"] = limits.pop("instructions")
    shares = {key: int(BOARD_SHARE * getattr(board, key)) for key in ("flash_bytes", "ram_bytes")}
    if board.core in MODELS:  # the same code and counts, with no emulator to install
        target = replace(find_target(board.core), name=board.name)
    if install := target.missing(Tools()):
        raise TargetError(f"{name} cannot run here; first: {install}")
    return Budget(target, shares | limits)
