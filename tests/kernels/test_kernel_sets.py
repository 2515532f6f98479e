"""Every set of kernels, on its own target and under both compilers, against the NumPy reference."""

import re
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_features__
from random_models import activation, block, ints, matrix
from scipy.sparse import csr_array

from hdedge.backends.c.compiler import run_tool, zig_cc
from hdedge.backends.c.descriptors import definition
from hdedge.backends.c.workspace import signal_words
from hdedge.model.bits import BitMatrix, word_count
from hdedge.model.centroids import Centroids
from hdedge.model.convhd import ConvBlock
from hdedge.model.encoders import Bundling
from hdedge.model.stage import Array
from hdedge.targets.toolchain import CORES, core_cc, core_libraries

HARNESS = Path(__file__).with_name("harness.c")
STRICT = ("-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror")
MACHINES = {"cortex-m0": "microbit", "cortex-m4": "mps2-an386", "cortex-m55": "mps3-an547"}
# As RAM allows: the most columns, rows and positions, and the step through the blocks.
SIZES = {"avr": (530, 70, 60, 3), "core": (2100, 300, 350, 1), "desktop": (8400, 1100, 350, 1)}


# These four mirror the structs in harness.c.
@dataclass
class Scoring:
    centroids: Centroids
    one_bit: bool
    query: Array
    scores: Array


@dataclass
class Summing:
    bundling: Bundling
    rows: Array
    amounts: Array
    query: Array


@dataclass
class Gating:
    block: ConvBlock
    room: int
    before: Array
    after: Array


@dataclass
class Cases:
    scorings: tuple[Scoring, ...]
    summings: tuple[Summing, ...]
    gatings: tuple[Gating, ...]


def with_noisy_padding(rng, bits):
    """Bits past the last column mean nothing, so they need not be 0."""
    if bits.stored is None:
        return bits
    padding = ~BitMatrix.from_signs(np.ones((1, bits.columns))).stored
    return replace(
        bits, stored=bits.stored | padding & rng.integers(2**32, size=bits.stored.shape, dtype=np.uint32)
    )


def scoring(rng, bits, query, paired=False):
    count = bits.rows // (1 + paired)
    stage = Centroids(with_noisy_padding(rng, bits), ints(rng, 1, 3, count), ints(rng, -9, 9, count), paired)
    query = query.astype(np.int8)
    return Scoring(stage, bool((abs(query) == 1).all()), query, stage.apply(query[None])[0])


def scorings(rng, widest, tallest):
    # Each count of rows modulo 4 meets each length of the last word, on both sides of each block's size.
    widths = (1, 5, 9, 16, 17, 25, 32, 33, 64, 72, 96, 113, 128, 129, 161, 224, 505, 512, 513, 1030)
    shapes = [(1 + index % 7, width) for index, width in enumerate(widths[:: 1 if tallest > 100 else 2])]
    for index, (rows, columns) in enumerate([*shapes, (66, 40), (tallest, 35)]):
        for one_bit in (False, True):
            query = rng.choice([-1, 1], columns) if one_bit else ints(rng, -63, 63, columns)
            seeded = (index + one_bit) % 3 == 0
            yield scoring(rng, matrix(rng, rows, columns, seeded), query, paired=rows % 6 == 0)
    # Every product the same, and as large as can be: any lane that can overflow does.
    for signs in (np.ones(widest), -np.ones(widest), rng.choice([-1, 1], widest)):
        for magnitude in (1, 63):
            yield scoring(rng, BitMatrix.from_signs(np.stack([signs, -signs])), magnitude * signs)


def summing(rng, bits, amounts):
    stage = Bundling(with_noisy_padding(rng, bits), activation(rng, bits.columns, 7, 80))
    amounts = np.array(amounts, np.int32)
    rows = ints(rng, 0, bits.rows - 1, amounts.size)
    query = stage.apply(csr_array((amounts, rows, [0, rows.size]), shape=(1, bits.rows)))[0]
    return Summing(stage, rows, amounts, query)


