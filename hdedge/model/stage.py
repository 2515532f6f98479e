"""What all stages have in common.

A stage is a frozen dataclass of integers, arrays and other such dataclasses. The file format, the C
descriptors and `model_bytes` are all read off its fields, in order. It checks itself when it is made,
so whatever holds a stage may rely on its shapes and on no accumulator overflowing.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from hdedge.errors import InputError

Array = NDArray[Any]
Ints = NDArray[np.int32]

VECTOR_LIMIT = 63
"""The largest magnitude in a vector. Seven bits let the kernels add four elements to a word."""

INT32_MAX = 2**31 - 1


@dataclass(frozen=True)
class Port:
    """What flows between two stages, for a batch of rows.

    | kind     | in the reference                                         |
    |----------|----------------------------------------------------------|
    | features | float32, rows by width; NaN is missing                   |
    | windows  | float32, rows by samples by width: an array or `Windows` |
    | text     | a sequence of `bytes`                                    |
    | sparse   | float32 CSR, rows by width                               |
    | amounts  | int32 CSR, rows by width, within +-255                   |
    | vector   | int8, rows by width, within +-`VECTOR_LIMIT`             |
    | scores   | int32, rows by width                                     |
    | labels   | bool, rows by width                                      |
    """

    kind: str
    width: int

    def adapt(self, rows: Any) -> Any:
        """Raw rows as this port takes them: a model may be dense where its data is sparse, or the reverse."""
        if self.kind == "sparse" and isinstance(rows, np.ndarray):
            return csr_array(rows)
        return rows.toarray() if self.kind == "features" and isinstance(rows, csr_array) else rows


class Stage:
    kind: ClassVar[str]
    """Names the stage in the file, and its C struct `hd_<kind>`."""

    @property
    def takes(self) -> Port:
        raise NotImplementedError

    @property
    def gives(self) -> Port:
        raise NotImplementedError

    @property
    def products(self) -> int:
        """Roughly how many multiplications a row takes here."""
        return 0

    def apply(self, rows: Any) -> Any:
        """The reference arithmetic, which every back end reproduces bit for bit."""
        raise NotImplementedError


def require(condition: object, problem: str) -> None:
    if not condition:
        raise InputError(f"invalid model: {problem}")


def require_array(
    name: str, array: Array, shape: tuple[int, ...], low: int, high: int, dtype: DTypeLike = np.int32
) -> None:
    require(array.dtype == dtype, f"{name} holds {array.dtype}, not {np.dtype(dtype)}")
    require(array.shape == shape, f"{name} has shape {array.shape}, not {shape}")
    in_range = array.size == 0 or (low <= int(array.min()) and int(array.max()) <= high)
    require(in_range, f"{name} leaves the range {low} to {high}")


def round_shift(values: Array, shift: Array | int) -> Array:
    """Divide int64 values by 2**shift, rounding halves up."""
    return (values + ((np.int64(1) << shift) >> 1)) >> shift
