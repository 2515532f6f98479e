import os
import subprocess
import tty
from dataclasses import dataclass

import pytest

from hdedge.targets.boards import board_target, find_board
from hdedge.targets.target import Tools


@dataclass
class Cable:
    """A pseudo-terminal: `port` for hdedge, and `far_end` for whatever plays the board."""

    port: str
    far_end: int
    boards: list

    def attach(self, command, **options):
        """Run a program with the cable as its standard input and output."""
        self.boards.append(subprocess.Popen(command, stdin=self.far_end, stdout=self.far_end, **options))
        return self.boards[-1]


@pytest.fixture
def cable():
    far_end, near_end = os.openpty()
    tty.setraw(near_end)
    cable = Cable(os.ttyname(near_end), far_end, [])
    yield cable
    for board in cable.boards:
        board.kill()
        board.wait()
    os.close(near_end)
    if cable.far_end is not None:
        os.close(cable.far_end)


@pytest.fixture(scope="session")
def emulated(need):
    """`emulated("microbit")` is that board, once its compiler and emulator are known to be here."""

    def board_named(name):
        board = find_board(name)
        if install := board_target(board).missing(Tools()):
            need(f"what `{install}` gives")
        return board

    return board_named
