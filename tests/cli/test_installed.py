"""The package works away from its checkout, and the manual's commands run."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def copy_of_checkout(folder):
    """The files that a clone would have, as they are now."""
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines()
    for name in filter(lambda name: (ROOT / name).is_file(), listed):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return folder


def install(source, folder):
    """Install hdedge alone in a new environment that borrows our libraries, and return its variables."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    [packages] = folder.glob("lib/*/site-packages")
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-deps", source)
    assert {path.name.split("-")[0] for path in packages.iterdir()} == {"hdedge"}
    # A path in a .pth file is searched, but its own .pth files, such as the editable install's, are not run.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_demo_and_the_manual_run_from_a_wheel(tmp_path, need):
    need("git")
    run(
        sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, copy_of_checkout(tmp_path / "copy")
    )
    environment = install(next(tmp_path.glob("*.whl")), tmp_path / "env")
    table = run("hdedge", "demo", "-o", "demo", cwd=tmp_path, env=environment)
    assert table.count("rows exact") == 6
    failures = []
    for page in PAGES:
        folder = tmp_path / f"page-{page.stem}"
        shutil.copytree(tmp_path / "demo", folder / "demo")
        for script in blocks(page, "sh"):
            command = ["bash", "-euo", "pipefail", "-c", script]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
            failures += [f"{page.name}:\n{script}{done.stderr}"] * (done.returncode != 0)
    assert not failures, "\n".join(failures)


def test_a_git_url_installs_every_file_that_ships(tmp_path, need):
    copy = copy_of_checkout(tmp_path / "copy")
    git = [need("git"), "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *step)
    environment = install(f"git+{copy.as_uri()}", tmp_path / "env")
    [package] = (tmp_path / "env").glob("lib/*/site-packages/hdedge")
    for folder in ("hdedge", "export", "runtime_c", "boards"):
        for path in filter(Path.is_file, (copy / folder).rglob("*")):
            assert (package / path.relative_to(copy / "hdedge" if folder == "hdedge" else copy)).is_file()
    assert "cortex-m4" in run("hdedge", "targets", cwd=tmp_path, env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_manual_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
