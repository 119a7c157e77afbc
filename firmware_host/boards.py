"""The machines that exported C can run on, and the tools that each needs."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from kws.errors import KwsError

_ARM = "gcc-arm-none-eabi libnewlib-arm-none-eabi"
_PACKAGES = {
    "cc": "gcc",
    "arm-none-eabi-gcc": _ARM,
    "arm-none-eabi-size": _ARM,
    "qemu-system-arm": "qemu-system-arm",
}
_WARNINGS = ("-Wall", "-Wextra", "-Wpedantic", "-Wdouble-promotion")


@dataclass(frozen=True)
class Board:
    flags: tuple[str, ...] = ()
    machine: str | None = None  # QEMU's; the host has none
    ram_at: int = 0  # where the core looks for its vectors
    flash_at: int = 0x00100000

    @property
    def compiler(self) -> list[str]:
        name = "arm-none-eabi-gcc" if self.machine else "cc"
        sections = ("-ffunction-sections", "-fdata-sections")
        return [name, "-std=c99", "-O2", *_WARNINGS, *sections, *self.flags]

    def check_libc(self, folder: Path) -> None:
        """Debian's cross compiler can be installed without one."""
        if self.machine:
            command = [*self.compiler, "--specs=rdimon.specs", "-E", "-xc", "-"]
            run_tool(command, folder, f"newlib is not installed (sudo apt install {_ARM})")

    def command(self, program: str, mode: str) -> list[str]:
        if not self.machine:
            return [program, mode]
        return [
            *("qemu-system-arm", "-machine", self.machine, "-kernel", program),
            *("-nic", "none", "-display", "none", "-serial", "none", "-monitor", "none"),
            *("-semihosting-config", f"enable=on,target=native,arg=rig,arg={mode}"),
            *("-icount", "shift=0,sleep=off"),
        ]


def _cortex(core: str, fpu: str | None = None) -> tuple[str, ...]:
    floats = ("-mfloat-abi=hard", f"-mfpu={fpu}") if fpu else ("-mfloat-abi=soft",)
    return "-mthumb", f"-mcpu=cortex-{core}", *floats


BOARDS = {
    "host": Board(),
    "cortex-m0plus": Board(_cortex("m0plus"), "mps2-an385"),  # its code, on an M3
    "cortex-m3": Board(_cortex("m3"), "mps2-an385"),
    "cortex-m4": Board(_cortex("m4", "fpv4-sp-d16"), "mps2-an386"),
    "cortex-m7": Board(_cortex("m7", "fpv5-d16"), "mps2-an500"),
    "cortex-m33": Board(_cortex("m33", "fpv5-sp-d16"), "mps2-an505", 0x10000000, 0x10100000),
    "cortex-m55": Board(_cortex("m55", "auto"), "mps3-an547", flash_at=0x01000000),
}


def board_named(name: str) -> Board:
    if name not in BOARDS:
        raise KwsError(f"there is no board {name!r}: use {', '.join(BOARDS)}")
    return BOARDS[name]


def run_tool(command: list[str], folder: Path, failure: str) -> str:
    """The tool's standard output. If it fails, the error is `failure` and the tool's own words."""
    tool = command[0]
    if tool in _PACKAGES and not shutil.which(tool):
        raise KwsError(f"{tool} is not installed: sudo apt install {_PACKAGES[tool]}")
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        lines = [line for line in done.stderr.splitlines() if "warning:" not in line]
        errors = [line for line in lines if "error" in line.lower()] or lines[-1:]
        raise KwsError(f"{failure}: {errors[0] if errors else f'status {done.returncode}'}")
    return done.stdout
