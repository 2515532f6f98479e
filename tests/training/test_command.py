import os
import re
import socket
import subprocess
import sys

import pandas as pd
import pytest

from hdedge import load
from hdedge.training import loop

QUICK = ("--labels", "is:*", "--method", "ova", "--device", "cpu")


@pytest.fixture
def table(toy, tmp_path):
    X, Y = toy()
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(id=[f"row{n}" for n in range(len(X))])
    frame[["is:x", "is:y", "is:z"]] = Y.astype(int)
    frame.to_csv(tmp_path / "toy.csv", index=False)
    return tmp_path / "toy.csv"


def test_train_says_what_it_used_and_tried(hdedge, table, tmp_path):
    result = hdedge("train", table, "-o", tmp_path / "m.hdm", *QUICK, "--epochs", 20, "--json")
    (report,) = result.documents
    assert (report["features"], list(report["left_out"])) == (list("abcdef"), ["id"])
    assert re.search(r"Left out.*: id", result.stderr)
    (chosen,) = (trial for trial in report["trials"] if trial["chosen"])
    assert chosen["dim"] == report["dim"] == load(tmp_path / "m.hdm").integer.dim


def test_a_bad_output_path_is_refused_before_training(hdedge, table, tmp_path):
    before = table.read_bytes()
    assert "does not exist" in hdedge("train", table, "-o", tmp_path / "no" / "m.hdm", status=2).stderr
    assert "its own data" in hdedge("train", table, "-o", table, status=2).stderr
    (tmp_path / "test.csv").write_bytes(before)
    assert "no .hdm file" in hdedge("train", table, "-o", tmp_path / "test.csv", status=2).stderr
    assert table.read_bytes() == (tmp_path / "test.csv").read_bytes() == before


def test_an_interrupted_run_resumes_to_the_same_model(hdedge, table, tmp_path, monkeypatch):
    command = ("train", table, *QUICK, "--dim", 16, "--epochs", 40)
    hdedge(*command, "-o", tmp_path / "whole.hdm")
    save, saved = loop.checkpoints.save, []

    def save_then_fail(path, student, optimizer, steps):
        save(path, student, optimizer, steps)
        saved.append((path, steps))
        if steps == 30:  # in the final run: no trial is that long
            raise OSError("the power failed")

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(loop.checkpoints, "save", save_then_fail)
    resumable = (*command, "-o", tmp_path / "resumed.hdm", "--checkpoint", tmp_path / "progress")
    hdedge(*resumable, status=2)
    hdedge(*resumable)
    assert len(saved) == len(set(saved))  # no step was taken twice
    assert (tmp_path / "resumed.hdm").read_bytes() == (tmp_path / "whole.hdm").read_bytes()
    saved[-1][0].write_bytes(b"half a file")
    assert "damaged" in hdedge(*resumable, status=2).stderr


def test_two_processes_train_one_model(hdedge, table, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    train = [
        "-m",
        "hdedge",
        "train",
        table,
        *QUICK,
        "--dim",
        "32",
        "--epochs",
        "150",
        "-o",
        tmp_path / "m.hdm",
    ]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, *torchrun, *train],
        env=os.environ | loopback,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Wrote") == 1
    assert hdedge("eval", tmp_path / "m.hdm", table, "--json").documents[0]["micro_f1"] > 0.9


@pytest.mark.parametrize(
    ("flag", "too_little", "figure"),
    [
        ("--max-flash", "0.1KB", "flash_bytes"),
        ("--max-ram", 9, "ram_bytes"),
        ("--max-instructions", 9, "instructions"),
    ],
)
def test_the_smallest_budget_that_a_refusal_names_is_met(flag, too_little, figure, hdedge, table, tmp_path):
    command = ("train", table, *QUICK, "--epochs", 10, "-o", tmp_path / "m.hdm", "--target", "cortex-m0")
    refusal = hdedge(*command, flag, too_little, status=2).stderr
    assert not (tmp_path / "m.hdm").exists()
    needed = int(re.search(rf"{flag} (\d+)", refusal)[1])
    hdedge(*command, flag, needed)
    hdedge("export", tmp_path / "m.hdm", "-o", tmp_path / "out", "--format", "c")
    (report,) = hdedge(
        "bench", tmp_path / "out", "--target", "cortex-m0", "--data", table, "--json"
    ).documents
    assert report["targets"][0][figure] <= needed


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--max-flash", "lots"), "not a size"),
        (("--target", "cortex-m4"), "give a limit"),
        (("--target", "host"), "a core"),
    ],
)
def test_a_budget_that_means_nothing_is_refused(flags, cause, hdedge, table, tmp_path):
    assert cause in hdedge("train", table, *QUICK, "-o", tmp_path / "m.hdm", *flags, status=2).stderr
