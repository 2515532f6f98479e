"""The bundle in other people's build tools. Sketches are built by the Arduino tools, and run in simavr."""

import json
import os
import subprocess
import sysconfig
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest
import serial
from bundles import c_bundle
from random_models import SHAPES, random_model, random_rows

from hdedge.targets.boards.emulators import command_line

ARDUINO_MACROS = ("HIGH", "LOW", "min", "abs", "Serial")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def with_labels(model, labels):
    return replace(model, schema=replace(model.schema, labels=labels))


@pytest.fixture(scope="module")
def arduino_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("arduino-core")


@pytest.fixture
def run_sketch(arduino_cache, cable, emulated, need, tmp_path):
    """Build a sketch for the Uno against `tmp_path/libraries`, start it, and return its serial port."""

    def start(sketch):
        (build := tmp_path / "build").mkdir()
        log = run(
            *(need("arduino-builder"), "-compile", "-fqbn", "arduino:avr:uno", "-warnings", "all"),
            *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
            *("-tools", "/usr/bin", "-libraries", tmp_path / "libraries"),
            *("-build-path", build, "-build-cache", arduino_cache),
            # Debian 12's AVR core does not compile without this, whatever the sketch.
            *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__", sketch),
        )
        assert not [line for line in log.splitlines() if str(tmp_path) in line and "warning" in line], log
        image, port = (build / f"{sketch.name}.hex").read_bytes(), serial.Serial(cable.port, timeout=30)
        cable.attach(command_line(emulated("arduino-uno"), image, build), cwd=build)
        return port

    return start


def as_lines(model, rows):
    if isinstance(rows, list):
        return rows
    if model.stages[0].kind == "sparse":
        pairs = (zip(row.indices, row.data, strict=True) for row in (rows[[n]] for n in range(rows.shape[0])))
        return [" ".join(f"{id}:{value:g}" for id, value in row).encode() for row in pairs]
    return [", ".join(map(str, row)).replace("nan", "").encode() for row in rows]


@pytest.mark.parametrize(
    ("shape", "bad_line"),
    [({}, b"1,2"), ({"kind": "sparse", "features": 40}, b"3:1 99:1"), (SHAPES["text"], b"x" * 300)],
    ids=["table", "sparse", "text"],
)
def test_the_example_sketch_answers_as_the_reference_does(shape, bad_line, run_sketch, tmp_path):
    model = with_labels(random_model(**shape), ARDUINO_MACROS)
    bundle, rows = c_bundle(model, tmp_path / "libraries/m"), random_rows(model, 6)
    answers = [
        "\t".join(["Labels:", *(name for name, flag in zip(ARDUINO_MACROS, row, strict=True) if flag)])
        for row in model.stages[-1].apply(model.scores(rows))
    ]
    assert len(set(answers)) > 1
    with run_sketch(bundle.folder / "examples/m_serial/m_serial.ino") as port:
        assert port.readline() == b"Self-test passed.\r\n"
        port.write(bad_line + b"\n")
        assert port.readline().startswith((b"Send", b"That is more"))
        for line, answer in zip(as_lines(model, rows), answers, strict=True):
            port.write(line + b"\r\n")
            assert port.readline().decode() == answer + "\r\n"


@pytest.fixture
def two_models(tmp_path):
    c_bundle(with_labels(random_model(), ARDUINO_MACROS), tmp_path / "libraries/first", "first")
    c_bundle(random_model(**SHAPES["text"]), tmp_path / "libraries/second", "second")
    return """
        #include <first.h>
        #include <second.h>
        static first_workspace_t one;
        static second_workspace_t other;
        static int failures(void) { return first_self_test(&one) || second_self_test(&other); }
    """


def test_two_models_in_one_sketch(two_models, run_sketch, tmp_path):
    (sketch := tmp_path / "both/both.ino").parent.mkdir()
    body = "Serial.begin(115200); Serial.print(failures()); Serial.println(FIRST_LABEL_ABS);"
    sketch.write_text(f"#include <Arduino.h>\n{two_models}\nvoid setup() {{ {body} }}\nvoid loop() {{}}\n")
    with run_sketch(sketch) as port:
        assert port.readline() == b"03\r\n"


