"""Fitting a model to a chip. Every cost here is measured, by linking the exported C and running it.

The targets and their emulators are imported only when there is a budget.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from hdedge.data.dataset import Features
from hdedge.errors import InputError, TargetError
from hdedge.model.chain import IntegerModel
from hdedge.training.options import Options

if TYPE_CHECKING:
    from hdedge.targets.target import Target

DEFAULT_TARGET = "cortex-m4"

BOARD_SHARE = 0.5
"""What a board's name allows of its flash and RAM. The rest is for the firmware around the model."""

Costs = dict[str, int]
"""By `bench`'s keys."""

_FLAGS = {
    "flash_bytes": "--max-flash",
    "ram_bytes": "--max-ram",
    "instructions": "--max-instructions",
    "cycles": "--max-instructions",
}


@dataclass(frozen=True)
class Budget:
    target: "Target"
    limits: Costs

    def costs(self, model: IntegerModel, features: Features) -> Costs:
        """What `hdedge bench` reports on these rows. It runs the model, and checks its answers."""
        from hdedge.backends.bundle import write_bundle
        from hdedge.targets.rows import rows_for
        from hdedge.targets.runs import measure
        from hdedge.targets.target import Tools

        with TemporaryDirectory() as scratch:
            bundle = write_bundle(model, Path(scratch) / "model", "model", ["c"])
            figures = measure(self.target, bundle, rows_for(model, features, made_up=False), Tools())
        if "error" in figures:
            raise TargetError(f"{self.target.name}: {figures['error']}")
        return {key: figures[key] for key in _FLAGS if key in figures}

    def load(self, costs: Costs) -> float:
        return max(costs[key] / limit for key, limit in self.limits.items())

    def refusal(self, smallest: Costs) -> InputError:
        needs = (
            f"{_FLAGS[key]} {smallest[key]}" for key, limit in self.limits.items() if smallest[key] > limit
        )
        return InputError(
            f"no model fits this budget on {self.target.name}: the smallest needs {' '.join(needs)}"
        )


def budget_of(options: Options) -> Budget | None:
    asked = {
        "flash_bytes": options.max_flash,
        "ram_bytes": options.max_ram,
        "instructions": options.max_instructions,
    }
    limits = {key: limit for key, limit in asked.items() if limit is not None}
    return _budget_on(options.target or DEFAULT_TARGET, limits) if limits or options.target else None


def _budget_on(name: str, limits: Costs) -> Budget:
    from hdedge.targets.boards.description import find_board
    from hdedge.targets.catalog import find_target
    from hdedge.targets.emulator import MODELS
    from hdedge.targets.target import Tools

    if name in MODELS:
        if not limits:
            raise InputError(
                f"{name} is a core, with no size of its own: give a limit, such as --max-flash 16KB"
            )
        return Budget(find_target(name), limits)
    try:
        board = find_board(name)
    except InputError as error:
        raise InputError(f"a budget needs a core ({', '.join(MODELS)}) or a board, and {error}") from None
    # Where it can, the bare core stands in: the same code and counts, with no emulator to install.
    target = replace(find_target(board.core if board.core in MODELS else name), name=board.name)
    if install := target.missing(Tools()):
        raise TargetError(f"{name} cannot run here; first: {install}")
    if (
        board.family == "avr" and "instructions" in limits
    ):  # its simulator counts cycles, which are never fewer
        limits["cycles"] = limits.pop("instructions")
    shares = {key: int(BOARD_SHARE * getattr(board, key)) for key in ("flash_bytes", "ram_bytes")}
    return Budget(target, shares | limits)
