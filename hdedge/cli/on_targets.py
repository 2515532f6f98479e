"""What `parity` and `bench` share: their options, and the rows that they run."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hdedge.cli.common import DATA, FOLDER, json_option

if TYPE_CHECKING:
    from hdedge.model.chain import IntegerModel
    from hdedge.targets.rows import Rows

_OPTIONS = (
    click.argument("folder", metavar="DIR", type=FOLDER),
    click.option("--data", type=DATA, help="Real rows to run. Labels are not needed."),
    click.option(
        "--target", "names", multiple=True, metavar="TARGET", help="Repeatable; see `hdedge targets`."
    ),
    click.option(
        "--cc", metavar="COMPILER", help="Your own GCC, with any flags, in place of the bundled clang."
    ),
    click.option("--python", metavar="INTERPRETER", help="Run onnxruntime or TFLite in another environment."),
    json_option,
)


def target_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def read_rows(model: "IntegerModel", data: Path | None, *, made_up: bool) -> "Rows":
    from hdedge.api import Model
    from hdedge.targets.rows import rows_for

    real = Model(model).read(data, labelled=False).features if data else None
    return rows_for(model, real, made_up=made_up)
