"""`hdedge flash`, with fake programmers and USB devices, and with the real tools where no probe is needed."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import pytest
from random_models import random_model
from serial.tools.list_ports_common import ListPortInfo

from hdedge.errors import TargetError
from hdedge.model.file import identity, model_to_bytes
from hdedge.targets.boards import built_in_boards, find_board, flashing, programmers
from hdedge.targets.boards.emulators import command_line as emulator_command
from hdedge.targets.boards.programmers import Connection, find_connection


@pytest.fixture(autouse=True)
def usb(monkeypatch):
    """The only USB devices that these tests see: `usb(device, "vid:pid", ...)` plugs one in."""
    ports = []
    monkeypatch.setattr(programmers, "comports", lambda: ports)

    def plug(device, ids, serial_number=None, location=None):
        port = ListPortInfo(device, skip_link_detection=True)
        port.vid, port.pid = (int(part, 16) for part in ids.split(":"))
        port.serial_number, port.location = serial_number, location
        ports.append(port)

    return plug


@pytest.fixture
def export(hdedge, tmp_path):
    def bundle(*options, seed=0):
        model, folder = tmp_path / "m.hdm", tmp_path / f"a {{bundle}}: ${seed}"
        model.write_bytes(model_to_bytes(random_model(seed)))
        hdedge("export", model, "-o", folder, "--format", "c", *options)
        return folder

    return bundle


@pytest.fixture
def fake(monkeypatch, tmp_path):
    """`fake("pyocd", output, status)` takes that tool's place, and returns the file of its arguments."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, output="", status=0):
        record = folder / "arguments"
        script = f"printf '%s\\n' \"$@\" > {record}; echo {shlex.quote(output)}; exit {status}"
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
        return record

    return install


def boot(cable, board, folder, tmp_path):
    image = (folder / "firmware" / board.name / "m.hex").read_bytes()
    cable.attach(emulator_command(board, image, tmp_path), cwd=tmp_path)


@pytest.mark.parametrize(
    ("board", "line"),
    [
        ("microbit", "pyocd load --no-wait --target nrf51 m.hex"),
        ("nucleo-f401re", "openocd -f board/st_nucleo_f4.cfg -c 'program m.hex verify; reset run; shutdown'"),
        ("arduino-mega", "avrdude -p atmega2560 -c wiring -b 115200 -D -P PORT -U flash:w:m.hex:i"),
    ],
)
def test_dry_run_prints_the_command_and_runs_nothing(board, line, emulated, export, fake, hdedge):
    record, folder = fake(line.split()[0]), export("--board", emulated(board).name)
    printed = hdedge("flash", folder, "--board", board, "--dry-run").stdout
    assert shlex.split(printed) == ["cd", str(folder / "firmware" / board), "&&", *shlex.split(line)]
    assert not record.exists()


def test_a_bundle_without_an_image_gets_the_same_one(export, hdedge):
    [plan] = hdedge("flash", export(), "--board", "microbit", "--dry-run", "--json").documents
    exported = export("--board", "microbit") / "firmware/microbit/m.hex"
    assert Path(plan["image"]).read_bytes() == exported.read_bytes()


def test_flash_finds_the_board_and_checks_what_it_holds(cable, emulated, export, fake, hdedge, usb, tmp_path):
    board, record = emulated("nucleo-f401re"), fake("openocd")
    folder = export("--board", board.name)
    usb(cable.port, "0483:374b", "066DFF")
    boot(cable, board, folder, tmp_path)
    [result] = hdedge("flash", folder, "--board", board.name, "--json").documents
    assert (result["port"], result["identity"]) == (cable.port, identity(random_model()))
    assert record.read_text().splitlines()[:2] == ["-c", "adapter serial 066DFF"]

    # The programmer claims success, and the board keeps the earlier model.
    assert "holds model" in hdedge("flash", export(seed=1), "--board", board.name, status=1).output


def test_flash_fails_with_the_self_test(cable, emulated, export, fake, hdedge, tmp_path):
    board, folder = emulated("arduino-uno"), export()
    source = folder / "src/m.c"
    source.write_text(source.read_text().replace("HD_FLASH = {\n    0x", "HD_FLASH = {\n    ~0x"))
    [plan] = hdedge("flash", folder, "--board", board.name, "--dry-run", "--json").documents
    cable.attach(emulator_command(board, Path(plan["image"]).read_bytes(), tmp_path), cwd=tmp_path)
    fake("avrdude")
    output = hdedge("flash", folder, "--board", board.name, "--port", cable.port, status=1).output
    assert "fails its self-test" in output


def serve_as_optiboot(line, flash):
    """The part of the STK500 protocol that the Uno's boot loader speaks, until it is told to leave."""

    def read(count):
        return b"".join(os.read(line, 1) for _ in range(count))

    arguments, address, command = {b"A": 1, b"B": 20, b"E": 5, b"U": 2, b"V": 4, b"d": 3, b"t": 3}, 0, b""
    while command != b"Q":
        command = read(1)
        given = read(arguments.get(command, 0))
        page = slice(address, address + int.from_bytes(given[:2], "big"))
        if command == b"U":
            address = 2 * int.from_bytes(given, "little")
        elif command == b"d":
            flash[page] = read(page.stop - page.start)
        read(1)
        answer = {b"A": b"\x03", b"V": b"\x00", b"u": b"\x1e\x95\x0f", b"t": flash[page]}.get(command, b"")
        os.write(line, b"\x14" + answer + b"\x10")


