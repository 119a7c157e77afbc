"""A Raspberry Pi's user space under QEMU: Debian's arm64 Python with the real aarch64 wheels.

It needs a Debian 12 host with qemu-user, a C compiler and uv. Nothing is installed on the host.
"""

import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from installs import UV, base_requirements, cached_folder, run_step

import kws
from kws.errors import KwsError

_RIG = Path(__file__).parent / "pi_rig"
_PYTHON, _DEBIAN_RELEASE = "3.14", "forky"  # the first release that has it
_DEBIAN_PACKAGES = (f"python{_PYTHON}", "libstdc++6")
_WHEEL_PLATFORM = "aarch64-manylinux_2_36"
_ARMV8 = "fp asimd evtstrm crc32 cpuid"
_CORE_COUNT = 4


@dataclass(frozen=True)
class Core:
    boards: str
    part: int  # Arm's number for it, by which the runtimes choose their kernels
    features: str = _ARMV8


CORES = {
    "cortex-a53": Core("Pi 3, Zero 2", 0xD03),
    "cortex-a72": Core("Pi 4", 0xD08),
    "cortex-a76": Core("Pi 5", 0xD0B, f"{_ARMV8} atomics fphp asimdhp asimdrdm asimddp"),
}


def run_python(
    core: str, arguments: Sequence[str | Path], stdin: bytes = b"", packages: Sequence[str] = ()
) -> str:
    """The output of `python *arguments` on one of CORES, with this kws and any more `packages`.

    There, `instructions.executed()` gives the number of instructions run so far.
    """
    for tool, package in (("qemu-aarch64", "qemu-user"), ("cc", "gcc"), ("apt-get", "apt")):
        if not shutil.which(tool):
            raise KwsError(f"{tool} is missing: the emulated Pi needs Debian's {package} package")
    system = cached_folder("arm64-root", [_DEBIAN_RELEASE, *_DEBIAN_PACKAGES], _unpack_debian)
    wheels = _wheels([*base_requirements(), *packages])
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        _lay_out(root, system, CORES[core])
        counter, plugin = root / "run/instructions", root / "counter.so"
        run_step("cc", "-O2", "-shared", "-fPIC", _RIG / "counter.c", "-o", plugin)
        environment = {
            "PATH": os.environ["PATH"],
            "PYTHONHOME": str(system / "usr"),
            "PYTHONPATH": os.pathsep.join(map(str, (root / "site", wheels, _RIG))),
            "PYTHONHASHSEED": "0",  # so that counts repeat
            "OPENBLAS_NUM_THREADS": "1",  # the counter serves one thread
        }
        qemu = ["qemu-aarch64", "-cpu", core, "-L", scratch]
        qemu += ["-plugin", f"{plugin},counter={counter}"]
        command = [*qemu, str(system / f"usr/bin/python{_PYTHON}"), *map(str, arguments)]
        done = subprocess.run(command, input=stdin, env=environment, capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise KwsError(f"Python on the emulated {core} ended with {done.returncode}: {reason}")
    return done.stdout.decode()


def _unpack_debian(system: Path) -> None:
    """With apt's state in a folder of its own, so that the host's packages are left alone."""
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch)
        for folder in ("lists/partial", "archives/partial"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(f"deb {_debian_mirror()} {_DEBIAN_RELEASE} main\n")
        settings = {
            "APT::Architecture": "arm64",
            "APT::Architectures": "arm64",
            "Dir::Cache": state,
            "Dir::Etc::sourcelist": state / "sources.list",
            "Dir::Etc::sourceparts": "-",
            "Dir::State::lists": state / "lists",
            "Dir::State::status": state / "status",
        }
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        run_step(*apt, "update")
        run_step(*apt, "install", "--download-only", "--no-install-recommends", *_DEBIAN_PACKAGES)
        for package in state.glob("archives/*.deb"):
            run_step("dpkg-deb", "--extract", package, system)


def _debian_mirror() -> str:
    """The one that the host's own release comes from."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    query = "indextargets", "--no-release-info", "--format=$(REPO_URI)", f"Release: {release}"
    return subprocess.check_output(["apt-get", *query], text=True).split()[0]


def _wheels(requirements: Sequence[str]) -> Path:
    target = [f"--python-version={_PYTHON}", f"--python-platform={_WHEEL_PLATFORM}"]
    recipe = [*target, "--only-binary=:all:", *requirements]
    return cached_folder(
        "arm64-wheels", recipe, lambda site: run_step(*UV, "pip", "install", "-t", site, *recipe)
    )


def _lay_out(root: Path, system: Path, core: Core) -> None:
    """QEMU shows the guest any path that exists under `root` in place of the host's."""
    (root / "usr").symlink_to(system / "usr")
    (root / "lib").symlink_to(system / "usr/lib")
    (root / "site").mkdir()
    (root / "site/kws").symlink_to(Path(kws.__file__).parent)
    # LiteRT reads these, and crashes on an x86 host's.
    description = (_RIG / "cpuinfo.txt").read_text()
    files = {
        "proc/cpuinfo": "".join(
            description.format(number=number, core=core) + "\n" for number in range(_CORE_COUNT)
        ),
        "sys/devices/system/cpu/possible": f"0-{_CORE_COUNT - 1}\n",
        "sys/devices/system/cpu/present": f"0-{_CORE_COUNT - 1}\n",
        "sys/devices/system/cpu/online": f"0-{_CORE_COUNT - 1}\n",
        "run/instructions": "\0" * 8,
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
