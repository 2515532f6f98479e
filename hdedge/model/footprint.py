"""How constants are laid out in flash, and the bytes that they take."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from hdedge.model.stage import Array, Ints


@dataclass(frozen=True, eq=False)
class NarrowInts:
    """An int32 array as `base + step * i + offsets[i]`, with the narrowest unsigned offsets, or none."""

    count: int
    base: int
    step: int
    offsets: Array | None

    @property
    def width(self) -> int:
        return 0 if self.offsets is None else self.offsets.itemsize


def narrow(values: Ints) -> NarrowInts:
    def with_step(step: int) -> NarrowInts:
        rest = values - step * np.arange(values.size, dtype=np.int64)
        base = int(rest.min()) if values.size else 0
        span = int((rest - base).max(initial=0))
        offsets = (rest - base).astype(np.min_scalar_type(span)) if span else None
        return NarrowInts(values.size, base, step, offsets)

    return min(with_step(0), with_step(1), key=lambda form: form.width)


def constant_bytes(part: Any) -> int:
    """The flash that a stage, or any part of one, needs for its constants."""
    match part:
        case None | str():
            return 0
        case int():
            return 4
        case np.ndarray() if part.dtype == np.int32:
            return 4 + part.size * narrow(part).width
        case np.ndarray():
            return part.nbytes
        case tuple():
            return sum(map(constant_bytes, part))
    return sum(constant_bytes(getattr(part, field.name)) for field in fields(part))
