"""What `export --board` builds and refuses, and the descriptions that it builds from."""

import re
import shutil
import struct
import subprocess

import pytest
from bundles import c_bundle
from random_models import SHAPES, random_model

from hdedge.errors import InputError
from hdedge.model.file import model_to_bytes
from hdedge.targets.boards import find_board, firmware_for_model
from hdedge.targets.boards.emulators import emulate
from hdedge.targets.boards.firmware import build_firmware
from hdedge.targets.boards.stack import peak_stack
from hdedge.targets.calls import messages_for
from hdedge.targets.expectations import expected_calls
from hdedge.targets.rows import rows_for


@pytest.mark.parametrize(("board", "tools"), [("nucleo-f401re", "arm-none-eabi"), ("arduino-uno", "avr")])
def test_the_three_files_are_one_image_and_always_the_same(board, tools, need, tmp_path):
    objcopy = need(f"{tools}-objcopy")
    firmware, again = (firmware_for_model(random_model(), "m", find_board(board)) for _ in range(2))
    assert firmware == again
    for form, content, flags in [("elf", firmware.elf, []), ("hex", firmware.hex, ["-I", "ihex"])]:
        (tmp_path / form).write_bytes(content)
        subprocess.run([objcopy, *flags, "-O", "binary", tmp_path / form, tmp_path / "bin"], check=True)
        assert (tmp_path / "bin").read_bytes() == firmware.bin


def test_no_weights_in_an_avrs_ram(need, tmp_path):
    (tmp_path / "m.elf").write_bytes(
        firmware_for_model(random_model(features=100, dim=1024), "m", find_board("arduino-mega")).elf
    )
    symbols = subprocess.check_output([need("avr-objdump"), "-t", tmp_path / "m.elf"], text=True)
    objects = re.findall(r" O (\.\w+)\s+([0-9a-f]+) ", symbols)
    assert sum(int(size, 16) for section, size in objects if section == ".text") > 100 * 1024 / 8
    assert sum(int(size, 16) for section, size in objects if section == ".data") < 300


@pytest.mark.parametrize(
    ("board", "shape", "numbers"),
    [
        ("arduino-uno", {"features": 300, "dim": 1024}, r"constants alone take 4\d,\d+ bytes .* has 32,256"),
        ("arduino-uno", {"features": 200, "dim": 896}, r"flash 3\d,\d+ of 32,256"),
        (
            "arduino-uno",
            {"features": 400, "dim": 32},
            r"RAM \d,\d+ of 2,048.* raw input takes 1,600.*--ignore",
        ),
        ("arduino-mega", {"features": 500, "dim": 512, "labels": 500}, "pointers reach 64,512"),
        ("arduino-mega", {"features": 600, "dim": 512}, "arrays passes the 32,767 bytes"),
        ("microbit", {"features": 4000, "dim": 32}, r"RAM \d\d,\d+ of 16,384"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(board, shape, numbers, emulated, hdedge, tmp_path):
    (tmp_path / "m.hdm").write_bytes(model_to_bytes(random_model(**shape)))
    arguments = (tmp_path / "m.hdm", "-o", tmp_path / "out", "--board", emulated(board).name)
    message = hdedge("export", *arguments, status=2).output
    assert re.search(numbers, message), message
    assert "--dim" in message
    assert not (tmp_path / "out").exists()


def test_an_avr_build_of_the_users_own_refuses_constants_past_64_kb(need, tmp_path):
    source = c_bundle(random_model(features=500, dim=512, labels=500), tmp_path).path_of("c")
    run = subprocess.run([need("avr-gcc"), "-mmcu=atmega2560", "-fsyntax-only", source], capture_output=True)
    assert run.returncode and b"pointers reach 64 KB" in run.stderr


@pytest.mark.parametrize(
    ("board", "shape"),
    [
        ("arduino-mega", "convhd"),
        ("microbit", "categories-sets"),
        ("mps3-an547", "sparse"),
        ("hifive1", "text"),
    ],
)
def test_peak_stack_bounds_what_the_entries_use(board, shape, emulated, tmp_path):
    bundle, board = c_bundle(random_model(**SHAPES[shape]), tmp_path), emulated(board)
    messages = messages_for(bundle, expected_calls(rows_for(bundle.model).at_most(2)))
    with emulate(board, build_firmware(bundle, board, measured=True).hex, patience=60) as link:
        responses = link.exchange([message.request for message in messages if len(message.request) < 2000])
    deepest = max(struct.unpack("<I", response[-4:])[0] for response in responses)
    # Above an entry stand the probe, the link and main.
    assert deepest + 16 < build_firmware(bundle, board).stack_bytes < deepest + 400


def test_peak_stack_follows_the_deepest_chain_across_objects(need, tmp_path):
    body = "{ volatile char frame[%d]; frame[0] = 0; %s; return frame[0]; }\n"
    sources = {
        "a": "int far(void); static __attribute__((noinline)) int near(void)" + body % (3000, "")
        + "int unused(void)" + body % (9000, "")
        + "int main(void)" + body % (100, "near(); far()"),
        "b": "static __attribute__((noinline)) int near(void)" + body % (2000, "")
        + "int far(void)" + body % (2000, "near()"),
    }  # fmt: skip
    for name, source in sources.items():
        (tmp_path / f"{name}.c").write_text(source)
    flags = ["-O2", "-ffunction-sections", "-fstack-usage", "-c"]
    subprocess.run([need("arm-none-eabi-gcc"), *flags, "a.c", "b.c"], cwd=tmp_path, check=True)
    assert 4100 <= peak_stack(tmp_path.glob("*.o"), "main") < 4200


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("ram_bytes", "ram", "unknown key ram"),
        ("ram_bytes = 16_384", "", "ram_bytes is missing"),
        ("16_384", '"16KB"', "ram_bytes must be a whole number"),
        ('"nrf51"', "51", "programmer.arguments must be a list of strings"),
        ('"cortex-m0"', '"z80"', "core 'z80' is not"),
        ('"cortex-m0"', '"cortex-m1"', "core must be an atmega or one of cortex-m0"),
        ('"cortex-m0"', "cortex-m0", "line 2"),
    ],
)
def test_a_wrong_description_names_its_fault(old, new, error, tmp_path):
    description = shutil.copytree(find_board("microbit").folder, tmp_path / "mine") / "board.toml"
    description.write_text(description.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"board.toml: .*{error}"):
        firmware_for_model(random_model(), "m", find_board(str(description.parent)))


def test_an_unknown_board_lists_the_known():
    with pytest.raises(InputError, match="arduino-uno, hifive1, microbit"):
        find_board("uno")
