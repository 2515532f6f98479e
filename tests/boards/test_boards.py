"""Every board's image, booted in its emulator and spoken to over its UART."""

import os
import re
import select
import shutil
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from bundles import assert_exact, c_bundle, verdict_of
from random_models import SHAPES, random_model, random_rows

from hdedge.model.file import model_to_bytes, read_model
from hdedge.targets.boards import built_in_boards, find_board, firmware_for_model
from hdedge.targets.catalog import find_target
from hdedge.targets.rows import rows_for
from hdedge.targets.runs import measure
from hdedge.targets.target import Tools

BOARDS = [board.name for board in built_in_boards()]


@pytest.fixture(scope="module")
def yeast(data, hdedge, tmp_path_factory):
    model = tmp_path_factory.mktemp("yeast") / "yeast.hdm"
    options = ("--method", "ova", "--dim", 64, "--epochs", 3)
    hdedge("train", data / "yeast" / "yeast-train.arff.gz", "-o", model, *options)
    return model, data / "yeast" / "yeast-test.arff.gz"


def assert_runs_on(board, model, test, hdedge, folder, rows):
    [export] = hdedge("export", model, "-o", folder, "--format", "c", "--board", board, "--json").documents
    sizes = export["board"]
    assert export["model_bytes"] < sizes["flash_bytes"] <= sizes["board_flash_bytes"]
    assert 0 < sizes["stack_bytes"] < sizes["ram_bytes"] <= sizes["board_ram_bytes"]
    [parity] = hdedge("parity", folder, "--data", test, "--target", board, "--rows", rows, "--json").documents
    [verdict] = parity["targets"]
    assert (verdict["name"], verdict["mismatches"]) == (board, 0)
    assert verdict["rows"] == rows


@pytest.mark.parametrize("board", BOARDS)
def test_yeast_has_no_mismatch(board, emulated, yeast, hdedge, tmp_path):
    assert_runs_on(emulated(board).name, *yeast, hdedge, tmp_path, rows=24)


@pytest.mark.parametrize(
    ("stage", "rows", "options"),
    [
        ("convhd", "yeast/yeast-test.arff.gz", "--recipe paper --dim 128 --blocks 1 --channels 4 --taps 15"),
        ("text", "stackexchange-cooking/test.jsonl.gz", "--recipe paper --dim 128 --blocks 0"),
    ],
    ids=["convhd", "text"],
)
def test_trained_models_on_a_cortex_m4(stage, rows, options, emulated, data, hdedge, tmp_path):
    board, model = emulated("nucleo-f401re"), tmp_path / "m.hdm"
    hdedge("train", data / rows, "-o", model, "--method", "tinyxml", "--epochs", 1, *options.split())
    assert stage in [each.kind for each in read_model(model).stages]
    assert_runs_on(board.name, model, data / rows, hdedge, tmp_path / "out", rows=12)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_stage_with_a_16_bit_int(shape, emulated, tmp_path):
    assert_exact(
        c_bundle(random_model(**SHAPES[shape]), tmp_path), emulated("arduino-mega").name, most_rows=8
    )


def test_scores_above_32767_on_avr(emulated, tmp_path):
    model = random_model(features=30, dim=256, bits=7)
    rows = random_rows(model, 8)
    assert (np.abs(model.scores(rows)) > 32_767).any(axis=1).all()
    assert_exact(c_bundle(model, tmp_path), emulated("arduino-uno").name, real=rows, most_rows=8)


def test_constants_in_the_upper_half_of_an_avrs_reach(emulated, tmp_path):
    model = random_model(features=440, dim=512, labels=340)
    assert model.model_bytes > 50_000
    assert_exact(c_bundle(model, tmp_path), emulated("arduino-mega").name, most_rows=1)


def test_a_model_refuses_to_run_among_more_constants_than_an_avr_reaches(emulated, tmp_path):
    bundle = c_bundle(random_model(), tmp_path)
    arrays = "".join(f"static const uint8_t {name}[22000] PROGMEM = {{1}};" for name in "abc")
    ballast = f"{arrays} pgm_read_byte(a); pgm_read_byte(b); pgm_read_byte(c); return HD_KERNEL_NAME;"
    bundle.path_of("c").write_text(bundle.path_of("c").read_text().replace("return HD_KERNEL_NAME;", ballast))
    assert "returned -5" in verdict_of(bundle, emulated("arduino-mega").name, most_rows=1).first_mismatch


@pytest.mark.parametrize(
    ("board", "cc"), [("microbit", "arm-none-eabi-gcc"), ("hifive1", "riscv64-unknown-elf-gcc")]
)
def test_the_users_gcc(board, cc, emulated, need, tmp_path):
    strict = f"{need(cc)} -std=c99 -Wall -Wextra -Wconversion -Werror"
    assert_exact(c_bundle(random_model(), tmp_path), emulated(board).name, cc=strict, most_rows=8)


def test_a_users_own_board(emulated, hdedge, tmp_path):
    """The example in docs/boards.md."""
    folder = shutil.copytree(emulated("hifive1").folder, tmp_path / "hifive1 rev b")
    for file, old, new in [
        ("memory.ld", "0x20400000", "0x20010000"),
        ("board.toml", "sifive_e", "sifive_e,revb=on"),
    ]:
        (folder / file).write_text((folder / file).read_text().replace(old, new))
    (tmp_path / "board.hdm").write_bytes(model_to_bytes(random_model()))  # board.h is also the firmware's
    hdedge("export", tmp_path / "board.hdm", "-o", tmp_path / "out", "--format", "c", "--board", folder)
    assert (tmp_path / "out/firmware/hifive1 rev b/board.hex").read_text().startswith(":020000042001")
    hdedge("parity", tmp_path / "out", "--target", folder, "--rows", 8)


