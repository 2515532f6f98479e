"""The example, from its README's commands to its sketches, built by the Arduino tools and run in simavr."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
import pytest

from hdedge import load
from hdedge.targets.boards import find_board
from hdedge.targets.boards.emulators import command_line

EXAMPLE = Path(__file__).parents[2] / "examples/activity"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, hdedge):
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("example") / "activity")
    blocks = re.findall(r"```sh\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    with chdir(folder):
        for program, *arguments in filter(None, map(shlex.split, "".join(blocks).splitlines())):
            if program == "python":
                subprocess.run([sys.executable, *arguments], check=True)
            else:
                hdedge(
                    *arguments, *{"train": ["--epochs", 60], "parity": ["--rows", 99]}.get(arguments[0], [])
                )
    return folder


@pytest.fixture
def uno(folder, need, tmp_path):
    """Build one of the sketches, and run it with its serial line on pipes."""

    @contextmanager
    def running(name):
        (cache := folder / "cache").mkdir(exist_ok=True)
        command = [
            *(need("arduino-builder"), "-compile", "-fqbn", "arduino:avr:uno"),
            *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
            *("-tools", "/usr/bin", "-libraries", folder / "libraries"),
            *("-build-path", tmp_path, "-build-cache", cache),
            *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),  # for Debian 12's core
        ]
        subprocess.run([*command, folder / name / f"{name}.ino"], check=True)
        emulator = command_line(
            find_board("arduino-uno"), (tmp_path / f"{name}.ino.hex").read_bytes(), tmp_path
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen([need("timeout"), "120", *emulator], cwd=tmp_path, **pipes) as board:
            try:
                yield board.stdin.write, (line.strip() for line in board.stdout)
            finally:
                board.terminate()

    return running


def test_the_model_tells_the_activities_apart(folder, hdedge):
    [metrics] = hdedge("eval", folder / "activity.hdm", folder / "recordings.csv", "--json").documents
    assert metrics["p_at_1"] > 0.95


def test_the_recorder_prints_what_training_reads(folder, uno):
    with uno("record") as (send, lines):
        assert next(lines) == (folder / "recordings.csv").read_text().partition("\n")[0]
        send("anna,walk\r\n")
        assert [next(lines), next(lines)] == ["anna,walk,0,0,0"] * 2


def test_the_sketch_answers_and_learns_as_python_does(folder, uno):
    model, silence = load(folder / "libraries/activity/activity.hdm"), np.zeros((10, 64, 3))

    def answer():
        [[label]] = model.top_k(silence[:1], 1)
        return f"{label} {model.labels[label]}"

    with uno("recognize") as (send, lines):
        assert next(lines) == answer()
        send("4\n")
        assert "Learned." in lines
        model.partial_fit(silence, ["spare 0"] * 10)
        assert next(lines) == answer() == "4 spare 0"