def cmake(need, folder, lines, *options):
    (folder / "CMakeLists.txt").write_text("\n".join(["cmake_minimum_required(VERSION 3.13)", *lines]))
    run(need("cmake"), "-Werror=dev", "-S", folder, "-B", folder / "build", *options)
    run("cmake", "--build", folder / "build")


def test_two_models_in_one_cmake_project(two_models, need, tmp_path):
    (tmp_path / "main.cpp").write_text(two_models + "int main() { return failures(); }")
    lines = [
        "project(first CXX)",  # named as a model is, and with no C of its own
        "add_subdirectory(libraries/first)",
        "add_subdirectory(libraries/second)",
        "add_executable(first main.cpp)",
        "target_link_libraries(first PRIVATE hdedge::first hdedge::second)",
    ]
    cmake(need, tmp_path, lines)
    run(tmp_path / "build/first")


def test_cmake_cross_builds_for_the_picos_core(need, tmp_path):
    c_bundle(random_model(), tmp_path / "m")
    toolchain = {
        "SYSTEM_NAME": "Generic",
        "C_COMPILER": need("arm-none-eabi-gcc"),
        "C_FLAGS": "-mcpu=cortex-m0plus -mthumb -O2 -Wall -Werror",
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
    }
    cmake(
        need,
        tmp_path,
        ["project(app C)", "add_subdirectory(m)"],
        *(f"-DCMAKE_{k}={v}" for k, v in toolchain.items()),
    )
    assert ".text.m_predict" in run("arm-none-eabi-objdump", "-h", tmp_path / "build/m/libhdedge_m.a")


# Neither SDK is installed for the tests. These stand for the commands that their manuals define.
STAND_INS = {
    "esp-idf": """
        set(ESP_PLATFORM 1)
        function(idf_component_register)
            cmake_parse_arguments(ARG "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
            add_library(model ${ARG_SRCS})
            target_include_directories(model PUBLIC ${ARG_INCLUDE_DIRS})
            target_link_libraries(app model)
        endfunction()
        add_subdirectory(m)
    """,
    "zephyr": """
        function(zephyr_include_directories)
            target_include_directories(app PRIVATE ${ARGN})
        endfunction()
        macro(zephyr_library_named name)
            set(ZEPHYR_CURRENT_LIBRARY ${name})
            add_library(${name} STATIC "")
            target_link_libraries(app ${name})
        endmacro()
        function(zephyr_library_sources)
            target_sources(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGN})
        endfunction()
        file(STRINGS m/zephyr/module.yml folder REGEX "^  cmake: ")
        string(REPLACE "  cmake: " "m/" folder ${folder})
        add_subdirectory(${folder})
    """,
}


@pytest.mark.parametrize("sdk", STAND_INS)
def test_the_sdk_files_name_the_sources(sdk, need, tmp_path):
    c_bundle(random_model(), tmp_path / "m")
    (tmp_path / "main.c").write_text(
        "#include <m.h>\nm_workspace_t w; int main(void) { return m_self_test(&w); }"
    )
    cmake(need, tmp_path, ["project(app C)", "add_executable(app main.c)", STAND_INS[sdk]])
    run(tmp_path / "build/app")


def test_platformio_packs_the_bundle(need, tmp_path):
    bundle = c_bundle(random_model(), tmp_path / "m")
    offline = {
        "PLATFORMIO_CORE_DIR": str(tmp_path / "core"),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "false",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    }
    pio = need(str(Path(sysconfig.get_path("scripts"), "pio")))
    run(pio, "pkg", "pack", bundle.folder, "-o", tmp_path, env=os.environ | offline)
    with tarfile.open(tmp_path / "m-1.0.0.tar.gz") as package:
        sources = {str(path.relative_to(bundle.folder)) for path in bundle.folder.glob("src/**/*.[ch]")}
        assert {*sources, "examples/m_serial/m_serial.ino"} <= set(package.getnames())
        assert json.load(package.extractfile("library.json"))["headers"] == "m.h"
