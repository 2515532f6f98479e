"""The files of a 64-bit Raspberry Pi, for qemu-user: Debian's arm64 Python, and PyPI's aarch64 wheels.

It is built in the cache from this machine's own apt and pip sources, and changes nothing in the system.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from hdedge.errors import TargetError
from hdedge.storage import cache_folder

QEMU = "qemu-aarch64"
INSTALL_QEMU = "apt install qemu-user"

_PACKAGES = ("python3", "libstdc++6")
_WHEELS = ("onnxruntime", "numpy")
_PLATFORMS = ("manylinux_2_28_aarch64", "manylinux_2_27_aarch64", "manylinux2014_aarch64")
_CORES = 4


@dataclass(frozen=True)
class Pi:
    name: str
    cpu: str
    part: int
    """The processor's number in its ID register, from which onnxruntime chooses its kernels."""

    def qemu(self, sysroot: Path) -> list[str]:
        """Goes before a command, to run it on this Pi."""
        return [QEMU, "-cpu", self.cpu, "-L", str(sysroot / self.cpu), "-U", "LD_LIBRARY_PATH"]

    def python(self, sysroot: Path) -> list[str]:
        """The Pi's Python, with the host's Python settings kept out of it."""
        return [*self.qemu(sysroot), str(sysroot / self.cpu / "usr/bin/python3"), "-I"]


PIS = (Pi("Pi 4", "cortex-a72", 0xD08), Pi("Pi 5", "cortex-a76", 0xD0B))


def sysroot_folder() -> Path:
    """It exists only when it is whole."""
    return cache_folder("raspberry-pi") / "sysroot"


def build_sysroot(report: Callable[[str], object], again: bool = False) -> Path:
    if shutil.which(QEMU) is None:
        raise TargetError(f"{QEMU} is not installed: {INSTALL_QEMU}")
    if shutil.which("apt-get") is None:
        raise TargetError(
            "the emulated Pi is built from Debian's packages, so it needs a Debian host or container"
        )
    sysroot = sysroot_folder()
    draft = sysroot.with_name("draft")
    with FileLock(sysroot.with_name("lock")):
        if again or not sysroot.exists():
            shutil.rmtree(draft, ignore_errors=True)  # an interrupted build's
            try:
                _build(draft / "new", draft / "apt", report)
                if sysroot.exists():
                    sysroot.rename(draft / "old")
                (draft / "new").rename(sysroot)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return sysroot


def _build(sysroot: Path, apt: Path, report: Callable[[str], object]) -> None:
    root = sysroot / "root"
    report("Downloading Debian's arm64 Python")
    root.mkdir(parents=True)
    for package in _download_packages(apt):
        _call("dpkg-deb", "--extract", package, root)
    if not (root / "lib").exists():  # from Debian 13 on, no package makes this link
        (root / "lib").symlink_to("usr/lib")

    report("Downloading the aarch64 wheels of onnxruntime and NumPy")
    version = (root / "usr/bin/python3").readlink().name.removeprefix("python")
    platforms = [f"--platform={platform}" for platform in _PLATFORMS]
    install = ["install", "--only-binary=:all:", "--no-compile", f"--python-version={version}", *platforms]
    _call(sys.executable, "-m", "pip", *install, "--target", root / "usr/lib/python3/dist-packages", *_WHEELS)

    for pi in PIS:
        report(f"Starting onnxruntime on an emulated {pi.name}")
        _describe_processor(pi, sysroot / pi.cpu)
        _call(*pi.python(sysroot), "-c", "import onnxruntime")


def _download_packages(apt: Path) -> list[Path]:
    for folder in ("lists/partial", "archives/partial"):
        (apt / folder).mkdir(parents=True)
    (apt / "status").touch()
    # The system's hooks would act on the system.
    (apt / "conf").write_text("#clear APT::Update;\n#clear DPkg;\n#clear APT::Architectures;\n")
    settings = {
        "APT::Architecture": "arm64",
        "Dir::State": apt,
        "Dir::State::status": apt / "status",
        "Dir::Cache": apt,
        "Debug::NoLocking": "true",
    }
    apt_get = ["apt-get", "-c", str(apt / "conf"), *(f"-o{key}={value}" for key, value in settings.items())]
    _call(*apt_get, "update")
    _call(*apt_get, "install", "--download-only", "--yes", "--no-install-recommends", *_PACKAGES)
    return sorted((apt / "archives").glob("*.deb"))


def _describe_processor(pi: Pi, root: Path) -> None:
    """qemu-user would show the host's processor, on which onnxruntime crashes."""
    facts = {
        "implementer": "0x41",
        "architecture": "8",
        "variant": "0x0",
        "part": hex(pi.part),
        "revision": "1",
    }
    core = "".join(f"CPU {key}\t: {value}\n" for key, value in facts.items())
    texts = {
        "proc/cpuinfo": "".join(f"processor\t: {number}\n{core}\n" for number in range(_CORES)),
        **{f"sys/devices/system/cpu/{name}": f"0-{_CORES - 1}\n" for name in ("possible", "present")},
    }
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for name in ("etc", "lib", "usr"):
        (root / name).symlink_to(f"../root/{name}")


def _call(*command: str | Path) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode != 0:
        said = "\n".join(done.stderr.strip().splitlines()[-5:])
        raise TargetError(f"the emulated Pi could not be built, as {Path(command[0]).name} failed:\n{said}")
