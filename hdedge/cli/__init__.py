"""The command line: one thin module a command. Each imports its heavy libraries only once it runs."""

import os
import sys
import warnings
from importlib import import_module
from typing import Any, NoReturn

import click

from hdedge.errors import InputError, TargetError

COMMANDS = (
    *("demo", "train", "eval", "predict", "inspect", "factor"),
    *("export", "parity", "bench", "flash", "targets", "setup-pi"),
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return (
            import_module(f"hdedge.cli.{cmd_name.replace('-', '_')}").command
            if cmd_name in COMMANDS
            else None
        )

    def invoke(self, ctx: click.Context) -> Any:
        warnings.showwarning = lambda message, *where, **more: click.echo(f"note: {message}", err=True)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # as in `hdedge predict ... | head`, where the reader has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except InputError as error:
            _fail(str(error), 2)
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
        except TargetError as error:
            _fail(str(error), 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    sys.exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="hdedge")
def main() -> None:
    """Take a labelled data file to a microcontroller, and prove that it gives the same bits there.

    \b
    Example:
      hdedge train train.csv --labels 'label:*' -o model.hdm
      hdedge export model.hdm -o out
      hdedge parity out --data test.csv

    The exit status is 0 when done, 1 when a check failed, and 2 for bad input.
    """
