"""Putting a bundle on a real board, and making sure that it arrived."""

import hashlib
from pathlib import Path

from hdedge.backends.bundle import Bundle
from hdedge.errors import TargetError
from hdedge.model.file import identity
from hdedge.storage import cache_folder, write_atomically
from hdedge.targets.boards.description import Board
from hdedge.targets.boards.firmware import build_firmware, image_path
from hdedge.targets.boards.link import connect, open_port
from hdedge.targets.boards.programmers import Connection, program
from hdedge.targets.boards.targets import patience
from hdedge.targets.calls import Greeting, greet


def image_to_flash(bundle: Bundle, board: Board, cc: str | None) -> Path:
    """The image that `export --board` wrote or, failing that or with another compiler, a new one."""
    exported = bundle.folder / image_path(board, bundle.name, "hex")
    if exported.exists() and cc is None:
        return exported.absolute()
    content = build_firmware(bundle, board, cc).hex
    path = cache_folder("firmware") / f"{bundle.name}_{hashlib.sha256(content).hexdigest()[:12]}.hex"
    write_atomically(path, content)
    return path.absolute()


def flash(bundle: Bundle, board: Board, image: Path, connection: Connection) -> Greeting:
    open_port(connection.port).close()  # a board that could not be checked is better left as it is
    program(board, image, connection)
    with connect(connection.port, patience(bundle.model)) as link:
        greeting = greet(bundle, link.exchange)
    if greeting.identity != (own := identity(bundle.model)):
        raise TargetError(
            f"the board on {connection.port} holds model {greeting.identity}, not {own}: "
            "is it the board that was programmed? Check --port and --probe"
        )
    if not greeting.self_test_passed:
        raise TargetError(f"the board on {connection.port} holds the model, but fails its self-test")
    return greeting
