"""Boards: their firmware, the serial protocol that it speaks, their emulators and their programmers."""

from hdedge.targets.boards.description import Board, built_in_boards, find_board
from hdedge.targets.boards.firmware import Firmware, firmware_for_model
from hdedge.targets.boards.targets import board_target, port_target

__all__ = ["TARGETS", "Board", "Firmware", "board_target", "find_board", "firmware_for_model", "port_target"]

TARGETS = tuple(map(board_target, built_in_boards()))
