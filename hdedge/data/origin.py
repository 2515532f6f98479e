"""Where rows come from, so that a message can name the file and the line."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from hdedge.errors import InputError
from hdedge.limits import Limit


class DataWarning(UserWarning):
    """The data was read, and some of it is of no use to the model."""


@dataclass(frozen=True, eq=False)
class Origin:
    name: str
    lines: Sequence[int] = ()
    """The line of each row. Without them, rows count from 0, as in Python."""
    unit: str = "line"

    def error(self, problem: str, *, line: int | None = None) -> InputError:
        place = self.name if line is None else f"{self.name}, {self.unit} {line}"
        return InputError(f"{place}: {problem}")

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}" if self.lines else f"row {row}"

    def address(self, row: int) -> str:
        return f"{self.name}, {self.place(row)}"

    def row_error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.address(row)}: {problem}")

    def take(self, rows: list[int]) -> "Origin":
        if not self.lines:
            return Origin(self.name, rows, "row")
        return Origin(self.name, [self.lines[row] for row in rows], self.unit)

    def warn(self, note: str) -> None:
        warnings.warn(f"{self.name}: {note}", DataWarning, stacklevel=2)

    def check(self, limit: Limit, count: int) -> None:
        try:
            limit.check(count)
        except InputError as error:
            raise self.error(str(error)) from None
