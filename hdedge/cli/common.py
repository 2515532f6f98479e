"""Options and output that commands share."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
DATA = click.Path(exists=True, path_type=Path)  # images may be a folder
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON on standard output.")


def print_json(document: object) -> None:
    click.echo(json.dumps(document))


def note(message: str) -> None:
    """Progress and remarks go to standard error, which leaves standard output to the result."""
    click.echo(message, err=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are plain text, never markup. Integers get separators, and None is blank."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    body = list(rows)
    numeric = [any(isinstance(row[n], int | float) for row in body) for n in range(len(headers))]
    columns = (
        Column(header, justify="right" if right else "left", overflow="fold")
        for header, right in zip(headers, numeric, strict=True)
    )
    table = Table(*columns, box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in body:
        table.add_row(*map(_cell, row))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    console.print(table)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