def test_parity_runs_both_the_source_and_the_exported_image(emulated, hdedge, tmp_path):
    board = emulated("arduino-uno").name
    for name, seed in [("own", 0), ("other", 1)]:
        (tmp_path / "m.hdm").write_bytes(model_to_bytes(random_model(seed)))
        hdedge("export", tmp_path / "m.hdm", "-o", tmp_path / name, "--format", "c", "--board", board)
    parity = ("--target", board, "--rows", 8)

    source = tmp_path / "other/src/m.c"
    source.write_text(re.sub(r"(HD_FLASH = \{\s+)0x", r"\1~0x", source.read_text(), count=1))
    assert "the reference gives" in hdedge("parity", tmp_path / "other", *parity, status=1).output

    shutil.copytree(tmp_path / "other/firmware", tmp_path / "own/firmware", dirs_exist_ok=True)
    assert "it holds model" in hdedge("parity", tmp_path / "own", *parity, status=1).output


@pytest.mark.parametrize(("board", "fault"), [("microbit", "udf #0"), ("hifive1", "unimp")])
def test_a_fault_is_reported(board, fault, emulated, tmp_path):
    bundle = c_bundle(random_model(), tmp_path)
    source = bundle.path_of("c")
    source.write_text(f'#define HD_TRACE(stage) __asm__ volatile("{fault}")\n' + source.read_text())
    assert "the firmware faulted" in verdict_of(bundle, emulated(board).name, most_rows=4).error


def test_port_against_qemus_own_pty(emulated, hdedge, tmp_path):
    board = emulated("microbit")
    for name, seed in [("own", 0), ("other", 1)]:
        (tmp_path / "m.hdm").write_bytes(model_to_bytes(random_model(seed)))
        hdedge("export", tmp_path / "m.hdm", "-o", tmp_path / name, "--format", "c", "--board", board.name)
    command = "qemu-system-arm -M microbit -display none -monitor none -serial pty -kernel"
    image = tmp_path / "own/firmware/microbit/m.elf"
    with subprocess.Popen([*command.split(), image], stdout=subprocess.PIPE, text=True) as qemu:
        try:
            port = re.search(r"/dev/\S+", qemu.stdout.readline())[0]
            [own] = hdedge("parity", tmp_path / "own", "--port", port, "--rows", 20, "--json").documents
            [other] = hdedge("parity", tmp_path / "other", "--port", port, "--json", status=1).documents
        finally:
            qemu.kill()
    assert [(each["name"], each["rows"], each["mismatches"]) for each in own["targets"]] == [(port, 20, 0)]
    assert "it holds model" in other["targets"][0]["first_mismatch"]


def bench(bundle, target):
    figures = measure(find_target(target), bundle, rows_for(bundle.model, made_up=True).at_most(1), Tools())
    assert "error" not in figures, figures
    return figures


@pytest.mark.parametrize(
    ("board", "shape"),
    [
        ("microbit", {}),
        ("hifive1", {}),
        ("mps2-an505", {}),
        ("nucleo-f401re", {"blocks": 1, "dim": 512, "channels": (16, 8), "taps": 63}),  # SysTick wraps
    ],
)
def test_bench_agrees_with_the_bare_core(board, shape, emulated, tmp_path):
    bundle = c_bundle(random_model(**shape), tmp_path)
    on_board, on_core = bench(bundle, emulated(board).name), bench(bundle, find_board(board).core)
    assert on_board.keys() == on_core.keys()
    for key in on_core.keys() - {"name", "compiler"}:
        # The board's count includes the probe's loading of the arguments, and its stack a SysTick's frame.
        assert on_board[key] == pytest.approx(on_core[key], rel=1e-4, abs=80 if "instr" in key else 48), key


def test_bench_counts_helium_instructions_and_avr_cycles(emulated, tmp_path):
    bundle = c_bundle(random_model(features=64, dim=64), tmp_path)
    m4, m55, uno = (
        bench(bundle, name)
        for name in ("cortex-m4", *(emulated(n).name for n in ("mps3-an547", "arduino-uno")))
    )
    assert 64 * 64 / 16 < m55["instructions"] < m4["instructions"] < uno["cycles"] < uno["cycles_from_raw"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ties a process to its parent")
def test_the_emulator_does_not_outlive_a_killed_hdedge(emulated, tmp_path):
    script = """if True:
        import os, sys
        from hdedge.targets.boards import emulators, find_board
        with emulators.emulate(find_board("hifive1"), sys.stdin.buffer.read(), patience=10):
            print(open(f"/proc/self/task/{os.getpid()}/children").read(), flush=True)
            os._exit(0)
    """
    image = firmware_for_model(random_model(), "m", emulated("hifive1")).hex
    [qemu] = subprocess.check_output([sys.executable, "-c", script], input=image, cwd=tmp_path).split()
    with suppress(ProcessLookupError):
        ended = os.pidfd_open(int(qemu))
        assert select.select([ended], [], [], 10)[0]