def test_the_real_avrdude_uploads_an_image_that_then_runs(cable, emulated, export, hdedge, need, tmp_path):
    need("avrdude")
    board, folder = emulated("arduino-uno"), export()
    simavr = emulator_command(board, b":00000001FF", tmp_path)

    def uno():
        flash = bytearray(b"\xff" * 32_768)
        serve_as_optiboot(cable.far_end, flash)
        (tmp_path / "image.bin").write_bytes(flash)
        cable.attach(simavr, cwd=tmp_path)

    threading.Thread(target=uno, daemon=True).start()
    assert "self-test passes" in hdedge("flash", folder, "--board", board.name, "--port", cable.port).stdout


@pytest.mark.parametrize("board", ["microbit", "mps3-an547", "nucleo-f401re", "hifive1"])
def test_the_real_tool_takes_the_command_as_far_as_the_probe(board, need, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}")
    need(find_board(board).programmer.program)
    (tmp_path / "m.hex").write_text(":00000001FF\n")
    # No probe has this number, so one that is plugged into this machine is left alone.
    with pytest.raises(TargetError, match="found no probe: plug the board in"):
        programmers.program(find_board(board), tmp_path / "m.hex", Connection("PORT", "no such; [probe]"))


def test_pyocd_and_avrdude_know_each_target(need):
    need(str(Path(sysconfig.get_path("scripts"), "pyocd")))
    listing = json.loads(subprocess.check_output([sys.executable, "-m", "pyocd", "json", "--targets"]))
    known = {"--target": {target["name"] for target in listing["targets"] if target["source"] == "builtin"}}
    for flag in ("-p", "-c"):
        text = subprocess.run([need("avrdude"), flag, "?"], capture_output=True, text=True).stderr
        known[flag] = set(text.lower().split())
    for board in built_in_boards():
        arguments = board.programmer.arguments
        if board.programmer.program != "openocd":  # which opens its scripts before it looks for a probe
            named = [
                arguments[arguments.index(flag) + 1] in known[flag] for flag in known if flag in arguments
            ]
            assert named and all(named), board.name


@pytest.mark.parametrize(
    ("board", "output", "advice"),
    [
        ("microbit", "Enter the number of the debug probe or 'q' to quit", "choose one with --probe"),
        ("microbit", "can probably be remedied with a udev rule\nNo connected debug probes", "udev rules"),
        ("hifive1", "libusb_open() failed with LIBUSB_ERROR_ACCESS\nno device found", "udev rules"),
        ("arduino-uno", "avrdude OS error: cannot open port /dev/ttyACM0: Permission denied", "dialout"),
        (
            "arduino-uno",
            "avrdude warning: attempt 1 of 10: not in sync: resp=0x00",
            "close any serial monitor",
        ),
        ("arduino-uno", "something {new}", "programming failed\navrdude said:\nsomething {new}"),
    ],
)
def test_a_failure_says_what_to_do(board, output, advice, fake, tmp_path):
    fake(find_board(board).programmer.program, output, status=1)
    with pytest.raises(TargetError) as failure:
        programmers.program(find_board(board), tmp_path / "m.hex", Connection("PORT", None))
    assert advice in str(failure.value)


def test_a_missing_tool_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TargetError, match="apt install openocd"):
        programmers.program(find_board("hifive1"), tmp_path / "m.hex", Connection("PORT", None))


def test_no_board_is_programmed_that_could_not_be_checked(fake, tmp_path):
    record = fake("pyocd")
    with pytest.raises(TargetError, match="plug the board in"):
        flashing.flash(
            None, find_board("microbit"), tmp_path / "m.hex", Connection(str(tmp_path / "no"), None)
        )
    assert not record.exists()


def test_choosing_among_no_one_and_several_boards(usb, tmp_path):
    microbit, (a, b, other) = find_board("microbit"), (str(tmp_path / name) for name in ("a", "b", "other"))
    usb(other, "1a86:7523")
    with pytest.raises(TargetError, match=f"found no microbit: plug .* --port.*\n  {other}"):
        find_connection(microbit, None, None)
    usb(a, "0d28:0204", "9900AA")
    assert find_connection(microbit, None, None) == Connection(a, "9900AA")
    usb(b, "0d28:0204", "9900BB")
    with pytest.raises(TargetError, match=f"several microbit boards.*\n  {a}.*9900AA\n  {b}"):
        find_connection(microbit, None, None)
    (tmp_path / "by-id").symlink_to(b)
    assert find_connection(microbit, str(tmp_path / "by-id"), None) == Connection(b, "9900BB")
    assert find_connection(microbit, None, "BB") == Connection(b, "9900BB")
    with pytest.raises(TargetError, match="nothing tells which probe"):
        find_connection(microbit, other, None)


def test_the_hifives_second_port_is_its_uart(usb):
    usb("jtag", "0403:6010", location="1-2:1.0")
    usb("uart", "0403:6010", location="1-2:1.1")
    assert find_connection(find_board("hifive1"), None, None) == Connection("uart", None)