def summings(rng):
    mostly_positive = BitMatrix.from_signs(rng.standard_normal((3, 70)) + 1)
    full_lanes = ([255] * 140, [-255] * 3, [51] * 5, [-51] * 5, [128, -127, 128, 128], [1] * 300, [0, 0], [1])
    for amounts in full_lanes:
        yield summing(rng, mostly_positive, amounts)
    for index, (dim, count, most) in enumerate(
        [(1, 2, 9), (31, 49, 2), (64, 13, 255), (97, 100, 15), (270, 7, 60)] * 2
    ):
        yield summing(rng, matrix(rng, 9, dim, seeded=index % 2), ints(rng, -most, most, count))


def gating(stage, query):
    query = query.astype(np.int8)
    return Gating(stage, signal_words(stage), query, stage.apply(query[None])[0])


def gatings(rng, longest):
    shapes = [(1, 1, 1, (1,)), (9, 2, 9, (2,)), (21, 3, 2, (5, 3)), (37, 4, 1, (3,)), (40, 6, 3, (4, 2))]
    shapes += [
        (19, 45, 1, (2,)),
        (70, 33, 2, (2, 6, 1)),
        (longest, 7, 1, (2,)),
        (longest, longest // 2, 1, (2,)),
    ]
    for dim, taps, dilation, channels in shapes:
        yield gating(block(rng, dim, channels, taps, dilation), ints(rng, -63, 63, dim))
    # A first layer that saturates, then products of +-127 by +-127, at the ends of the ranges of the scaling.
    stage = block(rng, 50, (4, 4), 24, 1)
    first, second, last = stage.layers
    loud = replace(first, bias=np.array([1, -1, 1, -1], np.int32) << 30, table=None)
    weights = np.array([[1, -1, 1, -1], [-1, 1, -1, 1], [1, 1, 1, -1], [-1, -1, 1, -1]], np.int8)
    second = replace(second, weights=np.repeat(127 * weights[:, :, None], 24, axis=2), table=None)
    yield gating(
        replace(stage, layers=(loud, replace(second, shift=second.shift + 3), last)), ints(rng, -63, 63, 50)
    )
    for shift in (8, 12, 16, 17, 18, 32, 46):
        (layer,) = block(rng, 40, (), 1, 1).layers
        bias = np.array([-(2**30) if shift > 18 else 3], np.int32)
        layer = replace(
            layer,
            weights=np.full((1, 1, 1), 1 + shift // 16 * 20, np.int8),
            bias=bias,
            shift=np.int32([shift]),
        )
        yield gating(
            ConvBlock(40, 1, 2 if shift == 46 else 7, (layer,)),
            np.arange(-20, 20) * np.repeat([3, 1, 3], [10, 20, 10]),
        )


@cache
def cases(size):
    rng, (widest, tallest, longest, step) = np.random.default_rng(0), SIZES[size]
    blocks = tuple(gatings(rng, longest))[::step]
    return Cases(tuple(scorings(rng, widest, tallest)), tuple(summings(rng)), blocks)


def cases_header(found):
    matrices = [one.centroids.matrix for one in found.scorings]
    sizes = {
        "QUERY_WORDS": 8 * max(word_count(bits.columns) for bits in matrices),
        "SCRATCH_WORDS": 1
        + max(*(bits.rows for bits in matrices), *(one.room for one in found.gatings), 288),
        "STRIPE_WORDS": max((bits.rows + 64) * word_count(bits.columns) for bits in matrices),
    }
    return (
        "".join(f"#define {name} {size}\n" for name, size in sizes.items())
        + definition("cases", found)
        + "\n"
    )


@dataclass(frozen=True)
class Build:
    kernel: str
    compiler: str  # clang is zig's
    flags: str = ""
    core: str | None = None
    emulator: str = ""
    cpu_features: tuple[str, ...] = ()

    def __str__(self):
        return " ".join(filter(None, (self.kernel, self.core, self.compiler, self.flags)))

    @property
    def cc(self):
        return None if self.compiler == "clang" else self.compiler

    def command(self, need):
        cc = self.cc and need(self.cc)
        start = core_cc(CORES[self.core], cc) if self.core else [*([cc] if cc else zig_cc()), "-O2"]
        return [*start, *self.flags.split()]

    @property
    def linking(self):
        if self.core is None:
            return []
        if self.core in MACHINES:
            return [*core_libraries(self.cc), "-T", HARNESS.with_name("cortex_m.ld")]
        # GCC has a library for rv32imc, but does not find it once Zbb is added.
        plain = [self.cc, *CORES["rv32imc"].gcc.split(), "-print-libgcc-file-name"]
        return [run_tool(plain).strip(), "-Wl,--no-relax"] if self.cc else []


def on_x86(kernel, flags, *features):
    return [Build(kernel, cc, flags, cpu_features=("SSE2", *features)) for cc in ("clang", "gcc")]


def on_core(kernel, core, flags=""):
    gcc, emulator = "riscv64-unknown-elf-gcc", "qemu-riscv32"
    if core in MACHINES:
        options = f"-machine {MACHINES[core]} -nodefaults -display none -semihosting -kernel"
        gcc, emulator = "arm-none-eabi-gcc", f"qemu-system-arm {options}"
    return [Build(kernel, cc, flags, core, emulator) for cc in ("clang", gcc)]


BUILDS = [
    *on_x86("portable", "-DHD_PORTABLE"),
    *on_x86("scalar", "-march=core2"),
    *on_x86("avx2", "-march=haswell", "AVX2"),
    *on_x86("avx512", "-march=haswell -mavx512f -mavx512bw -mavx512vbmi -mavx512vnni", "AVX512_ICL"),
    *on_core("cortex-m0", "cortex-m0"),
    *on_core("dsp", "cortex-m4"),
    *on_core("helium", "cortex-m55"),
    *on_core("riscv", "rv32imc"),
    *on_core("riscv-zbb", "rv32imc_zbb"),
    *(
        Build("neon", cc, flags, emulator="qemu-aarch64")
        for cpu in ("cortex-a53", "cortex-a76")  # without SDOT, and with it
        for cc, flags in (
            ("clang", f"-target aarch64-linux-musl -mcpu={cpu.replace('-', '_')}"),
            ("aarch64-linux-gnu-gcc", f"-static -mcpu={cpu}"),
        )
    ),
    Build("avr", "avr-gcc", "-Os -mmcu=atmega2560", emulator="simavr -m atmega2560 -f 16000000"),
    # The assembly has to build, and hold, when the compiler keeps registers to itself.
    *on_core("cortex-m0", "cortex-m0", "-O0 -fno-omit-frame-pointer"),
    *on_core("dsp", "cortex-m4", "-Os -fno-omit-frame-pointer -ffixed-r9"),
]


@pytest.mark.parametrize("build", BUILDS, ids=str)
def test_kernels_agree_with_the_reference(build, need, tmp_path):
    if not all(__cpu_features__.get(feature) for feature in build.cpu_features):
        pytest.skip(f"this processor cannot run the {build.kernel} kernels")
    found, program = (
        cases("avr" if build.kernel == "avr" else "core" if build.core else "desktop"),
        tmp_path / "harness.elf",
    )
    (tmp_path / "cases.h").write_text(cases_header(found))
    includes = f"-I{tmp_path}", f"-I{files('hdedge.runtime_c')}"
    run_tool([*build.command(need), "-std=c99", *STRICT, *includes, HARNESS, *build.linking, "-o", program])

    emulator = build.emulator.split()
    command = [*map(need, emulator[:1]), *emulator[1:], program]
    output = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300
    ).stdout
    line = re.search(r"([a-z][a-z0-9-]+)((?: \w\w)*)!", re.sub(r"\x1b\[\d+m", "", output))
    assert line, output
    assert line[1] == build.kernel
    every = (*found.scorings, *found.summings, *found.gatings)
    assert [every[int(number, 16)] for number in line[2].split()] == []


# Debian's GCC for aarch64 has its C++ in another package, so clang alone speaks for NEON.
@pytest.mark.parametrize("build", [one for one in BUILDS if not one.compiler.startswith("aarch64")], ids=str)
def test_the_runtime_is_silent_as_cpp(build, need, tmp_path):
    if build.cpu_features and not __cpu_features__.get("SSE2"):
        pytest.skip("this is no x86")
    runtime = Path(str(files("hdedge.runtime_c")))
    headers = ("projection", "table", "text", "convhd", "thresholds", "label_sets", "self_test")
    (tmp_path / "all.cpp").write_text("".join(f'#include "{header}.h"\n' for header in headers))
    command = [word for word in build.command(need) if not word.startswith("-Wl,")]
    run_tool(
        [
            *command,
            "-std=c++11",
            *STRICT,
            f"-I{runtime}",
            "-c",
            tmp_path / "all.cpp",
            "-o",
            tmp_path / "all.o",
        ]
    )
