"""A place where a bundle can run, and what a check there finds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdedge.backends.bundle import Bundle
from hdedge.model.chain import IntegerModel
from hdedge.model.factor.stage import Factorization
from hdedge.model.stage import Array
from hdedge.targets.factor_checks import graph_outputs
from hdedge.targets.rows import Rows


@dataclass(frozen=True)
class Tools:
    """The user's choices on the command line."""

    cc: str | None = None
    python: str | None = None
    port: str | None = None


@dataclass(frozen=True)
class Verdict:
    name: str
    rows: int
    mismatches: int
    """Rows with any difference, and failed calls that have no row, such as the self-test."""
    kernel: str = ""
    first_mismatch: str | None = None
    error: str | None = None
    """Why the target could not run."""

    @property
    def ok(self) -> bool:
        return self.error is None and self.mismatches == 0 and self.rows > 0


@dataclass(frozen=True)
class Target:
    name: str
    description: str
    missing: Callable[[Tools], str | None]
    """The command that installs what this target lacks here, if it lacks anything."""
    check: Callable[[Bundle, Rows, Tools], Verdict]
    measure: Callable[[Bundle, Rows, Tools], dict[str, Any]]
    speed: float = 3e9
    """About how many of a model's products a check gets through in a minute. It limits the rows."""
    most_rows: Callable[[Rows], int] = len
    """How many such rows reach the target in that minute, where a serial line is the slower part."""


def first_difference(name: str, got: Array, expected: Array) -> str | None:
    if got.shape != expected.shape:
        return f"{name} has shape {got.shape}, not {expected.shape}"
    wrong = np.flatnonzero(got != expected)
    if wrong.size == 0:
        return None
    return f"{name}[{wrong[0]}] is {got.flat[wrong[0]]}, and the reference gives {expected.flat[wrong[0]]}"


def compare_outputs(
    target_name: str, model: IntegerModel, rows: Rows, given: Mapping[str, Array], kernel: str
) -> Verdict:
    """Judge the outputs of a graph runtime, which gives all rows' at once."""
    last = model.stages[-1]
    answers = (
        graph_outputs(last, rows.scores)
        if isinstance(last, Factorization)
        else {"labels": last.apply(rows.scores)}
    )
    outputs = [
        (name, given.get(name, np.empty(0)), one) for name, one in {"scores": rows.scores, **answers}.items()
    ]
    wrong = np.zeros(len(rows), bool)
    for name, got, expected in outputs:
        if got.shape != expected.shape:
            return Verdict(target_name, len(rows), len(rows), kernel, first_difference(name, got, expected))
        wrong |= (got != expected).reshape(len(rows), -1).any(axis=1)
    if not wrong.any():
        return Verdict(target_name, len(rows), 0, kernel)
    row = int(wrong.argmax())
    differences = (first_difference(name, got[row], expected[row]) for name, got, expected in outputs)
    first = f"{rows.describe(row)}: {next(filter(None, differences))}"
    return Verdict(target_name, len(rows), int(wrong.sum()), kernel, first)
