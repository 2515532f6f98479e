import shlex
from pathlib import Path

import click

from hdedge.cli.common import FOLDER, json_option, note, print_json


@click.command("flash")
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("--board", "board_name", metavar="BOARD", required=True, help="A board's name, or its folder.")
@click.option("--port", metavar="SERIAL", help="The board's serial port. By default, it is found on USB.")
@click.option("--probe", metavar="ID", help="The debug probe's serial number, where several are connected.")
@click.option("--cc", metavar="COMPILER", help="Build the firmware with your own GCC.")
@click.option("--dry-run", is_flag=True, help="Print the programmer's command, and touch no board.")
@json_option
def command(
    folder: Path,
    board_name: str,
    port: str | None,
    probe: str | None,
    cc: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Program a board, and check the model on it.

    Replaces what the board holds with the bundle's firmware, using pyocd, OpenOCD or avrdude. Then asks
    the board, over its serial port, for the model's identity and self-test.

    \b
    Example:
      hdedge flash out --board microbit
    """
    from hdedge.backends.bundle import open_bundle
    from hdedge.targets.boards import find_board, flashing, programmers

    bundle, board = open_bundle(folder), find_board(board_name)
    image = flashing.image_to_flash(bundle, board, cc)
    connection = programmers.find_connection(board, port, probe, required=not dry_run)
    arguments = programmers.command_line(board, image, connection)
    result = {"board": board.name, "port": connection.port, "image": str(image), "command": arguments}
    if dry_run:
        message = f"cd {shlex.quote(str(image.parent))} && {shlex.join(arguments)}"
    else:
        note(f"Programming the {board.name} on {connection.port} with {arguments[0]}")
        greeting = flashing.flash(bundle, board, image, connection)
        result |= {"identity": greeting.identity, "kernel": greeting.kernel}
        message = f"The {board.name} holds {bundle.name} ({greeting.identity}), and its self-test passes."
    if as_json:
        print_json(result)
    else:
        click.echo(message)
