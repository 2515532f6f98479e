"""Export shares its folder with the user, and loses nothing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from bundles import c_bundle
from random_models import SHAPES, random_model

from hdedge.backends.bundle import open_bundle, write_bundle
from hdedge.errors import InputError
from hdedge.model.file import write_model

OLD, NEW = random_model(**SHAPES["text"]), random_model()


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_same_model_gives_the_same_bytes_in_another_process(tmp_path):
    write_model(NEW, tmp_path / "m.hdm")
    write_bundle(NEW, tmp_path / "a", "m")
    subprocess.run(
        [sys.executable, "-m", "hdedge", "export", tmp_path / "m.hdm", "-o", tmp_path / "b"], check=True
    )
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_new_export_drops_our_stale_files_and_keeps_the_users(tmp_path):
    c_bundle(OLD, tmp_path / "out", "old")
    (tmp_path / "out/src/main.c").write_text("mine")
    c_bundle(NEW, tmp_path / "out", "new")
    c_bundle(NEW, tmp_path / "fresh", "new")
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh") | {Path("src/main.c"): b"mine"}


@pytest.mark.parametrize("exported_before", [False, True])
@pytest.mark.parametrize("file", ["README.md", "hdedge.json", "m.hdm"])
def test_a_file_of_the_users_is_never_overwritten(file, exported_before, tmp_path):
    if exported_before:
        c_bundle(OLD, tmp_path)
    (tmp_path / file).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=file):
        c_bundle(NEW, tmp_path)
    assert contents(tmp_path) == before


def test_the_users_model_in_the_folder_stays_theirs(tmp_path):
    write_model(OLD, tmp_path / "m.hdm")
    c_bundle(OLD, tmp_path)
    c_bundle(NEW, tmp_path, "other")
    assert (tmp_path / "m.hdm").exists()


class Killed(BaseException):
    pass


@pytest.mark.parametrize("step", [1, 2, 5, 17, 30, 45, 60, 75])
def test_a_kill_at_any_step_leaves_the_old_bundle_or_the_new(step, tmp_path, monkeypatch):
    old, new = (
        contents(c_bundle(model, tmp_path / name).folder) for model, name in ((OLD, "out"), (NEW, "new"))
    )
    steps = iter(range(step))

    def mortal(operation):
        def run(*arguments, **options):
            if next(steps, None) is None:  # and so is every later one: a killed process tidies nothing
                raise Killed
            return operation(*arguments, **options)

        return run

    with monkeypatch.context() as patch:
        for owner, name in ((Path, "write_bytes"), (os, "replace"), (os, "unlink"), (shutil, "rmtree")):
            patch.setattr(owner, name, mortal(getattr(owner, name)))
        try:
            c_bundle(NEW, tmp_path / "out")
        except Killed:
            assert next(steps, None) is None
    open_bundle(tmp_path / "out")
    found = {path: content for path, content in contents(tmp_path / "out").items() if path.parts[0][0] != "."}
    assert found in (old, new)
    c_bundle(NEW, tmp_path / "out")
    assert contents(tmp_path / "out") == new


def test_a_full_disk_leaves_the_old_bundle(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    before = contents(c_bundle(OLD, tmp_path).folder)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        c_bundle(NEW, tmp_path)
    assert contents(tmp_path) == before


def test_two_processes_share_an_empty_cache(tmp_path):
    write_model(NEW, tmp_path / "m.hdm")
    program = "import hdedge, numpy, sys; print(hdedge.load(sys.argv[1]).scores(numpy.ones((1, 21))))"
    environment = os.environ | {"HDEDGE_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-c", program, tmp_path / "m.hdm"]
    racers = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    assert len({racer.communicate()[0] for racer in racers}) == 1
    assert [racer.returncode for racer in racers] == [0, 0]
    assert len(list((tmp_path / "cache/host").iterdir())) == 1
