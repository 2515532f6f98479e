"""The host's end of the serial protocol. A board on a cable and one in an emulator both come through here."""

import errno
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import serial

from hdedge.errors import TargetError
from hdedge.targets.boards.frames import FLAG, TAGS, Frame, Kind, decode, encode

VERSION = 1
BAUD = 115_200
SECONDS_PER_BYTE = 10 / BAUD

HANDSHAKE_SECONDS = 10.0
"""Opening the port resets an Arduino, and a board that was just programmed may still be starting."""

# Silences after which the host asks again. They grow, as the Mega's boot loader stays on while bytes come.
FIRST_PAUSE, LONGEST_PAUSE = 0.2, 2.0

NO_PERMISSION = "add yourself to the group that owns it (`sudo usermod -aG dialout $USER`), then log in again"
_IN_USE = "close the serial monitor or other program that has it open"
_OPENING_ADVICE = {
    errno.ENOENT: "plug the board in; `python -m serial.tools.list_ports -v` lists the ports",
    errno.EACCES: NO_PERMISSION,
    errno.EBUSY: _IN_USE,
    errno.EAGAIN: _IN_USE,
}


class Link:
    """One conversation with a board. No call runs twice, and none is awaited for over `patience` seconds."""

    def __init__(self, port: serial.Serial, name: str, patience: float) -> None:
        self._port, self._name, self._patience = port, name, patience
        self._unframed = b""
        self._tag = secrets.randbelow(
            TAGS
        )  # so that an answer left from an earlier run is not taken for ours

    def shake_hands(self) -> None:
        version = self._ask(Kind.HELLO, b"", HANDSHAKE_SECONDS)
        if version != bytes([VERSION]):
            raise TargetError(f"{self._name} holds firmware from another version of hdedge: flash it again")

    def exchange(self, requests: Sequence[bytes]) -> list[bytes]:
        return [self._ask(Kind.CALL, request, self._patience) for request in requests]

    def _ask(self, kind: Kind, payload: bytes, seconds: float) -> bytes:
        self._tag = (self._tag + 1) % TAGS
        try:
            return self._await_answer(Frame(kind, self._tag, payload), seconds)
        except OSError as error:
            raise TargetError(f"lost the connection to {self._name}: {error}") from error

    def _await_answer(self, request: Frame, seconds: float) -> bytes:
        greeting = request.kind == Kind.HELLO
        whole = encode(request)
        # A silent board may only be busy, so it gets a short question and not the whole call again.
        question = whole if greeting else encode(Frame(Kind.POLL, request.tag))
        deadline = time.monotonic() + seconds + len(whole) * SECONDS_PER_BYTE
        outgoing, pause, noisy = whole, FIRST_PAUSE, False
        while time.monotonic() < deadline:
            self._port.write(outgoing)
            replies = self._listen(pause + len(outgoing) * SECONDS_PER_BYTE, deadline)
            outgoing, pause = question, min(2 * pause, LONGEST_PAUSE)
            for reply in replies:
                match reply:
                    case Frame(Kind.ANSWER, request.tag, answer):
                        return answer
                    case Frame(Kind.TOO_LONG, request.tag):
                        size = len(request.payload)
                        raise TargetError(f"{self._name} has no room for a request of {size:,} bytes")
                    case Frame(Kind.STARTED) if not greeting:
                        # Streams and learning keep state between calls, so the call cannot just be repeated.
                        raise TargetError(
                            f"{self._name} restarted: it was reset, lost power, or the firmware faulted"
                        )
                    case Frame(Kind.STARTED) | Frame(Kind.MISSED, request.tag):
                        outgoing, pause, noisy = whole, FIRST_PAUSE, True
                        break
                    case None:
                        pause, noisy = FIRST_PAUSE, True
        raise TargetError(f"{self._name} {_failure(greeting, noisy or bool(self._unframed), seconds)}")

    def _listen(self, silence: float, deadline: float) -> Iterator[Frame | None]:
        """Each frame, or None for a damaged one, until the line has been silent for that long."""
        last_heard = time.monotonic()
        while time.monotonic() < min(last_heard + silence, deadline):
            while FLAG in self._unframed:
                between_flags, _, self._unframed = self._unframed.partition(FLAG)
                if between_flags:
                    yield decode(between_flags)
            if received := self._port.read(self._port.in_waiting or 1):
                self._unframed += received
                last_heard = time.monotonic()


def _failure(greeting: bool, noisy: bool, seconds: float) -> str:
    if greeting:
        heard = "sends bytes, but no answer" if noisy else "did not answer"
        return f"{heard} in {seconds:.0f} s: check the port, and that `hdedge flash` has programmed the board"
    if noisy:
        return f"gave no sound answer in {seconds:.0f} s: the line is too noisy; try another cable"
    return f"hangs: it gave no answer in {seconds:.0f} s, far longer than this model needs"


def open_port(path: str) -> serial.Serial:
    try:
        return serial.Serial(path, BAUD, timeout=0.05, write_timeout=60, exclusive=True)
    except serial.SerialException as error:
        advice = _OPENING_ADVICE.get(error.errno, "it is not a serial port")
        raise TargetError(f"cannot open {path}: {advice}") from error


@contextmanager
def connect(path: str, patience: float) -> Iterator[Link]:
    with open_port(path) as port:
        link = Link(port, f"the board on {path}", patience)
        link.shake_hands()
        yield link
