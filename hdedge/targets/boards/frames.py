"""Frames of the serial protocol: `kind, tag, payload, CRC-32` between two flags, escaped as in HDLC."""

import re
import zlib
from enum import IntEnum
from typing import NamedTuple

FLAG, ESCAPE = b"\x7e", b"\x7d"
TAGS = 2**24


class Kind(IntEnum):
    # From the host
    HELLO = ord("H")
    CALL = ord("C")
    POLL = ord("P")
    # From the board
    STARTED = ord("s")
    ANSWER = ord("a")
    MISSED = ord("m")
    TOO_LONG = ord("l")


class Frame(NamedTuple):
    kind: int
    tag: int
    payload: bytes = b""


def encode(frame: Frame) -> bytes:
    body = bytes([frame.kind]) + frame.tag.to_bytes(3, "little") + frame.payload
    body += zlib.crc32(body).to_bytes(4, "little")
    return FLAG + body.replace(ESCAPE, b"\x7d\x5d").replace(FLAG, b"\x7d\x5e") + FLAG


def decode(between_flags: bytes) -> Frame | None:
    """The frame, or None for bytes that are not a sound one."""
    body = re.sub(b"(?s)\x7d(.)", lambda escaped: bytes([escaped[1][0] ^ 0x20]), between_flags)
    if len(body) < 8 or zlib.crc32(body[:-4]) != int.from_bytes(body[-4:], "little"):
        return None
    return Frame(body[0], int.from_bytes(body[1:4], "little"), body[4:-4])
