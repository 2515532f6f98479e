"""Exported FactorHD models on each kind of target."""

import re
import subprocess
from pathlib import Path

import onnx
import pytest
from bundles import c_bundle
from factor_models import PETS, even_taxonomy, learned_model, random_factor_model, symbolic_model

from hdedge.backends.bundle import write_bundle
from hdedge.data.factor.json import as_taxonomy
from hdedge.targets.catalog import find_target
from hdedge.targets.rows import rows_for
from hdedge.targets.runs import check, measure
from hdedge.targets.target import Tools

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
SANITIZED = "gcc -O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
LEGACY_PYTHON = Path(__file__).parents[2] / ".venv-legacy" / "bin" / "python"
AWKWARD = {"a*/b": {"x/y": ['"q"', "back\\"], "é": ["??/", "\n#error"]}, "int": ["a-b", "a_b"]}


def verdict(bundle, target, rows=12, **tools):
    return check(find_target(target), bundle, rows_for(bundle.model), Tools(**tools), rows)


@pytest.fixture(scope="module")
def rep_2(tmp_path_factory):
    return c_bundle(symbolic_model(even_taxonomy(256, 10), 512), tmp_path_factory.mktemp("rep_2"))


@pytest.mark.parametrize(
    "model",
    [symbolic_model(as_taxonomy(AWKWARD), 77, 3), learned_model(kind="text", bits=1)],
    ids=["awkward-names", "learned"],
)
def test_the_c_is_strict_and_clean_under_sanitizers(model, tmp_path, need):
    bundle = c_bundle(model, tmp_path)
    for compiler in (
        [need("gcc"), "-std=c99", "-O1"],
        [need("g++"), "-x", "c++", "-std=c++11", "-fsyntax-only"],
    ):
        subprocess.run([*compiler, *STRICT, "-c", bundle.path_of("c"), "-o", tmp_path / "m.o"], check=True)
    assert (found := verdict(bundle, "host", 40, cc=SANITIZED)).ok, found


def test_the_c_needs_no_library(tmp_path, need):
    source = c_bundle(random_factor_model(2), tmp_path).path_of("c")
    flags = ["-mthumb", "-mcpu=cortex-m0", "-O1", "-ffreestanding", "-c", "-o", tmp_path / "m.o"]
    subprocess.run([need("arm-none-eabi-gcc"), *flags, source], check=True)
    needed = subprocess.check_output(["arm-none-eabi-nm", "-uj", tmp_path / "m.o"], text=True).split()
    assert all(
        re.fullmatch(r"__aeabi_(u?[il]div(mod)?|lmul|lasr|lls[lr])|__gnu_thumb1_case_\w+", name)
        for name in needed
    ), needed


@pytest.mark.parametrize("target", ["rv32imc", "arduino-mega", "onnxruntime"])
def test_a_learned_model_is_exact(target, tmp_path, need):
    if target == "arduino-mega":  # its int has 16 bits
        need("avr-gcc")
    assert (found := verdict(write_bundle(learned_model(), tmp_path, "m"), target, 4)).ok, found


def test_the_oldest_onnxruntime_is_exact(tmp_path, need):
    bundle = write_bundle(symbolic_model(as_taxonomy(PETS), 128, 3), tmp_path, "m", ["onnx"])
    assert (found := verdict(bundle, "onnxruntime", 40, python=need(str(LEGACY_PYTHON)))).ok, found


def test_parity_sees_a_wrong_byte_in_each_file(tmp_path):
    model = symbolic_model(as_taxonomy(PETS), 128, 3)
    bundle, book = write_bundle(model, tmp_path, "m"), model.stages[-1].codebook
    word = int(book.vectors.words[-1, 1])
    source = bundle.path_of("c").read_text()
    bundle.path_of("c").write_text(source.replace(f"{word:#010x}", f"{word ^ 0xFF:#010x}"))
    assert verdict(bundle, "host", cc="gcc").mismatches
    graph = onnx.load(tmp_path / "paper" / "m.onnx")
    [bits] = [tensor for tensor in graph.graph.initializer if tensor.name.startswith("bits")]
    bits.raw_data = bytes([bits.raw_data[0] ^ 0xFF]) + bits.raw_data[1:]
    onnx.save(graph, tmp_path / "paper" / "m.onnx")
    assert "paper_" in verdict(bundle, "onnxruntime").first_mismatch


def test_rep_2_is_exact_on_the_microbit(rep_2, need):
    need("qemu-system-arm")
    assert (found := verdict(rep_2, "microbit", 4)).ok, found


def test_rep_2_takes_under_a_million_instructions_on_a_cortex_m4(rep_2):
    figures = measure(find_target("cortex-m4"), rep_2, rows_for(rep_2.model, made_up=False), Tools())
    assert figures["instructions"] <= 1_000_000
    assert rep_2.model.model_bytes < 2048
