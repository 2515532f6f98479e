"""Parity and measurement on one target. A target that cannot run is a failure, never a pass."""

from typing import Any

from hdedge.backends.bundle import Bundle
from hdedge.errors import TargetError
from hdedge.targets.rows import Rows
from hdedge.targets.target import Target, Tools, Verdict


def check(target: Target, bundle: Bundle, rows: Rows, tools: Tools, most_rows: int | None = None) -> Verdict:
    """Check `most_rows` rows or, by default, as many as this target runs in about a minute."""
    try:
        _require_tools(target, tools)
        rows = rows.at_most(most_rows or target.most_rows(rows))
        return target.check(bundle, rows if most_rows else rows.within(target.speed), tools)
    except TargetError as error:
        return Verdict(target.name, 0, 0, error=str(error))


def measure(target: Target, bundle: Bundle, rows: Rows, tools: Tools) -> dict[str, Any]:
    """The target's figures, or an `error`."""
    try:
        _require_tools(target, tools)
        return {"name": target.name, **target.measure(bundle, rows.within(target.speed), tools)}
    except TargetError as error:
        return {"name": target.name, "error": str(error)}


def _require_tools(target: Target, tools: Tools) -> None:
    if install := target.missing(tools):
        raise TargetError(f"it cannot run here; first: {install}")
