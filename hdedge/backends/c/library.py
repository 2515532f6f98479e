"""What a generated C library holds. A lowering fills this in; the templates and the probe only print it."""

from dataclasses import dataclass, fields
from typing import Literal


@dataclass(frozen=True)
class Parameter:
    role: Literal["in", "out", "value", "state"]
    """An array that is read, one that is written, a number, or a struct that the caller keeps."""
    ctype: str
    name: str

    def __str__(self) -> str:
        return f"{'const ' * (self.role == 'in')}{self.ctype} {'*' * (self.role != 'value')}{self.name}"


@dataclass(frozen=True)
class Function:
    """It returns an int. An entry's name follows `NAME_`."""

    name: str
    parameters: tuple[Parameter, ...]
    body: tuple[str, ...]
    doc: str = ""


@dataclass(frozen=True)
class Answer:
    name: str
    doc: str
    parameters: tuple[Parameter, ...]
    call: str
    """The entry's result, once the query is in the workspace."""


@dataclass(frozen=True)
class Buffer:
    """A member of the workspace. All are arrays of 32-bit words, so that all are aligned."""

    name: str
    words: int
    ctype: str = "uint32_t"


@dataclass(frozen=True)
class Macro:
    """`#define NAME_<name> <value>`. The note may be a user's text."""

    name: str
    value: int | str
    note: str | None = None


@dataclass(frozen=True)
class Library:
    includes: tuple[str, ...] = ()
    """Runtime headers."""
    constants: tuple[tuple[str, object], ...] = ()
    """Stages and other dataclasses, by name. Code reaches one as `&hd_model_<name>`."""
    macros: tuple[Macro, ...] = ()
    types: tuple[str, ...] = ()
    """Further declarations for the header."""
    buffers: tuple[Buffer, ...] = ()
    helpers: tuple[Function, ...] = ()
    entries: tuple[Function, ...] = ()

    def __add__(self, other: "Library") -> "Library":
        return Library(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))


def workspace_parameter(name: str) -> Parameter:
    return Parameter("state", f"{name}_workspace_t", "workspace")
