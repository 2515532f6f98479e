import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hdedge.errors import TargetError
from hdedge.targets import raspberry_pi_sysroot, runs
from hdedge.targets.catalog import TARGETS
from hdedge.targets.raspberry_pi_sysroot import build_sysroot, sysroot_folder
from hdedge.targets.target import Tools


def check(bundle, rows):
    return runs.check(TARGETS["raspberry-pi"], bundle, rows, Tools(), 60)


@pytest.fixture
def pi(need):
    need("qemu-aarch64")
    need(str(sysroot_folder() / "root/usr/bin/python3"))  # `hdedge setup-pi` puts it there


@pytest.fixture
def empty_cache(need, monkeypatch, tmp_path):
    need("qemu-aarch64"), need("apt-get")
    monkeypatch.setenv("HDEDGE_CACHE", str(tmp_path))


@pytest.mark.parametrize("name", ["saturating", "categories-sets", "text"])
def test_both_pis_are_exact(pi, exported, name):
    verdict = check(*exported(name))
    assert verdict.ok, verdict
    assert [part.split(" 1.")[0] for part in verdict.kernel.split("; ")] == [
        "Pi 4: onnxruntime",
        "Pi 5: onnxruntime",
    ]


def test_a_mismatch_names_the_pi_and_the_runtime(pi, exported, tmp_path):
    bundle, rows = exported("table")
    bundle = replace(bundle, folder=shutil.copytree(bundle.folder, tmp_path / "copy"))
    shutil.copy(exported("no-shift")[0].path_of("onnx"), bundle.folder)
    verdict = check(bundle, rows)
    assert not verdict.ok and verdict.first_mismatch.startswith("Pi 4, onnxruntime")


def test_without_a_sysroot_it_fails_with_the_command(empty_cache, exported):
    assert check(*exported("table")).error.endswith("hdedge setup-pi")


def test_builders_take_turns_and_a_failure_keeps_the_earlier_sysroot(empty_cache, monkeypatch):
    builds = []

    def build(sysroot, apt, report):
        sysroot.mkdir(parents=True)
        builds.append(sysroot)
        time.sleep(0.1)
        if len(builds) > 1:
            raise TargetError("no network")
        (sysroot / "whole").touch()

    monkeypatch.setattr(raspberry_pi_sysroot, "_build", build)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(build_sysroot, [print] * 3)) == [sysroot_folder()] * 3
    with pytest.raises(TargetError, match="no network"):
        build_sysroot(print, again=True)
    assert (sysroot_folder() / "whole").exists() and not builds[-1].exists()
