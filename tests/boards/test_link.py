"""The serial protocol: hdedge's end against the firmware's, which runs on the host under sanitizers."""

import os
import random
import struct
import subprocess
import time
import zlib
from pathlib import Path

import pytest

from hdedge.errors import TargetError
from hdedge.targets.boards import link
from hdedge.targets.boards.description import FIRMWARE
from hdedge.targets.boards.frames import FLAG, Frame, Kind, decode, encode
from hdedge.targets.boards.link import connect

CAPACITY = 62


@pytest.fixture(scope="module")
def board(need, tmp_path_factory):
    stand_in, program = Path(__file__).with_name("stand_in"), tmp_path_factory.mktemp("link") / "board"
    flags = "-O1 -Wall -Wextra -Wconversion -Werror -fsanitize=address,undefined,bounds-strict"
    sources = [f"-I{stand_in}", f"-I{FIRMWARE}", stand_in / "board.c", FIRMWARE / "link.c"]
    subprocess.run(
        [need("gcc"), *flags.split(), "-fno-sanitize-recover", *sources, "-o", program], check=True
    )
    return program


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(link, "FIRST_PAUSE", 0.01)
    monkeypatch.setattr(link, "HANDSHAKE_SECONDS", 0.5)


def numbered(requests):
    return [struct.pack("<H", count) + request for count, request in enumerate(requests, 1)]


def test_the_frame_is_as_documented():
    body = b"C\x01\x02\x03\x7e\x7d\x00"
    crc = struct.pack("<I", zlib.crc32(body))
    assert encode(Frame(Kind.CALL, 0x030201, body[4:])) == b"~C\x01\x02\x03}^}]\x00" + crc + b"~"


def test_every_byte_and_length_arrives(board, cable):
    cable.attach([board])
    requests = [bytes([value]) * (value % (CAPACITY + 1)) for value in range(256)] + [b"~" * CAPACITY]
    with connect(cable.port, patience=20) as line:
        assert line.exchange(requests) == numbered(requests)
        with pytest.raises(TargetError, match="no room for a request of 63 bytes"):
            line.exchange([bytes(CAPACITY + 1)])


def test_noise_is_retried_and_no_call_runs_twice(board, cable, hasty, monkeypatch):
    monkeypatch.setattr(link, "HANDSHAKE_SECONDS", 20)
    cable.attach([board, "150"])  # damages about every other exchange
    requests = [random.Random(seed).randbytes(40) for seed in range(60)]
    with connect(cable.port, patience=20) as line:
        assert line.exchange(requests) == numbered(requests)


def test_a_slow_call_is_awaited_and_runs_once(board, cable):
    cable.attach([board])
    with connect(cable.port, patience=20) as line:
        assert line.exchange([b"slow", b"next"]) == numbered([b"slow", b"next"])


def test_a_second_run_gets_nothing_left_from_the_first(board, cable):
    cable.attach([board])
    for expected in numbered([b"same"] * 2):
        with connect(cable.port, patience=20) as line:
            assert line.exchange([b"same"]) == [expected]


@pytest.mark.parametrize(
    ("call", "patience", "error"), [(b"hang", 0.5, "hangs"), (b"reset", 20, "restarted")]
)
def test_a_board_in_trouble_is_an_error(board, cable, call, patience, error):
    cable.attach([board])
    with connect(cable.port, patience) as line, pytest.raises(TargetError, match=error):
        line.exchange([call])


def test_an_unplugged_board_is_an_error(board, cable):
    cable.attach([board])
    cable.far_end = os.close(cable.far_end)
    with connect(cable.port, patience=20) as line, pytest.raises(TargetError, match="lost the connection"):
        line.exchange([b"unplug"])


@pytest.mark.parametrize(
    ("command", "error"),
    [
        (["sleep", "60"], "did not answer"),
        (["cat"], "did not answer"),  # an echo is no answer
        (["yes", "booting"], "sends bytes, but no answer"),
    ],
)
def test_other_firmware_fails_the_handshake_in_time(cable, hasty, command, error):
    cable.attach(command)
    start = time.monotonic()
    with pytest.raises(TargetError, match=error), connect(cable.port, patience=20):
        pass
    assert time.monotonic() - start < 10


def test_a_port_that_cannot_be_opened_says_why(board, cable, tmp_path):
    (tmp_path / "file").touch()
    cable.attach([board])
    with connect(cable.port, patience=20):
        for path, advice in [
            (tmp_path / "absent", "plug the board in"),
            (tmp_path / "file", "not a serial port"),
            (cable.port, "close the serial monitor"),
        ]:
            with pytest.raises(TargetError, match=advice):
                link.open_port(str(path))


def fuzzed_stream(rng):
    def piece():
        kind = rng.choice(b"HCCCCPPax")
        size = rng.choice([0, 1, CAPACITY - 1, CAPACITY, CAPACITY + 1, CAPACITY + 2, rng.randrange(300)])
        frame = bytearray(encode(Frame(kind, rng.choice([0, 1, 0x7E7D7E]), rng.randbytes(size))))
        for _ in range(rng.choice([0, 0, 1, 3])):
            at = rng.randrange(len(frame) + 1)
            frame[at : at + rng.choice([0, 1, 99])] = rng.choice([b"", b"~", b"}", b"}}", rng.randbytes(5)])
        return frame

    return encode(Frame(Kind.CALL, 0)) + b"".join(piece() for _ in range(4000)) + FLAG


def frames_in(stream):
    return [frame for frame in map(decode, stream.split(FLAG)) if frame]


def specified_replies(frames):
    yield Frame(Kind.STARTED, 0)
    answer, calls = None, 0
    for kind, tag, payload in frames:
        if kind == Kind.HELLO:
            yield (answer := Frame(Kind.ANSWER, tag, b"\x01"))
        elif kind not in (Kind.CALL, Kind.POLL):
            continue
        elif answer is None:
            yield Frame(Kind.STARTED, tag)
        elif tag == answer.tag:
            yield answer
        elif kind == Kind.POLL or len(payload) > CAPACITY:
            yield Frame(Kind.MISSED if kind == Kind.POLL else Kind.TOO_LONG, tag)
        else:
            calls += 1
            yield (answer := Frame(Kind.ANSWER, tag, struct.pack("<H", calls) + payload))


@pytest.mark.parametrize("seed", range(2))
def test_fuzzed_frames_get_the_specified_replies(board, seed):
    stream = fuzzed_stream(random.Random(seed))
    run = subprocess.run([board], input=stream, capture_output=True, timeout=120)
    assert run.returncode == 0, run.stderr.decode()
    expected = list(specified_replies(frames_in(stream)))
    assert frames_in(run.stdout) == expected
    assert {reply.kind for reply in expected} == set(b"saml")
