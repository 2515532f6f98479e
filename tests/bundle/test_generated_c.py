"""The generated C under other people's compilers, flags and names."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from bundles import assert_exact, c_bundle
from random_models import SHAPES, WORDS, random_model

from hdedge.backends.c.compiler import zig_cc
from hdedge.backends.c.identifiers import check_library_name, library_name
from hdedge.errors import InputError
from hdedge.model.schema import Column

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
SANITIZED = "gcc -O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
AWKWARD = (
    "a-b",
    "a_b",
    "A b",
    "3d",
    "int",
    "main",
    "*/ x /*",
    '"q"',
    "back\\",
    "??/",
    "é",
    "中",
    "",
    "\n#error",
)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(params=SHAPES)
def bundle(request, tmp_path):
    return c_bundle(random_model(**SHAPES[request.param]), tmp_path)


def test_it_is_silent_as_strict_c99_and_cpp11(bundle, need):
    source, output = bundle.path_of("c"), bundle.folder / "m.o"
    run(need("gcc"), "-std=c99", "-O2", *STRICT, "-c", source, "-o", output)
    run(need("g++"), "-x", "c++", "-std=c++11", "-march=native", *STRICT, "-fsyntax-only", source)
    run(*zig_cc(), "-std=c99", *STRICT, "-c", source, "-o", output)


def test_it_is_clean_under_sanitizers(bundle, need):
    need("gcc")
    assert_exact(bundle, cc=SANITIZED, most_rows=120)


@pytest.mark.parametrize("shape", ["categories-sets", "sparse"])
def test_it_is_exact_under_fast_math(shape, tmp_path, need):
    need("gcc")
    assert_exact(c_bundle(random_model(**SHAPES[shape]), tmp_path), cc="gcc -O3 -march=native -ffast-math")


def test_the_tokenizer_survives_fuzzing_under_sanitizers(tmp_path, need):
    need("gcc")
    rng = np.random.default_rng(0)
    pieces = [
        *WORDS[:60],
        *(bytes([byte]) for byte in b" \0AZaz09@[`{\x7f\x80\x81\xbf\xc0\xc2\xe2\xe3\xff" * 4),
    ]
    texts = [
        b"".join(pieces[n] for n in rng.integers(len(pieces), size=rng.integers(40))) for _ in range(3000)
    ]
    assert_exact(c_bundle(random_model(**SHAPES["text"]), tmp_path), cc=SANITIZED, real=texts)


def test_it_needs_no_library_and_exports_only_its_own_names(bundle, need):
    flags = ["-mthumb", "-mcpu=cortex-m0", "-O1", "-ffreestanding", "-c"]
    run(need("arm-none-eabi-gcc"), *flags, bundle.path_of("c"), "-o", bundle.folder / "m.o")
    symbols = [line.split()[-2:] for line in run("arm-none-eabi-nm", bundle.folder / "m.o").splitlines()]
    integer_helper = re.compile(r"__aeabi_(u?[il]div(mod)?|lmul|lasr|lls[lr])|__gnu_thumb1_case_\w+")
    assert all(integer_helper.fullmatch(name) for kind, name in symbols if kind == "U")
    assert all(name.startswith("m_") for kind, name in symbols if kind.isupper() and kind != "U")
    assert not [name for kind, name in symbols if kind in "bBdD"], "mutable globals"


def test_any_text_can_name_a_label_a_feature_or_a_category(tmp_path, need):
    model = random_model(features=len(AWKWARD), labels=len(AWKWARD))
    columns = tuple(Column(name, AWKWARD[:3]) for name in AWKWARD)
    bundle = c_bundle(replace(model, schema=replace(model.schema, labels=AWKWARD, columns=columns)), tmp_path)
    assert_exact(bundle, cc=" ".join([need("gcc"), "-std=c99", *STRICT]), most_rows=4)
    macros = re.findall(r"#define (M_LABEL_\w+) (\d+)", (tmp_path / "src/m.h").read_text())
    assert [int(value) for value in dict(macros).values()] == list(range(len(AWKWARD)))


@pytest.mark.parametrize("name", ["a-b", "3d", "", "../x", "é", "stdint", "String", "hd", "x;y", "_x"])
def test_a_name_that_c_rejects_is_refused_with_one_that_works(name):
    with pytest.raises(InputError, match=library_name(name)):
        check_library_name(name)
    check_library_name(library_name(name))


def test_two_models_and_two_translation_units_link_together(tmp_path, need):
    for name, shape in (("int", "table"), ("main", "text")):
        c_bundle(random_model(**SHAPES[shape]), tmp_path / name, name)
    includes = '#include "int.h"\n#include "main.h"\n'
    (tmp_path / "a.c").write_text(
        includes + "int other(void) { int_workspace_t w; return int_self_test(&w); }"
    )
    main = "int other(void);\nint main(void) { main_workspace_t w; return main_self_test(&w) || other(); }"
    (tmp_path / "b.c").write_text(includes + main)
    folders = [f"-I{folder}" for folder in tmp_path.glob("*/src")]
    run(need("gcc"), *folders, *tmp_path.glob("**/*.c"), "-o", tmp_path / "both")
    run(tmp_path / "both")


@pytest.mark.parametrize("shape", ["table", "sparse", "text"])
def test_the_example_in_the_readme_builds_and_runs(shape, tmp_path, need):
    bundle = c_bundle(random_model(**SHAPES[shape] | {"ending": "single"}), tmp_path)
    (tmp_path / "main.c").write_text((tmp_path / "README.md").read_text().split("```c\n")[1].split("```")[0])
    run(
        need("gcc"),
        *STRICT,
        f"-I{tmp_path / 'src'}",
        bundle.path_of("c"),
        tmp_path / "main.c",
        "-o",
        tmp_path / "main",
    )
    assert run(tmp_path / "main").strip() in bundle.model.schema.labels


def test_a_model_of_four_megabytes_compiles_within_modest_limits(tmp_path, need):
    """The limits are many times the need. A source whose cost grew faster than its size would exceed them."""
    bundle = c_bundle(random_model(kind="sparse", features=20_000, labels=21_000, dim=800), tmp_path)
    assert bundle.model.model_bytes > 4_000_000
    limited = ["sh", "-c", 'ulimit -t 60 && ulimit -v 1500000 && exec "$@"', "sh"]
    run(*limited, need("gcc"), "-O2", "-c", bundle.path_of("c"), "-o", tmp_path / "m.o")
